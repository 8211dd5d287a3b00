"""Simulated raters, and whether a study could tell parameters and models apart."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.stats import rankdata

from mentalize.arrays import Floats
from mentalize.errors import InputError
from mentalize.fitting.estimation import Target
from mentalize.fitting.fits import candidates
from mentalize.fitting.models import Model, Predictor
from mentalize.fitting.questions import AT_END
from mentalize.fitting.results import Recovered, Recovery
from mentalize.fitting.scores import correlation
from mentalize.fitting.study import Study
from mentalize.fitting.sweep import Running
from mentalize.limits import count, require_memory

if TYPE_CHECKING:
    import pandas as pd


def simulate_ratings(
    study: Study,
    model: Model | None = None,
    *,
    raters: int = 16,
    noise: float = 0.15,
    seed: int = 0,
) -> pd.DataFrame:
    """Long-form ratings by people who follow the model at its settings.

    Its answers are stretched over the middle half of the scale. Each rating gets Gaussian `noise`,
    given as a share of the scale, and is then kept within it.
    """
    import pandas as pd

    ratings = _ratings(
        study, Predictor(study, model or Model())({}), raters, noise, np.random.default_rng(seed)
    )
    table = pd.DataFrame(study.cells * raters).assign(rating=ratings.ravel().round(3))
    table.insert(0, "participant", np.repeat(np.arange(1, raters + 1), len(study.cells)))
    if (table["step"] == AT_END).all():
        return table.drop(columns="step")
    return table.assign(step=table["step"].where(table["step"] != AT_END))


def _ratings(
    study: Study, predictions: Floats, raters: int, noise: float, random: np.random.Generator
) -> Floats:
    if raters < 1 or not 0 <= noise < 1:
        raise InputError(
            "there should be a rater or more, and noise from 0 to below 1, as a share of the scale"
        )
    require_memory(200 * raters * len(predictions), f"{count(raters)} raters", "Use fewer")
    ratings = noise * random.standard_normal((raters, len(predictions)))
    for question, cells in study.questions.items():
        (low, high), own = study.scales[question], predictions[cells]
        share = 0.5 + 0.5 * (own - (own.max() + own.min()) / 2) / max(np.ptp(own), 1e-9)
        ratings[:, cells] = low + (high - low) * np.clip(share + ratings[:, cells], 0, 1)
    return ratings


def recover(
    study: Study,
    models: Sequence[Model | str] = (Model(),),
    *,
    repeats: int = 20,
    raters: int = 16,
    noise: float = 0.15,
    grid: int | None = None,
    seed: int = 0,
    running: Running | None = None,
) -> Recovery:
    """Draw each model's parameters, simulate raters, and refit every model, `repeats` times.

    The best model is that with the lowest Schwarz criterion.
    """
    if repeats < 2:
        raise InputError(f"should be 2 or more; found {repeats}", "repeats")
    random, everything = np.random.default_rng(seed), np.ones(len(study.cells), dtype=bool)
    recovered, chosen = [], {}
    with candidates(study, [models], grid, seed, running) as ((options,), settings):
        for source, (label, estimator) in enumerate(options):
            truths = [estimator.space.draw(random) for _ in range(repeats)]
            fitted, wins = [], np.zeros(len(options))
            for predictions in estimator.predict(truths):
                rated = study.rated(_ratings(study, predictions, raters, noise, random))
                estimates = [
                    option.estimator.estimate(Target(rated, everything)) for option in options
                ]
                criteria = np.array([estimate.criterion for estimate in estimates])
                best = criteria < criteria.min() + 1e-6
                wins += best / best.sum() / repeats
                fitted.append(estimates[source].point)
            chosen[label] = {
                option.label: share for option, share in zip(options, wins, strict=True)
            }
            for name in truths[0]:
                true, found = ([point[name] for point in own] for own in (truths, fitted))
                r = correlation(_ranks(true), _ranks(found))
                recovered.append(
                    Recovered(
                        model=label, parameter=name, true=true, fitted=found, rank_correlation=r
                    )
                )
    settings |= {"repeats": repeats, "raters": raters, "noise": noise}
    return Recovery(seed=seed, settings=settings, parameters=recovered, chosen=chosen)


def _ranks(values: list[Any]) -> Floats:
    options = sorted(set(values))
    return np.asarray(rankdata([options.index(value) for value in values]))
