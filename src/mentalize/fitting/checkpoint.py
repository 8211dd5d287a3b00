"""A file of predictions so far: a line of JSON that says what they are of, then one for each."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from mentalize.arrays import Floats
from mentalize.errors import InputError

_FORMAT = {"format": "mentalize checkpoint", "version": 1}


class Checkpoint:
    def __init__(self, path: str | os.PathLike[str], settings: dict[str, Any]) -> None:
        self.path = Path(path)
        self.stored: dict[tuple[int, str], Floats] = {}
        header = json.loads(json.dumps(_FORMAT | settings))
        try:
            content = self.path.read_bytes() if self.path.exists() else b""
            whole = content[: content.rfind(b"\n") + 1]  # a kill may have cut the last line short
            if content:
                self._resume(whole.splitlines(), header)
                os.truncate(self.path, len(whole))
            else:
                self._append(header)
        except OSError as error:
            raise InputError(f"cannot use the checkpoint: {error.strerror}", file=path) from None

    def add(self, model: int, point: str, predictions: Floats) -> None:
        self._append([model, point, predictions.tolist()])

    def refuse(self, difference: str) -> InputError:
        cause = f"this checkpoint was made with other {difference}. Delete it, or name another"
        return InputError(cause, file=self.path)

    def _resume(self, lines: list[bytes], header: dict[str, Any]) -> None:
        try:
            found, *records = map(json.loads, lines)
            if not _FORMAT.items() <= found.items():
                raise ValueError
            self.stored = {
                (model, point): np.array(row, dtype=float) for model, point, row in records
            }
        except (ValueError, TypeError, AttributeError, RecursionError):
            raise InputError("this is not a checkpoint, or is damaged", file=self.path) from None
        if differences := [key for key in header if found.get(key) != header[key]]:
            raise self.refuse(" and ".join(differences))

    def _append(self, record: object) -> None:
        with self.path.open("a") as stream:
            stream.write(json.dumps(record) + "\n")
