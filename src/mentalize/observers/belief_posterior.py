"""What the observer concludes about an agent's beliefs and desires."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mentalize import labels
from mentalize.arrays import Floats, Ints
from mentalize.display import Shown
from mentalize.errors import InputError
from mentalize.numerics import normalise
from mentalize.observers import filter, intentions
from mentalize.observers.btom import BeliefAgent, Watcher
from mentalize.observers.intentions import Intention
from mentalize.observers.running import RunningMeans
from mentalize.observers.scored import Block, Pooled, Seen
from mentalize.planning.choice import Choice, Softmax, expected_actions
from mentalize.worlds.spots import ACTIONS

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr


class _Part(NamedTuple):
    belief: int
    policy: Softmax
    rows: Ints  # [node]
    log_weights: Floats  # log P(that belief, state, desire, what was seen), as [node, desire]


@dataclass(frozen=True, eq=False, repr=False)
class BeliefPosterior(Shown):
    """P(beliefs, desires | what was seen).

    With several episodes, everything that is by step or by belief describes the last one, and
    `episodes` has the same for each.
    """

    scenario: Any
    objects: tuple[str, ...]
    worlds: tuple[str, ...]
    spots: tuple[str, ...]
    _blocks: Sequence[Block]
    _choice: Choice
    episode: int  # the one that is described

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
        return self._pooled.means["desires"]

    @property
    def expected_belief(self) -> Floats:
        """`initial_belief` as a plain array."""
        return self._pooled.means["belief"]

    @property
    def true_world(self) -> pd.Series[float]:
        """The probability that each world is the true one, for when `world` is left out."""
        return labels.series(self._true_world, "probability", world=self.worlds)

    @property
    def log_evidence(self) -> float:
        """log P(every episode's steps | its first cell), under the prior."""
        return self._pooled.log_evidence

    @property
    def exact(self) -> bool:
        """False if the hypotheses were sampled, or if planning stopped before it converged."""
        return len(self._blocks) == 1 and all(each.converged for each in self._blocks[0].episodes)

    @property
    def sampling(self) -> dict[str, Any] | None:
        """None if the hypotheses were listed. Otherwise standard errors, and the sample's sizes."""
        if len(self._blocks) == 1:
            return None
        pooled = self._pooled
        beliefs = self._by_episode(lambda episode: episode._pooled.standard_error("belief"))
        return {
            "desires_error": labels.named(self.objects, pooled.standard_error("desires")),
            "initial_belief_error": beliefs,
            "log_evidence_error": pooled.log_evidence_error,
            "effective_sample_size": pooled.effective_samples,
            "samples": sum(block.episodes[0].by_world[0].size for block in self._blocks),
        }

    @cached_property
    def episodes(self) -> tuple[BeliefPosterior, ...]:
        """This posterior as it bears on each episode. Each has learnt from all the others."""
        shown = range(len(self._blocks[0].episodes))
        return tuple(self if n == self.episode else replace(self, episode=n) for n in shown)

    @property
    def desire_distribution(self) -> xr.DataArray:
        """P(reward), as [object, reward]."""
        rewards, weights = self._pooled.reward_vectors()
        levels = np.unique(rewards)
        shares = [
            np.bincount(levels.searchsorted(column), weights, len(levels)) for column in rewards.T
        ]
        return labels.array(np.array(shares), object=self.objects, reward=levels)

    @cached_property
    def intentions(self) -> list[Intention]:
        """The path as a sequence of intentions. If it is unfinished, the last is current."""
        trellis, texts = self._seen.trellis, intentions.texts(self.spots, self.objects)
        last = len(trellis.first_node) - 2 - self._seen.finished
        means, nodes = RunningMeans(trellis), np.arange(len(trellis.state))[:, None] * len(texts)
        for agent, parts in self._log_weights(smoothed=True):
            table = intentions.IntentionTable(agent)
            is_open = (agent.stage.is_undecided(trellis.state) & (trellis.steps < last))[:, None]
            for belief, policy, rows, log_weights in parts:
                slots = nodes + table.of(trellis.state, belief, policy.advantage, rows)
                weights = means.weigh(log_weights)
                means.add("open", weights.sum(axis=1, keepdims=True) * is_open)
                totals = np.bincount(
                    slots.ravel(), (weights * ~is_open).ravel(), len(nodes) * len(texts)
                )
                means.add("intention", totals.reshape(len(nodes), -1).astype(float))
        shares, undecided = means.mean("intention")[: last + 1], means.mean("open")
        for step in reversed(range(last)):  # what an undecided agent chose shows at the next step
            shares[step] += undecided[step] * shares[step + 1]
        *earlier, latest = intentions.runs(texts, shares)
        return [*earlier, latest if self._seen.finished else intentions.ongoing(latest)]

    @property
    def reading(self) -> str:
        """`intentions` in one sentence."""
        return intentions.sentence(self.intentions)

    @cached_property
    def filtered(self) -> xr.Dataset:
        """What the observer would say at each step, given only the steps so far.

        It has `desires` [step, object], `belief` [step, world] after that step's look,
        `initial_belief` and `true_world` [step, world], and `next_action` [step, action]. Step 0 is
        the first cell, and the meal of a finished path is a step of its own, with no next action.
        """
        return self._timeline(smoothed=False)

    @cached_property
    def smoothed(self) -> xr.Dataset:
        """As `filtered`, but given the whole path, and without `next_action`."""
        return self._timeline(smoothed=True)

    @property
    def next_action(self) -> pd.Series[float] | None:
        """P(the action after the last step), or None once the agent has eaten."""
        if self._seen.finished:
            return None
        return labels.series(self.filtered.next_action.values[-1], "probability", action=ACTIONS)

    def joint(self, step: int, *, smoothed: bool = True) -> xr.Dataset:
        """The joint posterior over the belief held at `step` and the desire.

        It has `probability` [belief, desire], with `beliefs` [belief, world] and `rewards`
        [desire, object] to say what those are. A negative step counts from the end.
        """
        if len(self._blocks) > 1:
            raise InputError(
                "the whole joint is known only where hypotheses are listed, not sampled"
            )
        trellis, (agent, parts) = self._seen.trellis, next(self._log_weights(smoothed))
        n_steps = len(trellis.first_node) - 1
        if not -n_steps <= step < n_steps:
            raise InputError(f"there is no step {step}; they run from 0 to {n_steps - 1}")
        nodes = trellis.nodes(step % n_steps)
        known, _ = agent.world.split(trellis.state[nodes])
        held, rows = np.unique(agent.plan.held_of[known], return_inverse=True)
        log_joint = np.full((len(held), len(agent.hypotheses.rewards)), -np.inf)
        for belief, _, _, log_weights in parts:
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
        """The headline results, ready for JSON. With `episodes`, what is by world is a list."""
        result = {
            "desires": labels.named(self.objects, self.expected_rewards),
            "initial_belief": self._by_episode(lambda episode: episode.expected_belief),
            "log_evidence": self.log_evidence,
            "exact": self.exact,
        }
        if any(len(episode.seen.true_worlds) > 1 for episode in self._blocks[0].episodes):
            result["true_world"] = self._by_episode(lambda episode: episode._true_world)
        return result | ({"sampling": self.sampling} if len(self._blocks) > 1 else {})

    def __repr__(self) -> str:
        return f"BeliefPosterior({self.to_dict()})"

    @property
    def _seen(self) -> Seen:
        return self._blocks[0].episodes[self.episode].seen

    @cached_property
    def _pooled(self) -> Pooled:
        return Pooled(self._blocks, self.episode)

    @property
    def _true_world(self) -> Floats:
        by_block = [block.true_world(self.episode, len(self.worlds)) for block in self._blocks]
        return np.asarray(self._pooled.weights @ np.array(by_block))

    def _by_episode(self, by_world: Callable[[BeliefPosterior], Floats]) -> Any:
        found = [labels.named(self.worlds, by_world(episode)) for episode in self.episodes]
        return found if self.scenario.episodes else found[0]

    def _log_weights(self, smoothed: bool) -> Iterator[tuple[BeliefAgent, Iterator[_Part]]]:
        """For each block, its agent and a part for each of its initial beliefs."""
        trellis = self._seen.trellis

        def parts(block: Block, agent: BeliefAgent) -> Iterator[_Part]:
            episode, log_desires = (
                block.episodes[self.episode],
                block.log_desires(self.episode, smoothed),
            )
            for beliefs, policy in Watcher(agent, [trellis]).policies(self._choice):
                positions = policy.positions(trellis)
                for outer, rows in enumerate(policy.rows):
                    belief = beliefs.start + outer
                    log_prior = episode.log_start(belief)[:, None] + log_desires
                    log_weights = filter.forward(trellis, policy, outer, log_prior)
                    if smoothed:
                        log_weights += filter.backward(trellis, policy, outer)
                    log_prior = episode.hypotheses.log_belief_prior[belief] + log_desires
                    log_weights = episode.sharpened(log_weights, belief, log_prior, smoothed)
                    yield _Part(belief, policy.softmax, rows[positions], log_weights)

        for block in self._blocks:
            agent = block.episodes[self.episode].agent()
            yield agent, parts(block, agent)

    def _timeline(self, smoothed: bool) -> xr.Dataset:
        trellis, means = self._seen.trellis, RunningMeans(self._seen.trellis)
        for agent, parts in self._log_weights(smoothed):
            known, position = agent.world.split(trellis.state)
            true = np.array(self._seen.true_worlds)[trellis.state // agent.stage.n_states]
            for belief, policy, rows, log_weights in parts:
                weights = means.weigh(log_weights)
                mass = weights.sum(axis=1, keepdims=True)
                means.add("desires", weights @ agent.hypotheses.rewards)
                means.add("belief", mass * agent.plan.held[agent.plan.held_of[known, belief]])
                means.add("initial_belief", mass * agent.hypotheses.beliefs[belief])
                means.add("true_world", mass * (true[:, None] == np.arange(len(self.worlds))))
                if not smoothed:
                    choices = expected_actions(policy, rows, weights)
                    actions = agent.stage.as_actions(trellis.state, choices)
                    means.add("next_action", actions * (position != agent.world.eaten)[:, None])
        axes = {"desires": "object"} | dict.fromkeys(
            ["belief", "initial_belief", "true_world"], "world"
        )
        names = {"object": self.objects, "world": self.worlds}
        if not smoothed:
            axes["next_action"], names["action"] = "action", ACTIONS
        variables = {name: (("step", axis), means.mean(name)) for name, axis in axes.items()}
        return labels.dataset(variables, step=range(len(trellis.first_node) - 1), **names)
