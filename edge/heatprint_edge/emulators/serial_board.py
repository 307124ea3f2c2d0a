"""A board on a pseudo-terminal, behind a symlink that survives unplugging as udev's would."""

import contextlib
import os
import select
import threading
import time
import tty
from collections.abc import Callable
from pathlib import Path
from typing import Generic, Self, TypeVar

from heatprint.errors import HeatprintError
from heatprint_edge.boards.board import Board

L = TypeVar("L", bound=Board)

_BABBLE_PAUSE_S = 0.01


class SerialBoard(Generic[L]):
    """Serves from a thread while it is plugged in. As a context manager, it plugs itself in."""

    def __init__(self, port: Path | str, key: bytes | None) -> None:
        """Without a key, the board waits to be paired."""
        self.port = str(port)
        self.on_paired: Callable[[bytes], None] = lambda key: None
        self._lock = threading.RLock()
        self._logic = self._power_up(key)
        self._babbling = False
        self._thread: threading.Thread | None = None

    def _power_up(self, key: bytes | None) -> L:
        raise NotImplementedError

    def _now_ms(self) -> int:
        return time.monotonic_ns() // 1_000_000

    def __enter__(self) -> Self:
        self.plug()
        return self

    def __exit__(self, *_: object) -> None:
        self.unplug()

    @property
    def key(self) -> bytes | None:
        return self._logic.key

    def plug(self) -> None:
        if self._thread:
            return
        link = Path(self.port)
        if link.exists() and not link.resolve().is_relative_to("/dev/pts"):
            raise HeatprintError(f"{link} exists, and is not an emulator's port")
        link.unlink(missing_ok=True)
        # Holding the Pi's end open too keeps ours from failing whenever a driver closes it.
        self._ours, self._theirs = os.openpty()
        self._woken, self._wake = os.pipe()
        tty.setraw(self._theirs)
        os.set_blocking(self._ours, False)
        link.symlink_to(os.ttyname(self._theirs))
        self._thread = threading.Thread(target=self._serve, name=link.name, daemon=True)
        self._thread.start()

    def unplug(self) -> None:
        """Cut the cable and the power: the board forgets everything but its key."""
        if not self._thread:
            return
        Path(self.port).unlink(missing_ok=True)
        os.close(self._wake)
        self._thread.join()
        for descriptor in (self._ours, self._theirs, self._woken):
            os.close(descriptor)
        self._thread, self._babbling = None, False
        self._logic = self._power_up(self.key)

    def babble(self, on: bool = True) -> None:
        """Send an endless stream of junk and answer nothing, or stop doing so."""
        self._babbling = on
        if self._thread:
            os.write(self._wake, b"!")

    def _serve(self) -> None:
        while True:
            pause_s = _BABBLE_PAUSE_S if self._babbling else None
            readable, _, _ = select.select([self._ours, self._woken], [], [], pause_s)
            if self._woken in readable and not os.read(self._woken, 64):
                return
            data = os.read(self._ours, 4096) if self._ours in readable else b""
            self._write(os.urandom(200) if self._babbling else self._receive(data))

    def _receive(self, data: bytes) -> bytes:
        with self._lock:
            before = self.key
            reply = self._logic.receive(data, self._now_ms())
            if self.key and not before:
                self.on_paired(self.key)
            return reply

    def _write(self, data: bytes) -> None:
        with contextlib.suppress(BlockingIOError):  # as on a wire, what nobody reads is lost
            os.write(self._ours, data)
