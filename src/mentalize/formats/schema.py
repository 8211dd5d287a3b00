"""The JSON Schema of scenario files on a map."""

from typing import Any

from pydantic.json_schema import models_json_schema

from mentalize.scenarios.arrangements import Arrangements
from mentalize.scenarios.goal_scenario import GoalScenario
from mentalize.scenarios.scenario import Scenario

_TEXT, _NAME = {"type": "string"}, {"type": ["string", "integer"]}
_CELL = {"type": "array", "items": {"type": "integer"}, "minItems": 2, "maxItems": 2}


def _each(*forms: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "additionalProperties": {"anyOf": list(forms)}}


# The short forms that validators turn into those that the records declare.
_OPTIONS = _each({"type": "number"}, {"type": "array", "items": {"type": "number"}})
_SHORT_FORMS: dict[str, list[dict[str, Any]]] = {
    "map": [{"type": "object", "properties": {"file": _TEXT}, "required": ["file"]}],
    "worlds": [{"$ref": "#/$defs/Arrangements"}, _each(_each(_NAME), {"type": "null"})],
    "world": [_NAME, _each(_NAME)],
    "moves": [_TEXT],
    "goals": [{"type": "array", "items": _NAME}, _each(_CELL, {"type": "array", "items": _CELL})],
    "terrain": [_OPTIONS],
    "items": [_OPTIONS],
}


def scenario_schema() -> dict[str, Any]:
    """It describes files as the manual spells them. The reader forgives more, such as capitals."""
    records = [(record, "validation") for record in (Scenario, GoalScenario, Arrangements)]
    definitions = models_json_schema(records)[1]["$defs"]  # type: ignore[arg-type]
    for name in ("Scenario", "GoalScenario", "Episode"):
        keys = definitions[name]["properties"]
        for key in keys.keys() & _SHORT_FORMS.keys():
            keys[key] = {"anyOf": [keys[key], *_SHORT_FORMS[key]]}
    definitions["Scenario"]["properties"]["model"]["enum"].append("preset")
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A mentalize scenario",
        "oneOf": [{"$ref": "#/$defs/Scenario"}, {"$ref": "#/$defs/GoalScenario"}],
        "$defs": definitions,
    }
