"""Files: replacing one whole even through a power cut, and listing those that a user gave."""

import fcntl
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from heatprint.errors import HeatprintError

_HEAD_BYTES = 4096
_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx"}


def check_replaceable(path: Path, kind: str, is_kind: Callable[[bytes], bool]) -> None:
    """Refuse an output path where writing would destroy something else.

    A command may replace its own earlier output, so that it can be run again, and an empty file,
    as `mktemp` makes. `is_kind` tells that output by its first bytes, and `kind` names it.
    """
    if not path.exists():
        return
    if path.is_file():
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        if not head or is_kind(head):
            return
    raise HeatprintError(f"{path} exists and is not {kind}, so it is never replaced")


def write_private(path: Path, data: bytes) -> None:
    """Write a whole file at once, as `replacing` does."""
    with replacing(path) as file:
        file.write(data)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Replace `path` atomically and durably with a file that only its owner can read."""
    try:
        descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    except OSError as error:
        error.filename = str(path)  # the draft's name would mean nothing to the user
        raise
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    """Make the names in a folder durable: a file's own fsync does not cover them."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def locked(folder: Path, flags: int = 0) -> Iterator[None]:
    """Wait for any other process that is changing a file in the folder, and keep it waiting.

    With `fcntl.LOCK_NB` as `flags`, raise `BlockingIOError` instead of waiting.
    """
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | flags)
        yield
    finally:
        os.close(descriptor)


def visible(path: Path, folder: Path) -> bool:
    """Whether a user put it in the folder, and not their file manager."""
    parts = path.relative_to(folder).parts
    return not any(part.startswith((".", "~$")) or part.lower() in _CLUTTER for part in parts)


def files_under(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """The visible files at any depth, by name. Links are followed, unless they lead back up."""
    above = (*above, folder.resolve())
    for path in sorted(path for path in folder.iterdir() if visible(path, folder)):
        if not path.is_dir():
            yield path
        elif not any(parent.is_relative_to(path.resolve()) for parent in above):
            yield from files_under(path, above)
