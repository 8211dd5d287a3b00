"""A grid with spots on which objects may stand, as in the food-truck experiment."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mentalize.arrays import Floats, Ints, entries_of
from mentalize.planning.knowledge import EMPTY, Knowledge, reachable_knowledge
from mentalize.planning.search_kernels import Layout
from mentalize.planning.tables import Transitions
from mentalize.worlds.grid import MOVES, Cell, Grid
from mentalize.worlds.sight import visible_shares
from mentalize.worlds.ways import Ways, ways_to

ACTIONS = (*MOVES, "stay", "eat")
STAY, EAT = ACTIONS.index("stay"), ACTIONS.index("eat")


@dataclass(frozen=True)
class SpotWorld:
    """What can happen, and what the agent can see.

    A state is a set of worlds that the agent has not ruled out, with a position. A position is a
    place on the grid, or `eaten`.
    """

    grid: Grid
    spots: tuple[Cell, ...]
    contents: tuple[tuple[int, ...], ...]  # [world][spot]: the object's number, or EMPTY
    slip: float = 0.0
    miss: float = 0.0
    learns: bool = True

    @property
    def eaten(self) -> int:
        """The position of an agent whose episode is over."""
        return len(self.grid.cells)

    @cached_property
    def layout(self) -> Layout:
        spot = np.full(self.eaten, EMPTY)
        spot[[self.grid.place(cell) for cell in self.spots]] = np.arange(len(self.spots))
        return Layout(self.grid.successors(MOVES), spot, np.array(self.contents), float(self.slip))

    @cached_property
    def sight(self) -> Floats:
        """The share of a spot that is visible, as [place, spot]."""
        return visible_shares(self.grid, list(self.spots))

    @property
    def notice(self) -> Floats:
        """The chance to notice what is there."""
        return (1 - self.miss) * self.sight

    @cached_property
    def knowledge(self) -> Knowledge:
        return reachable_knowledge(self.layout.contents, self.notice, self.learns)

    @cached_property
    def ways(self) -> Ways:
        return ways_to(self.grid, self.spots, self.sight, np.ptp(self.layout.contents, axis=0) > 0)

    @property
    def n_states(self) -> int:
        return len(self.knowledge.members) * (self.eaten + 1)

    def split(self, states: Ints) -> tuple[Ints, Ints]:
        """The set of worlds and the position in each state."""
        return np.divmod(states % self.n_states, self.eaten + 1)

    def first_look(self, world: int, place: int) -> tuple[Ints, Floats]:
        """The states in which an episode may start, and their probabilities."""
        _, states, chance = self._look(world, np.array([0]), np.array([place]))
        return states, chance

    def count_outcomes(self, world: int) -> int:
        """Of the looks from every place, with every set of worlds that holds this one."""
        knowledge = self.knowledge
        by_view = np.diff(knowledge.first).reshape(-1, knowledge.n_views)[
            knowledge.members[:, world]
        ]
        return int(by_view.sum(axis=0)[knowledge.view_of].sum())

    def transitions(self, world: int) -> Transitions:
        """What each action really leads to, the look after it included, if `world` is true."""
        knowledge, layout = self.knowledge, self.layout
        sets = np.flatnonzero(knowledge.members[:, world])
        known = np.repeat(sets, self.eaten)
        place = np.tile(np.arange(self.eaten), len(sets))
        first_row = (known * (self.eaten + 1) + place) * len(ACTIONS)
        entries = []

        def add(rows: Ints, known: Ints, place: Ints, probability: float) -> None:
            source, target, chance = self._look(world, known, place)
            entries.append((rows[source], target, probability * chance))

        for move in range(len(MOVES)):
            add(first_row + move, known, layout.successor[place, move], 1 - self.slip)
            if self.slip:
                add(first_row + move, known, place, self.slip)
        add(first_row + STAY, known, place, 1.0)
        spot = layout.spot[place]
        fed = (spot != EMPTY) & (layout.contents[world, spot] != EMPTY)
        wiser = np.where(spot == EMPTY, known, knowledge.emptied[known, spot])
        add(first_row[~fed] + EAT, wiser[~fed], place[~fed], 1.0)
        done = known[fed] * (self.eaten + 1) + self.eaten
        entries.append((first_row[fed] + EAT, done, np.ones(len(done))))
        rows, targets, probabilities = map(np.concatenate, zip(*entries, strict=True))
        return Transitions.from_entries(self.n_states, len(ACTIONS), rows, targets, probabilities)

    def _look(self, world: int, known: Ints, place: Ints) -> tuple[Ints, Ints, Floats]:
        """For each outcome of each look: which look, the state after it, and its probability."""
        knowledge = self.knowledge
        rows = known * knowledge.n_views + knowledge.view_of[place]
        source, outcome = entries_of(knowledge.first, rows)
        true = knowledge.members[knowledge.after[outcome], world]
        source, outcome = source[true], outcome[true]
        states = knowledge.after[outcome] * (self.eaten + 1) + place[source]
        return source, states, knowledge.chance[outcome]
