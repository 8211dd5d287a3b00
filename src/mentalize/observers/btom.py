"""Bayesian Theory of Mind: the agent of Baker, Saxe & Tenenbaum (2011), as the filter sees it."""

from collections.abc import Iterator, Sequence

import numpy as np

from mentalize.arrays import Floats, Ints
from mentalize.limits import count, require_memory
from mentalize.observers import filter
from mentalize.observers.filter import Policy
from mentalize.observers.hypotheses import Hypotheses
from mentalize.observers.trellis import ENDED, Dynamics, Trellis, exactly, unroll
from mentalize.planning.choice import Choice, advantages, softmax
from mentalize.planning.search import SHRINK, SearchPlan
from mentalize.worlds.spots import ACTIONS, SpotWorld

_BLOCK_BYTES = 64_000_000


class BeliefAgent:
    """A world, the hypotheses about an agent in it, and the plans that follow from them."""

    def __init__(self, world: SpotWorld, hypotheses: Hypotheses, plan: SearchPlan) -> None:
        self.world, self.hypotheses, self.plan = world, hypotheses, plan
        self._dynamics: dict[int, Dynamics] = {}

    def dynamics(self, true_world: int) -> Dynamics:
        if true_world not in self._dynamics:
            transitions = self.world.transitions(true_world)
            _, position = self.world.split(np.arange(transitions.n_states))
            shows = np.where(position == self.world.eaten, ENDED, position)
            self._dynamics[true_world] = Dynamics(transitions, shows)
        return self._dynamics[true_world]

    def trellis(self, true_world: int, seen: Ints) -> Trellis:
        """The trellis for places that were `seen`, the first one included."""
        start = self.world.first_look(true_world, seen[0])
        return unroll(self.dynamics(true_world), *start, exactly(seen[1:]))

    def advantages(self, states: Ints, beliefs: slice) -> tuple[Ints, Floats]:
        """The row for each [initial belief, state], and Q − max Q as [row, action, desire]."""
        known, place = self.world.split(states)
        pairs = self.plan.held_of[known, beliefs].T * self.world.eaten + place
        distinct, rows = np.unique(pairs, return_inverse=True)
        q = self.plan.action_values(*np.divmod(distinct, self.world.eaten))
        return np.ascontiguousarray(rows.reshape(pairs.shape)), advantages(q)


class Watcher:
    """Scores some trellises under an agent's hypotheses, sharing the work on common states."""

    def __init__(self, agent: BeliefAgent, trellises: Sequence[Trellis]) -> None:
        self.agent, self.trellises = agent, trellises
        states = np.unique(np.concatenate([trellis.state for trellis in trellises]))
        self._states = states[agent.world.split(states)[1] != agent.world.eaten]
        self._shape = len(agent.hypotheses.beliefs), len(agent.hypotheses.rewards)
        per_belief = 8 * len(self._states) * len(ACTIONS) * self._shape[1]
        require_memory(
            2 * per_belief + 16 * len(trellises) * self._shape[0] * self._shape[1],
            f"scoring {count(len(trellises))} paths through {count(len(self._states))} states "
            f"under {count(self._shape[0] * self._shape[1])} hypotheses",
            SHRINK,
        )
        self._bundles = filter.bundles(trellises, self._shape[1])
        self._block = max(1, _BLOCK_BYTES // per_belief)
        self._last: tuple[slice, Ints, Floats] | None = None

    def policies(self, choice: Choice) -> Iterator[tuple[slice, Policy]]:
        """The policy, for one block of initial beliefs at a time, to keep it small."""
        for begin in range(0, self._shape[0], self._block):
            beliefs = slice(begin, begin + self._block)
            # Most studies fit in one block, whose values then serve every β.
            last = self._last
            if last is None or last[0] != beliefs:
                last = self._last = (beliefs, *self.agent.advantages(self._states, beliefs))
            _, rows, advantage = last
            yield beliefs, Policy(self._states, rows, softmax(advantage, choice))

    def log_likelihoods(self, choice: Choice) -> list[Floats]:
        """log P(path | initial belief, desire) for each trellis, as [belief, desire]."""
        blocks = [
            [path for bundle in self._bundles for path in filter.log_likelihood(bundle, policy)]
            for _, policy in self.policies(choice)
        ]
        if len(blocks) == 1:
            return blocks[0]
        return [np.concatenate(parts) for parts in zip(*blocks, strict=True)]
