"""What the observer thinks an agent may want and believe, before watching it."""

from dataclasses import dataclass
from functools import cached_property
from math import lgamma, prod

import numpy as np

from mentalize.arrays import Floats, Ints
from mentalize.numerics import log_of
from mentalize.planning.simplex import grid_counts, grid_size

Weighted = tuple[tuple[float, float], ...]


@dataclass(frozen=True, eq=False)
class Hypotheses:
    """Every pair of an initial belief and a desire. The two are independent a priori.

    For a sample, the priors are importance weights, so that sums over it are right on average.
    """

    beliefs: Floats  # [belief, world]
    log_belief_prior: Floats  # [belief]
    rewards: Floats  # [desire, object]
    log_desire_prior: Floats  # [desire]


@dataclass(frozen=True)
class Space:
    """All the hypotheses, described and not yet listed.

    Initial beliefs are the points of a simplex grid, moved towards its centre by `doubt`. Their
    prior is Dirichlet-multinomial, which is uniform when every concentration is 1.
    """

    resolution: int
    doubt: float
    concentration: tuple[float, ...]  # [world]
    beliefs: tuple[tuple[tuple[float, ...], float], ...]  # (belief, weight); none for the grid
    rewards: tuple[Weighted, ...]  # [object]: (reward, weight)

    @property
    def n_beliefs(self) -> int:
        return len(self.beliefs) or grid_size(len(self.concentration), self.resolution)

    @property
    def n_desires(self) -> int:
        return prod(map(len, self.rewards))

    @cached_property
    def levels(self) -> list[Floats]:
        """By object, its possible rewards."""
        return [np.array([reward for reward, _ in own], dtype=float) for own in self.rewards]

    @cached_property
    def level_priors(self) -> list[Floats]:
        weights = [np.array([weight for _, weight in own], dtype=float) for own in self.rewards]
        return [own / own.sum() for own in weights]

    def listed(self) -> Hypotheses:
        choices = np.indices([len(own) for own in self.levels]).reshape(len(self.levels), -1).T
        return Hypotheses(
            *self.all_beliefs(), self.rewards_of(choices), log_product(self.level_priors, choices)
        )

    def all_beliefs(self) -> tuple[Floats, Floats]:
        """With the log prior of each."""
        if self.beliefs:
            listed, weights = (np.array(column) for column in zip(*self.beliefs, strict=True))
            return listed / listed.sum(axis=1, keepdims=True), log_of(weights / weights.sum())
        counts = grid_counts(len(self.concentration), self.resolution)
        return self.beliefs_of(counts), log_polya(np.array(self.concentration), counts)

    def beliefs_of(self, counts: Ints) -> Floats:
        return np.asarray(
            (1 - self.doubt) * counts / self.resolution + self.doubt / counts.shape[1]
        )

    def rewards_of(self, choices: Ints) -> Floats:
        """The rewards for [desire, object] numbers of levels."""
        return np.stack(
            [own[column] for own, column in zip(self.levels, choices.T, strict=True)], axis=1
        )


def log_product(shares: list[Floats], choices: Ints) -> Floats:
    """log P(each row of choices), where each column has its own distribution."""
    terms = [log_of(own)[column] for own, column in zip(shares, choices.T, strict=True)]
    return np.asarray(np.sum(terms, axis=0))


def log_polya(concentration: Floats, counts: Ints) -> Floats:
    """The Dirichlet-multinomial log probability of each row of counts, which have one total."""
    total, steps = int(counts[0].sum()), np.arange(counts.max())
    rising = np.log((concentration[:, None] + steps) / (steps + 1)).cumsum(axis=1)
    terms = np.pad(rising, ((0, 0), (1, 0)))[np.arange(len(concentration)), counts].sum(axis=1)
    weight = float(concentration.sum())
    return np.asarray(terms + lgamma(total + 1) + lgamma(weight) - lgamma(weight + total))
