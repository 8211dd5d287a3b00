"""Recorded tracks: a table of id, time, x and y."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from mentalize.arrays import Floats
from mentalize.errors import InputError
from mentalize.formats.files import FilePath
from mentalize.formats.sheets import fault, numbers_in, read_sheet, require_one_spelling

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = {
    "id": ("track", "trackid", "agent", "agentid", "person", "personid", "pedestrian"),
    "time": ("t", "frame", "frameid", "timestamp", "seconds"),
    "x": ("posx", "xpos"),
    "y": ("posy", "ypos"),
}


def load_tracks(path: FilePath) -> pd.DataFrame:
    """Times are numbers, or ISO 8601 dates. A point with no x or y was not seen."""
    import pandas as pd

    wanted = "the columns id, time (or frame), x and y"
    text = read_sheet(path, _COLUMNS, set(_COLUMNS).issubset, wanted)
    require_one_spelling(text, "id")
    table = pd.DataFrame({"id": text["id"], "time": _times(text)})
    table["x"], table["y"] = numbers_in(text, "x"), numbers_in(text, "y")
    for column, blank in (("id", table["id"] == ""), ("time", table["time"].isna())):
        if blank.any():
            raise fault(text, int(blank.argmax()), "this is required, but missing", column)
    clashes = table.duplicated(["id", "time"]) & ~table.duplicated()
    if clashes.any():
        raise fault(
            text, int(clashes.argmax()), "an earlier row has this track elsewhere at this time"
        )
    return table.drop_duplicates().reset_index(drop=True)


def _times(text: pd.DataFrame) -> Floats:
    import pandas as pd

    try:
        return numbers_in(text, "time")
    except InputError as error:
        dates = pd.to_datetime(text["time"], format="ISO8601", errors="coerce", utc=True)
        if dates.isna().all():
            error.cause += ", nor a date such as 2024-01-31 09:30:00"
            raise
        if (wrong := dates.isna() & (text["time"] != "")).any():
            raise fault(text, int(wrong.argmax()), "this is not an ISO 8601 date", "time") from None
        return np.asarray((dates - dates.min()).dt.total_seconds())
