"""Progress on standard error: a bar on a terminal, and one line a step anywhere else."""

import logging
from collections.abc import Iterable
from typing import TypeVar

from heatprint.cli.output import warn

T = TypeVar("T")


def progress(items: Iterable[T], title: str, total: int) -> Iterable[T]:
    """The same items, with progress shown under `title` as they are taken."""
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    if console.is_terminal:
        return track(items, title, total, console=console)
    warn(f"{title}...")
    return items


def announce_compiling() -> None:
    """From now on, say so whenever a kernel has to be compiled, which takes seconds."""
    log = logging.getLogger("heatprint.kernels")
    log.setLevel(logging.INFO)
    log.handlers, log.propagate = [_Warnings()], False


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(record.getMessage())
