"""What is wrong with a running terminal, part by part."""

from dataclasses import dataclass

from heatprint.events import Alarm
from heatprint_edge.door.claims import MAX_HAND_ONLY, too_old
from heatprint_edge.door.clock import Now
from heatprint_edge.settings import Settings
from heatprint_edge.sync.replica import Replica

# The door still decides without these, and the host can see for itself that it is not heard.
WARNINGS = ("host", "clock")


def gallery_faults(replica: Replica, settings: Settings) -> dict[str, str | None]:
    stale = None
    if too_old(replica, settings.entry):
        days = settings.entry.max_gallery_age_days
        stale = f"no gallery from the host in the last {days:g} days: everyone is refused"
    crowded = None
    if settings.entry.hand_only and len(replica) > MAX_HAND_ONLY:
        crowded = f"hand-only entry is off: this door has more than {MAX_HAND_ONLY} people"
    return {"gallery": stale, "hand_only": crowded}


def sensor_mismatch(replica: Replica, settings: Settings) -> str | None:
    ours = "plate" if settings.plate else "camera"
    if replica.setup.door and replica.setup.sensor != ours:
        return f"the host has this door down for a {replica.setup.sensor}, but it has a {ours}"
    return None


@dataclass
class FaultAlarms:
    """An alarm when a part fails, and another when it has recovered."""

    _failed: frozenset[str] = frozenset()

    def step(self, faults: dict[str, str], now: Now) -> list[Alarm]:
        failed = frozenset(faults).difference(WARNINGS)
        changed, self._failed = sorted(failed ^ self._failed), failed
        return [
            Alarm(f"{part}_fault", part in failed, detail=faults.get(part), recorded_utc=now.utc)
            for part in changed
        ]
