"""How kernels are compiled, and the arithmetic in logs that they share.

The C library's `exp` and `log` take one number at a time, which keeps a loop from being
vectorised. The polynomials here are accurate to rounding and several times faster in a loop.
"""

import logging
import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from mentalize.arrays import Floats

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function on first use, and cache it on disk. Infinities keep their meaning."""
    options = {"cache": True, "nogil": True, "error_model": "numpy", "fastmath": {"contract"}}
    return cast(Function, numba.njit(**options)(function))


class _CompilationNotice(event.Listener):  # type: ignore[misc]
    """Explains, once, the pause on a first run. Numba fires this only when its cache misses."""

    given = False

    def on_start(self, started: Any) -> None:
        module = started.data["dispatcher"].py_func.__module__ or ""
        if not self.given and module.startswith("mentalize."):
            self.given = True
            logging.getLogger(__name__).info(
                "Compiling for this machine. It takes some seconds, and only happens once."
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompilationNotice())

_LN2 = math.log(2)
_LN2_HEAD = 0.693145751953125  # few digits, so that its multiples are exact
_LN2_TAIL = 1.4286068203094173e-06
_ROUNDER = 1.5 * 2**52  # adding it leaves the nearest integer in the low bits
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(12, -1, -1))
_ATANH_SERIES = tuple(2 / k for k in range(19, 0, -2))


@kernel
def exp(x: float) -> float:
    """e^x for x < 700. Below e^−700, and for the NaN that −∞ − (−∞) gives, it is 0."""
    rounded = x * (1 / _LN2) + _ROUNDER
    doublings = rounded - _ROUNDER
    rest = x - doublings * _LN2_HEAD - doublings * _LN2_TAIL
    series = 0.0
    for coefficient in _EXP_SERIES:
        series = series * rest + coefficient
    scale = np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)
    return series * scale if x > -700 else 0.0


@kernel
def log(x: float) -> float:
    """The natural logarithm of a positive, finite, normal x."""
    bits = np.float64(x).view(np.int64)
    doublings = (bits - _ROOT_HALF_BITS) >> 52
    near_one = np.int64(bits - (doublings << 52)).view(np.float64)
    ratio = (near_one - 1) / (near_one + 1)
    series = 0.0
    for coefficient in _ATANH_SERIES:
        series = series * (ratio * ratio) + coefficient
    return np.int32(doublings) * _LN2 + ratio * series  # type: ignore[no-any-return]


@kernel
def log_add(a: float, b: float) -> float:
    """log(e^a + e^b)."""
    return (a if a > b else b) + log(1 + exp(-abs(a - b)))


@kernel
def _fill_exponentials(values: Floats, shifts: Floats, out: Floats) -> None:
    for row in range(len(values)):
        shift = shifts[row]
        for i in range(values.shape[1]):
            out[row, i] = exp(values[row, i] - shift)


def exponentials(values: Floats, shifts: Floats) -> Floats:
    """exp(values − shifts), for [row, item] and one shift for each row."""
    out = np.empty(values.shape)
    _fill_exponentials(np.ascontiguousarray(values), shifts, out)
    return out


def normalise(log_weights: Floats) -> tuple[Floats, float]:
    """Weights scaled to sum to 1, and the log of their sum. Some weight must be above 0."""
    flat = log_weights.reshape(1, -1)
    peak = flat.max(axis=1)
    weights = exponentials(flat, peak).reshape(log_weights.shape)
    total = weights.sum()
    weights *= 1 / total
    return weights, float(peak[0]) + math.log(total)


def log_sum(log_values: Floats, axis: int | tuple[int, ...] | None = None) -> Floats:
    """log Σ e^x along `axis`. SciPy's takes longer to import than most answers take."""
    peak = np.max(log_values, axis=axis, keepdims=True)
    peak = np.where(np.isfinite(peak), peak, 0.0)
    total = np.exp(log_values - peak).sum(axis=axis, keepdims=True)
    return np.squeeze(log_of(total) + peak, axis=axis)


def log_of(probabilities: Any) -> Floats:
    """Logarithms, with −∞ for 0 and no warning about it."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(np.asarray(probabilities, dtype=float)))
