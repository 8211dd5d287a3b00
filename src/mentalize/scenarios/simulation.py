"""`simulate`: from an agent's belief and desires to a path."""

from collections.abc import Mapping

import numpy as np

from mentalize.arrays import Floats
from mentalize.errors import InputError
from mentalize.observers.simulation import sample_states
from mentalize.observers.trellis import ENDED
from mentalize.planning.choice import probabilities, softmax
from mentalize.scenarios.agents import planned_agent, recipe_for
from mentalize.scenarios.scenario import Scenario


def simulate(
    scenario: Scenario,
    *,
    desires: Mapping[str, float],
    belief: Mapping[str, float],
    seed: int,
    max_steps: int = 1000,
) -> Scenario:
    """The scenario with a sampled path for each episode, from that episode's first cell.

    `desires` gives each object's reward, and `belief` each world's initial probability. A path
    ends when the agent eats, or unfinished after `max_steps` actions.
    """
    # A prior with a single hypothesis is that agent.
    certain = scenario.replace(
        priors={
            "rewards": {name: {reward: 1} for name, reward in desires.items()},
            "beliefs": [{"belief": dict(belief)}],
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
    walk, parameters = scenario.walks[index], scenario.parameters
    agent = planned_agent(recipe_for(scenario, walk.episode.world))
    true_world = list(scenario.worlds).index(str(walk.episode.world))

    def policy(state: int) -> Floats:
        _, advantage = agent.advantages(np.array([state]), slice(None))
        return probabilities(softmax(advantage, parameters.choice), 0, 0)

    dynamics, start = agent.dynamics(true_world), agent.world.first_look(true_world, walk.places[0])
    seen = dynamics.shows[sample_states(dynamics, start, policy, max_steps, random)]
    path = [scenario.map.cell(place) for place in seen if place != ENDED]
    return {"world": walk.episode.world, "path": path, "finished": bool(seen[-1] == ENDED)}
