"""A scenario about beliefs and desires in any POMDP, and its inference."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, InstanceOf, model_validator

from mentalize.arrays import Bools, Floats
from mentalize.deadline import Deadline
from mentalize.errors import InputError, find, find_index, inside
from mentalize.limits import count, require_memory
from mentalize.observers.belief_chain import Chain, Step, unfold
from mentalize.observers.pomdp_posterior import PomdpPosterior
from mentalize.observers.trellis import UNSEEN, ImpossibleStep
from mentalize.planning.belief_values import TOLERANCE, action_values
from mentalize.planning.choice import advantages, softmax
from mentalize.planning.pomdp import Pomdp, as_rewards
from mentalize.probabilities import as_weights, check_rows
from mentalize.records import Keyword, Name, OrEmpty, Record, Words
from mentalize.scenarios.base import BaseScenario, check_weights
from mentalize.scenarios.plans import remembered
from mentalize.scenarios.settings import Amount, PomdpParameters, Reward

Seen = Annotated[tuple[Name | None, ...], Words]


class PomdpPriors(Record):
    desires: dict[Name, Amount] = Field(default_factory=dict)
    beliefs: dict[Name, Amount] = Field(default_factory=dict)


class _Changes(Record):
    rewards: dict[Name, Reward]


class PomdpScenario(BaseScenario):
    """The observer may see any of the actions, states and observations; None is what it didn't.

    `states` begins with the first state. Each may be a list, if the observer sees only that much.
    """

    version: Annotated[int, Field(ge=1, le=1)] = 1
    pomdp: InstanceOf[Pomdp]
    """The world as the agent takes it to be."""
    truth: InstanceOf[Pomdp] | None = None
    """What really happens, if that differs. Its `start` is the observer's prior on the state."""
    desires: dict[Name, Any] = Field(default_factory=dict)
    """Each is [state, action] rewards, or changes to them by `action` or `action, state`."""
    beliefs: dict[Name, Any] = Field(default_factory=dict)
    """Each is probabilities by state, or a vector of them."""
    actions: Seen = ()
    observations: Seen = ()
    states: Annotated[
        tuple[Name | Annotated[tuple[Name, ...], Field(min_length=1)] | None, ...], Words
    ] = ()
    model: Annotated[Literal["btom"], Keyword] = "btom"
    parameters: Annotated[PomdpParameters, OrEmpty] = PomdpParameters()
    priors: Annotated[PomdpPriors, OrEmpty] = PomdpPriors()

    @cached_property
    def rewards(self) -> dict[str, Floats]:
        size = 8 * len(self.desires) * self.pomdp.reward.size
        require_memory(size, f"{count(len(self.desires))} tables of rewards", "Use fewer `desires`")
        tables = {}
        for name, given in (self.desires or {"as written": None}).items():
            with inside("desires", name):
                tables[name] = _rewards(self.pomdp, {} if given is None else given)
        return tables

    @cached_property
    def initial(self) -> dict[str, Floats]:
        vectors = {}
        for name, given in (self.beliefs or {"as written": self.pomdp.start}).items():
            with inside("beliefs", name):
                vectors[name] = _belief(self.pomdp.states, given)
        return vectors

    @cached_property
    def steps(self) -> list[Step]:
        """From step 0, which has only a state."""
        pomdp, n = self.pomdp, max(len(self.actions), len(self.observations), len(self.states) - 1)
        numbers = np.full((2, n + 1), UNSEEN)
        for row, key in zip(numbers, ("actions", "observations"), strict=True):
            names = {name: number for number, name in enumerate(getattr(pomdp, key))}
            for step, name in enumerate(getattr(self, key)):
                with inside(key, step):
                    row[step + 1] = UNSEEN if name is None else names[find(key[:-1], name, names)]
        allowed: dict[object, Bools | None] = {None: None}
        for step, seen in enumerate(self.states):
            if seen not in allowed:
                with inside("states", step):
                    listed = [
                        find("state", name, pomdp.states)
                        for name in ([seen] if isinstance(seen, str) else seen or ())
                    ]
                allowed[seen] = np.isin(pomdp.states, listed)
        states = [allowed[seen] for seen in self.states] + [None] * (n + 1 - len(self.states))
        return [Step(*seen) for seen in zip(*numbers.tolist(), states, strict=True)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key in ("states", "actions", "observations"):
            if self.truth and getattr(self.truth, key) != getattr(self.pomdp, key):
                raise InputError(f"should have the same {key} as `pomdp`, in order", "truth")
        check_weights(self.priors.desires, self.rewards, "priors", "desires")
        check_weights(self.priors.beliefs, self.initial, "priors", "beliefs")
        _ = self.steps
        return self


def _rewards(pomdp: Pomdp, given: Any) -> Floats:
    if not isinstance(given, Mapping):
        return as_rewards(given, (len(pomdp.states), len(pomdp.actions)))
    try:
        changes = _Changes(rewards=given).rewards
    except InputError as error:
        raise InputError(error.cause, *error.field[1:]) from None
    table = pomdp.reward.copy()
    for label in sorted(changes, key=lambda label: label.count(",")):  # a named state holds
        action, comma, state = (part.strip() for part in label.partition(","))
        with inside(label):
            row = find_index("state", state, pomdp.states) if comma else slice(None)
            table[row, find_index("action", action, pomdp.actions)] = changes[label]
    return table


def _belief(states: Sequence[str], given: Any) -> Floats:
    if isinstance(given, Mapping):
        named = {find("state", name, states): share for name, share in given.items()}
        given = [named.get(state, 0) for state in states]
    check_rows(weights := as_weights(given, (len(states),)), [])
    return np.asarray(weights / weights.sum())


def infer_in_pomdp(scenario: PomdpScenario) -> PomdpPosterior:
    pomdp, parameters, rewards = (
        scenario.pomdp,
        scenario.parameters,
        list(scenario.rewards.values()),
    )
    discount = pomdp.discount if parameters.discount is None else parameters.discount

    def make() -> tuple[tuple[Chain, Floats, float], int]:
        chain = _chain(scenario)
        size = 8 * len(chain.beliefs) * len(pomdp.actions) * len(rewards)
        require_memory(
            4 * size, f"values at {count(len(chain.beliefs))} beliefs", "Lower `max_states`"
        )
        q, error = action_values(
            pomdp, rewards, discount, chain.beliefs, Deadline(parameters.planning_seconds)
        )
        return (chain, advantages(q), error), size + 500 * len(chain.true_state)

    tables = (table.tobytes() for table in [*rewards, *scenario.initial.values()])
    seen = scenario.actions, scenario.observations, scenario.states
    planning = discount, parameters.planning_seconds, parameters.max_states, parameters.seed
    chain, advantage, error = remembered((pomdp, scenario.truth, *tables, seen, planning), make)
    priors = (
        _shares(scenario.priors.beliefs, scenario.initial),
        _shares(scenario.priors.desires, scenario.rewards),
    )
    exact = chain.whole and bool(error <= TOLERANCE * max(np.ptp(table) for table in rewards))
    return PomdpPosterior(
        scenario, chain, softmax(advantage, parameters.choice), priors, error, exact
    )


def _shares(weights: Mapping[str, float], names: Mapping[str, object]) -> dict[str, float]:
    total = sum(weights.values()) or len(names)
    return {name: weights.get(name, 1) / total for name in names}


def _chain(scenario: PomdpScenario) -> Chain:
    truth, (first, *steps), parameters = (
        scenario.truth or scenario.pomdp,
        scenario.steps,
        scenario.parameters,
    )
    start = truth.start if first.states is None else truth.start * first.states
    if first.states is not None and not start.any():  # the observer's eyes outweigh its prior
        start = 1.0 * first.states
    initial, random = (
        np.array(list(scenario.initial.values())),
        np.random.default_rng(parameters.seed),
    )
    try:
        return unfold(
            scenario.pomdp,
            truth,
            initial,
            start / start.sum(),
            steps,
            parameters.max_states,
            random,
        )
    except ImpossibleStep as error:
        step = error.step
        is_sensed = steps[step - 1].observation != UNSEEN
        raise InputError(
            error.cause, *(("observations", step - 1) if is_sensed else ("states", step))
        ) from None
