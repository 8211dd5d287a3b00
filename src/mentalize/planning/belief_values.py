"""Q at given beliefs of a POMDP, for several reward tables, wherever those beliefs lie.

A noisy agent holds beliefs that an optimal one never would, so planning starts from these beliefs.
"""

from collections.abc import Sequence

import numpy as np

from mentalize.arrays import Floats
from mentalize.deadline import Deadline
from mentalize.planning.point_based import PointBased, best_values, require_discount
from mentalize.planning.pomdp import Belief, Pomdp
from mentalize.planning.tables import Transitions

TOLERANCE = 1e-7
"""Bounds this close, as a share of the rewards' range, count as exact."""

_SPARE_BELIEFS = 5000


def action_values(
    pomdp: Pomdp,
    rewards: Sequence[Floats],
    discount: float,
    beliefs: Sequence[Belief],
    deadline: Deadline,
) -> tuple[Floats, float]:
    """Q as [belief, action, reward table], and the most by which any entry may be too low."""
    require_discount(discount)
    if closed := _closure(pomdp, beliefs, deadline.within(deadline.left / 3)):
        table, nodes, roots = closed
        weights = np.concatenate([belief.weights for belief in nodes])[:, None]
        states = np.concatenate([belief.states for belief in nodes])
        first = np.cumsum([0] + [len(belief.states) for belief in nodes[:-1]])
        columns = []
        for reward in rewards:
            expected = np.add.reduceat(weights * reward[states], first)
            values, converged = best_values(table, expected, discount, False, Deadline())
            if not converged:
                break
            columns.append((expected + discount * table.expect(values))[roots])
        else:
            return np.stack(columns, axis=2), 0.0
    found = [
        bounded(
            pomdp, reward, discount, beliefs, deadline.within(deadline.left / (len(rewards) - n))
        )
        for n, reward in enumerate(rewards)
    ]
    low, high = np.stack(found, axis=3)
    return low, float((high - low).max())


def bounded(
    pomdp: Pomdp, reward: Floats, discount: float, beliefs: Sequence[Belief], deadline: Deadline
) -> Floats:
    """Point-based bounds on Q, as [lower or upper, belief, action]."""
    planner = PointBased(pomdp, reward, discount, deadline)
    shape, tolerance = (len(beliefs), len(pomdp.actions)), TOLERANCE * np.ptp(reward)
    low, high = np.full(shape, -np.inf), np.full(shape, np.inf)
    random, improving = np.random.default_rng(0), deadline.within(0.8 * deadline.left)
    while len(pending := np.argwhere(high - low > tolerance)):
        is_last = improving.passed  # one more round gives every entry the latest bounds
        for row, action in random.permutation(pending).tolist():
            if np.isfinite(gap := high[row, action] - low[row, action]) and not improving.passed:
                planner.improve(beliefs[row], gap, action)
            below, above = planner.action_value(beliefs[row], action)
            low[row, action] = max(low[row, action], below)
            high[row, action] = min(high[row, action], above)
        if is_last:
            break
    return np.array([low, high])


def _closure(
    pomdp: Pomdp, beliefs: Sequence[Belief], deadline: Deadline
) -> tuple[Transitions, list[Belief], list[int]] | None:
    """The MDP over all the beliefs that can follow, if few, and where the given ones are."""
    nodes: list[Belief] = []
    numbers: dict[bytes, int] = {}

    def number(belief: Belief) -> int:
        order = belief.states.argsort()
        rounded = belief.weights[order].round(12)  # so that a belief nearing certainty arrives
        key = belief.states[order][rounded > 0].tobytes() + rounded[rounded > 0].tobytes()
        if numbers.setdefault(key, len(nodes)) == len(nodes):
            nodes.append(belief)
        return numbers[key]

    roots, room, n_actions = (
        [number(belief) for belief in beliefs],
        pomdp.room(),
        len(pomdp.actions),
    )
    entries = []
    for source, belief in enumerate(nodes):  # the list grows as beliefs are found
        if len(nodes) > len(beliefs) + _SPARE_BELIEFS or deadline.passed:
            return None
        for action in range(n_actions):
            for chance, after in pomdp.after(belief, action, room).values():
                entries.append((source * n_actions + action, number(after), chance))
    rows, targets, chances = map(np.array, zip(*entries, strict=True))
    return Transitions.from_entries(len(nodes), n_actions, rows, targets, chances), nodes, roots
