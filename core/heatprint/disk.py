"""Files: writing one so that a power cut leaves the old or the new, never half of either."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx"}


def write_private(path: Path, data: bytes) -> None:
    """Replace `path` atomically and durably with a file that only its owner can read."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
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
def locked(folder: Path) -> Iterator[None]:
    """Wait for any other process that is changing a file in the folder, and keep it waiting."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def visible(path: Path, folder: Path) -> bool:
    """Whether a user put it in the folder, and not their file manager."""
    parts = path.relative_to(folder).parts
    return not any(part.startswith(".") or part.lower() in _CLUTTER for part in parts)
