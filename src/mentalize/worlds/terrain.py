"""A grid on which an agent walks to a goal, over terrain, picking up items as it passes them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mentalize.arrays import Floats, Ints
from mentalize.limits import count, require_memory
from mentalize.planning.tables import Transitions
from mentalize.worlds.grid import DIAGONALS, MOVES, Cell, Grid


@dataclass(frozen=True)
class TerrainWorld:
    """A state is a place + the number of places × a bit set of the items collected."""

    grid: Grid
    directions: int = 4
    slip: float = 0.0
    items: tuple[Cell, ...] = ()

    @property
    def moves(self) -> dict[str, Cell]:
        return MOVES | (DIAGONALS if self.directions > 4 else {}) | {"stay": (0, 0)}

    @cached_property
    def headings(self) -> dict[str, tuple[int, int, float]]:
        """The actions beyond 8 directions, by bearing: two moves, and the chance of the second.

        A mixture of a straight and a diagonal move goes, on average, in a direction between them.
        Costs to go then approach straight-line distances, as people's do in the open.
        """
        steps, between = list(self.moves.values()), {}
        for turn in range(self.directions if self.directions > 8 else 0):
            if turn % (self.directions // 8):
                angle = 2 * np.pi * turn / self.directions
                way = np.array([np.sin(angle), -np.cos(angle)])
                way /= np.abs(way).max()
                straight, diagonal = (steps.index(tuple(s)) for s in (np.trunc(way), np.sign(way)))
                between[f"{np.degrees(angle):g}°"] = straight, diagonal, float(np.abs(way).min())
        return between

    @property
    def actions(self) -> tuple[str, ...]:
        return (*self.moves, *self.headings)

    @property
    def n_places(self) -> int:
        return len(self.grid.cells)

    @property
    def n_states(self) -> int:
        return self.n_places << len(self.items)

    @cached_property
    def successors(self) -> Ints:
        return self.grid.successors(self.moves)

    def entering(self, places: Ints) -> Ints:
        """The state of an agent that starts in each place."""
        return places + self.n_places * self._found[places]

    @cached_property
    def transitions(self) -> Transitions:
        n_actions = len(self.actions)
        require_memory(
            100 * self.n_states * n_actions * (1 + bool(self.slip) + bool(self.headings)),
            f"the {count(self.n_states)} states of position and collected items",
            "Use fewer items or directions, or a smaller map",
        )
        target = self._after(self._outcomes[0])
        if not self.slip and not self.headings:
            return Transitions(n_actions, np.arange(len(target) + 1), target, np.ones(len(target)))
        rows = np.arange(len(target))
        slips = np.where(target == rows // n_actions, 0, self.slip)
        veers = np.tile(self._veer, self.n_states)
        targets = np.concatenate([target, self._after(self._outcomes[1]), rows // n_actions])
        chances = np.concatenate([(1 - slips) * (1 - veers), (1 - slips) * veers, slips])
        return Transitions.from_entries(
            self.n_states, n_actions, np.tile(rows, 3), targets, chances
        )

    def costs(self, move: float, stay: float, terrain: Mapping[str, float]) -> Floats:
        """By state and action. A move costs its length times the terrain that it enters.

        A blocked move costs `move`.
        """
        (first, second), veer = self._outcomes, self._veer
        lengths = [*(np.hypot(*step) for step in self.moves.values()), *np.hypot(1, veer[veer > 0])]
        cost = np.tile(np.multiply(move, lengths), (self.n_places, 1))
        if terrain:
            factor, symbols = np.ones(self.n_places), self.grid.symbols[~self.grid.walls]
            for name, own in terrain.items():
                factor[symbols == name] = own
            cost *= factor[first] * (1 - veer) + factor[second] * veer
        cost[first == np.arange(self.n_places)[:, None]] = move
        cost[:, self.actions.index("stay")] = stay
        return np.tile(cost.ravel(), 1 << len(self.items)) if self.items else cost.ravel()

    @property
    def _veer(self) -> Floats:
        """[action]: the chance of its second outcome."""
        return np.array([0.0] * len(self.moves) + [chance for *_, chance in self.headings.values()])

    @cached_property
    def _outcomes(self) -> tuple[Ints, Ints]:
        """The two places that each [place, action] may lead to. A heading needs both clear."""
        if not self.headings:
            return self.successors, self.successors
        here, (straight, diagonal, _) = (
            np.arange(self.n_places)[:, None],
            zip(*self.headings.values(), strict=True),
        )
        blocked = self.successors[:, diagonal] == here
        first, second = (
            np.hstack([self.successors, np.where(blocked, here, self.successors[:, moves])])
            for moves in (straight, diagonal)
        )
        return first, second

    def _after(self, places: Ints) -> Ints:
        """By state and action, the state on coming to `places` [place, action]."""
        if not self.items:
            return places.ravel()
        held = np.arange(1 << len(self.items))[:, None, None]
        return (places + self.n_places * (held | self._found[places])).ravel()

    @cached_property
    def _found(self) -> Ints:
        """The bit of the item at each place, or 0."""
        bits = np.zeros(self.n_places, dtype=np.int64)
        bits[[self.grid.place(cell) for cell in self.items]] = 1 << np.arange(len(self.items))
        return bits
