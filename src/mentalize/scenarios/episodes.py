"""One walk across a map, as a list of cells or as moves from a start."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import BeforeValidator, Field

from mentalize import errors
from mentalize.arrays import Ints
from mentalize.errors import InputError, unknown
from mentalize.observers.trellis import UNSEEN
from mentalize.records import Keyword, Name, Record, Words
from mentalize.scenarios.arrangements import name_of
from mentalize.scenarios.maps import CellField
from mentalize.worlds.grid import DIAGONALS, MOVES, Cell, Grid

_STEPS = {**MOVES, **DIAGONALS, "stay": (0, 0), "eat": (0, 0)}


class Episode(Record):
    """What the agent was seen to do once. Give `path` and `finished`, or `start` and `moves`."""

    world: Annotated[Name | None, BeforeValidator(name_of)] = None
    path: Annotated[tuple[CellField | None, ...], Field(min_length=1)] | None = None
    finished: bool = False
    start: CellField | None = None
    moves: Annotated[tuple[Annotated[str, Keyword], ...], Words] | None = None

    def walk(self, grid: Grid, directions: int = 4) -> "Walk":
        """The episode, checked against a map."""
        cells = self.cells()
        places = np.full(len(cells), UNSEEN)
        last_step, last = 0, cells[0]
        assert last is not None
        for step, cell in enumerate(cells):
            if cell is None:
                continue
            try:
                places[step] = grid.place(cell)
            except InputError as error:
                hint = ". If the agent did bump, write `stay`" * bool(self.moves and step)
                raise InputError(error.cause + hint, *self.field_of(step)) from None
            apart = abs(cell[0] - last[0]), abs(cell[1] - last[1])
            needed, taken = sum(apart) if directions == 4 else max(apart), step - last_step
            if needed > taken:
                fix = "write null for each unseen step"
                fix += ", or set `directions: 8` for diagonals with `goals`" * (max(apart) <= taken)
                raise InputError(
                    f"the path jumps from {list(last)} to {list(cell)}, which takes {needed} steps "
                    f"and not {taken}; {fix}",
                    *self.field_of(step),
                )
            last_step, last = step, cell
        return Walk(self, tuple(cells), places, self.finished or self._ends_by_eating)

    def field_of(self, step: int) -> errors.Field:
        """Where a step was written. The one after the last cell is the meal."""
        if self.path is not None:
            return ("path", step) if step < len(self.path) else ("finished",)
        if step == 0:
            return ("start",)
        return ("moves", step - 1) if step <= len(self.moves or ()) else ("finished",)

    @property
    def _ends_by_eating(self) -> bool:
        return (self.moves or ())[-1:] == ("eat",)

    def cells(self) -> list[Cell | None]:
        if self.path is not None:
            if self.start is not None or self.moves is not None:
                raise InputError("give either `path`, or `start` and `moves`, not both", "path")
            if self.path[0] is None:
                raise InputError("the first cell must have been seen", "path", 0)
            return list(self.path)
        if self.start is None:
            raise InputError("give a `path`, or a `start` and `moves`")
        if self._ends_by_eating and "finished" in self.model_fields_set and not self.finished:
            raise InputError("the moves end with `eat`, so the episode is finished", "finished")
        x, y = self.start
        cells: list[Cell | None] = [self.start]
        for index, move in enumerate(self.moves or ()):
            move = move.replace("-", "")
            if move not in _STEPS:
                raise InputError(unknown("move", move, _STEPS), "moves", index)
            x, y = x + _STEPS[move][0], y + _STEPS[move][1]
            cells.append((x, y))
        return cells[:-1] if self._ends_by_eating else cells


@dataclass(frozen=True, eq=False)
class Walk:
    """An episode in the one form that models read, however it was written."""

    episode: Episode
    cells: tuple[Cell | None, ...]
    places: Ints  # UNSEEN where the cell is None
    finished: bool
