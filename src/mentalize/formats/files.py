"""Text in and out, with the errors and the care that every format needs."""

import gzip
import os
import zlib
from pathlib import Path

from mentalize.errors import InputError

FilePath = str | os.PathLike[str]


def read_text(path: FilePath, limit: int) -> str:
    """A UTF-8 file, unpacked if its name ends in `.gz`, of at most `limit` bytes."""
    try:
        with gzip.open(path) if _is_packed(path) else Path(path).open("rb") as stream:
            content = stream.read(limit + 1)
        if len(content) > limit:
            raise InputError(f"the file holds more than the limit of {limit / 1e6:g} MB", file=path)
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("this is not UTF-8 text; save it as UTF-8", file=path) from None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read the file: {cause}", file=path) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_text(path: FilePath, text: str) -> None:
    """Write a whole file or nothing, packed if its name ends in `.gz`."""
    content = gzip.compress(text.encode(), mtime=0) if _is_packed(path) else text.encode()
    draft = Path(f"{os.fspath(path)}.{os.getpid()}.part")
    try:
        try:
            draft.write_bytes(content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write the file: {error.strerror}", file=path) from None


def suffix_of(path: FilePath) -> str:
    """The ending that names a file's format, in lower case and without any `.gz`."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def _is_packed(path: FilePath) -> bool:
    return Path(path).suffix.lower() == ".gz"
