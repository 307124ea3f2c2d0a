"""Keeping a terminal's state folder to one process at a time."""

import fcntl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from heatprint.errors import HeatprintError
from heatprint.support.disk import locked


@contextmanager
def sole_use(state: Path) -> Iterator[None]:
    """Lock the state folder for this process, or refuse if another has it.

    Two processes that wrote one outbox or replica would lose each other's changes.
    """
    state.mkdir(mode=0o700, parents=True, exist_ok=True)
    with ExitStack() as held:
        try:
            held.enter_context(locked(state, fcntl.LOCK_NB))
        except BlockingIOError:
            raise HeatprintError(f"`heatprint edge run` is using {state}: stop it first") from None
        yield
