"""What the threads that talk to the host share: their connections, and how they are stopped."""

import socket
import threading
from contextlib import closing, suppress

from heatprint_edge.sync.connection import Connection
from heatprint_edge.sync.identity import Identity


class LinkThread(threading.Thread):
    """A thread whose waits for the host can be cut short from another thread.

    It owns a pair of sockets. Each of its connections waits on one of them beside the network, so
    a byte sent to the other wakes the thread, and closing the other ends the connection.
    """

    def __init__(self, name: str, identity: Identity) -> None:
        super().__init__(name=name, daemon=True)
        self._identity = identity
        self._stopping = threading.Event()
        self._waker, self._interrupt = socket.socketpair()
        self._waker.setblocking(False)

    def stop(self) -> None:
        """End the thread at once, even if it is waiting for an answer."""
        self._stopping.set()
        self._waker.close()
        if self.ident:
            self.join()
        self._interrupt.close()

    def _connect(self, address: str) -> closing[Connection]:
        identity = self._identity
        return closing(Connection(address, identity.host_key, identity.secret_key, self._interrupt))

    def _wake(self) -> None:
        with suppress(OSError):  # it has been woken already, or it has stopped
            self._waker.send(b"!")
