"""What the observer concludes about an agent's goals."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from mentalize import labels
from mentalize.arrays import Bools, Floats
from mentalize.display import Shown
from mentalize.numerics import log_sum, normalise
from mentalize.observers import filter
from mentalize.observers.goals import UNEXPLAINED, GoalModel
from mentalize.observers.intentions import Intention, runs, sentence
from mentalize.observers.running import RunningMeans
from mentalize.observers.trellis import ImpossibleStep, Trellis
from mentalize.planning.choice import expected_actions

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

NO_GOAL = (
    "no goal explains the path up to here: each is out of reach, or this step gives it up. "
    "If the agent may blunder, set a `lapse` above 0"
)


class GoalPosterior(Shown):
    """P(goal | what was seen). With a changing goal, that is the goal behind the last action."""

    def __init__(
        self,
        scenario: Any,
        model: GoalModel,
        trellis: Trellis,
        label: Callable[[int], Hashable],
        whole: bool,
    ) -> None:
        """`label` names a state, and `whole` says that the trellis leaves out no state."""
        self.scenario = scenario
        self._model, self._agent, self._trellis, self._label = model, model.agent, trellis, label
        self.exact = whole and model.agent.converged
        """False if anything was pruned, or if planning stopped before it converged."""
        self._policy = model.policy(np.unique(trellis.state), trellis.state[trellis.nodes(0)])
        self._rows = self._policy.positions(trellis)
        self._last = trellis.nodes(len(trellis.first_node) - 2)
        at_end = filter.forward_to_end(trellis, self._policy, 0, model.log_prior)
        self._at_end = model.by_goal(at_end, self._policy.redraw.possible[self._rows[self._last]])
        self.log_evidence = float(np.logaddexp.reduce(self._at_end, axis=None))
        """log P(the steps | the first cell), under the prior."""
        if self.log_evidence < UNEXPLAINED:
            best = np.maximum.reduceat(self._by_goal.max(axis=1), trellis.first_node[:-1])
            raise ImpossibleStep(int(np.argmax(best < UNEXPLAINED)), NO_GOAL)

    @property
    def goals(self) -> pd.Series[float]:
        """The probability of each goal, at the last step."""
        return self.marginals["goal"]

    @property
    def marginals(self) -> dict[str, pd.Series[float]]:
        """The same for each simultaneous goal: `goal`, then terrain costs and item rewards."""
        return {
            name: labels.series(shares, "probability", **{name: self._agent.goals[name]})
            for name, shares in self._split(self._final).items()
        }

    @property
    def joint(self) -> xr.DataArray:
        """The probability of each combination of simultaneous goals."""
        return labels.array(self._final.reshape(self._agent.shape), **self._agent.goals)

    @property
    def via(self) -> pd.Series[float]:
        """The probability that each place was the via point. The rest is that there was none."""
        start = self._smoothed_weights[self._trellis.nodes(0)]
        shares = normalise(start).sum(axis=0)[self._agent.n_combinations :]
        return labels.series(shares, "probability", via=map(self._label, self._agent.vias.tolist()))

    @cached_property
    def filtered(self) -> xr.Dataset:
        """`goals` [step, goal] and `next_action` [step, action], given only the steps so far."""
        actions = self._next_actions
        return self._timeline(self.goals_by_step, next_action=(("step", "action"), actions))

    @cached_property
    def smoothed(self) -> xr.Dataset:
        """`goals` [step, goal], given the whole path."""
        if self._model.switch:
            return self._timeline(self._by_step(self._smoothed_weights, self._agent.shape[0]))
        steps = len(self._trellis.first_node) - 1
        return self._timeline(np.tile(self._split(self._final)["goal"], (steps, 1)))

    @cached_property
    def goals_by_step(self) -> Floats:
        """`filtered.goals` as a plain array."""
        return self._by_step(self._by_goal, self._agent.shape[0])

    @cached_property
    def joint_by_step(self) -> Floats:
        """As that, for each combination of simultaneous goals."""
        return self._by_step(self._by_goal, self._agent.n_combinations)

    def expected_by_step(self, kind: str) -> Floats:
        """[step, item]: for `goal` their probabilities, or each expected `cost` or `reward`."""
        if kind == "goal":
            return self.goals_by_step
        values = np.meshgrid(*self._agent.goals.values(), indexing="ij")
        pairs = zip(self._agent.goals, values, strict=True)
        columns = [own.ravel().astype(float) for name, own in pairs if name.startswith(kind)]
        return np.asarray(self.joint_by_step @ np.array(columns).T)

    @property
    def next_action(self) -> pd.Series[float]:
        """P(the action after the last step). It is all 0 where no action is open."""
        return labels.series(self._next_actions[-1], "probability", action=self._agent.actions)

    @property
    def predicted_path(self) -> list[Hashable]:
        """The best way from the likeliest state to the likeliest goal, by any via point left."""
        agent, table = self._agent, self._agent.dynamics.transitions
        weights = self._acting[self._last]
        node, hypothesis = np.unravel_index(weights.argmax(), weights.shape)
        legs = [hypothesis] * int(hypothesis >= agent.n_combinations) + [self._final.argmax()]
        path = [int(self._trellis.state[self._last][node])]
        for route in (agent.routes[leg] for leg in legs):
            been = {path[-1]}
            while route.reachable[path[-1]] and not route.stops_at(path[-1]):
                values = agent.planner.advantages([route], np.array(path[-1:]))[0, :, 0]
                ways = (
                    (values[action], chance, target)
                    for action in range(len(values))
                    for target, chance in zip(*table.outcomes(path[-1], action), strict=True)
                    if target not in been
                )
                if (way := max(ways, default=None)) is None:
                    break
                path.append(int(way[2]))
                been.add(path[-1])
        return [self._label(state) for state in path]

    @property
    def intentions(self) -> list[Intention]:
        """The stretches over which each goal was the likeliest, given the whole path."""
        shares, texts = (
            self.smoothed.goals.values,
            [f"headed for {n}" for n in self._agent.goals["goal"]],
        )
        return runs(texts, shares[1:] if len(shares) > 1 else shares)

    @property
    def reading(self) -> str:
        """`intentions` in one sentence."""
        return sentence(self.intentions)

    def to_dict(self) -> dict[str, Any]:
        """The headline results, ready for JSON."""
        shares = {
            name: labels.named(self._agent.goals[name], own)
            for name, own in self._split(self._final).items()
        }
        result = {"goals": shares.pop("goal"), "log_evidence": self.log_evidence}
        return result | {"exact": self.exact} | ({"marginals": shares} if shares else {})

    def __repr__(self) -> str:
        return f"GoalPosterior({self.to_dict()})"

    @cached_property
    def _forward(self) -> Floats:
        return filter.forward(self._trellis, self._policy, 0, self._model.log_prior)

    @cached_property
    def _possible(self) -> Bools:
        return self._policy.redraw.possible[self._rows]

    @cached_property
    def _by_goal(self) -> Floats:
        return self._model.by_goal(self._forward, self._possible)

    @cached_property
    def _final(self) -> Floats:
        return np.asarray(normalise(self._at_end).sum(axis=0))

    def _split(self, shares: Floats) -> dict[str, Floats]:
        joint, axes = shares.reshape(self._agent.shape), set(range(len(self._agent.shape)))
        return {
            name: joint.sum(axis=tuple(axes - {axis}))
            for axis, name in enumerate(self._agent.goals)
        }

    @cached_property
    def _acting(self) -> Floats:
        return filter.before_acting(self._policy, self._rows, self._forward) + self._completable

    @cached_property
    def _completable(self) -> Floats:
        """By node and hypothesis, log P(the goal that it leads to can be reached)."""
        n, last = self._agent.n_combinations, np.where(self._possible, 0.0, -np.inf)
        last[:, n:] += log_sum(last[:, :n] + self._model.log_goal_prior, axis=1)[:, None]
        return last

    @cached_property
    def _smoothed_weights(self) -> Floats:
        last = self._completable[self._last]
        weights = self._forward + filter.backward(self._trellis, self._policy, 0, last)
        return np.where(self._possible, weights, -np.inf)

    def _by_step(self, log_weights: Floats, groups: int) -> Floats:
        means = RunningMeans(self._trellis)
        weights = means.weigh(log_weights)
        means.add("goals", weights.reshape(len(weights), groups, -1).sum(axis=2))
        return means.mean("goals")

    @cached_property
    def _next_actions(self) -> Floats:
        means = RunningMeans(self._trellis)
        weights = means.weigh(self._acting)
        means.add("actions", expected_actions(self._policy.softmax, self._rows, weights))
        return means.mean("actions")

    def _timeline(self, goals: Floats, **others: tuple[tuple[str, ...], Floats]) -> xr.Dataset:
        names: dict[str, Any] = {"step": range(len(goals)), "goal": self._agent.goals["goal"]}
        if others:
            names["action"] = map(str, self._agent.actions)
        return labels.dataset({"goals": (("step", "goal"), goals), **others}, **names)
