"""Means by step, over hypotheses that arrive a slice at a time with weights in logs."""

import numpy as np

from mentalize.arrays import Floats
from mentalize.numerics import exponentials
from mentalize.observers.trellis import Trellis


class RunningMeans:
    """Weighted means for each step of a trellis, rescaled as they go so that none underflows."""

    def __init__(self, trellis: Trellis) -> None:
        self._first, self._steps = trellis.first_node[:-1], trellis.steps
        self._peak = np.full(len(self._first), -1e300)
        self._total = np.zeros(len(self._first))
        self._sums: dict[str, Floats] = {}

    def weigh(self, log_weights: Floats) -> Floats:
        """Take in the weights of [node, hypothesis], and return them on the running scale."""
        peak = np.maximum(self._peak, np.maximum.reduceat(log_weights.max(axis=1), self._first))
        shrink, self._peak = np.exp(self._peak - peak), peak
        weights = exponentials(log_weights, peak[self._steps])
        self._total = self._total * shrink + np.add.reduceat(weights.sum(axis=1), self._first)
        for sums in self._sums.values():
            sums *= shrink[:, None]
        return weights

    def add(self, name: str, weighted: Floats) -> None:
        """Add a quantity [node, item], already multiplied by the latest weights."""
        self._sums[name] = self._sums.get(name, 0) + np.add.reduceat(weighted, self._first)

    def mean(self, name: str) -> Floats:
        """[step, item]."""
        return self._sums[name] / self._total[:, None]
