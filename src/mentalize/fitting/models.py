"""A model to fit: its name, what is set, and what is free within which bounds."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from math import prod
from typing import Any

import numpy as np

from mentalize.arrays import Floats
from mentalize.errors import InputError, find, inside
from mentalize.fitting.questions import Cell, answers, questions_of
from mentalize.fitting.study import Study
from mentalize.limits import count
from mentalize.scenarios.base import BaseScenario
from mentalize.scenarios.inference import infer_all

Point = dict[str, Any]

BOUNDS = {
    **{"rationality": (0.1, 20), "decisiveness": (0.01, 2), "sharpness": (0.3, 20)},
    **{"move_cost": (0.02, 5), "stay_cost": (0, 3), "discount": (0.8, 0.999), "noise": (0.2, 3)},
    **{"lapse": (0.001, 0.9), "switch": (0.001, 0.9), "reward_slope": (-5, 5)},
    **dict.fromkeys(["slip", "miss", "doubt", "hesitation", "subgoal", "myopia"], (0, 0.9)),
}
"""For a parameter that is freed by name alone."""

MAX_POINTS = 1_000_000

# No plan depends on these, so in a grid they change fastest.
_CHEAP = {
    "rationality",
    "decisiveness",
    "sharpness",
    "lapse",
    "switch",
    "subgoal",
    "hesitation",
    "myopia",
    "reward_slope",
    "noise",
}


@dataclass(frozen=True)
class Model:
    """`free` gives a parameter its bounds as a tuple, its values as a list, or None for `BOUNDS`.

    It may also be just names. With no `name`, each scenario keeps its own model.
    """

    name: str | None = None
    free: Mapping[str, Any] | Sequence[str] = ("rationality",)
    settings: Mapping[str, Any] = field(default_factory=dict)
    label: str | None = None


class Space:
    """A model's free parameters. Those with bounds are searched on the unit cube.

    A range that spans a factor of 20 or more is spaced by logarithms.
    """

    def __init__(self, model: Model, example: BaseScenario, grid: int | None = None) -> None:
        self.bounds: dict[str, tuple[float, float]] = {}
        self.listed: dict[str, list[Any]] = {}
        names = [model.free] if isinstance(model.free, str) else model.free
        for typed, given in (names if isinstance(names, Mapping) else dict.fromkeys(names)).items():
            with inside("free", typed):
                self._add(
                    find(
                        "parameter", typed.replace("-", "_"), type(example.parameters).model_fields
                    ),
                    given,
                    example,
                )
        if grid is not None:
            if not 2 <= grid <= MAX_POINTS:
                raise InputError(f"should be from 2 to {MAX_POINTS:,}; found {grid}", "grid")
            self.listed |= {
                n: [self.value(n, u) for u in np.linspace(0, 1, grid)] for n in self.bounds
            }
            self.bounds = {}
        self.listed = dict(sorted(self.listed.items(), key=lambda pair: pair[0] in _CHEAP))
        if (size := prod(map(len, self.listed.values()))) > MAX_POINTS:
            raise InputError(
                f"the grid has {count(size)} points; the limit is {MAX_POINTS:,}", "free"
            )

    def _add(self, name: str, given: Any, example: BaseScenario) -> None:
        if given is None and name not in BOUNDS:
            raise InputError("give its bounds or its values")
        given = BOUNDS[name] if given is None else given
        try:
            values = [getattr(example.parameters.replace(**{name: value}), name) for value in given]
        except InputError as error:
            raise InputError(error.cause) from None
        if not isinstance(given, tuple) and values:
            self.listed[name] = list(dict.fromkeys(values))
        elif (
            len(values) == 2
            and all(type(value) is float for value in values)
            and values[0] < values[1]
        ):
            self.bounds[name] = values[0], values[1]
        else:
            raise InputError(
                "should be a list of values, or for a real number its low and high bounds"
            )

    def __len__(self) -> int:
        return len(self.bounds) + len(self.listed)

    def value(self, name: str, unit: float) -> float:
        low, high = self.bounds[name]
        value = low * (high / low) ** unit if 0 < 20 * low <= high else low + unit * (high - low)
        return min(max(float(f"{value:.10g}"), low), high)

    def point(self, listed: Point, unit: Iterable[float]) -> Point:
        return listed | {
            name: self.value(name, u) for name, u in zip(self.bounds, unit, strict=True)
        }

    def draw(self, random: np.random.Generator) -> Point:
        listed = {name: own[random.integers(len(own))] for name, own in self.listed.items()}
        return self.point(listed, random.random(len(self.bounds)))

    def starts(self, seed: int) -> list[tuple[Point, Floats]]:
        """Every combination of the listed values, each with an even scatter over the bounds."""
        from scipy.stats import qmc

        n = len(self.bounds)
        units = qmc.Halton(n, seed=seed).random(8 * n) if n else np.empty((1, 0))
        combinations = (
            dict(zip(self.listed, own, strict=True)) for own in product(*self.listed.values())
        )
        return [(listed, unit) for listed in combinations for unit in units]


class Predictor:
    """A model's answer for each cell of a study. It is never shown a rating."""

    def __init__(self, study: Study, model: Model) -> None:
        self.cells: list[Cell] = study.cells
        self.scenarios: dict[str, BaseScenario] = {}
        for name in study.trials:
            scenario = study.scenarios[name]
            with inside("trials", name):
                scenario = scenario.replace(model=model.name) if model.name else scenario
                self.scenarios[name] = scenario.with_parameters(**model.settings)
        asked = {name: questions_of(scenario) for name, scenario in self.scenarios.items()}
        self._items = [
            list(asked[cell.trial][cell.question]).index(cell.item) for cell in self.cells
        ]

    def __call__(self, point: Point) -> Floats:
        scenarios = {name: own.with_parameters(**point) for name, own in self.scenarios.items()}
        try:
            posteriors = dict(zip(scenarios, infer_all(scenarios.values()), strict=True))
        except InputError:
            for name, scenario in scenarios.items():  # again, to say which it was
                with inside("trials", name):
                    infer_all([scenario])
            raise
        found: dict[tuple[str, str, int], Floats] = {}
        predictions = np.empty(len(self.cells))
        for index, ((trial, question, _, step), item) in enumerate(
            zip(self.cells, self._items, strict=True)
        ):
            if (trial, question, step) not in found:
                with inside("trials", trial):
                    found[trial, question, step] = answers(posteriors[trial], question, step)
            predictions[index] = found[trial, question, step][item]
        return predictions
