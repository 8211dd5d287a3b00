"""Files in and out, with the errors and the care that every format needs."""

import gzip
import os
import zlib
from pathlib import Path
from threading import Lock

from mentalize.errors import InputError

FilePath = str | os.PathLike[str]

writing = Lock()
"""Held while a draft exists. Whoever ends the process takes it first, to leave none behind."""


def read_bytes(path: FilePath, limit: int) -> bytes:
    """A file, unpacked if its name ends in `.gz`, of at most `limit` bytes."""
    try:
        with gzip.open(path) if _is_packed(path) else Path(path).open("rb") as stream:
            content = stream.read(limit + 1)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read the file: {cause}", file=path) from None
    if len(content) > limit:
        raise InputError(f"the file holds more than the limit of {limit / 1e6:g} MB", file=path)
    return content


def read_text(path: FilePath, limit: int) -> str:
    try:
        text = read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("this is not UTF-8 text; save it as UTF-8", file=path) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_bytes(path: FilePath, content: bytes) -> None:
    """Write a whole file or nothing, packed if its name ends in `.gz`."""
    target = Path(path).resolve()
    draft = Path(f"{target}.{os.getpid()}.part")
    try:
        if target.exists() and not target.is_file():  # such as a folder, or /dev/null
            raise OSError(0, "it exists, and is not a plain file")
        content = gzip.compress(content, mtime=0) if _is_packed(path) else content
        with writing:
            try:
                draft.write_bytes(content)
                draft.replace(target)
            finally:
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write the file: {error.strerror}", file=path) from None


def write_text(path: FilePath, text: str) -> None:
    write_bytes(path, text.encode(errors="replace"))


def make_folder(path: FilePath) -> Path:
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder: {error.strerror}", file=path) from None
    return Path(path)


def find_file(folder: FilePath, name: str) -> Path:
    """The file of this name in a folder, at any depth."""
    if not Path(folder).is_dir():
        raise InputError("this is not a folder", file=folder)
    found = sorted(path for path in Path(folder).rglob("*") if path.name.lower() == name)
    if not found:
        raise InputError(f"there is no {name} in this folder or below it", file=folder)
    if any(other.read_bytes() != found[0].read_bytes() for other in found[1:]):
        names = ", ".join(map(str, found))
        raise InputError(f"these files differ, so keep one: {names}", file=folder)
    return found[0]


def suffix_of(path: FilePath) -> str:
    """The ending that names a file's format, in lower case and without any `.gz`."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def _is_packed(path: FilePath) -> bool:
    return Path(path).suffix.lower() == ".gz"
