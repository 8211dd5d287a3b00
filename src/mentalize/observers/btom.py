"""Bayesian Theory of Mind: the agent of Baker, Saxe & Tenenbaum (2011), as the filter sees it."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mentalize.arrays import Floats, Ints, offsets
from mentalize.limits import count, require_memory
from mentalize.observers import filter
from mentalize.observers.filter import Policy
from mentalize.observers.hypotheses import Hypotheses
from mentalize.observers.stage import Stage
from mentalize.observers.trellis import Trellis
from mentalize.planning.choice import Choice, softmax
from mentalize.planning.search import SHRINK, SearchPlan
from mentalize.worlds.spots import SpotWorld

_BLOCK_BYTES = 64_000_000


class BeliefAgent(NamedTuple):
    """What an agent can do, the hypotheses about it, and the plans that follow from them."""

    stage: Stage
    hypotheses: Hypotheses
    plan: SearchPlan

    @property
    def world(self) -> SpotWorld:
        return self.stage.world

    def advantages(self, states: Ints, beliefs: slice) -> tuple[Ints, Floats]:
        return self.stage.advantages(self.plan, states, beliefs)


class Watcher:
    """Scores some trellises under an agent's hypotheses, sharing the work on common states."""

    def __init__(self, agent: BeliefAgent, trellises: Sequence[Trellis]) -> None:
        self.agent, self.trellises = agent, trellises
        states = np.unique(np.concatenate([trellis.state for trellis in trellises]))
        self._paths = offsets([len(trellis.first_start) - 1 for trellis in trellises])
        self._states = states[agent.world.split(states)[1] != agent.world.eaten]
        self._shape = len(agent.hypotheses.beliefs), len(agent.hypotheses.rewards)
        distinct = len(np.unique(self._states % agent.world.n_states))
        per_belief = 8 * distinct * agent.stage.n_choices * self._shape[1]
        require_memory(
            2 * per_belief + 16 * int(self._paths[-1]) * self._shape[0] * self._shape[1],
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
        """log P(path | hypothesis) for each trellis, as [true world, initial belief, desire]."""
        blocks = [
            _joined([filter.log_likelihood(bundle, policy) for bundle in self._bundles], axis=0)
            for _, policy in self.policies(choice)
        ]
        every = _joined(blocks, axis=1)
        return [every[begin:end] for begin, end in pairwise(self._paths.tolist())]


def _joined(parts: list[Floats], axis: int) -> Floats:
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis)
