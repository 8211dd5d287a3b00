"""Where the two papers meet: a planner fills in the tables that a BIP model takes as given."""

from collections.abc import Callable, Hashable

import numpy as np

from mentalize.arrays import Ints
from mentalize.errors import InputError
from mentalize.limits import count, require_memory
from mentalize.numerics import log_sum
from mentalize.observers.bip import BipModel, GoalPolicy
from mentalize.observers.goals import GoalModel
from mentalize.observers.trellis import UNSEEN, Trellis
from mentalize.planning.choice import all_probabilities


def planned_bip(
    model: GoalModel, trellis: Trellis, label: Callable[[int], Hashable], seen: Ints
) -> BipModel:
    """A model of fixed goals with the same posterior, for `seen` places with no noise.

    Its states are those that the path may have been in, and `elsewhere` for all the rest.
    """
    agent, states = model.agent, np.unique(trellis.state)
    n, n_actions = len(states) + 1, len(agent.actions)
    require_memory(24 * n * n * n_actions, f"a table over {count(n)} states", "Use a shorter path")
    policy = model.policy(states, trellis.state[trellis.nodes(0)])
    choice = np.full((n, agent.n_combinations, n_actions), 1 / n_actions)
    choice[:-1] = all_probabilities(policy.softmax).transpose(0, 2, 1)

    transition = np.zeros((n, n_actions, n))
    transition[-1, :, -1] = 1
    for row, state in enumerate(states):
        for action in range(n_actions):
            targets, chances = agent.dynamics.transitions.outcomes(state, action)
            columns = np.where(np.isin(targets, states), states.searchsorted(targets), n - 1)
            np.add.at(transition[row, action], columns, chances)
    # A goal that is out of reach has likelihood 0: it does something that is never seen.
    choice[:-1][~policy.redraw.possible] = 0
    choice = np.append(choice, 1 - choice.sum(axis=2, keepdims=True).round(), axis=2)
    transition = np.append(transition, np.tile(transition[-1, 0], (n, 1, 1)), axis=1)

    joint, axes = model.log_goal_prior.reshape(agent.shape), set(range(len(agent.shape)))
    priors = [np.exp(log_sum(joint, tuple(axes - {axis}))) for axis in sorted(axes)]
    sure = seen != UNSEEN
    if (unsure := sure & (np.diff(trellis.first_node) > 1)).any():
        cause = "a BIP model sees a state whole or not at all, but here it is open which items"
        raise InputError(
            f"{cause} were collected unseen. Use `infer`", "path", int(unsure.argmax())
        )
    observed = np.where(sure, states.searchsorted(trellis.state[trellis.first_node[:-1]]), UNSEEN)
    return BipModel(
        goals=agent.goals,
        states=[*(str(label(state)) for state in states.tolist()), "elsewhere"],
        actions=[*map(str, agent.actions), "give up"],
        policy=GoalPolicy(list(agent.goals), choice.ravel()),
        transition=transition,
        start=np.arange(n) == observed[0],
        priors=dict(zip(agent.goals, priors, strict=True)),
    ).observing(observed)
