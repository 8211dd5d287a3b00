"""What there is to see of a scenario and its posterior, as plain data for figures and pages."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from mentalize.arrays import Floats
from mentalize.observers.belief_posterior import BeliefPosterior
from mentalize.observers.goal_posterior import GoalPosterior
from mentalize.scenarios.goal_scenario import GoalScenario
from mentalize.scenarios.scenario import Scenario
from mentalize.worlds.grid import Cell
from mentalize.worlds.sight import isovist

# Okabe & Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#999999")


@dataclass(frozen=True)
class Scene:
    rows: tuple[str, ...]
    path: list[Cell | None]  # by step; a meal repeats the last cell
    marks: list[tuple[int, int, str]]  # cells with a caption
    terrain: list[str]  # letters
    has_sight: bool
    finished: bool


@dataclass(frozen=True)
class Panel:
    """Some quantities over time, as [step, name]."""

    key: str
    title: str
    unit: str
    names: list[str]
    low: float
    high: float
    filtered: Floats
    smoothed: Floats | None


def scene_of(scenario: object, episode: int = -1) -> Scene | None:
    if isinstance(scenario, Scenario):
        walk = scenario.walks[episode]
        true = scenario.worlds.get(walk.episode.world or "")
        marks = [
            (*cell, name if true is None else f"{name}: {true.get(name) or 'empty'}")
            for name, cell in scenario.spots.items()
        ]
        path = [*walk.cells, *walk.cells[-1:] * walk.finished]
        return Scene(scenario.map.rows, path, marks, [], True, walk.finished)
    if isinstance(scenario, GoalScenario):
        marks = [
            (*cell, "" if n else name)
            for name, cells in scenario.regions.items()
            for n, cell in enumerate(cells)
        ]
        marks += [(*scenario.map.find(name), name) for name in scenario.items]
        path = scenario.episode.cells() if scenario.path or scenario.start else []
        return Scene(scenario.map.rows, path, marks, list(scenario.terrain), False, False)
    return None


def panels_of(posterior: Any, smoothed: bool) -> list[Panel]:
    """Each shows at most as many items as there are colours: those that ever stand highest."""

    def panel(
        key: str, title: str, unit: str, names: Any, values: Floats, scale: Any, late: Any
    ) -> Panel:
        kept = np.sort(np.argsort(-values.max(axis=0), kind="stable")[: len(COLOURS)])
        title += f" (top {len(kept)} of {len(names)})" * (len(kept) < len(names))
        low, high = float(min(*scale, values.min())), float(max(*scale, values.max()))
        shown = [str(names[n]) for n in kept]
        return Panel(
            key,
            title,
            unit,
            shown,
            low,
            high + (high == low),
            values[:, kept],
            late if late is None else late[:, kept],
        )

    def timeline(key: str, title: str, unit: str = "probability", scale: Any = (0, 1)) -> Panel:
        own, late = posterior.filtered[key], posterior.smoothed[key].values if smoothed else None
        return panel(key, title, unit, own[own.dims[1]].values, own.values, scale, late)

    scenario = posterior.scenario
    if isinstance(posterior, BeliefPosterior):
        panels = [
            timeline("desires", "Desires", "expected reward", scenario.parameters.rewards),
            timeline("belief", "Belief now", "degree of belief"),
            timeline("initial_belief", "Initial belief", "degree of belief"),
        ]
        is_known = scenario.walks[posterior.episode].episode.world is not None
        return panels if is_known else [*panels, timeline("true_world", "True world")]
    if isinstance(posterior, GoalPosterior):
        panels = [timeline("goals", "Goal")]
        for kind, key, title in [
            ("cost", "terrain", "Terrain costs"),
            ("reward", "items", "Item rewards"),
        ]:
            if unknown := {
                name: own for name, own in getattr(scenario, key, {}).items() if len(own) > 1
            }:
                values, scale = posterior.expected_by_step(kind), [0, *map(max, unknown.values())]
                late = np.tile(values[-1], (len(values), 1)) if smoothed else None
                panels.append(
                    panel(key, title, f"expected {kind}", list(unknown), values, scale, late)
                )
        return panels
    return [
        timeline("desires", "Desires"),
        timeline("belief", "Belief now", "degree of belief"),
        timeline("true_state", "True state"),
    ]


def page_data(posterior: Any, whole: bool) -> dict[str, Any]:
    """Ready for JSON: every step and hindsight if `whole`, or else the last step alone."""
    scene, steps = (
        scene_of(posterior.scenario, getattr(posterior, "episode", -1)),
        slice(0 if whole else -1, None),
    )
    seen = {cell for cell in scene.path[steps] if cell} if scene and scene.has_sight else ()
    return {
        "scene": scene and asdict(scene),
        "sight": {
            f"{x},{y}": isovist(posterior.scenario.map, (x, y)).round(3).tolist() for x, y in seen
        },
        "panels": [
            vars(panel)
            | {
                key: own if (own := getattr(panel, key)) is None else own[steps].round(6).tolist()
                for key in ("filtered", "smoothed")
            }
            for panel in panels_of(posterior, whole)
        ],
        "intentions": [asdict(own) for own in getattr(posterior, "intentions", ())],
        "exact": posterior.exact,
        "colours": COLOURS,
    }
