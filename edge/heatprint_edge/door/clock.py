"""The time of day, and how sure of it the terminal can be.

A Pi starts at 1970, or at the moment when it last shut down, and nothing marks either as wrong.
So the time of day comes from a time server or from the host, and is carried forward on the
monotonic clock. A clock that has lost the time is nearly always behind, so one that is ahead is
never ignored. Where the time is in doubt, the terminal works with the span in which it must lie.
"""

from typing import NamedTuple

import msgspec
from msgspec.structs import replace

_EARLIEST_UTC = 1_735_689_600.0  # 2025: a clock that says less has lost the time
_DRIFT_S = 2.0
_AGREEMENT_S = 300.0  # clocks that differ by more contradict each other
_ANCHOR_EVERY_S = 3600.0  # after a power cut, the stored anchor is the last time that is known
_LONGEST_POWER_CUT_S = 30 * 86_400.0

_ONLY_PLAIN_ACCESS = "only people whose access does not depend on it pass"


class Now(NamedTuple):
    """One moment: always on the monotonic clock, and in UTC as far as that is known."""

    monotonic_s: float
    utc: float | None  # None while the time is in doubt
    between_utc: tuple[float, float] | None = None  # then: the earliest and latest that it can be


class Anchor(msgspec.Struct, frozen=True):
    """The last time of day that was trusted, and what the monotonic clock said at that moment."""

    boot: str
    monotonic_s: float
    utc: float
    exact: bool = True  # False after a power cut: `utc` is then only the earliest that it can be

    def carried_to(self, monotonic_s: float) -> float:
        return self.utc + monotonic_s - self.monotonic_s


class SiteClock:
    """Weighs the host's time, the system's, and the last time that the terminal trusted."""

    def __init__(self, boot: str, has_battery: bool, anchor: Anchor | None = None) -> None:
        if anchor and anchor.boot != boot:
            anchor = Anchor(boot, 0.0, anchor.utc, exact=False)
        self.anchor = anchor  # this is stored, so it moves only when it has to
        self.fault: str | None = None  # what was wrong with the time at the last `now`
        self._boot = boot
        self._has_battery = has_battery
        self._host: Anchor | None = None

    def hear(self, host_utc: float, monotonic_s: float) -> None:
        if host_utc >= _EARLIEST_UTC:
            self._host = Anchor(self._boot, monotonic_s, host_utc)

    def now(self, monotonic_s: float, system_utc: float, synchronised: bool = False) -> Now:
        """The time. `synchronised` says that a time server has set the system's clock."""
        host_utc = self._host.carried_to(monotonic_s) if self._host else None
        if synchronised and system_utc >= _EARLIEST_UTC:
            self._follow(monotonic_s, system_utc)
        elif trusted_utc := self._choose(monotonic_s, host_utc, system_utc):
            self._follow(monotonic_s, trusted_utc)
        if not self.anchor:
            self.fault = f"the time is unknown: {_ONLY_PLAIN_ACCESS}"
            return Now(monotonic_s, None)

        own_utc = self.anchor.carried_to(monotonic_s)
        if monotonic_s - self.anchor.monotonic_s >= _ANCHOR_EVERY_S:
            self.anchor = replace(self.anchor, monotonic_s=monotonic_s, utc=own_utc)
        self.fault = self._fault(own_utc, host_utc, system_utc)
        earliest_utc, latest_utc = own_utc, max(own_utc, system_utc)
        if host_utc and not _agree(own_utc, system_utc):  # else the host is outvoted
            earliest_utc = min(own_utc, host_utc)
        if host_utc and not synchronised:  # one that has jumped ahead may have been put right
            latest_utc = max(latest_utc, host_utc)
        if not self.anchor.exact:
            latest_utc += _LONGEST_POWER_CUT_S
        if _agree(earliest_utc, latest_utc):
            return Now(monotonic_s, own_utc)
        return Now(monotonic_s, None, (earliest_utc, latest_utc))

    def _choose(
        self, monotonic_s: float, host_utc: float | None, system_utc: float
    ) -> float | None:
        """Which clock's reading to trust, or None to go on carrying the anchor forward.

        The host is trusted if another clock agrees with it. Alone, it may only move the time
        forward, and not even that if the anchor and the system's clock agree with each other.
        A battery clock is trusted after a power cut, unless it has gone backwards.
        """
        if not self.anchor:
            return host_utc
        own_utc = self.anchor.carried_to(monotonic_s)
        no_earlier_utc = own_utc - _AGREEMENT_S
        if host_utc and (_agree(host_utc, own_utc) or _agree(host_utc, system_utc)):
            return host_utc
        confirmed = self.anchor.exact and _agree(own_utc, system_utc)
        if host_utc and host_utc > own_utc and not confirmed:
            return host_utc
        if self._has_battery and not self.anchor.exact and system_utc >= no_earlier_utc:
            return system_utc
        return None

    def _follow(self, monotonic_s: float, trusted_utc: float) -> None:
        known = self.anchor if self.anchor and self.anchor.exact else None
        if not known or abs(known.carried_to(monotonic_s) - trusted_utc) > _DRIFT_S:
            self.anchor = Anchor(self._boot, monotonic_s, trusted_utc)

    def _fault(self, own_utc: float, host_utc: float | None, system_utc: float) -> str | None:
        if host_utc and abs(behind_s := max(own_utc, system_utc) - host_utc) > _AGREEMENT_S:
            side = "behind" if behind_s > 0 else "ahead of"
            return f"the host's clock is {_in_words(abs(behind_s))} {side} this terminal's"
        if self.anchor and not self.anchor.exact:
            return f"the time is unknown since the power was off: {_ONLY_PLAIN_ACCESS}"
        if (ahead_s := system_utc - own_utc) > _AGREEMENT_S:
            return f"this terminal's clock is {_in_words(ahead_s)} ahead of the host's"
        return None


def _agree(one_utc: float, other_utc: float) -> bool:
    return abs(one_utc - other_utc) <= _AGREEMENT_S


def _in_words(seconds: float) -> str:
    for unit, unit_s in (("days", 86_400), ("hours", 3600)):
        if seconds >= 2 * unit_s:
            return f"{seconds / unit_s:.0f} {unit}"
    return f"{seconds / 60:.0f} minutes"
