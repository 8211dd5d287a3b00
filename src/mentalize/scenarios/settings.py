"""The parameters and priors of a scenario about beliefs and desires."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from mentalize.errors import InputError
from mentalize.planning.choice import Choice
from mentalize.records import Keyword, Name, Record, Words

# Far above any use, and far enough below overflow for products of them.
_LARGEST = 1e9

Probability = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[float, Field(ge=0, le=_LARGEST)]
Reward = Annotated[float, Field(ge=-_LARGEST, le=_LARGEST)]


class Parameters(Record):
    """The defaults are the values behind the authors' published predictions."""

    rationality: Amount = 2.5
    """β: how reliably the agent takes the better action."""
    discount: Probability = 0.99
    move_cost: Amount = 1.0
    stay_cost: Amount = 0.0
    slip: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """ε: the probability that a move does nothing."""
    miss: Probability = 0.0
    """ν: the probability that a spot in sight goes unnoticed."""
    lapse: Probability = 0.0
    """λ: the probability that an action is chosen at random."""
    planner: Annotated[Literal["exact", "grid"], Keyword] = "exact"
    rewards: Annotated[tuple[Reward, ...], Words, Field(min_length=1)] = tuple(
        float(reward) for reward in range(-20, 101, 20)
    )
    belief_resolution: Annotated[int, Field(ge=1, le=10_000)] = 6
    """Initial beliefs give each world a multiple of 1 / this."""
    doubt: Probability = 0.075
    """The share of each such belief that is then spread evenly over the worlds."""

    @property
    def choice(self) -> Choice:
        return Choice(self.rationality, self.lapse)

    @field_validator("rewards")
    @classmethod
    def _distinct(cls, rewards: tuple[float, ...]) -> tuple[float, ...]:
        if len(set(rewards)) < len(rewards):
            raise InputError("a reward is listed twice; use `priors` to make one more likely")
        return rewards


class BeliefOption(Record):
    """One initial belief that the agent may hold. A world that is left out has probability 0."""

    belief: dict[Name, Probability]
    weight: Amount = 1.0


class Priors(Record):
    """The observer's priors. What is left out is uniform."""

    rewards: dict[Name, dict[Reward, Amount]] = Field(default_factory=dict)
    """For an object, the rewards that it may have, each with a weight."""
    concentration: dict[Name, Annotated[float, Field(gt=0, le=1e6)]] = Field(default_factory=dict)
    """For a world, how strongly the prior on the grid of beliefs leans to it. 1 is neutral."""
    beliefs: Annotated[tuple[BeliefOption, ...], Field(min_length=1)] | None = None
    """The initial beliefs to consider, in place of the grid."""
