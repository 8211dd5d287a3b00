"""Importance sampling of hypotheses, where there are too many to list.

A block is every pair of some beliefs and some reward vectors, since plans are vectorised over
rewards. Pilot rounds tilt the proposal towards the posterior, and are then thrown away. The blocks
that count are independent, so their spread gives the Monte Carlo error.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count

import numpy as np

from mentalize.arrays import Floats, Ints
from mentalize.observers.hypotheses import Hypotheses, Space, log_polya, log_product
from mentalize.observers.scored import Block, Pooled, ScoredEpisode

BELIEFS, DESIRES = 8, 16  # in a block
_PILOT_ROUNDS, _ROUND, _FEWEST, _MOST = 3, 16, 48, 400  # blocks
_FROM_PRIOR = 0.1  # the share of draws that keeps any weight below 10
_REWARD_ERROR = 0.0162  # aimed for, as a share of the rewards' range
_BELIEF_ERROR = 0.019


@dataclass(frozen=True, eq=False)
class _Proposal:
    space: Space
    levels: list[Floats]  # by object, the chance of each reward
    concentrations: list[Floats]  # by episode

    def draw(self, random: np.random.Generator) -> list[Hypotheses]:
        """For each episode. Sharing beliefs among them would bias the product of their means."""
        space, tilted = self.space, random.random(DESIRES) > _FROM_PRIOR
        columns = [
            np.where(tilted, *(random.choice(len(own), DESIRES, p=own) for own in pair))
            for pair in zip(self.levels, space.level_priors, strict=True)
        ]
        choices = np.array(columns).T
        log_weights = _log_weights(
            *(log_product(p, choices) for p in (space.level_priors, self.levels))
        )
        return [
            Hypotheses(*self._beliefs(own, random), space.rewards_of(choices), log_weights)
            for own in self.concentrations
        ]

    def _beliefs(self, concentration: Floats, random: np.random.Generator) -> tuple[Floats, Floats]:
        space, prior = self.space, np.array(self.space.concentration)
        if space.beliefs or space.n_beliefs <= BELIEFS:
            return space.all_beliefs()
        sources = [
            concentration if random.random() > _FROM_PRIOR else prior for _ in range(BELIEFS)
        ]
        counts: Ints = random.multinomial(
            space.resolution, [random.dirichlet(own) for own in sources]
        )
        log_weights = _log_weights(log_polya(prior, counts), log_polya(concentration, counts))
        return space.beliefs_of(counts), log_weights

    def tilted(self, blocks: Sequence[Block]) -> "_Proposal":
        """With the posterior's marginals so far, shrunk towards the prior while they are rough."""
        space, pooled = self.space, Pooled(blocks, 0)
        rewards, weights = pooled.reward_vectors()
        trust = pooled.effective_samples / (pooled.effective_samples + 3)
        levels = [
            trust * (weights @ (column[:, None] == own)) + (1 - trust) * prior
            for column, own, prior in zip(rewards.T, space.levels, space.level_priors, strict=True)
        ]
        prior, known = np.array(space.concentration), 1 / (pooled.weights**2).sum()
        trust = known / (known + len(prior) / 4)
        means = [Pooled(blocks, n).means["belief"] for n in range(len(self.concentrations))]
        concentrations = [trust * mean * prior.sum() + (1 - trust) * prior for mean in means]
        return _Proposal(space, [own / own.sum() for own in levels], concentrations)


def _log_weights(log_prior: Floats, log_tilted: Floats) -> Floats:
    mixture = np.logaddexp(np.log(_FROM_PRIOR) + log_prior, np.log1p(-_FROM_PRIOR) + log_tilted)
    return np.asarray(log_prior - mixture - np.log(len(log_prior)))


def sample_blocks(
    spaces: Sequence[Space],
    score: Callable[[int, Hypotheses], ScoredEpisode],
    seed: int,
    effort: float,
    workers: int,
) -> list[Block]:
    """Blocks for episodes with these spaces, until the errors are small or the effort is spent.

    The spaces differ at most in their listed beliefs. The answer depends on `seed` alone.
    """
    first, numbers = spaces[0], count()
    proposal = _Proposal(first, first.level_priors, [np.array(first.concentration)] * len(spaces))

    def block(number: int) -> Block:
        drawn = proposal.draw(np.random.default_rng([seed, number]))
        for index, space in enumerate(spaces):
            if space.beliefs:
                drawn[index] = Hypotheses(
                    *space.all_beliefs(), drawn[0].rewards, drawn[0].log_desire_prior
                )
        return Block([score(index, hypotheses) for index, hypotheses in enumerate(drawn)])

    def is_enough(blocks: list[Block]) -> bool:
        pooled, scale = [Pooled(blocks, n) for n in range(len(spaces))], effort**-0.5
        spread = np.ptp(np.concatenate(first.levels))
        return bool(
            pooled[0].standard_error("desires").max() <= _REWARD_ERROR * spread * scale + 1e-9
            and all(own.standard_error("belief").max() <= _BELIEF_ERROR * scale for own in pooled)
        )

    with ThreadPoolExecutor(min(workers, os.cpu_count() or 1)) as pool:

        def round_of_blocks() -> list[Block]:
            return list(pool.map(block, [next(numbers) for _ in range(_ROUND)]))

        pilot: list[Block] = []
        for _ in range(_PILOT_ROUNDS):
            pilot = pilot[-_ROUND:] + round_of_blocks()
            proposal = proposal.tilted(pilot)
        blocks = round_of_blocks()
        while len(blocks) < _MOST * effort and (len(blocks) < _FEWEST or not is_enough(blocks)):
            blocks += round_of_blocks()
    return blocks
