"""Episodes scored under a block of hypotheses. A listed answer has one block; a sampled, many."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mentalize.arrays import Floats, Ints
from mentalize.numerics import log_sum, marginals, normalise
from mentalize.observers.btom import BeliefAgent
from mentalize.observers.hypotheses import Hypotheses
from mentalize.observers.trellis import Trellis


class Seen(NamedTuple):
    """One episode, apart from any hypothesis."""

    trellis: Trellis
    true_worlds: tuple[int, ...]  # those that may be
    log_world_prior: Floats  # [true world, initial belief or 1]: only TrueBel ties the two
    finished: bool


@dataclass(frozen=True, eq=False)
class ScoredEpisode:
    seen: Seen
    hypotheses: Hypotheses
    agent: Callable[[], BeliefAgent]  # a sample's plans are too large to keep, and are made again
    by_world: Floats  # log P(path | …), as [true world, initial belief, desire]
    converged: bool
    sharpness: float  # the power to which the observer raises the likelihood

    @cached_property
    def log_unsharpened(self) -> Floats:
        """log P(path | initial belief, desire)."""
        if len(self.by_world) == 1:
            return np.asarray(self.by_world[0])
        return log_sum(self.by_world + self.seen.log_world_prior[:, :, None], axis=0)

    @property
    def log_likelihood(self) -> Floats:
        return (
            self.log_unsharpened * self.sharpness if self.sharpness != 1 else self.log_unsharpened
        )

    def sharpened(
        self, log_weights: Floats, belief: int, log_prior: Floats, smoothed: bool
    ) -> Floats:
        """Weights of [node, desire], as they are once the likelihood so far has had its power."""
        if self.sharpness == 1:
            return log_weights
        if smoothed:
            return np.asarray(log_weights + (self.sharpness - 1) * self.log_unsharpened[belief])
        trellis, possible = self.seen.trellis, log_prior > -np.inf
        so_far = np.logaddexp.reduceat(log_weights, trellis.first_node[:-1])[trellis.steps]
        extra = np.where(so_far > -np.inf, so_far - np.where(possible, log_prior, 0), 0)
        return log_weights + (self.sharpness - 1) * extra

    @cached_property
    def log_by_desire(self) -> Floats:
        """log P(path | desire)."""
        return log_sum(self.log_likelihood + self.hypotheses.log_belief_prior[:, None], axis=0)

    def log_start(self, belief: int) -> Floats:
        """For each node of the first step, log P(its true world, that initial belief)."""
        prior = self.seen.log_world_prior
        worlds: Ints = np.repeat(np.arange(len(prior)), np.diff(self.seen.trellis.first_start))
        return np.asarray(
            prior[worlds, belief % prior.shape[1]] + self.hypotheses.log_belief_prior[belief]
        )


class Block:
    """The episodes of one agent. They share the desires, and each has its own beliefs."""

    def __init__(self, episodes: Sequence[ScoredEpisode]) -> None:
        self.episodes = episodes
        self._marginals: dict[int, tuple[Floats, Floats, float]] = {}

    def log_desires(self, shown: int, later_too: bool = True) -> Floats:
        """log P(desire, the episodes before this one), and by default those after it too."""
        total = self.episodes[shown].hypotheses.log_desire_prior
        for other in [*self.episodes[:shown], *(self.episodes[shown + 1 :] if later_too else ())]:
            total = total + other.log_by_desire
        return total

    def marginals(self, shown: int) -> tuple[Floats, Floats, float]:
        """P(that episode's initial belief), P(desire) and the log evidence."""
        if shown not in self._marginals:
            episode = self.episodes[shown]
            priors = episode.hypotheses.log_belief_prior, self.log_desires(shown)
            self._marginals[shown] = marginals(episode.log_likelihood, *priors)
        return self._marginals[shown]

    @property
    def log_evidence(self) -> float:
        """A probability, whatever the sharpness."""
        first = self.episodes[0]
        if first.sharpness == 1:
            return self.marginals(len(self.episodes) - 1)[2]
        by_desire = (
            log_sum(own.log_unsharpened.T + own.hypotheses.log_belief_prior, axis=1)
            for own in self.episodes
        )
        return float(log_sum(sum(by_desire, first.hypotheses.log_desire_prior)))

    def true_world(self, shown: int, n_worlds: int) -> Floats:
        episode, shares = self.episodes[shown], np.zeros(n_worlds)
        priors = episode.seen.log_world_prior + episode.hypotheses.log_belief_prior
        joint = episode.by_world + priors[:, :, None] + self.log_desires(shown)
        joint += (episode.sharpness - 1) * np.nan_to_num(episode.log_unsharpened, neginf=0)
        shares[list(episode.seen.true_worlds)] = normalise(log_sum(joint, axis=(1, 2)))
        return shares


class Pooled:
    """Estimates from independent blocks, each of which gives the evidence right on average."""

    def __init__(self, blocks: Sequence[Block], shown: int) -> None:
        self._blocks, self._shown = blocks, shown
        self._marginals = [block.marginals(shown) for block in blocks]
        self.weights: Floats = np.ones(1)
        if len(blocks) > 1:
            self.weights = normalise(np.array([total for _, _, total in self._marginals]))

    @cached_property
    def _log_evidences(self) -> Floats:
        return np.array([block.log_evidence for block in self._blocks])

    @property
    def log_evidence(self) -> float:
        return float(np.logaddexp.reduce(self._log_evidences) - np.log(len(self._blocks)))

    @cached_property
    def by_block(self) -> dict[str, Floats]:
        """Each block's own expected rewards and expected initial belief."""
        own = [block.episodes[self._shown].hypotheses for block in self._blocks]
        pairs = list(zip(self._marginals, own, strict=True))
        return {
            "desires": np.array([shares[1] @ hypotheses.rewards for shares, hypotheses in pairs]),
            "belief": np.array([shares[0] @ hypotheses.beliefs for shares, hypotheses in pairs]),
        }

    @cached_property
    def means(self) -> dict[str, Floats]:
        return {name: self.weights @ values for name, values in self.by_block.items()}

    def reward_vectors(self) -> tuple[Floats, Floats]:
        """Every block's reward vectors, as [vector, object], and the probability of each."""
        rewards = [block.episodes[0].hypotheses.rewards for block in self._blocks]
        pairs = zip(self.weights, self._marginals, strict=True)
        return np.concatenate(rewards), np.concatenate([weight * own[1] for weight, own in pairs])

    def standard_error(self, name: str) -> Floats:
        """By the jackknife over blocks, which errs on the high side where a few dominate."""
        deviations, n = self.by_block[name] - self.means[name], len(self.weights)
        shifts = deviations * (self.weights / np.maximum(1 - self.weights, 1e-3))[:, None]
        return np.asarray(np.sqrt((n - 1) / n * (shifts**2).sum(axis=0)))

    @property
    def log_evidence_error(self) -> float:
        return float(np.std(normalise(self._log_evidences), ddof=1) * np.sqrt(len(self.weights)))

    @property
    def effective_samples(self) -> float:
        """Kish's effective size, of the sampled reward vectors."""
        pairs = zip(self.weights, self._marginals, strict=True)
        return 1 / float(sum(((weight * shares[1]) ** 2).sum() for weight, shares in pairs))
