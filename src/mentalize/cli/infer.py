"""`mentalize infer` and `mentalize demo`."""

from __future__ import annotations

from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import mentalize
from mentalize.cli.options import Json, Model, Settings, pairs
from mentalize.cli.output import bar, print_json, print_table, say
from mentalize.errors import inside

if TYPE_CHECKING:
    from mentalize import BeliefPosterior, Scenario


def infer(
    file: Annotated[Path, typer.Argument(metavar="SCENARIO", help="A YAML or JSON scenario.")],
    model: Model = None,
    settings: Settings = None,
    json: Json = False,
) -> None:
    """Infer what the agent of a scenario wants and believes."""
    from mentalize.formats.loading import opened

    with opened(file, mentalize.Scenario) as written:
        scenario = with_options(written, model, settings)
        posterior = mentalize.infer(scenario)
    if json:
        print_json(posterior.to_dict())
    else:
        _print_posterior(scenario, posterior)


def demo() -> None:
    """Tell the story in Figure 2 of the 2011 paper."""
    from mentalize.studies.food_trucks.stimuli import FIGURE_2, trials

    scenario = trials()[FIGURE_2 - 1].scenario
    say("A student (S) goes for lunch. The Korean truck is in sight, at a. Behind the building,")
    say("at b, there may be the Lebanese truck (world L), the Mexican one (M) or none (N).\n")
    say(_drawn(scenario))
    say("\nThe student passes the Korean truck, looks round the corner (o), sees the Lebanese")
    say("truck, and turns back to eat Korean.\n")
    posterior = mentalize.infer(scenario)
    _print_posterior(scenario, posterior)
    favourite = scenario.objects[posterior.expected_rewards.argmax()]
    present = favourite in scenario.worlds[str(scenario.world)].values()
    where = "." if present else ", which is nowhere in the scene."
    say(f"\nThe student most wants the {favourite} truck{where}")


def with_options(scenario: Scenario, model: str | None, settings: list[str] | None) -> Scenario:
    if model is not None:
        with inside(file="--model"):
            scenario = scenario.replace(model=model)
    for name, value in pairs("--set", settings).items():
        with inside(file=f"--set {name}={value}"):
            scenario = scenario.with_parameters(**{name: value})
    return scenario


def _print_posterior(scenario: Scenario, posterior: BeliefPosterior) -> None:
    result = posterior.to_dict()
    scale = [*scenario.parameters.rewards, *result["desires"].values()]
    rows = [
        (name, f"{reward:.1f}", bar(reward, min(scale), max(scale)))
        for name, reward in result["desires"].items()
    ]
    print_table("Desires", ["object", "expected reward", ""], rows)
    beliefs = result["initial_belief"] if scenario.episodes else [result["initial_belief"]]
    for number, belief in enumerate(beliefs, 1):
        rows = [(name, f"{degree:.3f}", bar(degree, 0, 1)) for name, degree in belief.items()]
        title = "Initial belief" + (f" in episode {number}" if scenario.episodes else "")
        print_table(title, ["world", "expected belief", ""], rows)
    say(f"Log evidence: {posterior.log_evidence:.4f}")
    if not posterior.exact:
        say("This answer is not exact: planning stopped before it converged.")


def _drawn(scenario: Scenario) -> str:
    """The map, with an arrow where the path last left each cell and `o` where it paused."""
    arrows = {(0, -1): "^", (1, 0): ">", (0, 1): "v", (-1, 0): "<", (0, 0): "o"}
    rows = [list(row) for row in scenario.map.rows]
    cells = [cell for cell in scenario.walks[0].cells if cell]
    for (x, y), (next_x, next_y) in pairwise(cells):
        if rows[y][x] in ".^>v<":
            rows[y][x] = arrows[next_x - x, next_y - y]
    rows[cells[0][1]][cells[0][0]] = "S"
    return "\n".join("    " + " ".join(row) for row in rows)
