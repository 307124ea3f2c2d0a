"""What a terminal reports to the host. People appear only as opaque ids."""

from typing import Literal

import msgspec

from heatprint.scale import ScoreBasis


class _Event(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, tag=str.lower):
    recorded_utc: float | None  # None while the terminal's clock is untrusted


class Decision(_Event, frozen=True):
    outcome: Literal["accept", "reject"]
    reason: str | None = None
    person: str | None = None
    score: float | None = None
    score_basis: ScoreBasis | None = None
    liveness: Literal["passed", "failed", "not_checked"] = "not_checked"
    held_s: float | None = None


class Alarm(_Event, frozen=True):
    alarm: str
    active: bool = True
    person: str | None = None


class Gap(_Event, frozen=True):
    """Events that the terminal had to drop."""

    lost: int


Event = Decision | Alarm | Gap
