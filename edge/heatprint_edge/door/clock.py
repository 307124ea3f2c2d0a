"""The time of day, if the terminal can trust it.

A Pi starts at 1970, or at the moment when it last shut down, and nothing marks either as wrong.
So the time of day is the host's, carried forward on the monotonic clock until the next boot.
"""

from typing import NamedTuple

import msgspec

_EARLIEST_UTC = 1_735_689_600.0  # 2025: a host that says less has lost its own clock
_DRIFT_S = 2.0


class Now(NamedTuple):
    monotonic_s: float
    utc: float | None  # None while the clock is untrusted


class Anchor(msgspec.Struct, frozen=True):
    """One moment on both clocks."""

    boot: str
    monotonic_s: float
    utc: float


class SiteClock:
    def __init__(self, boot: str, has_battery: bool, anchor: Anchor | None = None) -> None:
        self.anchor = anchor
        self._boot = boot
        self._has_battery = has_battery

    def hear(self, host_utc: float, monotonic_s: float) -> None:
        """Follow the host. The anchor is stored, so it moves only when it has to."""
        own_utc = self._carried(monotonic_s)
        if host_utc >= _EARLIEST_UTC and (own_utc is None or abs(own_utc - host_utc) > _DRIFT_S):
            self.anchor = Anchor(self._boot, monotonic_s, host_utc)

    def now(self, monotonic_s: float, system_utc: float) -> Now:
        utc = self._carried(monotonic_s)
        if utc is None and self._has_battery and self.anchor and system_utc >= self.anchor.utc:
            utc = system_utc
        return Now(monotonic_s, utc)

    def _carried(self, monotonic_s: float) -> float | None:
        if self.anchor is None or self.anchor.boot != self._boot:
            return None
        return self.anchor.utc + monotonic_s - self.anchor.monotonic_s
