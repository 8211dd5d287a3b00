"""`simulate`: from what an agent wants and believes to a path."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mentalize.arrays import Floats
from mentalize.errors import InputError
from mentalize.observers.simulation import draw, sample_states
from mentalize.observers.trellis import ENDED
from mentalize.planning.choice import probabilities, softmax
from mentalize.scenarios.agents import planned_agent, recipe_for, true_worlds
from mentalize.scenarios.goal_scenario import DomainScenario, GoalScenario
from mentalize.scenarios.goal_simulation import simulate_goal
from mentalize.scenarios.scenario import Scenario


def simulate(
    scenario: Any,
    *,
    seed: int,
    desires: Mapping[str, float] | None = None,
    belief: Mapping[str, float] | None = None,
    goal: str | Mapping[str, object] | None = None,
    max_steps: int = 1000,
) -> Any:
    """The scenario with a sampled path in place of its own, from the same first cell.

    With `worlds`, `desires` gives each object's reward and `belief` each world's initial
    probability, and the path ends when the agent eats. With `goals`, the agent starts out with
    `goal`, or a mapping of its simultaneous goals, and the path ends when it arrives. What is not
    given there is drawn from the prior. No path has more than `max_steps` actions.
    """
    if isinstance(scenario, GoalScenario | DomainScenario):
        return simulate_goal(scenario, goal, np.random.default_rng(seed), max_steps)[0]
    if not isinstance(scenario, Scenario):
        raise InputError("`simulate` takes a scenario with `goals` or `worlds`")
    if not desires or not belief:
        raise InputError("give the agent's `desires` and its `belief`")
    # A prior with a single hypothesis is that agent.
    certain = scenario.replace(
        priors={
            "rewards": {name: {reward: 1} for name, reward in desires.items()},
            "beliefs": [{"belief": dict(belief)}],
            "worlds": scenario.priors.worlds,
        }
    )
    if missing := [name for name in scenario.objects if name not in desires]:
        raise InputError(f"give a reward for {', '.join(missing)} too", "desires")
    random = np.random.default_rng(seed)
    episodes = [_sample(certain, index, max_steps, random) for index in range(len(scenario.walks))]
    if scenario.episodes:
        return scenario.replace(episodes=episodes)
    return scenario.replace(**episodes[0], start=None, moves=None)


def _sample(
    scenario: Scenario, index: int, max_steps: int, random: np.random.Generator
) -> dict[str, object]:
    walk = scenario.walks[index]
    weights = true_worlds(scenario, walk.episode.world)
    name = list(weights)[draw(np.array(list(weights.values())), random)]
    recipe, true = recipe_for(scenario, name), (list(scenario.worlds).index(name),)
    agent = planned_agent(recipe)

    def policy(state: int) -> Floats:
        rows, advantage = agent.advantages(np.array([state]), slice(None))
        return probabilities(softmax(advantage, scenario.choice), rows[0, 0], 0)

    dynamics, start = agent.stage.dynamics(true), agent.stage.start(true, walk.places[0])
    seen = dynamics.shows[sample_states(dynamics, start, policy, max_steps, random)]
    path = [scenario.map.cell(place) for place in seen if place != ENDED]
    return {"world": walk.episode.world, "path": path, "finished": bool(seen[-1] == ENDED)}
