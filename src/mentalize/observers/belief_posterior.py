"""What the observer concludes about an agent's beliefs and desires."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from mentalize import labels
from mentalize.arrays import Floats, Ints
from mentalize.errors import InputError
from mentalize.numerics import log_sum, marginals, normalise
from mentalize.observers import filter
from mentalize.observers.btom import BeliefAgent, Watcher
from mentalize.observers.running import RunningMeans
from mentalize.observers.trellis import Trellis
from mentalize.planning.choice import Choice, Softmax, expected_actions
from mentalize.worlds.spots import ACTIONS

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr


@dataclass(frozen=True, eq=False)
class ScoredEpisode:
    agent: BeliefAgent
    trellis: Trellis
    log_likelihood: Floats  # [initial belief, desire]

    @cached_property
    def log_by_desire(self) -> Floats:
        """log P(path | desire)."""
        return log_sum(
            self.log_likelihood + self.agent.hypotheses.log_belief_prior[:, None], axis=0
        )


@dataclass(frozen=True, eq=False, repr=False)
class BeliefPosterior:
    """P(beliefs, desires | what was seen, the true world).

    With several episodes, everything that is by step or by belief describes the last one, and
    `episodes` has the same for each.
    """

    objects: tuple[str, ...]
    worlds: tuple[str, ...]
    _scored: Sequence[ScoredEpisode]
    _choice: Choice
    listed: bool  # whether the scenario has `episodes`, however few
    _shown: int = -1

    @property
    def desires(self) -> pd.Series[float]:
        """The expected reward of each object."""
        return labels.series(self.expected_rewards, "expected reward", object=self.objects)

    @property
    def initial_belief(self) -> pd.Series[float]:
        """The expected degree of belief in each world, before the first look."""
        return labels.series(self.expected_belief, "expected belief", world=self.worlds)

    @property
    def expected_rewards(self) -> Floats:
        """`desires` as a plain array."""
        return self._marginals[1] @ self._episode.agent.hypotheses.rewards

    @property
    def expected_belief(self) -> Floats:
        """`initial_belief` as a plain array."""
        return self._marginals[0] @ self._episode.agent.hypotheses.beliefs

    @property
    def log_evidence(self) -> float:
        """log P(every episode's steps | its first cell), under the prior."""
        return self._marginals[2]

    @property
    def exact(self) -> bool:
        """False if anything was sampled or pruned, or if planning stopped before it converged."""
        return all(episode.agent.plan.converged for episode in self._scored)

    @cached_property
    def episodes(self) -> tuple[BeliefPosterior, ...]:
        """This posterior as it bears on each episode. Each has learnt from all the others."""
        return tuple(replace(self, _shown=shown) for shown in range(len(self._scored)))

    @property
    def desire_distribution(self) -> xr.DataArray:
        """P(reward), as [object, reward]."""
        rewards = self._episode.agent.hypotheses.rewards
        levels = np.unique(rewards)
        shares = [
            np.bincount(levels.searchsorted(column), self._marginals[1], len(levels))
            for column in rewards.T
        ]
        return labels.array(np.array(shares), object=self.objects, reward=levels)

    @cached_property
    def filtered(self) -> xr.Dataset:
        """What the observer would say at each step, given only the steps so far.

        It has `desires` [step, object], `belief` [step, world] after that step's look,
        `initial_belief` [step, world] and `next_action` [step, action]. Step 0 is the first
        cell, and the meal of a finished path is a step of its own, with no next action.
        """
        return self._timeline(smoothed=False)

    @cached_property
    def smoothed(self) -> xr.Dataset:
        """As `filtered`, but given the whole path, and without `next_action`."""
        return self._timeline(smoothed=True)

    @property
    def next_action(self) -> pd.Series[float] | None:
        """P(the action after the last step), or None once the agent has eaten."""
        agent, trellis = self._episode.agent, self._episode.trellis
        if agent.world.split(trellis.state[-1:])[1] == agent.world.eaten:
            return None
        return labels.series(self.filtered.next_action.values[-1], "probability", action=ACTIONS)

    def joint(self, step: int, *, smoothed: bool = True) -> xr.Dataset:
        """The joint posterior over the belief held at `step` and the desire.

        It has `probability` [belief, desire], with `beliefs` [belief, world] and `rewards`
        [desire, object] to say what those are. A negative step counts from the end.
        """
        agent, trellis = self._episode.agent, self._episode.trellis
        n_steps = len(trellis.first_node) - 1
        if not -n_steps <= step < n_steps:
            raise InputError(f"there is no step {step}; they run from 0 to {n_steps - 1}")
        nodes = trellis.nodes(step % n_steps)
        known, _ = agent.world.split(trellis.state[nodes])
        held, rows = np.unique(agent.plan.held_of[known], return_inverse=True)
        log_joint = np.full((len(held), len(agent.hypotheses.rewards)), -np.inf)
        for belief, _, _, log_weights in self._log_weights(smoothed):
            np.logaddexp.at(log_joint, rows.reshape(len(known), -1)[:, belief], log_weights[nodes])
        return labels.dataset(
            {
                "probability": (("belief", "desire"), normalise(log_joint)),
                "beliefs": (("belief", "world"), agent.plan.held[held]),
                "rewards": (("desire", "object"), agent.hypotheses.rewards.copy()),
            },
            world=self.worlds,
            object=self.objects,
        )

    def to_dict(self) -> dict[str, Any]:
        """The headline results, ready for JSON. With `episodes`, beliefs are a list."""
        beliefs = [
            dict(zip(self.worlds, episode.expected_belief.tolist(), strict=True))
            for episode in self.episodes
        ]
        return {
            "desires": dict(zip(self.objects, self.expected_rewards.tolist(), strict=True)),
            "initial_belief": beliefs if self.listed else beliefs[0],
            "log_evidence": self.log_evidence,
            "exact": self.exact,
        }

    def __repr__(self) -> str:
        return f"BeliefPosterior({self.to_dict()})"

    @property
    def _episode(self) -> ScoredEpisode:
        return self._scored[self._shown]

    def _log_desires_given(self, episodes: Sequence[ScoredEpisode]) -> Floats:
        """log P(desire, those episodes)."""
        total = self._episode.agent.hypotheses.log_desire_prior
        for episode in episodes:
            total = total + episode.log_by_desire
        return total

    @property
    def _others(self) -> list[ScoredEpisode]:
        return [episode for episode in self._scored if episode is not self._episode]

    @cached_property
    def _marginals(self) -> tuple[Floats, Floats, float]:
        """P(initial belief), P(desire) and the log evidence."""
        log_beliefs = self._episode.agent.hypotheses.log_belief_prior
        log_desires = self._log_desires_given(self._others)
        return marginals(self._episode.log_likelihood, log_beliefs, log_desires)

    def _log_weights(self, smoothed: bool) -> Iterator[tuple[int, Softmax, Ints, Floats]]:
        """Each initial belief, with its policy, each node's row in that, and its weights.

        The weights are log P(that belief, state, desire, what was seen), as [node, desire].
        """
        agent, trellis = self._episode.agent, self._episode.trellis
        given = self._others if smoothed else self._scored[: self._shown]
        log_desires = self._log_desires_given(given)
        for beliefs, policy in Watcher(agent, [trellis]).policies(self._choice):
            positions = policy.positions(trellis)
            for outer, rows in enumerate(policy.rows):
                belief = beliefs.start + outer
                log_prior = log_desires + agent.hypotheses.log_belief_prior[belief]
                log_weights = filter.forward(trellis, policy, outer, log_prior)
                if smoothed:
                    log_weights += filter.backward(trellis, policy, outer)
                yield belief, policy.softmax, rows[positions], log_weights

    def _timeline(self, smoothed: bool) -> xr.Dataset:
        agent, trellis = self._episode.agent, self._episode.trellis
        known, position = agent.world.split(trellis.state)
        means = RunningMeans(trellis)
        for belief, policy, rows, log_weights in self._log_weights(smoothed):
            weights = means.weigh(log_weights)
            mass = weights.sum(axis=1, keepdims=True)
            means.add("desires", weights @ agent.hypotheses.rewards)
            means.add("belief", mass * agent.plan.held[agent.plan.held_of[known, belief]])
            means.add("initial_belief", mass * agent.hypotheses.beliefs[belief])
            if not smoothed:
                actions = expected_actions(policy, rows, weights)
                means.add("next_action", actions * (position != agent.world.eaten)[:, None])
        axes = {"desires": "object", "belief": "world", "initial_belief": "world"}
        names = {"object": self.objects, "world": self.worlds}
        if not smoothed:
            axes["next_action"], names["action"] = "action", ACTIONS
        variables = {name: (("step", axis), means.mean(name)) for name, axis in axes.items()}
        return labels.dataset(variables, step=range(len(trellis.first_node) - 1), **names)
