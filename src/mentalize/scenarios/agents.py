"""From a scenario to its planned agent. The lesions are made here."""

from dataclasses import dataclass
from math import exp

import numpy as np

from mentalize.arrays import Floats
from mentalize.numerics import log_of
from mentalize.observers.btom import BeliefAgent
from mentalize.observers.deliberation import DeliberateStage, Deliberation
from mentalize.observers.hypotheses import Hypotheses, Space
from mentalize.observers.stage import Stage
from mentalize.planning.knowledge import EMPTY
from mentalize.planning.search import Planner, SearchPlan, plan_search, require_room
from mentalize.planning.search_kernels import Costs
from mentalize.scenarios.plans import remembered
from mentalize.scenarios.scenario import Scenario
from mentalize.worlds.spots import SpotWorld


@dataclass(frozen=True)
class AgentRecipe:
    """All that an agent depends on. Scenarios with equal recipes share one agent."""

    world: SpotWorld
    costs: Costs
    planner: Planner
    space: Space
    manner: Deliberation | None  # which changes what the agent does, but not what it plans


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
        beliefs = [
            ({name: 1.0}, weight) for name, weight in true_worlds(scenario, true_world).items()
        ]
    if model == "nocost":
        costs = Costs(move=0.0, stay=0.0, discount=1.0)
    spread = (max(parameters.rewards) - min(parameters.rewards)) or 1
    slope, low = parameters.reward_slope / spread, min(parameters.rewards)
    usual = {reward: exp(slope * (reward - low)) for reward in parameters.rewards}
    manner = Deliberation(parameters.rationality, parameters.hesitation, parameters.switch)
    space = Space(
        parameters.belief_resolution,
        parameters.doubt,
        tuple(priors.concentration.get(name, 1.0) for name in scenario.worlds),
        tuple(
            (tuple(belief.get(name, 0.0) for name in scenario.worlds), weight)
            for belief, weight in beliefs
        ),
        tuple(tuple(priors.rewards.get(name, usual).items()) for name in scenario.objects),
    )
    return AgentRecipe(
        SpotWorld(scenario.map, spots, contents, parameters.slip, parameters.miss, learns),
        costs,
        # Certainty is a point of the grid, where the planners agree and `exact` does less work.
        "exact" if model == "truebel" else parameters.planner,
        space,
        manner if model == "intentions" else None,
    )


def true_worlds(scenario: Scenario, true_world: str | None) -> dict[str, float]:
    """The worlds that the observer thinks may be true, with their weights."""
    if true_world is not None:
        return {true_world: 1.0}
    weights = {name: scenario.priors.worlds.get(name, 1.0) for name in scenario.worlds}
    return {name: weight for name, weight in weights.items() if weight}


def world_prior(scenario: Scenario, true_world: str | None) -> tuple[tuple[int, ...], Floats]:
    """Their numbers, and log P(true world | initial belief) as [true world, belief or 1]."""
    weights, names = true_worlds(scenario, true_world), list(scenario.worlds)
    numbers, shares = tuple(map(names.index, weights)), np.array(list(weights.values()))
    tied = scenario.model == "truebel"  # whose beliefs are these worlds, with these weights
    return numbers, log_of(np.eye(len(numbers)) if tied else shares[:, None] / shares.sum())


def stage_of(recipe: AgentRecipe) -> Stage:
    """Equal worlds are made one, so that what each has worked out is shared."""
    plain = remembered(recipe.world, lambda: (Stage(recipe.world), 500 * recipe.world.n_states))
    if (manner := recipe.manner) is None:
        return plain
    size = 10_000 * plain.n_states
    return remembered((plain.world, manner), lambda: (DeliberateStage(plain.world, manner), size))


def planned_agent(recipe: AgentRecipe) -> BeliefAgent:
    """The agent under every hypothesis."""
    space, n_places = recipe.space, recipe.world.eaten + len(recipe.space.rewards)
    require_room(space.n_beliefs, space.n_desires, n_places, len(space.concentration))
    hypotheses = space.listed()

    def make() -> tuple[SearchPlan, int]:
        plan = agent_under(recipe, hypotheses).plan
        return plan, plan.values.nbytes + plan.nodes.mass.nbytes

    listed = hypotheses.beliefs.tobytes(), hypotheses.rewards.tobytes()  # and not their priors
    plan = remembered((recipe.world, recipe.costs, recipe.planner, space.resolution, listed), make)
    return BeliefAgent(stage_of(recipe), hypotheses, plan)


def agent_under(recipe: AgentRecipe, hypotheses: Hypotheses) -> BeliefAgent:
    stage = stage_of(recipe)
    problem = stage.world.layout, stage.world.knowledge, recipe.costs
    plan = plan_search(
        *problem, hypotheses.beliefs, hypotheses.rewards, recipe.planner, recipe.space.resolution
    )
    return BeliefAgent(stage, hypotheses, plan)


def bytes_to_plan(recipe: AgentRecipe, n_beliefs: int, n_desires: int) -> int:
    """At most, with the exact planner: a belief is cut down to each set of two or more worlds."""
    members = stage_of(recipe).world.knowledge.members
    n_nodes = n_beliefs * int((members.sum(axis=1) > 1).sum()) + len(members[0])
    return (
        8 * n_nodes * (n_desires * recipe.world.eaten + len(members))
        + 40 * n_beliefs * members.size
    )
