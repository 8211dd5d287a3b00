"""From a scenario to its planned agent. The lesions are made here."""

from dataclasses import dataclass
from math import prod

import numpy as np

from mentalize.numerics import log_of
from mentalize.observers.btom import BeliefAgent
from mentalize.observers.hypotheses import Hypotheses, belief_grid, reward_grid
from mentalize.planning.knowledge import EMPTY
from mentalize.planning.search import Planner, plan_search, require_room
from mentalize.planning.search_kernels import Costs
from mentalize.planning.simplex import grid_size
from mentalize.scenarios.plans import remembered
from mentalize.scenarios.scenario import Scenario
from mentalize.worlds.spots import SpotWorld


@dataclass(frozen=True)
class AgentRecipe:
    """All that a plan depends on. Scenarios with equal recipes share one agent."""

    world: SpotWorld
    costs: Costs
    planner: Planner
    resolution: int
    doubt: float
    concentration: tuple[float, ...]  # [world]
    beliefs: tuple[tuple[tuple[float, ...], float], ...]  # (belief, weight); none for the grid
    rewards: tuple[tuple[tuple[float, float], ...], ...]  # [object]: (reward, weight)


def recipe_for(scenario: Scenario, true_world: str | None) -> AgentRecipe:
    """The agent of the scenario's model. Only TrueBel's depends on the true world."""
    parameters, priors, model = scenario.parameters, scenario.priors, scenario.model
    number = {name: index for index, name in enumerate(scenario.objects)}
    contents = tuple(
        tuple(number.get(world.get(spot) or "", EMPTY) for spot in scenario.spots)
        for world in scenario.worlds.values()
    )
    spots = tuple(scenario.spots.values())
    learns = model != "noobs"
    costs = Costs(parameters.move_cost, parameters.stay_cost, parameters.discount)
    beliefs = [(option.belief, option.weight) for option in priors.beliefs or () if option.weight]
    if model == "truebel":
        beliefs = [({str(true_world): 1.0}, 1.0)]
    if model == "nocost":
        costs = Costs(move=0.0, stay=0.0, discount=1.0)
    uniform = dict.fromkeys(parameters.rewards, 1.0)
    return AgentRecipe(
        SpotWorld(scenario.map, spots, contents, parameters.slip, parameters.miss, learns),
        costs,
        # Certainty is a point of the grid, where the planners agree and `exact` does less work.
        "exact" if model == "truebel" else parameters.planner,
        parameters.belief_resolution,
        parameters.doubt,
        tuple(priors.concentration.get(name, 1.0) for name in scenario.worlds),
        tuple(
            (tuple(belief.get(name, 0.0) for name in scenario.worlds), weight)
            for belief, weight in beliefs
        ),
        tuple(tuple(priors.rewards.get(name, uniform).items()) for name in scenario.objects),
    )


def planned_agent(recipe: AgentRecipe) -> BeliefAgent:
    def make() -> tuple[BeliefAgent, int]:
        world, hypotheses = recipe.world, _hypotheses(recipe)
        plan = plan_search(
            *(world.layout, world.knowledge, recipe.costs, hypotheses.beliefs, hypotheses.rewards),
            *(recipe.planner, recipe.resolution),
        )
        return BeliefAgent(world, hypotheses, plan), plan.values.nbytes + plan.nodes.mass.nbytes

    return remembered(recipe, make)


def _hypotheses(recipe: AgentRecipe) -> Hypotheses:
    n_worlds = len(recipe.concentration)
    require_room(
        len(recipe.beliefs) or grid_size(n_worlds, recipe.resolution),
        prod(map(len, recipe.rewards)),
        len(recipe.world.grid.cells) + len(recipe.rewards),
        n_worlds,
    )
    if recipe.beliefs:
        listed, weights = (np.array(column) for column in zip(*recipe.beliefs, strict=True))
        beliefs = listed / listed.sum(axis=1, keepdims=True), log_of(weights / weights.sum())
    else:
        beliefs = belief_grid(np.array(recipe.concentration), recipe.resolution, recipe.doubt)
    options = [np.array(pairs, dtype=float) for pairs in recipe.rewards]
    rewards = reward_grid([pairs[:, 0] for pairs in options], [pairs[:, 1] for pairs in options])
    return Hypotheses(*beliefs, *rewards)
