"""What people may be asked about a scenario, and each model's answers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mentalize.arrays import Floats
from mentalize.errors import InputError
from mentalize.observers.belief_posterior import BeliefPosterior
from mentalize.observers.goal_posterior import GoalPosterior
from mentalize.scenarios.goal_scenario import DomainScenario, GoalScenario
from mentalize.scenarios.pomdp_scenario import PomdpScenario
from mentalize.scenarios.scenario import Scenario

AT_END = -1


class Cell(NamedTuple):
    """One thing that people rated."""

    trial: str
    question: str
    item: str
    step: int  # after how many actions, or AT_END


def questions_of(scenario: object) -> dict[str, Sequence[str]]:
    """Each question, with its items."""
    if isinstance(scenario, Scenario):
        worlds = tuple(scenario.worlds)
        unknown = scenario.walks[-1].episode.world is None
        return {"desire": scenario.objects, "belief": worlds} | (
            {"world": worlds} if unknown else {}
        )
    if isinstance(scenario, GoalScenario):
        inferred = {"cost": scenario.terrain, "reward": scenario.items}
        named = {
            key: tuple(n for n, own in table.items() if len(own) > 1)
            for key, table in inferred.items()
        }
        return {"goal": tuple(scenario.goals)} | {key: own for key, own in named.items() if own}
    if isinstance(scenario, DomainScenario):
        return {"goal": tuple(scenario.world.goals)}
    if isinstance(scenario, PomdpScenario):
        return {"desire": tuple(scenario.rewards), "belief": tuple(scenario.initial)}
    raise InputError("this is not a scenario")


def answers(posterior: Any, question: str, step: int) -> Floats:
    """By item: an expected reward or cost, or else a probability or a degree of belief."""
    if isinstance(posterior, GoalPosterior):
        by_step = posterior.expected_by_step(question)
    elif step == AT_END and isinstance(posterior, BeliefPosterior) and question != "world":
        return posterior.expected_rewards if question == "desire" else posterior.expected_belief
    else:
        name = {"desire": "desires", "belief": "initial_belief", "world": "true_world"}[question]
        if step == AT_END:
            return np.asarray(getattr(posterior, name))
        if name not in posterior.filtered:
            raise InputError(f"this model answers the question {question!r} only at the end")
        by_step = posterior.filtered[name].values
    if step >= len(by_step):
        raise InputError(
            f"there is a rating at step {step}, but the last step is {len(by_step) - 1}"
        )
    return np.asarray(by_step[step])
