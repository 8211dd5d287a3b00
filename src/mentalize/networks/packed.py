"""Factors as flat arrays, for the search kernels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mentalize.arrays import Floats, Ints, offsets
from mentalize.networks.factors import Factor
from mentalize.numerics import bare_kernel


class Packed(NamedTuple):
    """A slot is one variable's place in one factor's scope."""

    first_slot: Ints  # [factor + 1]
    variable: Ints  # [slot]
    stride: Ints  # [slot]
    first_entry: Ints  # [factor + 1]
    entries: Floats


def pack(factors: Sequence[Factor]) -> Packed:
    strides = []
    for _, table in factors:
        stride = table.size
        for size in table.shape:
            stride //= size
            strides.append(stride)
    return Packed(
        offsets([len(scope) for scope, _ in factors]),
        np.array([variable for scope, _ in factors for variable in scope], dtype=np.int64),
        np.array(strides, dtype=np.int64),
        offsets([table.size for _, table in factors]),
        np.concatenate([np.empty(0), *(table.ravel() for _, table in factors)]),
    )


@bare_kernel
def total(factors: Packed, begin: int, end: int, values: Ints) -> float:
    """The sum of a run of factors at an assignment."""
    score = 0.0
    for factor in range(begin, end):
        entry = factors.first_entry[factor]
        for slot in range(factors.first_slot[factor], factors.first_slot[factor + 1]):
            entry += factors.stride[slot] * values[factors.variable[slot]]
        score += factors.entries[entry]
    return score
