"""Sampling behaviour from the same dynamics and policy that the filter scores."""

from collections.abc import Callable
from functools import cache

import numpy as np

from mentalize.arrays import Floats, Ints
from mentalize.observers.trellis import ENDED, Dynamics


def sample_states(
    dynamics: Dynamics,
    start: tuple[Ints, Floats],
    policy: Callable[[int], Floats],
    max_steps: int,
    random: np.random.Generator,
) -> list[int]:
    """The states of one episode, until it ends or has had `max_steps` actions."""
    policy = cache(policy)
    states = [int(start[0][draw(start[1], random)])]
    while len(states) <= max_steps and dynamics.shows[states[-1]] != ENDED:
        action = draw(policy(states[-1]), random)
        targets, chances = dynamics.transitions.outcomes(states[-1], action)
        states.append(int(targets[draw(chances, random)]))
    return states


def draw(weights: Floats, random: np.random.Generator) -> int:
    """An index, with probability in proportion to its weight."""
    cumulative = weights.cumsum()
    return int(cumulative.searchsorted(random.random() * cumulative[-1], side="right"))
