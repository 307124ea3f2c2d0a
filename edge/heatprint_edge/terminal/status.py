"""How the running daemon answers commands on its own machine, such as `doctor`.

It uses sockets and not a file, because a socket works on a full disk too, and answers only while
the daemon's main loop is turning.
"""

import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import msgspec

from heatprint.errors import HeatprintError
from heatprint.support.packing import Format

# Each request has a socket of its own, so connecting is all the asking. The answer is a Status.
Request = Literal["status", "end-lockouts", "commission"]

_ANSWER_S = 5.0


class Status(msgspec.Struct, frozen=True):
    """A running daemon's answer to a command on the same machine."""

    faults: dict[str, str]  # each part that is not well, and what is wrong with it


_FORMAT = Format("door status", 1, Status)


class StatusServer:
    """A Unix socket in the state folder, on which the daemon answers one kind of command."""

    def __init__(self, state: Path, request: Request = "status") -> None:
        self._state, self._request = state, request
        self._listener: socket.socket | None = None

    def answer(self, status: Callable[[], Status]) -> None:
        """Answer one asker, if there is one."""
        with suppress(OSError):  # nobody is asking, or the disk has no room for the name yet
            self._listener = self._listener or self._listen()
            with self._listener.accept()[0] as asker:
                asker.send(_FORMAT.dump(status()), socket.MSG_DONTWAIT)

    def close(self) -> None:
        if self._listener:
            self._listener.close()

    def _listen(self) -> socket.socket:
        with _opened(self._state) as folder:
            address = _address(folder, self._request)
            Path(address).unlink(missing_ok=True)
            listener = socket.create_server(address, family=socket.AF_UNIX)
        listener.setblocking(False)
        return listener


def ask_status(state: Path, request: Request = "status") -> Status | None:
    """The running daemon's status, or None if none runs. Raises TimeoutError if it is stuck."""
    with socket.socket(socket.AF_UNIX) as asker:
        asker.settimeout(_ANSWER_S)
        try:
            with _opened(state) as folder:
                asker.connect(_address(folder, request))
            answer = asker.recv(1 << 16)
        except (FileNotFoundError, ConnectionError):
            return None
    return _FORMAT.load(answer) if answer else None


def tell_daemon(state: Path, request: Request) -> Status:
    """Have the running daemon carry out a request, and return its status afterwards."""
    if not (status := ask_status(state, request)):
        raise HeatprintError("the daemon is not running: start it first")
    return status


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _address(folder: int, request: Request) -> str:
    """Reach the socket through its open folder, since its path may be only 107 bytes long."""
    return f"/proc/self/fd/{folder}/{request}.socket"
