"""A thread for slow work, so that terminals never wait for it."""

import logging
import threading
from collections.abc import Callable

from heatprint.errors import HeatprintError

_REST_S = 5.0

log = logging.getLogger(__name__)


class Worker(threading.Thread):
    """Repeats a job for as long as it finds something to do, then rests until it is poked."""

    def __init__(self, name: str, job: Callable[[], bool]) -> None:
        super().__init__(name=name, daemon=True)
        self.fault: str | None = None
        self._job = job
        self._poked = threading.Event()
        self._stopping = threading.Event()

    def poke(self) -> None:
        self._poked.set()

    def stop(self) -> None:
        self._stopping.set()
        self._poked.set()

    def run(self) -> None:
        while not self._stopping.is_set():
            self._poked.clear()
            try:
                busy, self.fault = self._job(), None
            except Exception as error:  # the job's state is in the database, so it can be retried
                self._failed(error)
                self._stopping.wait(_REST_S)
            else:
                self._poked.wait(0 if busy else _REST_S)

    def _failed(self, error: Exception) -> None:
        expected = isinstance(error, HeatprintError)
        fault = str(error) if expected else type(error).__name__  # its text might hold data
        if fault != self.fault:
            log.error("%s failed: %s", self.name, fault, exc_info=not expected)
        self.fault = fault
