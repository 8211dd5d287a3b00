"""Observers that take one step at a time. Their memory doesn't grow with the number of steps."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from mentalize import labels
from mentalize.arrays import Floats, Ints
from mentalize.errors import InputError
from mentalize.numerics import bare_kernel, exp, log_sum, marginals
from mentalize.observers import filter
from mentalize.observers.btom import Watcher
from mentalize.observers.goal_posterior import NO_GOAL
from mentalize.observers.goals import UNEXPLAINED
from mentalize.observers.trellis import UNSEEN, Sightings, exactly, unroll
from mentalize.scenarios.agents import planned_agent, recipe_for, world_prior
from mentalize.scenarios.goal_inference import first_and_rest
from mentalize.scenarios.goal_models import goal_model, world_of
from mentalize.scenarios.goal_scenario import DomainScenario, GoalScenario
from mentalize.scenarios.noise import noisy
from mentalize.scenarios.scenario import Scenario

_FIRST_UNSEEN = "the first position must have been seen"


def watch(scenario: Scenario | GoalScenario | DomainScenario) -> "GoalWatcher | BeliefWatcher":
    """A live observer with the scenario's world and model. Any path in it plays no part."""
    if not isinstance(scenario, Scenario | GoalScenario | DomainScenario):
        raise InputError("`watch` takes a scenario with `goals` or `worlds`")
    return BeliefWatcher(scenario) if isinstance(scenario, Scenario) else GoalWatcher(scenario)


class GoalWatcher:
    _states: Ints
    _messages: Floats  # [state, hypothesis]

    def __init__(self, scenario: GoalScenario | DomainScenario) -> None:
        self._scenario, self._model = scenario, goal_model(scenario)
        self._names = self._model.agent.goals["goal"]
        self._sure, self._unseen = exactly(np.array([0])), exactly(np.array([UNSEEN]))
        self._exact = self._model.agent.converged
        self._step, self._log_evidence = 0, 0.0

    def update(self, seen: Hashable | None) -> dict[str, Any]:
        """Take in the next cell or state, or None if it was not seen. An error changes nothing.

        Returns `step`, and `goals`, `log_evidence` and `exact` as `infer` would give them so far.
        """
        model, (sighting, whole) = self._model, self._sighting(seen)
        if self._step:
            states, messages = filter.advance(
                model.agent.dynamics, self._policy, 0, self._states, self._messages, sighting
            )
        else:
            states, messages = self._begin(sighting)
        by_goal = messages
        if not self._step or len(model.agent.vias):  # otherwise the step has done this
            by_goal = model.by_goal(messages, self._policy.redraw.possible[states])
        shares = np.zeros(len(self._names))
        gained = _rescale(messages, np.ascontiguousarray(by_goal), shares)
        if gained < UNEXPLAINED:
            raise InputError(NO_GOAL)
        self._states, self._messages, self._step = states, messages, self._step + 1
        self._log_evidence += gained
        self._exact &= whole
        return {
            "step": self._step - 1,
            "goals": labels.named(self._names, shares),
            "log_evidence": self._log_evidence,
            "exact": self._exact,
        }

    def _sighting(self, seen: Any) -> tuple[Sightings, bool]:
        scenario = self._scenario
        if seen is None:
            return self._unseen, True
        if isinstance(scenario, DomainScenario):
            self._sure.shown[0] = scenario.world.state_number(seen)
        elif scenario.parameters.noise:
            return noisy(scenario.map, [tuple(seen)], scenario.parameters.noise)
        else:
            self._sure.shown[0] = scenario.map.place(seen)
        return self._sure, True

    def _begin(self, sighting: Sightings) -> tuple[Ints, Floats]:
        if not len(sighting.shown):
            raise InputError(_FIRST_UNSEEN)
        states, chance, _ = first_and_rest(sighting)
        if isinstance(self._scenario, GoalScenario):
            states = world_of(self._scenario).entering(states)
        every = np.arange(self._model.agent.dynamics.transitions.n_states)
        self._policy = self._model.policy(every, states)
        return states, np.log(chance)[:, None] + self._model.log_prior


@bare_kernel
def _rescale(messages: Floats, by_goal: Floats, shares: Floats) -> float:
    """Fill in each goal's share, take their log total from `messages`, and return that total."""
    peak, total = -np.inf, 0.0
    for node in range(len(by_goal)):
        for combination in range(by_goal.shape[1]):
            peak = max(peak, by_goal[node, combination])
    others = by_goal.shape[1] // len(shares)  # combinations of the goals held along with it
    for node in range(len(by_goal)):
        for combination in range(by_goal.shape[1]):
            weight = exp(by_goal[node, combination] - peak)
            shares[combination // others] += weight
            total += weight
    for goal in range(len(shares)):
        shares[goal] /= total
    log_total = peak + np.log(total)
    for node in range(len(messages)):
        for h in range(messages.shape[1]):
            messages[node, h] -= log_total
    return float(log_total)


class BeliefWatcher:
    _states: Ints
    _messages: Floats  # [initial belief, state, desire]

    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self._step = scenario, 0
        recipe = recipe_for(scenario, scenario.world)
        self._agent = planned_agent(recipe)
        self._worlds, self._log_world_prior = world_prior(scenario, scenario.world)
        self._dynamics = self._agent.stage.dynamics(self._worlds)

    def update(self, seen: Any) -> dict[str, Any]:
        """As `GoalWatcher.update`, with `desires` and `initial_belief` in place of `goals`."""
        agent, scenario, hypotheses = self._agent, self._scenario, self._agent.hypotheses
        place = UNSEEN if seen is None else scenario.map.place(seen)
        if self._step:
            dynamics, sighting = self._dynamics, exactly(np.array([place]))
            trellis = unroll(dynamics, self._states, np.ones(len(self._states)), sighting)
            moved = [
                filter.advance(dynamics, policy, outer, self._states, before, sighting)
                for beliefs, policy in Watcher(agent, [trellis]).policies(scenario.choice)
                for outer, before in enumerate(self._messages[beliefs])
            ]
            states, messages = moved[0][0], np.array([after for _, after in moved])
        elif place == UNSEEN:
            raise InputError(_FIRST_UNSEEN)
        else:
            states, chance = agent.stage.start(self._worlds, place)
            true = self._log_world_prior[states // agent.stage.n_states].T
            shape = len(hypotheses.beliefs), 1, len(hypotheses.rewards)
            messages = np.zeros(shape) + (np.log(chance) + true)[:, :, None]
        self._states, self._messages, self._step = states, messages, self._step + 1
        priors = hypotheses.log_belief_prior, hypotheses.log_desire_prior
        likelihood = log_sum(messages, axis=1)
        beliefs, desires, _ = marginals(scenario.parameters.sharpness * likelihood, *priors)
        log_evidence = marginals(likelihood, *priors)[2]
        return {
            "step": self._step - 1,
            "desires": labels.named(scenario.objects, desires @ hypotheses.rewards),
            "initial_belief": labels.named(scenario.worlds, beliefs @ hypotheses.beliefs),
            "log_evidence": log_evidence,
            "exact": agent.plan.converged,
        }
