"""Options that several commands take, so that each has one name and one meaning."""

from pathlib import Path
from typing import Annotated

import typer

from mentalize.errors import InputError

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Model = Annotated[str | None, typer.Option(help="Use this model in place of the file's.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Change a parameter. May be repeated."),
]
TimeLimit = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Stop then, with the best found so far.")
]
Seed = Annotated[int, typer.Option(min=0, help="The seed of the random numbers.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Where to write the result.")]
Data = Annotated[Path | None, typer.Option(metavar="DIR", help="A folder with the authors' files.")]


def pairs(option: str, typed: list[str] | None) -> dict[str, str]:
    """The names and values of a repeated NAME=VALUE option."""
    found = {}
    for text in typed or []:
        name, equals, value = text.partition("=")
        if not equals:
            raise InputError("write NAME=VALUE", file=f"{option} {text}")
        found[name.strip()] = value.strip()
    return found
