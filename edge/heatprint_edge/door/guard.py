"""Alarms about the door itself: forced open, held open, and tampered with."""

from dataclasses import dataclass

from heatprint.events import Alarm, Event, Release
from heatprint.wire.door_board import Report
from heatprint_edge.door.clock import Now
from heatprint_edge.settings import DoorSettings

# A door pulled in the last instant of an unlock shows as open only after the lock shows as locked.
_GRACE_S = 1.0


@dataclass(frozen=True)
class Relock:
    """End an unlock early: the door has shut again, and nobody should follow."""


class Guard:
    def __init__(self, settings: DoorSettings) -> None:
        self.alarms: frozenset[str] = frozenset()
        # A panel opens the lock without telling its reader, so it has to watch the door too.
        self._watches_door = settings.contact and settings.output == "lock"
        self._held_open_s = settings.held_open_s
        self._last: Report | None = None
        self._free_until_s = float("-inf")
        self._opened_s = 0.0

    def step(self, report: Report, now: Now) -> list[Event | Relock]:
        if self._last is None:
            self._opened_s = now.monotonic_s
        # How a door that is found open came to be so is unknown, and not called forced.
        last = self._last or Report(door_open=report.door_open)
        self._last = report
        effects: list[Event | Relock] = []
        if report.exit:
            effects.append(Release("exit_button", recorded_utc=now.utc))
        alarms = {"tamper"} if report.tamper else set()
        if self._watches_door:
            alarms |= self._door_alarms(last, report, now.monotonic_s)
            if last.door_open and not report.door_open and report.unlocked:
                effects.append(Relock())
        effects += [
            Alarm(name, name in alarms, recorded_utc=now.utc)
            for name in sorted(alarms ^ self.alarms)
        ]
        self.alarms = frozenset(alarms)
        return effects

    def _door_alarms(self, last: Report, report: Report, now_s: float) -> set[str]:
        if last.unlocked or report.unlocked or report.exit:
            self._free_until_s = now_s + _GRACE_S
        if not report.door_open:
            return set()
        alarms = {"forced_open"} & self.alarms
        if not last.door_open:
            self._opened_s = now_s
            if now_s > self._free_until_s:
                alarms.add("forced_open")
        if now_s - self._opened_s >= self._held_open_s:
            alarms.add("held_open")
        return alarms
