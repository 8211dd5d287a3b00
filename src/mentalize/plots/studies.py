"""Figures of models against people."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from mentalize.arrays import Floats
from mentalize.errors import find
from mentalize.fitting.results import Comparison, Fit, Recovery
from mentalize.fitting.scores import correlation
from mentalize.plots.style import AS_TYPED, MARKERS, axes_for, legend, tidy
from mentalize.plots.trials import draw_scenario
from mentalize.plots.views import COLOURS
from mentalize.studies.food_trucks import Replication, trials
from mentalize.studies.food_trucks.stimuli import WORLDS
from mentalize.studies.grand_central import Score


def _panels(keys: Sequence[str], ax: Any, panel: str | None) -> dict[str, Axes]:
    if panel or isinstance(ax, Axes):
        keys = [find("panel", panel or keys[0], keys)]
    return dict(zip(keys, axes_for(ax, len(keys), (4.2, 4.2)), strict=True))


def _returned(axes: dict[str, Axes]) -> Any:
    listed = list(axes.values())
    return listed if len(listed) > 1 else listed[0]


def _scatter(ax: Axes, model: Floats, people: Floats, items: Sequence[str], title: str) -> None:
    names = list(dict.fromkeys(items))
    groups = (
        [np.equal(items, name) for name in names] if len(names) <= len(COLOURS) else [slice(None)]
    )
    dots = [
        ax.scatter(model[own], people[own], 16, colour, marker=marker, alpha=0.75, linewidths=0)
        for own, colour, marker in zip(groups, COLOURS, MARKERS, strict=False)
    ]
    ax.axline((people.mean(), people.mean()), slope=1, color="#999999", linewidth=0.8, zorder=0)
    tidy(ax, f"{title}: r = {correlation(model, people):.3f}", "model", "people")
    if len(dots) > 1:
        legend(ax, dots, names)


def draw_fit(fit: Fit, ax: Any = None, panel: str | None = None) -> Any:
    axes = _panels(list(fit.scores), ax, panel)
    for question, own in axes.items():
        rows = [row for row in fit.predictions if row.question == question]
        model, people = np.array([(row.model, row.people) for row in rows], dtype=float).T
        _scatter(
            own, model, people, [row.item for row in rows], question + ", held out" * fit.held_out
        )
        own.set_xlabel(fit.model, **AS_TYPED)
    return _returned(axes)


def draw_comparison(comparison: Comparison, ax: Any = None, panel: str | None = None) -> Any:
    axes, fits = _panels(list(comparison.fits[0].scores), ax, panel), comparison.fits
    for question, own in axes.items():
        for row, score in enumerate(fit.scores[question] for fit in fits):
            own.plot(score.interval, [row, row], color=COLOURS[0])
            own.plot(score.r, row, "o", color=COLOURS[0])
            own.annotate(
                fits[row].model, (0.02, row - 0.15), xycoords=("axes fraction", "data"), **AS_TYPED
            )
        if score.ceiling:
            legend(
                own,
                [own.axvline(score.ceiling, color="#999999", linestyle="--")],
                ["noise ceiling"],
            )
        own.set(yticks=[], ylim=(len(fits) - 0.5, -0.6))
        tidy(own, question, "held-out r, with its 95% interval")
    return _returned(axes)


def draw_recovery(recovery: Recovery, ax: Any = None, panel: str | None = None) -> Any:
    found = {f"{own.model}: {own.parameter}": own for own in recovery.parameters}
    axes = _panels(list(found), ax, panel)
    for name, own in axes.items():
        own.scatter(found[name].true, found[name].fitted, color=COLOURS[0])
        if type(first := found[name].true[0]) is float:
            own.axline((first, first), slope=1, color="#999999", linewidth=0.8, zorder=0)
        tidy(own, name, "true", "fitted")
    return _returned(axes)


def draw_food_trucks(result: Replication) -> list[Axes]:
    """Like the 2011 paper's Fig. 3."""
    axes, kept = axes_for(None, 2, (4.2, 4.2)), [not trial.irrational for trial in trials()]
    for ax, (title, names, model, people) in zip(axes, questions(result), strict=True):
        _scatter(ax, model[kept].ravel(), people[kept].ravel(), list(names) * sum(kept), title)
    return axes


def draw_food_truck_trials(result: Replication, numbers: Sequence[int] = (10, 7, 6, 55)) -> Any:
    """Like its Fig. 4: some trials, each with people's means and the model's answers."""
    options = {"figsize": (10, 1.75 * len(numbers) + 0.4), "width_ratios": (2, 1.1, 0.9)}
    figure, rows = plt.subplots(len(numbers), 3, layout="constrained", **options)  # type: ignore[call-overload]
    for (first, *others), number in zip(rows, numbers, strict=True):
        draw_scenario(trials()[number - 1].scenario.replace(title=f"Trial {number}"), first)
        for ax, (title, names, model, people) in zip(others, questions(result), strict=True):
            x, (low, high) = np.arange(3), (1, 7) if title == "Desires" else (0, 1)
            bars = [
                ax.bar(
                    x + shift,
                    own[number - 1] - low,
                    0.38,
                    low,
                    color=colour,
                    hatch=hatch,
                    edgecolor="white",
                )
                for own, shift, colour, hatch in [
                    (people, -0.2, COLOURS[0], ""),
                    (model, 0.2, COLOURS[1], "//"),
                ]
            ]
            ax.set(xticks=x, xticklabels=names, ylim=(low, high))
            tidy(ax, title)
    figure.legend(bars, ["people", "BToM"], loc="outside lower right", ncols=2, frameon=False)
    return rows


def questions(result: Replication) -> list[tuple[str, Sequence[str], Floats, Floats]]:
    return [
        (
            "Desires",
            trials()[0].scenario.objects,
            result.paper.desires,
            result.ratings.mean_desires,
        ),
        ("Beliefs", list(WORLDS), result.paper.beliefs, result.ratings.mean_beliefs),
    ]


def draw_exits(scores: Sequence[Score]) -> list[Axes]:
    axes, methods = axes_for(None, 2, (4.2, 4.2)), list(dict.fromkeys(s.method for s in scores))
    for ax, key in zip(axes, ("accuracy", "log_loss"), strict=True):
        lines = []
        for method, colour, marker in zip(methods, COLOURS, MARKERS, strict=False):
            x, y = zip(
                *((100 * s.fraction, getattr(s, key)) for s in scores if s.method == method),
                strict=True,
            )
            lines += ax.plot(x, y, color=colour, marker=marker)
        ax.set_xticks(x)
        tidy(ax, "", "% of the track seen", key.replace("_", " "))
        legend(ax, lines, methods)
    return axes
