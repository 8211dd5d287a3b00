"""From a scenario about goals to its posterior, or to the BIP model that has the same one."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from mentalize.arrays import Floats, Ints
from mentalize.errors import InputError, inside
from mentalize.numerics import normalise
from mentalize.observers.bip import BipModel
from mentalize.observers.goal_posterior import GoalPosterior
from mentalize.observers.goals import GoalModel
from mentalize.observers.planned_bip import planned_bip
from mentalize.observers.trellis import UNSEEN, ImpossibleStep, Sightings, Trellis, exactly, unroll
from mentalize.scenarios.goal_models import goal_model, state_label, world_of
from mentalize.scenarios.goal_scenario import DomainScenario, GoalScenario
from mentalize.scenarios.noise import noisy


def infer_goals(scenario: GoalScenario | DomainScenario) -> GoalPosterior:
    model = goal_model(scenario)
    with _placed(scenario):
        trellis, whole = _trellis(scenario, model)
        return GoalPosterior(scenario, model, trellis, partial(state_label, scenario), whole)


def bip_model(scenario: GoalScenario) -> BipModel:
    """The scenario as a BIP model, for `explain`, `tractability` or saving as a network."""
    if scenario.model != "fixed-goal" or scenario.parameters.noise:
        raise InputError("a BIP model has fixed goals, and positions seen with no `noise`")
    model, n_places = goal_model(scenario), len(scenario.map.cells)

    def label(state: int) -> str:
        x, y = scenario.map.cell(state % n_places)
        held = [name for bit, name in enumerate(scenario.items) if state // n_places >> bit & 1]
        return " ".join([f"{x}:{y}", *held])

    with _placed(scenario):
        trellis, _ = _trellis(scenario, model)
    seen = scenario.episode.walk(scenario.map, scenario.parameters.directions).places
    return planned_bip(model, trellis, label, seen)


def first_and_rest(seen: Sightings) -> tuple[Ints, Floats, Sightings]:
    """The places of the first sighting with their probabilities, and the later sightings."""
    split = seen.first[1]
    chance = normalise(seen.log_chance[:split])
    rest = seen.first[1:] - split, seen.shown[split:], seen.log_chance[split:], seen.action[1:]
    return seen.shown[:split][chance > 0], chance[chance > 0], Sightings(*rest)


@contextmanager
def _placed(scenario: GoalScenario | DomainScenario) -> Iterator[None]:
    try:
        yield
    except ImpossibleStep as error:
        raise InputError(error.cause, *scenario.field_of(error.step)) from None


def _trellis(scenario: GoalScenario | DomainScenario, model: GoalModel) -> tuple[Trellis, bool]:
    """The trellis, and whether it is whole."""
    whole = True
    if isinstance(scenario, DomainScenario):
        start, chance, rest = first_and_rest(_seen_in_domain(scenario))
    else:
        grid, parameters = scenario.map, scenario.parameters
        if parameters.noise:
            seen, whole = noisy(grid, scenario.episode.cells(), parameters.noise)
        else:
            seen = exactly(scenario.episode.walk(grid, parameters.directions).places)
        places, chance, rest = first_and_rest(seen)
        start = world_of(scenario).entering(places)
    return unroll(model.agent.dynamics, start, chance, rest), whole


def _seen_in_domain(scenario: DomainScenario) -> Sightings:
    world = scenario.world
    states, actions = np.full((2, max(len(scenario.states), len(scenario.actions) + 1)), UNSEEN)
    states[0] = world.start
    for key, numbers, look_up in [
        ("states", states, world.state_number),
        ("actions", actions[1:], world.action_number),
    ]:
        for step, seen in enumerate(getattr(scenario, key)):
            if seen is not None:
                with inside(key, step):
                    numbers[step] = look_up(seen)
    return exactly(states, actions)
