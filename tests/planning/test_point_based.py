import numpy as np
import pytest

from mentalize import load, plan
from tests.support import EXAMPLES, data

# SARSOP's bounds after 10 s, and shuttle_95's optimum. `benchmarks/pomdp.py` compares at 10 s.
REFERENCE = {
    "Tiger.pomdp": (19.3713, 19.3714),
    "4x3.pomdp": (1.88988, 1.88998),
    "cheese.pomdp": (3.48612, 3.48621),
    "network.pomdp": (293.185, 294.238),
    "shuttle_95.POMDP": (32.88965, 32.88975),
    "Hallway.pomdp": (0.9709, 1.2194),
    "Hallway2.pomdp": (0.2582, 0.9296),
    "TagAvoid.pomdp": (-6.357, -1.204),
    "rock_sample_5_4.v2.pomdp": (32.309, 38.754),
}


def dense(table, width):
    full = np.zeros((len(table.first) - 1, width))
    full[table.rows, table.target] = table.probability
    return full.reshape(-1, table.n_actions, width)


def returns(found, runs, steps):
    """Discounted expected rewards of the policy, with beliefs tracked here by Bayes' rule."""
    pomdp, random = found.pomdp, np.random.default_rng(0)
    moves = dense(pomdp.transitions, len(pomdp.states))
    sights = dense(pomdp.sensing, len(pomdp.observations))
    beliefs, totals = np.tile(pomdp.start, (runs, 1)), np.zeros(runs)
    for step in range(steps):
        actions = np.array([pomdp.actions.index(found.action(belief)) for belief in beliefs])
        for action in set(actions):
            own = actions == action
            totals[own] += pomdp.discount**step * beliefs[own] @ pomdp.reward[:, action]
            ahead = beliefs[own] @ moves[:, action]
            seen = (
                (ahead @ sights[:, action]).cumsum(axis=1) < random.random((len(ahead), 1))
            ).sum(1)
            ahead *= sights[:, action, seen].T
            beliefs[own] = ahead / ahead.sum(axis=1, keepdims=True)
    return totals


@pytest.mark.parametrize("name", REFERENCE)
def test_bounds_are_consistent_and_the_policy_attains_the_lower(name):
    found, (low, high) = plan(load(data("pomdp", name)), time_limit=1), REFERENCE[name]
    assert found.lower <= min(high, found.upper)
    assert found.upper >= low
    totals = returns(found, 100, 170)
    slack = (
        4 * totals.std() / np.sqrt(len(totals)) + 0.95**170 * 20 * np.abs(found.pomdp.reward).max()
    )
    assert found.lower - slack <= totals.mean() <= found.upper + slack


def test_the_command_converges_on_the_tiger(run):
    found = run("plan", EXAMPLES / "tiger.pomdp", "--time-limit", 100, "--json").json
    assert found["converged"]
    assert 19.37 < found["lower"] <= 19.3714
    assert 19.3713 <= found["upper"] < 19.373


def test_with_no_time_there_are_still_bounds():
    found = plan(load(EXAMPLES / "tiger.pomdp"), time_limit=0)
    assert not found.converged
    assert -np.inf < found.lower < 19.37 < found.upper < np.inf
