"""A scenario about beliefs and desires: a map, the possible worlds, and what the agent did."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from mentalize import errors
from mentalize.errors import InputError, inside, unknown
from mentalize.planning.choice import Choice
from mentalize.probabilities import ROW_TOLERANCE
from mentalize.records import Keyword, Name, OrEmpty, keyword
from mentalize.scenarios.arrangements import arranged
from mentalize.scenarios.base import OnMap, check_weights
from mentalize.scenarios.episodes import Episode, Walk
from mentalize.scenarios.settings import Parameters, Priors
from mentalize.worlds.grid import Cell

Model = Literal["btom", "truebel", "noobs", "nocost", "intentions"]

PRESET = {
    **{"discount": 1.0, "decisiveness": 0.15, "move_cost": 0.1},
    **{"sharpness": 3.5, "hesitation": 0.5, "reward_slope": -1.2},
}
"""`model: preset` is `intentions` with these, as `replicate food-trucks --cross-validate` fits."""


class Scenario(OnMap, Episode):
    """Takes the keys of a scenario file as keywords. It is one episode, or lists `episodes`."""

    worlds: Annotated[
        dict[Name, Annotated[dict[Name, Name | None], OrEmpty]],
        BeforeValidator(arranged),
        Field(min_length=1),
    ]
    episodes: Annotated[tuple[Episode, ...], Field(min_length=1)] | None = None
    model: Annotated[Model, Keyword] = "btom"
    parameters: Annotated[Parameters, OrEmpty] = Parameters()
    priors: Annotated[Priors, OrEmpty] = Priors()

    @property
    def choice(self) -> Choice:
        """How the agent chooses among its actions, or with `intentions` among those."""
        own = self.parameters
        return Choice(own.decisiveness, own.lapse) if self.model == "intentions" else own.choice

    @model_validator(mode="before")
    @classmethod
    def _preset(cls, fields: Any) -> Any:
        """Written out, so that a saved scenario keeps its meaning if the preset is refitted."""
        if not isinstance(fields, dict) or keyword(fields.get("model")) != "preset":
            return fields
        given = fields.get("parameters") or {}
        given = given.model_dump(exclude_unset=True) if isinstance(given, Parameters) else given
        with inside("parameters"):
            if not isinstance(given, dict):
                raise InputError("should be a set of `key: value` pairs")
            return fields | {
                "model": "intentions",
                "parameters": Parameters(**PRESET).replace(**given),
            }

    @cached_property
    def objects(self) -> tuple[str, ...]:
        """In the order in which the worlds first name them."""
        named = (name for world in self.worlds.values() for name in world.values())
        return tuple(dict.fromkeys(name for name in named if name))

    @cached_property
    def spots(self) -> dict[str, Cell]:
        """The named cells that some world mentions."""
        spots = {}
        for name, world in self.worlds.items():
            for spot in world:
                if spot not in spots:
                    with inside("worlds", name, spot):
                        spots[spot] = self.map.find(spot)
        return spots

    @cached_property
    def walks(self) -> tuple[Walk, ...]:
        """Each episode, checked."""
        walks = []
        for index, episode in enumerate(self.episodes or [self]):
            with inside(*self.field_of_episode(index)):
                walks.append(episode.walk(self.map))
                self._check_meals(walks[-1])
        return tuple(walks)

    def field_of_episode(self, index: int) -> errors.Field:
        return ("episodes", index) if self.episodes else ()

    def check_belief(self, belief: Mapping[str, float]) -> None:
        """Refuse what is not a distribution over this scenario's worlds."""
        _check_names("world", belief, self.worlds)
        if abs((total := sum(belief.values())) - 1) > ROW_TOLERANCE:
            raise InputError(f"these probabilities add up to {total:g}, not 1")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.episodes:
            for key in Episode.model_fields:
                if getattr(self, key) not in (None, False):
                    raise InputError("with `episodes`, this belongs inside each episode", key)
        if not self.objects:
            raise InputError("no world has an object in it", "worlds")
        self._check_spelling()
        _ = self.spots, self.walks
        with inside("priors"):
            self._check_priors()
        return self

    def _check_spelling(self) -> None:
        spellings: dict[str, str] = {}
        for name, world in self.worlds.items():
            for spot, found in world.items():
                if found and (first := spellings.setdefault(found.casefold(), found)) != found:
                    raise InputError(
                        f"{found!r} and {first!r} differ only in letter case. Spell one object "
                        "alike everywhere, and give different objects different names",
                        *("worlds", name, spot),
                    )

    def _check_meals(self, walk: Walk) -> None:
        episode = walk.episode
        if episode.world is not None and episode.world not in self.worlds:
            raise InputError(unknown("world", episode.world, self.worlds), "world")
        worlds = [self.worlds[episode.world]] if episode.world is not None else self.worlds.values()
        laid = [{self.spots[spot] for spot, found in world.items() if found} for world in worlds]
        for index, move in enumerate((episode.moves or ())[:-1]):
            if move == "eat" and all(walk.cells[index] in food for food in laid):
                raise InputError("eating here ends the episode, yet moves follow", "moves", index)
        last = walk.cells[-1]
        if walk.finished and last is not None and not any(last in food for food in laid):
            raise InputError(
                f"the agent cannot have eaten at {list(last)}, where no object stands in "
                + ("any world" if episode.world is None else f"world {episode.world!r}"),
                *episode.field_of(len(walk.cells)),
            )

    def _check_priors(self) -> None:
        priors = self.priors
        check_weights(priors.worlds, self.worlds, "worlds")
        with inside("rewards"):
            _check_names("object", priors.rewards, self.objects)
            for name, weights in priors.rewards.items():
                if not any(weights.values()):
                    raise InputError("some reward must have a weight above 0", name)
        with inside("concentration"):
            _check_names("world", priors.concentration, self.worlds)
        if priors.beliefs is None:
            return
        if priors.concentration:
            raise InputError("this shapes the grid, which `beliefs` replaces", "concentration")
        if not any(option.weight for option in priors.beliefs):
            raise InputError("some belief must have a weight above 0", "beliefs")
        for index, option in enumerate(priors.beliefs):
            with inside("beliefs", index, "belief"):
                self.check_belief(option.belief)


def _check_names(kind: str, names: Iterable[str], known: Iterable[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(unknown(kind, name, known), name)
