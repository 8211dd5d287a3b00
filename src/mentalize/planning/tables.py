"""Sparse transition tables."""

from typing import NamedTuple

import numpy as np

from mentalize.arrays import Floats, Ints, offsets


class Transitions(NamedTuple):
    """P(next state | state, action), as compressed rows.

    Row `state * n_actions + action` is `target[first[row]:first[row + 1]]`, with `probability`
    beside it. An empty row is an action that is not open in that state.
    """

    n_actions: int
    first: Ints
    target: Ints
    probability: Floats

    @classmethod
    def from_entries(
        cls, n_states: int, n_actions: int, row: Ints, target: Ints, probability: Floats
    ) -> "Transitions":
        """The table with these entries, in any order. Those of probability 0 are dropped."""
        kept = np.flatnonzero(probability > 0)
        kept = kept[np.argsort(row[kept], kind="stable")]
        first = offsets(np.bincount(row[kept], minlength=n_states * n_actions))
        return cls(n_actions, first, target[kept].astype(np.int64), probability[kept])

    @property
    def n_states(self) -> int:
        return (len(self.first) - 1) // self.n_actions

    def outcomes(self, state: int, action: int) -> tuple[Ints, Floats]:
        """The states that may follow, and their probabilities."""
        row = state * self.n_actions + action
        span = slice(self.first[row], self.first[row + 1])
        return self.target[span], self.probability[span]
