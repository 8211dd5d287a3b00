"""The shortest ways to each spot, and to each corner from which a spot comes into view."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mentalize.arrays import Bools, Floats, Ints
from mentalize.worlds.grid import DIAGONALS, MOVES, Cell, Grid

GOOD_VIEW = 0.5 - 1e-9  # of a spot's area


class Ways(NamedTuple):
    """One way for each spot, then one for each lookout."""

    spot: Ints  # [way]
    distance: Ints  # [way, place]: the fewest steps, or −1
    end: Ints  # [way, place]: where those steps lead


def ways_to(grid: Grid, spots: Sequence[Cell], sight: Floats, hidden: Bools) -> Ways:
    """A lookout is a connected stretch of the edge of where a hidden spot is in good view."""
    successor, around = grid.successors(MOVES), grid.successors(MOVES | DIAGONALS)
    ends = [(spot, np.array([grid.place(cell)])) for spot, cell in enumerate(spots)]
    for spot in np.flatnonzero(hidden).tolist():
        good = sight[:, spot] >= GOOD_VIEW
        edge = good & ~good[successor].all(axis=1)
        while edge.any():
            stretch = _spread(np.where(edge[around], around, -1), np.flatnonzero(edge)[:1])[0] >= 0
            ends.append((spot, np.flatnonzero(stretch)))
            edge &= ~stretch
    distance, end = np.stack([_spread(successor, places) for _, places in ends], axis=1)
    return Ways(np.array([spot for spot, _ in ends]), distance, end)


def _spread(neighbours: Ints, sources: Ints) -> Ints:
    """Each place's distance from the nearest source, and that source; −1 where there is none."""
    distance, source = found = np.full((2, len(neighbours)), -1)
    front, origin, steps = sources, sources, 0
    while len(front):
        distance[front], source[front], steps = steps, origin, steps + 1
        front, first = np.unique(neighbours[front], return_index=True)
        new = (front >= 0) & (distance[front] < 0)
        front, origin = front[new], origin[first // neighbours.shape[1]][new]
    return found
