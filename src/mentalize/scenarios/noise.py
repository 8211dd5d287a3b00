"""Positions seen with noise: a Gaussian error in each coordinate, on the lattice of cells."""

from collections.abc import Sequence
from functools import cache
from math import ceil

import numpy as np

from mentalize.arrays import Floats, Ints, offsets
from mentalize.errors import InputError
from mentalize.limits import count, require_memory
from mentalize.numerics import log_sum
from mentalize.observers.trellis import UNSEEN, ImpossibleStep, Sightings
from mentalize.worlds.grid import Cell, Grid


def reach(noise: float) -> int:
    """How far from a sighting the agent is looked for. Further is under 1e-10 times as likely."""
    return ceil(7 * noise) + 1


def near(grid: Grid, cell: Cell, noise: float) -> tuple[Ints, Floats, bool]:
    """The places within reach, log P(`cell` is seen | each), and whether those are all places."""
    (x, y), far = cell, reach(noise)
    rows, columns = (slice(max(at - far, 0), max(at + far + 1, 0)) for at in (y, x))
    places = grid.places[rows, columns].ravel()
    places = places[places >= 0]
    if not len(places):
        raise InputError(f"{list(cell)} is too far from any floor to be put down to noise")
    squares = ((grid.cells[places] - cell) ** 2).sum(axis=1)
    return places, -squares / (2 * noise**2) - 2 * _log_scale(noise), len(places) == len(grid.cells)


def noisy(grid: Grid, cells: Sequence[Cell | None], noise: float) -> tuple[Sightings, bool]:
    """The sightings of some cells, and whether no place was left out of any."""
    size = len(cells) * min((2 * reach(noise) + 1) ** 2, len(grid.cells))
    require_memory(100 * size, f"{count(size)} possible positions", "Use less `noise`")
    found = []
    for step, cell in enumerate(cells):
        try:
            found.append(near(grid, cell, noise) if cell else (np.arange(0), np.empty(0), True))
        except InputError as error:
            raise ImpossibleStep(step, error.cause) from None
    places, log_chances, whole = zip(*found, strict=True)
    joined = np.concatenate(places), np.concatenate(log_chances)
    first = offsets([len(own) for own in places])
    return Sightings(first, *joined, np.full(len(cells), UNSEEN)), all(whole)


@cache
def _log_scale(noise: float) -> float:
    errors = np.arange(-2 * reach(noise), 2 * reach(noise) + 1)
    return float(log_sum(-(errors**2) / (2 * noise**2)))
