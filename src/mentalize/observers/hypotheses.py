"""What the observer thinks an agent may want and believe, before watching it."""

from dataclasses import dataclass
from math import lgamma

import numpy as np

from mentalize.arrays import Floats
from mentalize.numerics import log_of, log_sum
from mentalize.planning.simplex import grid_counts


@dataclass(frozen=True, eq=False)
class Hypotheses:
    """Every pair of an initial belief and a desire. The two are independent a priori."""

    beliefs: Floats  # [belief, world]
    log_belief_prior: Floats  # [belief]
    rewards: Floats  # [desire, object]
    log_desire_prior: Floats  # [desire]


def reward_grid(levels: list[Floats], weights: list[Floats]) -> tuple[Floats, Floats]:
    """Every way to give each object one of its `levels`, and the log prior of each."""
    rewards = np.stack(np.meshgrid(*levels, indexing="ij"), axis=-1).reshape(-1, len(levels))
    shares = np.meshgrid(*(log_of(weight / weight.sum()) for weight in weights), indexing="ij")
    return rewards, np.sum(shares, axis=0).ravel()


def belief_grid(concentration: Floats, resolution: int, doubt: float) -> tuple[Floats, Floats]:
    """The simplex grid, moved towards its centre by `doubt`, and the log prior of each point.

    The prior is Dirichlet-multinomial, which is uniform when every concentration is 1.
    """
    counts = grid_counts(len(concentration), resolution)
    terms = [
        [lgamma(n + alpha) - lgamma(n + 1) for n in range(resolution + 1)]
        for alpha in concentration
    ]
    log_prior = np.array(terms)[np.arange(len(concentration)), counts].sum(axis=1)
    beliefs = (1 - doubt) * counts / resolution + doubt / len(concentration)
    return beliefs, log_prior - log_sum(log_prior)
