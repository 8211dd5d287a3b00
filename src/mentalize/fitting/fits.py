"""`fit` and `compare`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from mentalize.errors import InputError
from mentalize.fitting import scores
from mentalize.fitting.estimation import Estimate, Estimator, Target
from mentalize.fitting.models import Model, Predictor, Space
from mentalize.fitting.questions import AT_END
from mentalize.fitting.results import (
    Comparison,
    Difference,
    Fit,
    Fold,
    Parameter,
    Prediction,
    Score,
)
from mentalize.fitting.study import Study
from mentalize.fitting.sweep import Running, sweeping

Models = Model | str | Sequence[Model | str]


class Candidate(NamedTuple):
    label: str
    estimator: Estimator


def fit(
    study: Study,
    model: Models = Model(),  # noqa: B008
    *,
    grid: int | None = None,
    cross_validate: bool = True,
    seed: int = 0,
    running: Running | None = None,
) -> Fit:
    """Fit a model's free parameters, and score it on trials that had no say in them.

    With `grid`, each parameter takes so many values between its bounds; otherwise an optimiser
    searches them. Given several models, each fold chooses one by its own training trials.
    """
    require_ratings(study)
    with candidates(study, [model], grid, seed, running) as ((own,), settings):
        return _fit(study, own, settings, cross_validate, seed)


def compare(
    study: Study,
    models: Sequence[Models],
    *,
    grid: int | None = None,
    seed: int = 0,
    running: Running | None = None,
) -> Comparison:
    """`fit` for each model, on the same folds, with an interval on each difference between two."""
    require_ratings(study)
    if len(models) < 2:
        raise InputError("a comparison takes two or more", "models")
    with candidates(study, models, grid, seed, running) as (groups, settings):
        fits = [_fit(study, own, settings, True, seed) for own in groups]
    differences = []
    for question in study.questions:
        samples = [scores.resampled(study, question, _predicted(own), seed) for own in fits]
        for (first, ours), (second, theirs) in combinations(zip(fits, samples, strict=True), 2):
            gain = first.scores[question].r - second.scores[question].r
            names = {"first": first.model, "second": second.model, "question": question}
            differences.append(
                Difference(**names, difference=gain, interval=scores.interval(ours - theirs))
            )
    return Comparison(seed=seed, settings=settings, fits=fits, differences=differences)


def require_ratings(study: Study) -> None:
    if not len(study.ratings):
        raise InputError("this study has none yet; `rate` can simulate some", "ratings")


@contextmanager
def candidates(
    study: Study, groups: Sequence[Models], grid: int | None, seed: int, running: Running | None
) -> Iterator[tuple[list[list[Candidate]], dict[str, Any]]]:
    """An estimator for each model of each group, on one sweep, and the settings that made them."""
    listed = [[group] if isinstance(group, Model | str) else group for group in groups]
    models = [Model(own) if isinstance(own, str) else own for group in listed for own in group]
    predictors = [Predictor(study, model) for model in models]
    examples: list[Any] = [next(iter(own.scenarios.values())) for own in predictors]
    spaces = [Space(model, example, grid) for model, example in zip(models, examples, strict=True)]
    labels = [
        m.label or m.name or example.model for m, example in zip(models, examples, strict=True)
    ]
    labels = [
        f"{name} ({n})" if labels.count(name) > 1 else name for n, name in enumerate(labels, 1)
    ]
    described = [
        {
            "label": label,
            "model": m.name,
            "set": dict(m.settings),
            "bounds": s.bounds,
            "values": s.listed,
        }
        for label, m, s in zip(labels, models, spaces, strict=True)
    ]
    settings = {"models": described, "seed": seed}
    with sweeping(predictors, settings, running or Running()) as sweep:
        each = (
            Candidate(label, Estimator(space, partial(sweep.predict, index), seed))
            for index, (label, space) in enumerate(zip(labels, spaces, strict=True))
        )
        yield [[next(each) for _ in group] for group in listed], {"models": described}


def best_of(options: Sequence[Candidate], target: Target) -> tuple[Candidate, Estimate]:
    estimates = ((option, option.estimator.estimate(target)) for option in options)
    return min(estimates, key=lambda pair: pair[1].criterion)


def _fit(
    study: Study, options: list[Candidate], settings: dict[str, Any], held_out: bool, seed: int
) -> Fit:
    fold_of = study.folds(seed) if held_out else np.empty(0, dtype=int)
    whole = Target(study, np.ones(len(study.cells), dtype=bool))
    (label, estimator), best = best_of(options, whole)
    fitted = whole.scaled(best.predictions)
    predicted, folds, means = fitted.copy(), [], study.means()
    for fold in np.unique(fold_of):
        tested = fold_of == fold
        chosen, own = best_of(options, target := Target(study, ~tested))
        predicted[tested] = target.scaled(own.predictions)[tested]
        trials = [study.trials[n] for n in np.unique(study.trial_of[tested])]
        folds.append(Fold(held_out=trials, model=chosen.label, parameters=own.point))
    edges = dict(zip(estimator.space.bounds, np.abs(best.unit - 0.5) > 0.495, strict=True))
    for name, values in estimator.space.listed.items():
        if len(values) > 1 and all(type(value) is float for value in values):
            edges[name] = best.point[name] in (min(values), max(values))
    return Fit(
        seed=seed,
        settings=settings,
        model=label,
        held_out=held_out,
        scores={
            question: Score(
                r=scores.correlation(predicted[cells], means[cells]),
                interval=scores.interval(scores.resampled(study, question, predicted, seed)),
                fitted_r=scores.correlation(best.predictions[cells], means[cells]),
                ceiling=scores.ceiling(study, question, seed),
            )
            for question, cells in study.questions.items()
        },
        parameters={
            name: Parameter(
                value=best.point[name],
                plausible=own,
                identified=known,
                at_bound=bool(edges.get(name)),
            )
            for name, (own, known) in estimator.plausible(whole, best).items()
        },
        folds=folds,
        predictions=[
            Prediction(
                **cell._asdict() | {"step": None if cell.step == AT_END else cell.step},
                people=mean,
                model=None if np.isnan(own) else own,
            )
            for cell, mean, own in zip(study.cells, means, predicted, strict=True)
        ],
    )


def _predicted(result: Fit) -> np.ndarray:
    return np.array([prediction.model for prediction in result.predictions], dtype=float)
