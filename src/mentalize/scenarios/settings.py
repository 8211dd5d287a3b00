"""The parameters and priors of scenarios."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, field_validator

from mentalize.errors import InputError
from mentalize.planning.choice import Choice
from mentalize.records import Keyword, Name, Record, Words

# Far above any use, and far enough below overflow for products of them.
_LARGEST = 1e9

Probability = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[float, Field(ge=0, le=_LARGEST)]
Slip = Annotated[
    float, Field(ge=0, lt=1, description="ε: the probability that a move does nothing.")
]
Seed = Annotated[int, Field(ge=0)]
Reward = Annotated[float, Field(ge=-_LARGEST, le=_LARGEST)]


def _whole(typed: object) -> object:
    return int(str(typed)) if str(typed).isdecimal() and len(str(typed)) < 9 else typed


class SharedParameters(Record):
    """What every model has."""

    rationality: Amount
    """β: how reliably the agent takes the better action."""
    lapse: Probability = 0.0
    """λ: the probability that an action is chosen at random."""

    @property
    def choice(self) -> Choice:
        return Choice(self.rationality, self.lapse)


class PomdpParameters(SharedParameters):
    rationality: Amount = 1.0
    discount: Probability | None = None
    """By default, the POMDP's own."""
    planning_seconds: Amount = 10.0
    """The most to spend on bounding Q, where it cannot be worked out exactly."""
    max_states: Annotated[int, Field(ge=2, le=10**7)] = 2000
    """The most pairs of a true state and a belief to keep at a step. More are sampled."""
    seed: Seed = 0


class _GoalModelParameters(SharedParameters):
    rationality: Amount = 1.0
    discount: Probability = 1.0
    switch: Probability = 0.1
    """For `changing-goal`: the probability that the goal is drawn again before an action."""
    subgoal: Probability = 0.5
    """For `subgoals`: the probability that the agent first heads for a via point."""


class DomainParameters(_GoalModelParameters):
    """For goals in a user's own world, which has its own costs and transitions."""

    myopia: Probability = 0.0
    """The share of the agent's costs to go that comes from the domain's `estimate`, not a plan."""


class GoalParameters(_GoalModelParameters):
    """For goals on a map."""

    move_cost: Amount = 1.0
    stay_cost: Amount = 1.0
    slip: Slip = 0.0
    directions: Annotated[Literal[4, 8, 16, 32], BeforeValidator(_whole)] = 4
    """With 8, a diagonal move costs √2 times as much, and cuts no corner. More are headings
    between those, for agents that walk in straight lines."""
    noise: Annotated[float, Field(ge=0, le=100)] = 0.0
    """The standard deviation, in cells, of the error in each coordinate that was seen."""


class Parameters(SharedParameters):
    """For beliefs and desires. The defaults are those of the authors' published predictions."""

    rationality: Amount = 2.5
    discount: Probability = 0.99
    move_cost: Amount = 1.0
    stay_cost: Amount = 0.0
    slip: Slip = 0.0
    miss: Probability = 0.0
    """ν: the probability that a spot in sight goes unnoticed."""
    planner: Annotated[Literal["exact", "grid"], Keyword] = "exact"
    rewards: Annotated[tuple[Reward, ...], Words, Field(min_length=1)] = tuple(
        float(reward) for reward in range(-20, 101, 20)
    )
    belief_resolution: Annotated[int, Field(ge=1, le=10_000)] = 6
    """Initial beliefs give each world a multiple of 1 / this."""
    doubt: Probability = 0.075
    """The share of each such belief that is then spread evenly over the worlds."""
    sharpness: Annotated[float, Field(gt=0, le=1000)] = 1.0
    """The observer raises the likelihood to this power. Above 1 it is bolder than Bayes' rule."""
    reward_slope: Annotated[float, Field(ge=-100, le=100)] = 0.0
    """The prior on the highest of `rewards` is e to this power times that on the lowest."""
    decisiveness: Amount = 0.1
    """For `intentions`: β of the choice among them. `rationality` is then that of its steps."""
    hesitation: Annotated[float, Field(ge=0, lt=1)] = 0.5
    """For `intentions`: the probability of a pause whenever there is a choice to make."""
    switch: Probability = 0.01
    """For `intentions`: the probability of thinking again after any step."""
    hypotheses: Annotated[Literal["auto", "list", "sample"], Keyword] = "auto"
    """Whether to list them all, or to sample. `auto` samples where a list would be too large."""
    effort: Annotated[float, Field(gt=0, le=1e4)] = 1.0
    """When sampling: 4 means four times the work, for half the error."""
    seed: Seed = 0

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
    worlds: dict[Name, Amount] = Field(default_factory=dict)
    """Where `world` is left out, a weight for each world's being the true one."""


class GoalPriors(Record):
    """Weights, which need not add up to 1. What is left out is uniform."""

    goals: dict[Name, Amount] = Field(default_factory=dict)
    """Either every goal has a weight, or none has."""
    terrain: dict[Name, dict[Amount, Amount]] = Field(default_factory=dict)
    """For a terrain, a weight for each of its possible costs."""
    items: dict[Name, dict[Amount, Amount]] = Field(default_factory=dict)
