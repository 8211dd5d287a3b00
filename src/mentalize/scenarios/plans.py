"""The cache of plans. Scenarios that differ only in what no plan depends on share one."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, TypeVar

from cachetools import LRUCache

Planned = TypeVar("Planned")

_CACHE_BYTES = 300_000_000

_plans: LRUCache[Hashable, tuple[Any, int]] = LRUCache(_CACHE_BYTES, lambda entry: entry[1])
_lock = Lock()


def remembered(recipe: Hashable, make: Callable[[], tuple[Planned, int]]) -> Planned:
    """What `make` returns, with its size in bytes, unless that is known for an equal recipe."""
    with _lock:
        entry = _plans.get(recipe)
    if entry is None:
        planned, size = make()
        # One that is larger than the cache pushes all others out, and is kept alone.
        entry = planned, min(size + 100_000, _CACHE_BYTES)
        with _lock:
            _plans[recipe] = entry
    return entry[0]


def forget_plans() -> None:
    """Free the memory of cached plans."""
    with _lock:
        _plans.clear()
