"""Sampling an agent that pursues goals."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from mentalize.arrays import Floats
from mentalize.errors import InputError, find, find_index, inside
from mentalize.observers.goals import GoalModel
from mentalize.observers.simulation import draw
from mentalize.planning.choice import probabilities
from mentalize.scenarios.goal_models import goal_model, state_label, world_of
from mentalize.scenarios.goal_scenario import DomainScenario, GoalScenario
from mentalize.scenarios.noise import reach


def simulate_goal(
    scenario: GoalScenario | DomainScenario,
    goal: str | Mapping[str, object] | None,
    random: np.random.Generator,
    max_steps: int,
) -> tuple[Any, list[str]]:
    """The scenario with a sampled path, and the goal behind the action that led to each step."""
    model = goal_model(scenario)
    agent = model.agent
    if isinstance(scenario, GoalScenario):
        place = scenario.map.place(scenario.episode.cells()[0] or ())
        start = world_of(scenario).entering(np.array([place]))
    else:
        first = scenario.states[0] if scenario.states else None
        start = np.array(
            [scenario.world.start if first is None else scenario.world.state_number(first)]
        )
    policy = cache(lambda state: model.policy(np.array([state]), start))
    possible = policy(start[0]).redraw.possible[0]
    open_vias = 1.0 * possible[agent.n_combinations :]
    prior = np.exp(model.log_goal_prior) * possible[: agent.n_combinations]
    if not (allowed := prior * _matching(model, goal)).any():
        raise InputError("no such goal can be reached from the start, under the prior", "goal")
    aim, via = draw(allowed, random), None
    if open_vias.any() and random.random() < model.subgoal:
        via = draw(open_vias, random)

    states, aims = [int(start[0])], [aim]
    actions: list[int] = []
    while len(actions) < max_steps:
        if via is not None and states[-1] == agent.vias[via]:
            via = None
        if via is None and agent.routes[aim].stops_at(states[-1]):
            break
        if random.random() < model.switch:
            aim = draw(prior, random)
        hypothesis = aim if via is None else agent.n_combinations + via
        if not (choice := probabilities(policy(states[-1]).softmax, 0, hypothesis)).any():
            break
        actions.append(draw(choice, random))
        targets, chances = agent.dynamics.transitions.outcomes(states[-1], actions[-1])
        states.append(int(targets[draw(chances, random)]))
        aims.append(aim)

    names = [agent.goals["goal"][index] for index in np.unravel_index(aims, agent.shape)[0]]
    path: Any = [state_label(scenario, state) for state in states]
    if isinstance(scenario, DomainScenario):
        return scenario.replace(states=path, actions=[agent.actions[a] for a in actions]), names
    if noise := scenario.parameters.noise:
        errors = np.arange(-reach(noise), reach(noise) + 1)
        weights = np.exp(-(errors**2) / (2 * noise**2))
        path = (path + random.choice(errors, (len(path), 2), p=weights / weights.sum())).tolist()
    return scenario.replace(path=path, start=None, moves=None), names


def _matching(model: GoalModel, goal: str | Mapping[str, object] | None) -> Floats:
    """1 for each combination of goals that has the given values."""
    goals = model.agent.goals
    index: dict[str, int | slice] = dict.fromkeys(goals, slice(None))
    for typed, value in ({"goal": goal} if isinstance(goal, str) else goal or {}).items():
        with inside(typed):
            name = find("goal", typed, goals)
            text = f"{value:.12g}" if isinstance(value, float) else value
            index[name] = find_index("value", text, goals[name])
    matches = np.zeros(model.agent.shape)
    matches[tuple(index.values())] = 1
    return matches.ravel()
