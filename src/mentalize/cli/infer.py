"""`mentalize infer`, `simulate` and `demo`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any

import typer

import mentalize
from mentalize.cli.options import (
    Json,
    Model,
    Output,
    ScenarioFile,
    Seed,
    Settings,
    pairs,
    scenario_from,
)
from mentalize.cli.output import bar, print_json, print_table, say, working

if TYPE_CHECKING:
    from mentalize import BeliefPosterior, GoalPosterior, Scenario


def infer(
    file: ScenarioFile, model: Model = None, settings: Settings = None, json: Json = False
) -> None:
    """Infer what the agent of a scenario wants and believes."""
    with working("Inferring"), scenario_from(file, model, settings) as scenario:
        posterior = mentalize.infer(scenario)
    if json:
        print_json(posterior.to_dict())
    elif isinstance(scenario, mentalize.Scenario):
        _print_posterior(scenario, posterior)
    else:
        _print_goals(posterior)


def simulate(
    file: ScenarioFile,
    output: Output = None,
    goal: Annotated[
        list[str] | None, typer.Option(metavar="[NAME=]VALUE", help="With `goals`.")
    ] = None,
    desire: Annotated[
        list[str] | None, typer.Option(metavar="OBJECT=REWARD", help="With `worlds`.")
    ] = None,
    belief: Annotated[
        list[str] | None, typer.Option(metavar="WORLD=P", help="With `worlds`.")
    ] = None,
    model: Model = None,
    settings: Settings = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Sample a path from the scenario's first cell, for an agent that you describe."""
    goals = pairs("--goal", [text if "=" in text else f"goal={text}" for text in goal or []])
    agent: dict[str, Any] = {
        "desires": pairs("--desire", desire),
        "belief": pairs("--belief", belief),
    }
    with scenario_from(file, model, settings) as scenario:
        sampled = mentalize.simulate(scenario, seed=seed, goal=goals, **agent)
    if output:
        mentalize.save(sampled, output)
    if json:
        print_json(sampled.content())
        return
    for episode in getattr(sampled, "episodes", None) or [sampled]:
        say(_drawn(sampled.map.rows, episode.path) + f"\n{len(episode.path) - 1} steps")


def demo() -> None:
    """Tell the story in Figure 2 of the 2011 paper."""
    from mentalize.studies.food_trucks.stimuli import FIGURE_2, trials

    scenario = trials()[FIGURE_2 - 1].scenario
    say("A student (S) goes for lunch. The Korean truck is in sight, at a. Behind the building,")
    say("at b, there may be the Lebanese truck (world L), the Mexican one (M) or none (N).\n")
    say(_drawn(scenario.map.rows, scenario.path or ()))
    say("\nThe student passes the Korean truck, looks round the corner (o), sees the Lebanese")
    say("truck, and turns back to eat Korean.\n")
    posterior = mentalize.infer(scenario)
    _print_posterior(scenario, posterior)
    favourite = scenario.objects[posterior.expected_rewards.argmax()]
    present = favourite in scenario.worlds[str(scenario.world)].values()
    where = "." if present else ", which is nowhere in the scene."
    say(f"\nThe student most wants the {favourite} truck{where}")


def _print_goals(posterior: GoalPosterior) -> None:
    result = posterior.to_dict()
    for name, shares in ({"goal": result["goals"]} | result.get("marginals", {})).items():
        rows = [(value, f"{share:.3f}", bar(share, 0, 1)) for value, share in shares.items()]
        print_table(name[0].upper() + name[1:], ["", "probability", ""], rows)
    say(f"Log evidence: {posterior.log_evidence:.4f}")
    if not posterior.exact:
        say("This answer is not exact: far-off positions were left out, or planning was cut short.")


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


def _drawn(rows: Sequence[str], path: Sequence[Any]) -> str:
    """The map, with an arrow where the path last left each cell and `o` where it paused."""
    marks = {(0, -1): "^", (1, 0): ">", (0, 1): "v", (-1, 0): "<", (0, 0): "o"}
    drawn = {(x, y): marks.get((u - x, v - y), "*") for (x, y), (u, v) in pairwise(path)}
    drawn[path[0]] = "S"
    lines = (
        " ".join(drawn.get((x, y), cell) if cell == "." else cell for x, cell in enumerate(row))
        for y, row in enumerate(rows)
    )
    return "\n".join(f"    {line}" for line in lines)
