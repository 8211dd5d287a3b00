"""Scenarios about goals: on a map, or in a user's own world."""

from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, InstanceOf, model_validator

from mentalize import errors
from mentalize.errors import InputError, inside, unknown
from mentalize.records import Keyword, Name, OrEmpty, Words, words
from mentalize.scenarios.base import BaseScenario, OnMap, check_weights
from mentalize.scenarios.episodes import Episode
from mentalize.scenarios.maps import CellField
from mentalize.scenarios.settings import Amount, DomainParameters, GoalParameters, GoalPriors
from mentalize.worlds.domain import Domain, World
from mentalize.worlds.grid import Cell

GoalModelName = Literal["fixed-goal", "changing-goal", "subgoals"]
ModelField = Annotated[GoalModelName, Keyword]


def _by_name(goals: Any) -> Any:
    """A list of names on the map, as a mapping that leaves their cells to be looked up."""
    if not isinstance(listed := words(goals), list | tuple):
        return goals
    if not all(isinstance(name, str | int) for name in listed):
        raise InputError("should be names on the map, or `name: [x, y]` pairs")
    if len(set(listed)) < len(listed):
        raise InputError("a goal is listed twice")
    return dict.fromkeys(listed)


def _one_or_more(cells: Any) -> Any:
    first = next(iter(cells), None) if isinstance(cells, list | tuple) else None
    return cells if isinstance(first, list | tuple) else [cells]


Region = Annotated[tuple[CellField, ...], BeforeValidator(_one_or_more)]
Options = Annotated[
    tuple[Amount, ...],
    BeforeValidator(lambda value: [value] if isinstance(value, int | float) else words(value)),
    Field(min_length=1),
]


class GoalScenario(OnMap):
    """Takes the keys of a scenario file with `goals` as keywords."""

    goals: Annotated[dict[Name, Region | None], BeforeValidator(_by_name), Field(min_length=1)]
    terrain: Annotated[dict[Name, Options], OrEmpty] = Field(default_factory=dict)
    """For a letter on the map, what it multiplies the cost of entering by. A list is inferred."""
    items: Annotated[dict[Name, Options], OrEmpty] = Field(default_factory=dict)
    """For a letter on the map, the reward for passing over it once. A list is inferred."""
    vias: Annotated[tuple[Any, ...], Words, Field(min_length=1)] | None = None
    """The possible via points, as cells or names. By default, every floor cell."""
    path: Annotated[tuple[CellField | None, ...], Field(min_length=1)] | None = None
    start: CellField | None = None
    moves: Annotated[tuple[Annotated[str, Keyword], ...], Words] | None = None
    model: ModelField = "fixed-goal"
    parameters: Annotated[GoalParameters, OrEmpty] = GoalParameters()
    priors: Annotated[GoalPriors, OrEmpty] = GoalPriors()

    @cached_property
    def episode(self) -> Episode:
        """What was seen. A scenario for `watch` or `tracks` needs none."""
        if "eat" in (self.moves or ()):
            raise InputError(
                "there is nothing to eat here", "moves", (self.moves or ()).index("eat")
            )
        return Episode.model_construct(path=self.path, start=self.start, moves=self.moves)

    @cached_property
    def regions(self) -> dict[str, tuple[Cell, ...]]:
        """The cells of each goal. Any one of them will do."""
        regions = {}
        for name, cells in self.goals.items():
            with inside("goals", name):
                regions[name] = tuple(dict.fromkeys(cells or self.map.named(name)))
                for cell in regions[name]:
                    self.map.place(cell)
        return regions

    @cached_property
    def via_places(self) -> tuple[int, ...] | None:
        places = []
        for index, via in enumerate(self.vias or ()):
            with inside("vias", index):
                is_name = isinstance(via, str | int)
                cell = self.map.find(str(via)) if is_name else Episode(start=via).start
                places.append(self.map.place(cell or ()))
        return tuple(dict.fromkeys(places)) or None

    def field_of(self, step: int) -> errors.Field:
        return self.episode.field_of(step)

    @model_validator(mode="after")
    def _check(self) -> Self:
        _ = self.regions, self.via_places
        if (self.path or self.start or self.moves) and not self.parameters.noise:
            self.episode.walk(self.map, self.parameters.directions)
        for key, look_up in (("terrain", self.map.named), ("items", self.map.find)):
            for name, options in getattr(self, key).items():
                with inside(key, name):
                    look_up(name)
                    if len(set(options)) < len(options):
                        raise InputError("a value is listed twice")
                    if self.model != "fixed-goal" and (key == "items" or len(options) > 1):
                        raise InputError("only `fixed-goal` has several simultaneous goals")
        if self.items and self.parameters.discount < 1:
            raise InputError("with `items` there is no discount", "parameters", "discount")
        check_weights(self.priors.goals, self.goals, "priors", "goals")
        for key in ("terrain", "items"):
            for name, weights in getattr(self.priors, key).items():
                if name not in getattr(self, key):
                    raise InputError(unknown("name", name, getattr(self, key)), "priors", key, name)
                check_weights(weights, getattr(self, key)[name], "priors", key, name)
        return self


def _compiled(world: Any) -> Any:
    if isinstance(world, type) and issubclass(world, Domain):
        raise InputError(f"give an instance: {world.__name__}()")
    return World.compile(world) if isinstance(world, Domain) else world


class DomainScenario(BaseScenario):
    """What an agent did in a user's own world. Give its states, its actions or both.

    `states` begins with the first state, which is otherwise the world's start. None is what was
    not seen. A `Domain` is compiled here; compile it yourself to share it among scenarios.
    """

    world: Annotated[InstanceOf[World], BeforeValidator(_compiled)]
    states: tuple[Any, ...] = ()
    actions: tuple[Any, ...] = ()
    vias: Annotated[tuple[Any, ...], Field(min_length=1)] | None = None
    model: ModelField = "fixed-goal"
    parameters: DomainParameters = DomainParameters()
    priors: GoalPriors = GoalPriors()

    def field_of(self, step: int) -> errors.Field:
        seen = step < len(self.states) and self.states[step] is not None
        return ("states", step) if seen else ("actions", step - 1) if step else ("world",)

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_weights(self.priors.goals, self.world.goals, "priors", "goals")
        return self
