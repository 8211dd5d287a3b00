"""Short names for array types, and compressed rows. Docstrings and comments name the axes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.signedinteger[Any]]
Bools = NDArray[np.bool_]


def offsets(lengths: Ints | Bools | Sequence[int]) -> Ints:
    """Where each of some consecutive runs starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def entries_of(first: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """Every entry of some compressed rows: its position in `rows`, and its own index."""
    lengths = first[rows + 1] - first[rows]
    owner = np.repeat(np.arange(len(rows)), lengths)
    return owner, np.arange(len(owner)) + (first[rows] - offsets(lengths)[:-1])[owner]
