"""Scenario files, in YAML or JSON."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mentalize.errors import InputError
from mentalize.formats.documents import read_document, write_document
from mentalize.formats.files import FilePath
from mentalize.formats.moving_ai import read_map
from mentalize.records import keyword
from mentalize.scenarios.scenario import Scenario


def load(path: FilePath) -> Scenario:
    """Read a scenario file."""
    with opened(path) as scenario:
        return scenario


@contextmanager
def opened(path: FilePath) -> Iterator[Scenario]:
    """As `load`, and a fault that the block finds in the scenario is given its file and line."""
    with read_document(path) as content:
        for key, value in content.items():
            if keyword(key) == "map" and isinstance(value, dict):
                name = {keyword(inner): text for inner, text in value.items()}.get("file")
                if len(value) > 1 or not isinstance(name, str):
                    raise InputError("to read a map from a file, write {file: NAME}", key)
                content[key] = read_map(Path(path).parent / name)
        yield Scenario(**content)


def save(scenario: Scenario, path: FilePath) -> None:
    """Write a scenario file: JSON if the name ends in `.json`, and otherwise YAML."""
    content = scenario.model_dump(mode="json", exclude_defaults=True)
    content["map"] = "\n".join(content["map"]) + "\n"
    first = {key: content[key] for key in ("title", "map", "worlds") if key in content}
    write_document(path, {"version": scenario.version} | first | content)
