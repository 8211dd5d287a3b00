"""What the observer concludes about an agent in any POMDP."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from mentalize import labels
from mentalize.arrays import Floats
from mentalize.display import Shown
from mentalize.limits import count, require_memory
from mentalize.numerics import log_of, marginals
from mentalize.observers import filter
from mentalize.observers.belief_chain import Chain
from mentalize.observers.running import RunningMeans
from mentalize.planning.choice import Softmax, expected_actions
from mentalize.planning.pomdp import Pomdp

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr


class PomdpPosterior(Shown):
    """P(desire, initial belief | what was seen), for named hypotheses of each kind."""

    def __init__(
        self,
        scenario: Any,
        chain: Chain,
        policy: Softmax,
        priors: tuple[Mapping[str, float], Mapping[str, float]],
        value_error: float,
        exact: bool,
    ) -> None:
        """`priors` are those of the initial beliefs and of the desires."""
        self.scenario, self._chain = scenario, chain
        self._pomdp: Pomdp = scenario.pomdp
        self.value_error = value_error
        """The most by which any Q may be off."""
        self.exact = exact
        """False if hidden states were sampled, or if the bounds on Q did not meet."""
        every = np.arange(len(chain.beliefs))
        self._policy = filter.Policy(every, every[None], policy)
        self._names = list(priors[0]), list(priors[1])
        self._log_priors = log_of(list(priors[0].values())), log_of(list(priors[1].values()))
        likelihood = np.ascontiguousarray(filter.log_likelihood(chain.trellis, self._policy)[:, 0])
        self._beliefs, self._desires, self.log_evidence = marginals(likelihood, *self._log_priors)

    @property
    def desires(self) -> pd.Series[float]:
        """The probability of each hypothesis about the rewards."""
        return labels.series(self._desires, "probability", desire=self._names[1])

    @property
    def initial_belief(self) -> pd.Series[float]:
        """The probability of each hypothesis about the initial belief."""
        return labels.series(self._beliefs, "probability", belief=self._names[0])

    @cached_property
    def filtered(self) -> xr.Dataset:
        """Given the steps so far: `desires` [step, desire], the expected `belief` and the
        `true_state` [step, state], and `next_action` [step, action]."""
        return self._timeline(smoothed=False)

    @cached_property
    def smoothed(self) -> xr.Dataset:
        """As `filtered`, but given all the steps, and without `next_action`."""
        return self._timeline(smoothed=True)

    @property
    def next_action(self) -> pd.Series[float]:
        shares = self.filtered.next_action.values[-1]
        return labels.series(shares, "probability", action=self._pomdp.actions)

    def to_dict(self) -> dict[str, Any]:
        """The headline results, ready for JSON."""
        return {
            "desires": labels.named(self._names[1], self._desires),
            "initial_belief": labels.named(self._names[0], self._beliefs),
            "log_evidence": self.log_evidence,
            "exact": self.exact,
            "value_error": self.value_error,
        }

    def __repr__(self) -> str:
        return f"PomdpPosterior({self.to_dict()})"

    def _timeline(self, smoothed: bool) -> xr.Dataset:
        chain, trellis, pomdp = self._chain, self._chain.trellis, self._pomdp
        shape = len(trellis.first_node) - 1, len(pomdp.states)
        require_memory(32 * shape[0] * shape[1], f"{count(shape[0])} steps", "Use fewer")
        by_start = np.repeat(self._log_priors[0], np.diff(trellis.first_start))[:, None]
        log_weights = filter.forward(trellis, self._policy, 0, by_start + self._log_priors[1])
        if smoothed:
            log_weights += filter.backward(trellis, self._policy, 0)
        means = RunningMeans(trellis)
        means.add("desires", weights := means.weigh(log_weights))
        mass, steps = weights.sum(axis=1), trellis.steps
        mass /= np.bincount(steps, mass)[steps]
        belief, true_state = np.zeros((2, *shape))
        np.add.at(true_state, (steps, chain.true_state), mass)
        for step, held, share in zip(steps, trellis.state, mass, strict=True):
            belief[step, chain.beliefs[held].states] += share * chain.beliefs[held].weights
        variables: dict[str, tuple[tuple[str, ...], Floats]] = {
            "desires": (("step", "desire"), means.mean("desires")),
            "belief": (("step", "state"), belief),
            "true_state": (("step", "state"), true_state),
        }
        names: dict[str, Any] = {
            "step": range(shape[0]),
            "desire": self._names[1],
            "state": pomdp.states,
        }
        if not smoothed:
            means.add("actions", expected_actions(self._policy.softmax, trellis.state, weights))
            variables["next_action"], names["action"] = (
                (("step", "action"), means.mean("actions")),
                pomdp.actions,
            )
        return labels.dataset(variables, **names)
