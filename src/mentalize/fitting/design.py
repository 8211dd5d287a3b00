"""Stimulus design: the paths across a map on which two models disagree most."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from mentalize.errors import InputError
from mentalize.fitting.models import Model, Predictor
from mentalize.fitting.study import Study
from mentalize.scenarios.agents import recipe_for
from mentalize.scenarios.goal_scenario import GoalScenario
from mentalize.scenarios.scenario import Scenario
from mentalize.scenarios.simulation import simulate

_ENDINGS = 4  # of each walk: the whole, and some places to stop short


@dataclass(frozen=True, eq=False)
class Disagreement:
    scenario: Scenario | GoalScenario
    size: float
    """The largest gap between the two answers, as a share of the range of that question."""
    answers: dict[str, tuple[float, float]]
    """By question and item, each model's."""


def design(
    scenario: Scenario | GoalScenario,
    first: Model | str,
    second: Model | str,
    *,
    top: int = 5,
    walks: int = 200,
    max_steps: int = 60,
    seed: int = 0,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Disagreement]:
    """The best of the paths that the two models' own agents take from the scenario's first cell.

    Keeping to those leaves out paths that no agent would take, on which people are at a loss too.
    """
    if not isinstance(scenario, Scenario | GoalScenario) or getattr(scenario, "episodes", None):
        raise InputError("this takes a scenario on a map, with one episode")
    if min(top, walks, max_steps) < 1:
        raise InputError("`top`, `walks` and `max_steps` should each be 1 or more")
    models = [Model(own) if isinstance(own, str) else own for own in (first, second)]
    agents: list[Any] = [Predictor(Study({"": scenario}), model).scenarios[""] for model in models]
    random, paths = np.random.default_rng(seed), {}
    for walk in range(walks):
        agent = agents[walk % 2]
        walked = simulate(
            agent, seed=int(random.integers(2**62)), max_steps=max_steps, **_drawn(agent, random)
        )
        for length in {
            len(walked.path),
            *random.integers(2, max(len(walked.path), 3), _ENDINGS - 1),
        }:
            keys = {"path": walked.path[:length], "start": None, "moves": None}
            if isinstance(scenario, Scenario):
                keys["finished"] = walked.finished and length >= len(walked.path)
            if (key := tuple(keys.values())) not in paths:
                paths[key] = scenario.replace(**keys)
        progress(walk + 1, walks)

    study = Study(dict(enumerate(paths.values())))
    both, sizes = np.array([Predictor(study, model)({}) for model in models]), np.zeros(len(paths))
    for cells in study.questions.values():
        gaps = np.abs(both[0, cells] - both[1, cells]) / max(np.ptp(both[:, cells]), 1e-9)
        np.maximum.at(sizes, study.trial_of[cells], gaps)
    candidates = list(paths.values())
    return [
        Disagreement(
            candidates[n],
            float(sizes[n]),
            {
                f"{study.cells[c].question} {study.cells[c].item}": (
                    float(both[0, c]),
                    float(both[1, c]),
                )
                for c in np.flatnonzero(study.trial_of == n)
            },
        )
        for n in np.argsort(-sizes, kind="stable")[:top]
    ]


def _drawn(scenario: Scenario | GoalScenario, random: np.random.Generator) -> dict[str, Any]:
    """An agent from the prior. `simulate` draws goals itself."""
    if isinstance(scenario, GoalScenario):
        return {}
    space = recipe_for(scenario, scenario.world).space
    rewards = (
        random.choice(own, p=p) for own, p in zip(space.levels, space.level_priors, strict=True)
    )
    if space.beliefs:
        beliefs, log_prior = space.all_beliefs()
        belief = random.choice(beliefs, p=np.exp(log_prior))
    else:
        belief = space.beliefs_of(
            random.multinomial(space.resolution, random.dirichlet(space.concentration, 1))
        )[0]
    return {
        "desires": dict(zip(scenario.objects, rewards, strict=True)),
        "belief": dict(zip(scenario.worlds, np.minimum(belief, 1), strict=True)),
    }
