"""Correlations with people's mean ratings, how sure they are, and how high they could be."""

import numpy as np

from mentalize.arrays import Floats
from mentalize.fitting.study import Study

_RESAMPLES, _SPLITS = 2000, 100


def correlations(x: Floats, y: Floats, weights: Floats) -> Floats:
    """Pearson's r under each row of weights, without cells that are NaN; 0 with no spread."""
    known = ~np.isnan(x + y)
    x, y, weights = x[known], y[known], weights[:, known]
    if not len(x):
        return np.zeros(len(weights))
    x, y = x - x.mean(), y - y.mean()
    sums = weights @ np.array([np.ones(len(x)), x, y, x * x, y * y, x * y]).T
    _, mean_x, mean_y, xx, yy, xy = (sums / np.maximum(sums[:, :1], 1)).T
    spread = np.maximum(xx - mean_x**2, 0) * np.maximum(yy - mean_y**2, 0)
    return np.asarray(
        np.clip((xy - mean_x * mean_y) / np.sqrt(np.where(spread > 1e-24, spread, np.inf)), -1, 1)
    )


def correlation(x: Floats, y: Floats) -> float:
    return float(correlations(x, y, np.ones((1, len(x))))[0])


def resampled(study: Study, question: str, predictions: Floats, seed: int) -> Floats:
    """r on bootstrap samples of the trials. One seed gives every model the same samples."""
    own, n, random = study.questions[question], len(study.trials), np.random.default_rng(seed)
    x, y, trial = predictions[own], study.means()[own], study.trial_of[own]
    counts = (random.multinomial(n, np.ones(n) / n, 100) for _ in range(_RESAMPLES // 100))
    return np.concatenate([correlations(x, y, 1.0 * some[:, trial]) for some in counts])


def interval(samples: Floats) -> tuple[float, float]:
    low, high = np.quantile(samples, [0.025, 0.975])
    return float(low), float(high)


def ceiling(study: Study, question: str, seed: int) -> float | None:
    """The r of a true model: the root of the Spearman-Brown split-half reliability."""
    if (n := len(study.ratings)) < 2:
        return None
    own, random = study.questions[question], np.random.default_rng(seed)
    halves = (np.split(random.permutation(n), [n // 2]) for _ in range(_SPLITS))
    agreement = [correlation(*(study.means(half)[own] for half in pair)) for pair in halves]
    r = max(float(np.mean(agreement)), 0)
    return float(np.sqrt(2 * r / (1 + r)))
