"""What the door remembers across a restart: lockouts, and the time of day."""

import msgspec

from heatprint.disk import write_private
from heatprint.errors import HeatprintError
from heatprint.packing import Format
from heatprint_edge.door.clock import Anchor, SiteClock
from heatprint_edge.door.lockout import DOOR, Lockouts, Strikes
from heatprint_edge.settings import Settings


class _Stored(msgspec.Struct):
    strikes: dict[str, Strikes] = {}
    anchor: Anchor | None = None


_FORMAT = Format("door memory", 1, _Stored)
_RETRY_S = 1.0


class Memory:
    def __init__(self, settings: Settings, boot: str, now_s: float) -> None:
        self.fault: str | None = None  # why changes are not reaching the disk
        self.healed = False  # whether a damaged file had to be replaced
        self._path = settings.state / "door.memory"
        stored = self._load(settings)
        self.lockouts = Lockouts(settings.lockout, stored.strikes, now_s)
        self.clock = SiteClock(boot, settings.entry.battery_clock, stored.anchor)
        self._saved = None if self.healed else (self.lockouts.changes, stored.anchor)
        self._retry_s = now_s

    def save(self, now_s: float) -> None:
        """Write whatever has changed."""
        current = self.lockouts.changes, self.clock.anchor
        if current == self._saved or now_s < self._retry_s:
            return
        stored = _Stored(self.lockouts.strikes(now_s), self.clock.anchor)
        try:
            write_private(self._path, _FORMAT.dump(stored))
            self._saved, self.fault = current, None
        except OSError as error:
            self.fault = f"cannot write {self._path}: {error.strerror}"
            self._retry_s = now_s + _RETRY_S

    def doubt_disk(self) -> None:
        """Write again although nothing has changed, so that `fault` tells when the disk is back."""
        self._saved = None

    def _load(self, settings: Settings) -> _Stored:
        try:
            return _FORMAT.load(self._path.read_bytes())
        except FileNotFoundError:
            return _Stored()
        except (HeatprintError, OSError):
            self.healed = True  # who was locked out is unknown, so everybody waits once
            return _Stored({DOOR: Strikes(wait_s=settings.lockout.door_s)})
