"""What the door keeps across a restart: lockouts, and the time of day."""

import time
from pathlib import Path

import msgspec

from heatprint.errors import HeatprintError
from heatprint.support.packing import Format
from heatprint_edge.door.clock import Anchor, Now, SiteClock
from heatprint_edge.door.lockout import DOOR, FailureCount, Lockouts
from heatprint_edge.store.mirrored import MirroredFile
from heatprint_edge.terminal.settings import Settings


class _Stored(msgspec.Struct):
    strikes: dict[str, FailureCount] = {}
    anchor: Anchor | None = None


_FORMAT = Format("door memory", 2, _Stored)
_BARE_FORMAT = Format("door memory", 1, _Stored)  # one copy, with no checksum
_ROOM_BYTES = 64 << 10  # for the failures of over a thousand people
_RETRY_S = 1.0
_SYNCHRONISED = Path("/run/systemd/timesync/synchronized")  # made by systemd-timesyncd


class PersistentState:
    """The lockouts and the clock, with their file. A full disk does not stop it being written."""

    def __init__(self, settings: Settings, boot: str, now_s: float) -> None:
        self.fault: str | None = None  # why changes are not reaching the disk
        self.healed = False  # whether a damaged file had to be replaced
        self._file = MirroredFile(settings.state / "door.memory", _ROOM_BYTES)
        stored = self._load(settings)
        self.lockouts = Lockouts(settings.lockout, stored.strikes, now_s)
        self.clock = SiteClock(boot, settings.entry.battery_clock, stored.anchor)
        self._saved: tuple[int, Anchor | None] | None = None
        self._retry_s = now_s

    def now(self) -> Now:
        """The time, by the site's clock and this machine's."""
        return self.clock.now(time.monotonic(), time.time(), _SYNCHRONISED.exists())

    def save(self, now_s: float) -> None:
        """Write whatever has changed."""
        current = self.lockouts.changes, self.clock.anchor
        if current == self._saved or now_s < self._retry_s:
            return
        stored = _Stored(self.lockouts.counts(now_s), self.clock.anchor)
        try:
            self._file.write(_FORMAT.dump(stored))
            self._saved, self.fault = current, None
        except OSError as error:
            self.fault = f"cannot write {self._file.path}: {error.strerror}"
            self._retry_s = now_s + _RETRY_S

    def _load(self, settings: Settings) -> _Stored:
        try:
            return self._read()
        except FileNotFoundError:
            return _Stored()
        except (HeatprintError, ValueError, OSError):
            self.healed = True  # who was locked out is unknown, so everybody waits once
            return _Stored({DOOR: FailureCount(wait_s=settings.lockout.door_s)})

    def _read(self) -> _Stored:
        try:
            return _FORMAT.load(self._file.read())
        except HeatprintError:
            return _BARE_FORMAT.load(self._file.path.read_bytes())
