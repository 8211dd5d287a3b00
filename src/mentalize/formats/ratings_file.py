"""People's ratings, in a long or a wide table."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import numpy as np

from mentalize.errors import InputError
from mentalize.formats.files import FilePath
from mentalize.formats.sheets import numbers_in, read_sheet, require_one_spelling

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = {
    "participant": ("participantid", "subject", "subjectid", "rater", "person", "id"),
    "trial": ("trialid", "stimulus", "scenario"),
    "question": (),
    "item": (),
    "step": (),
    "rating": ("response", "answer", "value"),
}


def load_ratings(path: FilePath) -> pd.DataFrame:
    """A long table, indexed by the line of the file that each rating is on.

    With no `rating` column, every other column holds ratings. Its heading gives whichever of the
    trial, the question and the item have no column, with colons between; or else the participant.
    """
    import pandas as pd

    def is_header(names: set[str]) -> bool:
        return len(names) > 1 and bool({"trial", "participant"} & names)

    text = read_sheet(path, _COLUMNS, is_header, "a column `trial` or `participant`")
    keys = text[[name for name in _COLUMNS if name in text and name != "rating"]].copy()
    if "participant" in keys:
        require_one_spelling(text, "participant")
    if "step" in keys:
        keys["step"] = numbers_in(text, "step")
    if "rating" in text:
        table = keys.assign(rating=numbers_in(text, "rating"))
    elif wide := [str(name) for name in text.columns if name not in _COLUMNS]:
        parts = [
            keys.assign(**_meaning(name, keys, path), rating=numbers_in(text, name))
            for name in wide
        ]
        table = pd.concat(parts)
        table = table.iloc[np.argsort(table.index, kind="stable")]
    else:
        raise InputError("there is no column of ratings", file=path)
    table.attrs = {"file": path}
    return table


def _meaning(heading: str, keys: pd.DataFrame, path: FilePath) -> dict[str, str]:
    absent = [name for name in ("trial", "question", "item") if name not in keys]
    needed = [name for name in absent if name != "question"]
    if not needed and "participant" not in keys:
        return {"participant": heading}
    parts = [part.strip() for part in heading.split(":")]
    if absent[-2:] == ["question", "item"]:  # as in `desire_Korean`
        parts[-1:] = re.sub(
            r"(?i)^(desire|belief|goal|world|cost|reward)s?[_. ]", r"\1:", parts[-1]
        ).split(":")
    for names in (needed, absent):
        if len(parts) == len(names):
            return dict(zip(names, parts, strict=True))
    form = f"of the form `{': '.join(needed)}`" if needed else "`rating`"
    raise InputError(f"the heading {heading!r} should be {form}", file=path)
