"""Figures of BIP: a model's network, an explanation, and the solvers' work."""

from itertools import groupby
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch

from mentalize.observers.bip import BipModel
from mentalize.observers.explanation import Explanation
from mentalize.plots.style import AS_TYPED, MARKERS, axes_for, legend, tidy
from mentalize.plots.views import COLOURS
from mentalize.studies.tractability import TractabilityReplication

_MOST_GOALS = 12


def draw_bip(model: BipModel, ax: Any = None, steps: int = 6) -> Axes:
    """Like the 2013 paper's Fig. 2, for the first `steps`. What was observed is shaded."""
    shown, goals = min(steps, model.steps or model.horizon or 2), list(model.goals)[:_MOST_GOALS]
    (axes,) = axes_for(ax, 1, (max(1.9 * shown + 2, 0.9 * len(goals)), 4))
    opening = model.observing(model.seen_states[: shown + 1], model.seen_actions[:shown]).observed
    seen = {key: [*own, *[None] * (shown + 1)] for key, own in opening.items()}
    nodes = {}

    def node(name: str, x: float, y: float, value: str | None, colour: str) -> None:
        box = {
            "boxstyle": "round,pad=0.4",
            "facecolor": "#dddddd" if value else "white",
            "edgecolor": colour,
            "linewidth": 1.5,
        }
        text = fill(name, 14) + (f"\n{fill(value, 14)}" if value else "")
        nodes[name] = axes.text(
            x, y, text, ha="center", va="center", bbox=box, fontsize="small", **AS_TYPED
        )

    for index, name in enumerate(goals):
        node(name, (index + 0.5) * max(shown, 1) / len(goals), 2, None, COLOURS[5])
    node("S1", 0, 0, seen["states"][0], COLOURS[0])
    arrows = [("S1", name) for name in goals if model.priors[name].ndim == 2]
    for t in range(1, shown + 1):
        node(f"A{t}", t - 0.5, 1, seen["actions"][t - 1], COLOURS[2])
        node(f"S{t + 1}", t, 0, seen["states"][t], COLOURS[0])
        arrows += [(f"S{t}", f"A{t}"), (f"S{t}", f"S{t + 1}"), (f"A{t}", f"S{t + 1}")]
        arrows += [(name, f"A{t}") for name in model.policy_at(t - 1).goals if name in goals]
    for tail, head in arrows:
        ends = [nodes[name] for name in (tail, head)]
        boxes: dict[str, Any] = {
            "patchA": ends[0].get_bbox_patch(),
            "patchB": ends[1].get_bbox_patch(),
        }
        bend = f"arc3,rad={-0.3 if head in goals else 0}"
        style: dict[str, Any] = {
            "arrowstyle": "-|>",
            "mutation_scale": 11,
            "color": "#555555",
            "zorder": 4,
        }
        start, end = (own.get_position() for own in ends)
        axes.add_patch(FancyArrowPatch(start, end, connectionstyle=bend, **boxes, **style))
    cut = [
        f"{n} of {total} {what}"
        for n, total, what in [
            (shown, model.steps, "steps"),
            (len(goals), len(model.goals), "goals"),
        ]
        if n < total
    ]
    axes.set_title(
        (model.title or "") + f" (the first {' and '.join(cut)})" * bool(cut), **AS_TYPED
    )
    axes.set(xlim=(-0.45, shown + 0.45 + (shown == 0)), ylim=(-0.35, 2.25))
    axes.axis("off")
    return axes


def draw_explanation(found: Explanation, ax: Any = None) -> Axes:
    ranking = found.ranking[:12]
    (axes,) = axes_for(ax, 1, (6.5, 1.3 + 0.45 * len(ranking)))
    names = [
        fill(", ".join(f"{k} = {v}" for k, v in own.items()), 40, max_lines=2) for own, _ in ranking
    ]
    total, unit = (
        (found.log_joint, "relative to the best")
        if found.log_evidence is None
        else (found.log_evidence, "posterior")
    )
    axes.barh(range(len(names)), np.exp([score - total for _, score in ranking]), color=COLOURS[0])
    axes.set_yticks(range(len(names)), names, **AS_TYPED)
    axes.invert_yaxis()
    tidy(axes, "The best explanations" + ("" if found.proven else " found (not proven)"), unit)
    return axes


def draw_tractability(result: TractabilityReplication, ax: Any = None) -> list[Axes]:
    groups = [
        (key, list(own)) for key, own in groupby(result.measurements, lambda m: (m.varied, m.held))
    ]
    axes = axes_for(ax, len(groups), (2.9, 3.6))
    highest = max(max(own.work.values()) for own in result.measurements)
    for own, ((varied, held), points) in zip(axes, groups, strict=True):
        methods = list(points[0].work)
        lines = [
            own.plot(
                [p.value for p in points],
                [p.work[method] for p in points],
                color=colour,
                marker=marker,
                markersize=4,
            )[0]
            for method, colour, marker in zip(methods, COLOURS, MARKERS, strict=False)
        ]
        own.set(
            yscale="log",
            ylim=(0.5, 3 * highest),
            xscale="log" if varied in ("|A|", "p") else "linear",
        )
        tidy(own, held, varied, "work" if own is axes[0] else "")
    legend(axes[len(axes) // 2], lines, methods)
    return axes
