"""What the page asks for. A scenario comes as content, so no request can name a file."""

from math import prod
from typing import Annotated, Any, get_args

from pydantic import Field

from mentalize.errors import InputError, inside
from mentalize.formats.documents import as_yaml, parsed
from mentalize.formats.loading import scenario_of
from mentalize.limits import count
from mentalize.plots.views import page_data
from mentalize.records import Record
from mentalize.scenarios.agents import bytes_to_plan, recipe_for
from mentalize.scenarios.goal_scenario import GoalModelName, GoalScenario
from mentalize.scenarios.inference import infer
from mentalize.scenarios.scenario import PRESET, Model, Scenario
from mentalize.scenarios.settings import GoalParameters, Parameters
from mentalize.studies.food_trucks.stimuli import FIGURE_2, trials

MAX_SIDE = 50


class _Question(Record):
    scenario: dict[str, Any]
    models: Annotated[list[str], Field(max_length=6)] = Field(default_factory=list)


class _File(Record):
    name: str
    text: Any


def inferred(request: dict[str, Any]) -> dict[str, Any]:
    question, views = _Question(**request), []
    for model in question.models:
        scenario = _within_limits(scenario_of(question.scenario | {"model": model}))
        views.append({"model": model} | page_data(infer(scenario), whole=False))
    return {"views": views}


def opened(request: dict[str, Any]) -> dict[str, Any]:
    file = _File(**request)
    with parsed(str(file.text).removeprefix("\ufeff"), file.name or "the file") as content:
        return _editable(_within_limits(scenario_of(content)))


def saved(request: dict[str, Any]) -> dict[str, Any]:
    """Even a scenario with a fault is saved, so that no drawing is lost."""
    content = _Question(**request).scenario
    rows = content.get("map")
    text = "\n".join(map(str, rows)) + "\n" if isinstance(rows, list) else rows
    return {"text": as_yaml({"version": 1} | content | {"map": text})}


def setup() -> dict[str, Any]:
    """The examples, and each kind of scenario's models and defaults."""
    story = trials()[FIGURE_2 - 1].scenario
    room = ["A.....#.....B", "......#......", ".............", "......#......", "......#.....C"]
    examples = {
        "Food trucks: walk it yourself": story.replace(
            path=story.walks[0].cells[:1], finished=False
        ),
        "Three goals: walk it yourself": GoalScenario(map=room, goals="A B C", start=(2, 3)),
    } | {
        f"Trial {t.number}: {t.ending}{' (Fig. 2)' * (t.number == FIGURE_2)}": t.scenario
        for t in trials()
    }
    return {
        "examples": {name: _editable(scenario) for name, scenario in examples.items()},
        "models": {"worlds": [*get_args(Model), "preset"], "goals": get_args(GoalModelName)},
        "defaults": {"worlds": Parameters().model_dump(), "goals": GoalParameters().model_dump()},
        "preset": PRESET,
        "most": MAX_SIDE,
    }


def _editable(scenario: Any) -> dict[str, Any]:
    """The file's content in the one form that the page edits: rows, and a path of cells."""
    content = {
        key: value for key, value in scenario.content().items() if key not in ("start", "moves")
    }
    if isinstance(scenario, Scenario):
        content |= {"path": scenario.walks[0].cells, "finished": scenario.walks[0].finished}
    else:
        path = (
            scenario.episode.cells() if scenario.path or scenario.start else [scenario.map.cell(0)]
        )
        content |= {"path": path, "goals": scenario.regions}
    return content | {"map": scenario.map.rows, "model": scenario.model}


def _within_limits(scenario: Scenario | GoalScenario) -> Scenario | GoalScenario:
    """The page must answer at once. Each size is checked before any work that grows with it."""

    def require(size: int, limit: int, what: str) -> None:
        if size > limit:
            raise InputError(
                f"{count(size)} {what} are too many for this page, which takes {count(limit)}. "
                "Save the file, and use `mentalize infer` or `mentalize report`"
            )

    grid = scenario.map
    require(max(grid.width, grid.height), MAX_SIDE, "cells along a side")
    path = scenario.path or scenario.moves or ()
    require(len(path), 1000, "steps")
    require(sum(cell is None for cell in path), 30, "unseen steps")
    if isinstance(scenario, GoalScenario):
        options = [scenario.goals, *scenario.terrain.values(), *scenario.items.values()]
        routes = prod(map(len, options)) + len(grid.cells) * (scenario.model == "subgoals")
        actions = scenario.parameters.directions // 4
        require(
            actions * routes * len(grid.cells) << len(scenario.items), 7_000_000, "values to plan"
        )
        if scenario.parameters.noise:
            require(
                actions * routes * len(grid.cells) * len(path), 50_000_000, "noisy states to follow"
            )
        return scenario
    require(len(scenario.episodes or ()), 0, "listed episodes")
    require(len(scenario.worlds), 30, "worlds")
    require(len(scenario.spots), 5, "spots")
    recipe = recipe_for(scenario, scenario.world)
    space = recipe.space
    require(space.n_beliefs * space.n_desires, 1_000_000, "hypotheses")
    with inside("worlds"):
        require(
            bytes_to_plan(recipe, space.n_beliefs, space.n_desires) // 8,
            50_000_000,
            "values to plan",
        )
    return (
        scenario.with_parameters(hypotheses="list")
        if scenario.parameters.hypotheses == "sample"
        else scenario
    )
