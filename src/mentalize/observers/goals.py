"""The goal models of Baker, Saxe & Tenenbaum (2009), as the filter sees them.

A hypothesis is what the agent is heading for now. With a changing goal it is sometimes drawn again.
With subgoals it may first be a via point, and the goal is drawn on arrival there: until then the
goal makes no difference, so goals and via points add up where they might have multiplied.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from mentalize.arrays import Bools, Floats, Ints
from mentalize.errors import InputError
from mentalize.limits import count, require_memory
from mentalize.numerics import log_of, log_sum
from mentalize.observers.filter import Policy, Redraw
from mentalize.observers.trellis import Dynamics
from mentalize.planning.choice import Choice, softmax
from mentalize.planning.routes import Route, RoutePlanner

UNEXPLAINED = -1e100
"""A log probability below this comes only from actions that give up the goal: it stands for 0."""


@dataclass(frozen=True, eq=False)
class GoalAgent:
    """A world with a route for each hypothesis: every combination of the goals, then each via."""

    dynamics: Dynamics
    planner: RoutePlanner
    routes: list[Route]
    goals: dict[str, tuple[str, ...]]  # simultaneous goals with their values; `goal` is first
    vias: Ints  # states
    actions: Sequence[Hashable]
    reversible: bool  # if so, a goal that is out of reach always was

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.goals.values()))

    @property
    def n_combinations(self) -> int:
        return len(self.routes) - len(self.vias)

    @property
    def converged(self) -> bool:
        return all(route.converged for route in self.routes)


@dataclass(frozen=True, eq=False)
class GoalModel:
    """An agent, with all that no plan depends on."""

    agent: GoalAgent
    choice: Choice
    log_goal_prior: Floats  # [combination]
    switch: float
    subgoal: float

    @cached_property
    def log_prior(self) -> Floats:
        """[hypothesis], at the start."""
        n_vias = len(self.agent.vias)
        each_via = np.full(n_vias, log_of(self.subgoal / max(n_vias, 1)))
        return np.append(self.log_goal_prior + log_of(1 - self.subgoal), each_via)

    @property
    def log_redraw(self) -> Floats:
        """[hypothesis], when it is drawn again."""
        return np.append(self.log_goal_prior, np.full(len(self.agent.vias), -np.inf))

    def with_prior(self, weights: Any) -> Self:
        """With other weights for the first of the simultaneous goals."""
        weights = np.asarray(weights, dtype=float)
        if (
            weights.shape != self.agent.shape[:1]
            or weights.min() < 0
            or not 0 < weights.sum() < np.inf
        ):
            raise InputError("a prior should have a weight for each goal, and some above 0")
        others = np.exp(self.log_goal_prior).reshape(len(weights), -1).sum(axis=0)
        return replace(
            self, log_goal_prior=log_of(np.outer(weights / weights.sum(), others).ravel())
        )

    def policy(self, states: Ints, start: Ints) -> Policy:
        """For some sorted states, of an agent that began in one of `start`."""
        agent = self.agent
        require_memory(
            8 * len(states) * (len(agent.actions) + 2) * len(agent.routes),
            f"the policies of {count(len(agent.routes))} hypotheses in {count(len(states))} states",
            "Use fewer goals or `vias`",
        )
        fulfilled = np.full(agent.dynamics.transitions.n_states, -1)
        fulfilled[agent.vias] = agent.n_combinations + np.arange(len(agent.vias))
        redraw = Redraw(
            float(self.switch),
            self.log_redraw,
            fulfilled[states],
            self._possible(states, start),
        )
        rule = softmax(agent.planner.advantages(agent.routes, states), self.choice)
        return Policy(states, np.arange(len(states))[None], rule, redraw)

    def by_goal(self, messages: Floats, possible: Bools) -> Floats:
        """Log weights of [node, hypothesis] as [node, combination of goals]."""
        n = self.agent.n_combinations
        weights = messages[:, :n]
        if len(self.agent.vias):
            heading = log_sum(np.where(possible[:, n:], messages[:, n:], -np.inf), axis=1)
            weights = np.logaddexp(weights, heading[:, None] + self.log_goal_prior)
        return np.where(possible[:, :n], weights, -np.inf)

    def _possible(self, states: Ints, start: Ints) -> Bools:
        routes = self.agent.routes
        for index, route in enumerate(routes[: self.agent.n_combinations]):
            if (route.reachable[start] & (route.cost_to_go[start] == np.inf)).any():
                name = self.agent.goals["goal"][np.unravel_index(index, self.agent.shape)[0]]
                raise InputError(
                    f"every way to {name!r} risks a dead end, so with `discount` 1 they all cost "
                    "infinitely much. Set a discount below 1, such as 0.99",
                    "parameters",
                )
        if self.agent.reversible:
            return np.stack([route.reachable[states] for route in routes], axis=1)
        return np.tile([route.reachable[start].any() for route in routes], (len(states), 1))
