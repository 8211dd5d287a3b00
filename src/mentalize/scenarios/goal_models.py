"""From a scenario about goals to its planned model."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from math import prod

import numpy as np

from mentalize.arrays import Floats, Ints
from mentalize.errors import inside
from mentalize.limits import count, require_memory
from mentalize.numerics import log_of
from mentalize.observers.goals import GoalAgent, GoalModel
from mentalize.observers.trellis import Dynamics
from mentalize.planning.routes import Aim, RoutePlanner
from mentalize.scenarios.goal_scenario import DomainScenario, GoalScenario
from mentalize.scenarios.plans import remembered
from mentalize.worlds.terrain import TerrainWorld


def goal_model(scenario: GoalScenario | DomainScenario) -> GoalModel:
    parameters, priors = scenario.parameters, scenario.priors
    if isinstance(scenario, GoalScenario):
        agent = _map_agent(scenario)
        own = [
            [getattr(priors, key).get(name, {}).get(option, 1) for option in options]
            for key, name, options in _unknowns(scenario)
        ]
    else:
        agent, own = _domain_agent(scenario), []
    log_prior: Floats = np.zeros(())
    for weights in [[priors.goals.get(name, 1) for name in agent.goals["goal"]], *own]:
        log_prior = np.add.outer(log_prior, log_of(np.divide(weights, sum(weights))))
    switch = parameters.switch if scenario.model == "changing-goal" else 0.0
    subgoal = parameters.subgoal if scenario.model == "subgoals" else 0.0
    return GoalModel(agent, parameters.choice, log_prior.ravel(), switch, subgoal)


def world_of(scenario: GoalScenario) -> TerrainWorld:
    items = tuple(scenario.map.find(name) for name in scenario.items)
    parameters = scenario.parameters
    return TerrainWorld(scenario.map, parameters.directions, parameters.slip, items)


def state_label(scenario: GoalScenario | DomainScenario, state: int) -> Hashable:
    if isinstance(scenario, DomainScenario):
        return scenario.world.states[state]
    return scenario.map.cell(state % len(scenario.map.cells))


def _unknowns(scenario: GoalScenario) -> list[tuple[str, str, tuple[float, ...]]]:
    """The goals that are held along with the destination."""
    listed = [("terrain", name, options) for name, options in scenario.terrain.items()]
    listed += [("items", name, options) for name, options in scenario.items.items()]
    return [(key, name, options) for key, name, options in listed if len(options) > 1]


def _map_agent(scenario: GoalScenario) -> GoalAgent:
    world, parameters, grid = world_of(scenario), scenario.parameters, scenario.map
    vias = (scenario.via_places or range(world.n_places)) if scenario.model == "subgoals" else ()

    def make() -> tuple[GoalAgent, int]:
        goals = {"goal": tuple(scenario.goals)} | {
            f"{'cost' if key == 'terrain' else 'reward'} of {name}": tuple(
                f"{x:.12g}" for x in options
            )
            for key, name, options in _unknowns(scenario)
        }
        n_costs = prod(map(len, scenario.terrain.values()))
        size = _require_room(prod(map(len, goals.values())) + len(vias), world.n_states, n_costs)

        @cache
        def costs(factors: tuple[float, ...]) -> Floats:
            terrain = dict(zip(scenario.terrain, factors, strict=True))
            return world.costs(parameters.move_cost, parameters.stay_cost, terrain)

        # To gain an item's reward comes to the same as to regret stopping without it.
        held = np.arange(1 << len(scenario.items))
        lacks = 1 - (held[:, None] >> np.arange(len(scenario.items)) & 1)
        terrains = list(product(*scenario.terrain.values()))
        aims = [
            Aim(
                costs(factors),
                np.add.outer(held * world.n_places, [grid.place(cell) for cell in cells]).ravel(),
                np.repeat(lacks @ np.array(rewards), len(cells)),
            )
            for cells in scenario.regions.values()
            for factors in terrains
            for rewards in product(*scenario.items.values())
        ]
        dynamics = Dynamics(world.transitions, np.arange(world.n_states) % world.n_places)
        actions = world.actions
        return _planned(dynamics, parameters.discount, aims, goals, vias, actions, True), size

    costs = parameters.move_cost, parameters.stay_cost, parameters.discount
    options = (tuple(own.items()) for own in (scenario.regions, scenario.terrain, scenario.items))
    return remembered((world, costs, *options, vias), make)


def _domain_agent(scenario: DomainScenario) -> GoalAgent:
    world, discount = scenario.world, scenario.parameters.discount
    vias: Sequence[int] = ()
    if scenario.model == "subgoals":
        with inside("vias"):
            listed = tuple(dict.fromkeys(map(world.state_number, scenario.vias or ())))
        vias = listed or range(len(world.states))

    def make() -> tuple[GoalAgent, int]:
        size = _require_room(len(world.goals) + len(vias), len(world.states), 1)
        aims = [Aim(world.cost, ends, np.zeros(len(ends))) for ends in world.goals.values()]
        dynamics = Dynamics(world.transitions, np.arange(len(world.states)))
        goals = {"goal": tuple(world.goals)}
        return _planned(dynamics, discount, aims, goals, vias, world.actions, False), size

    agent, myopia = remembered((world, discount, vias), make), scenario.parameters.myopia
    if not myopia:
        return agent
    blended = [
        replace(
            route,
            cost_to_go=myopia * guess + ((1 - myopia) * route.cost_to_go if myopia < 1 else 0),
        )
        for route, guess in zip(agent.routes, world.estimates, strict=False)
    ]
    return replace(agent, routes=blended + agent.routes[len(blended) :])


def _require_room(n_routes: int, n_states: int, n_costs: int) -> int:
    size = (9 * n_states + 1000) * n_routes + 72 * n_states * n_costs
    what = f"plans for {count(n_routes)} hypotheses in {count(n_states)} states"
    require_memory(size, what, "Use fewer goals, or for `subgoals` list the `vias`")
    return size + 400 * n_states


def _planned(
    dynamics: Dynamics,
    discount: float,
    aims: list[Aim],
    goals: dict[str, tuple[str, ...]],
    vias: Iterable[int],
    actions: Sequence[Hashable],
    reversible: bool,
) -> GoalAgent:
    stay = actions.index("stay") if "stay" in actions else -1
    planner = RoutePlanner(dynamics.transitions, discount, stay)
    via_states: Ints = np.array(list(vias), dtype=np.int64)
    aims = aims + [Aim(aims[0].cost, via, np.zeros(1)) for via in via_states[:, None]]
    routes = [planner.plan(aim) for aim in aims]
    return GoalAgent(dynamics, planner, routes, goals, via_states, actions, reversible)
