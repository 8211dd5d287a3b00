"""`infer`, for every kind of scenario."""

from collections.abc import Iterable
from typing import Any, overload

from mentalize.errors import InputError
from mentalize.observers.belief_posterior import BeliefPosterior
from mentalize.observers.goal_posterior import GoalPosterior
from mentalize.scenarios.base import BaseScenario
from mentalize.scenarios.belief_inference import infer_beliefs
from mentalize.scenarios.goal_inference import infer_goals
from mentalize.scenarios.goal_scenario import DomainScenario, GoalScenario
from mentalize.scenarios.pomdp_scenario import PomdpScenario, infer_in_pomdp
from mentalize.scenarios.scenario import Scenario


@overload
def infer(scenario: Scenario) -> BeliefPosterior: ...
@overload
def infer(scenario: GoalScenario | DomainScenario) -> GoalPosterior: ...
@overload
def infer(scenario: BaseScenario) -> Any: ...
def infer(scenario: BaseScenario) -> Any:
    """What the agent wanted and believed, given what it did."""
    return infer_all([scenario])[0]


def infer_all(scenarios: Iterable[BaseScenario]) -> list[Any]:
    """`infer` for each scenario. It is faster than a loop where they share a map and worlds."""
    listed = list(scenarios)
    together = iter(infer_beliefs([s for s in listed if isinstance(s, Scenario)]))
    return [next(together) if isinstance(s, Scenario) else _alone(s) for s in listed]


def _alone(scenario: object) -> Any:
    if isinstance(scenario, GoalScenario | DomainScenario):
        return infer_goals(scenario)
    if isinstance(scenario, PomdpScenario):
        return infer_in_pomdp(scenario)
    raise InputError(
        f"`infer` takes a scenario, not {type(scenario).__name__}; see `load`, `explain`"
    )
