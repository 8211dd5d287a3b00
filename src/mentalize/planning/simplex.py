"""The regular grid on the simplex of beliefs, and interpolation between its points."""

from itertools import combinations_with_replacement
from math import comb

import numpy as np

from mentalize.arrays import Floats, Ints


def grid_size(n_worlds: int, resolution: int) -> int:
    """How many beliefs have all their probabilities in multiples of 1 / `resolution`."""
    return comb(resolution + n_worlds - 1, resolution)


def grid_counts(n_worlds: int, resolution: int) -> Ints:
    """Those beliefs times `resolution`, as [point, world]."""
    tails = np.array(list(combinations_with_replacement(range(resolution + 1), n_worlds - 1)))
    tails = tails.astype(np.int64)[:, ::-1]
    return -np.diff(tails, axis=1, prepend=resolution, append=0)


def interpolate(beliefs: Floats, resolution: int) -> tuple[Ints, Floats]:
    """Write each of [belief, world] as a mixture of grid points, by Freudenthal's triangulation.

    Returns the points, as rows of `grid_counts`, and their weights, both as [belief, corner].
    """
    n_worlds = beliefs.shape[1]
    # In tail sums the simplex is a part of the unit lattice. Rounding keeps a grid point from
    # being mixed with a trace of its neighbour.
    tails = np.round(resolution * np.cumsum(beliefs[:, ::-1], axis=1)[:, -2::-1], 12)
    corner = np.floor(tails).astype(np.int64)
    fraction = tails - corner
    order = np.argsort(-fraction, axis=1, kind="stable")
    weights = -np.diff(np.take_along_axis(fraction, order, 1), axis=1, prepend=1, append=0)
    points = [_rank(corner, resolution)]
    for axis in order.T:
        corner[np.arange(len(corner)), axis] += 1
        points.append(_rank(np.minimum(corner, resolution), resolution))
    return np.where(weights > 0, np.stack(points, axis=1), 0), weights.reshape(-1, n_worlds)


def _rank(tails: Ints, resolution: int) -> Ints:
    """The row of `grid_counts` for each [point, tail sum], by counting the rows after it."""
    length = tails.shape[1]
    later = np.array(
        [[comb(resolution - t + i, i + 1) for t in range(resolution + 1)] for i in range(length)],
        dtype=np.int64,
    ).reshape(length, resolution + 1)
    rows: Ints = grid_size(length + 1, resolution) - 1 - later[np.arange(length), tails].sum(axis=1)
    return rows
