"""What every kind of scenario has."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field

from mentalize.display import Shown
from mentalize.errors import InputError, unknown
from mentalize.records import Name, Record
from mentalize.scenarios.maps import MapField
from mentalize.scenarios.settings import SharedParameters

_CHECKED = ("directions", "noise", "discount")  # the parameters that other keys must agree with


class BaseScenario(Record):
    title: Name | None = None
    parameters: SharedParameters

    def with_parameters(self, **changes: Any) -> Self:
        """A copy with some parameters changed."""
        before, after = self.parameters, self.parameters.replace(**changes)
        if any(getattr(before, key, None) != getattr(after, key, None) for key in _CHECKED):
            return self.replace(parameters=after)
        return self.model_copy(update={"parameters": after})  # a fit does this very often


class OnMap(BaseScenario, Shown):
    """A scenario that a file can hold."""

    version: Annotated[int, Field(ge=1, le=1)] = 1
    map: MapField

    def content(self) -> dict[str, Any]:
        """The scenario as its file would hold it."""
        content = self.model_dump(mode="json", exclude_defaults=True)
        content["map"] = "\n".join(content["map"]) + "\n"
        first = {key: content[key] for key in ("title", "map", "worlds", "goals") if key in content}
        return {"version": self.version} | first | content


def check_weights(weights: Mapping[Any, float], options: Any, *field: str) -> None:
    for name in weights:
        if name not in options:
            raise InputError(unknown("option", name, map(str, options)), *field)
    if weights and (missing := [option for option in options if option not in weights]):
        raise InputError(f"give {missing[0]!r} a weight too, 0 if need be", *field)
    if weights and not any(weights.values()):
        raise InputError("some weight must be above 0", *field)
