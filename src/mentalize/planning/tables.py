"""Sparse transition tables."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mentalize.arrays import Floats, Ints, entries_of, offsets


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

    @property
    def rows(self) -> Ints:
        """The row of each entry."""
        return np.repeat(np.arange(len(self.first) - 1), np.diff(self.first))

    def expect(self, values: Floats) -> Floats:
        """The expected value of the next state, as [state, action]."""
        totals = np.bincount(self.rows, self.probability * values[self.target], len(self.first) - 1)
        return totals.reshape(-1, self.n_actions).astype(float)

    def outcomes(self, state: int, action: int) -> tuple[Ints, Floats]:
        """The states that may follow, and their probabilities."""
        row = state * self.n_actions + action
        span = slice(self.first[row], self.first[row + 1])
        return self.target[span], self.probability[span]


def select(table: Transitions, action: int) -> Transitions:
    """The table of one action alone."""
    state, entry = entries_of(table.first, np.arange(table.n_states) * table.n_actions + action)
    first = state.searchsorted(np.arange(table.n_states + 1))
    return Transitions(1, first, table.target[entry], table.probability[entry])


def side_by_side(tables: Sequence[Transitions]) -> Transitions:
    """One table for several of equal size. State s of the i-th becomes i × their size + s."""
    return Transitions(
        tables[0].n_actions,
        offsets(np.concatenate([np.diff(table.first) for table in tables])),
        np.concatenate([table.target + i * table.n_states for i, table in enumerate(tables)]),
        np.concatenate([table.probability for table in tables]),
    )
