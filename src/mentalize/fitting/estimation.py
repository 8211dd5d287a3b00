"""Least squares on some of a study's cells, and what those cells can tell of each parameter.

Predictions reach the rating scale through a rising line for each question, fitted with the rest.
Each question counts alike, so the loss is the sum over questions of 1 − r².
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.optimize import least_squares

from mentalize.arrays import Bools, Floats
from mentalize.fitting.models import Point, Space
from mentalize.fitting.study import Study

Predict = Callable[[Sequence[Point]], Floats]

_NUDGE = 0.005  # on the unit cube; a grid of rewards makes finer slopes ragged
_LEAST_NOISE = 1e-4  # as a share of the ratings' variance, so that a perfect fit still has doubt
_CHI_SQUARE = 3.84  # 95%, with one degree of freedom


class Target:
    """The mean ratings of the training cells. No other rating gets in here."""

    def __init__(self, study: Study, training: Bools) -> None:
        means = study.means()
        self._parts = [
            (own, cells, means[cells])
            for own in study.questions.values()
            if (cells := own & training).any()
        ]
        self.size = int(training.sum())

    def scaled(self, predictions: Floats) -> Floats:
        """All cells' predictions on the rating scale; NaN for a question with no training cell."""
        scaled = np.full(len(predictions), np.nan)
        for own, cells, means in self._parts:
            x = predictions - predictions[cells].mean()
            spread = x[cells] @ x[cells]
            varies = spread > 1e-20 * (1 + predictions[cells] @ predictions[cells])
            scaled[own] = means.mean() + x[own] * (
                max(x[cells] @ means / spread, 0) if varies else 0
            )
        return scaled

    def residuals(self, predictions: Floats) -> Floats:
        scaled = self.scaled(predictions)
        return np.concatenate(
            [(scaled[cells] - y) / (y.std() * np.sqrt(len(y)) or 1) for _, cells, y in self._parts]
        )

    def loss(self, predictions: Floats) -> float:
        return float((self.residuals(predictions) ** 2).sum())

    def noise(self, loss: float, n_free: int) -> float:
        """The variance of one residual."""
        return max(loss, _LEAST_NOISE) / max(self.size - n_free - 2 * len(self._parts), 1)


@dataclass(frozen=True, eq=False)
class Estimate:
    point: Point
    listed: Point
    unit: Floats
    predictions: Floats
    criterion: float  # Schwarz's, by which a model is chosen with no held-out rating


class Estimator:
    def __init__(self, space: Space, predict: Predict, seed: int) -> None:
        self.space, self.predict, self._starts = space, predict, space.starts(seed)
        self._at_starts = predict([space.point(*start) for start in self._starts])

    def estimate(self, target: Target) -> Estimate:
        """From the best of the starts, downhill within the bounds."""
        listed, unit = self._starts[np.argmin([target.loss(row) for row in self._at_starts])]

        def residuals(unit: Floats) -> Floats:
            return np.asarray(self._residuals(target, listed, [unit])[0])

        if len(unit):
            slopes = partial(self._slopes, target, listed)
            unit = least_squares(
                residuals, unit, slopes, (0, 1), ftol=1e-3, xtol=1e-3, max_nfev=15
            ).x
        (predictions,) = self.predict([point := self.space.point(listed, unit)])
        misfit = target.size * np.log(max(target.loss(predictions), _LEAST_NOISE))
        return Estimate(
            point, listed, unit, predictions, misfit + len(self.space) * np.log(target.size)
        )

    def plausible(self, target: Target, best: Estimate) -> dict[str, tuple[list[object], bool]]:
        """By parameter: a rough 95% range or set of values, and whether that rules out half."""
        space, found = self.space, {}
        noise = target.noise(target.loss(best.predictions), len(space))
        if space.bounds:
            slopes = self._slopes(target, best.listed, best.unit, both_sides=True)
            # The ridge is a prior far wider than the bounds, for directions in which all is flat.
            errors = np.diag(
                np.linalg.inv(slopes.T @ slopes / noise + 1e-2 * np.eye(len(best.unit)))
            )
            for name, unit, reach in zip(
                space.bounds, best.unit, np.sqrt(_CHI_SQUARE * errors), strict=True
            ):
                low, high = max(unit - reach, 0), min(unit + reach, 1)
                ends: list[object] = [space.value(name, low), space.value(name, high)]
                found[name] = ends, bool(high - low < 0.5)
        losses = np.array([target.loss(row) for row in self._at_starts])
        close = [
            self._starts[n][0] for n in np.flatnonzero(losses <= losses.min() + _CHI_SQUARE * noise)
        ]
        for name, values in space.listed.items():
            kept = [value for value in values if any(point[name] == value for point in close)]
            found[name] = kept, 2 * len(kept) <= len(values) + 1
        return found

    def _residuals(self, target: Target, listed: Point, units: Sequence[Floats]) -> Floats:
        rows = self.predict([self.space.point(listed, unit) for unit in units])
        return np.array([target.residuals(row) for row in rows])

    def _slopes(
        self, target: Target, listed: Point, unit: Floats, both_sides: bool = False
    ) -> Floats:
        """[residual, parameter]."""
        nudges = _NUDGE * np.eye(len(unit))
        above = np.where(unit + nudges > 1, unit - nudges, unit + nudges)
        below = np.maximum(unit - nudges * both_sides * (unit + _NUDGE <= 1), 0)
        first, second = np.split(self._residuals(target, listed, [*above, *below]), 2)
        return np.asarray((first - second).T / np.diag(above - below))
