"""Waits after repeated failures, so that nobody can keep trying until chance lets them in."""

from collections.abc import Mapping

import msgspec

from heatprint_edge.terminal.settings import LockoutSettings

# Who may be locked out, beside a person. These names are stored, and appear in alarms.
DOOR = "the door"  # everybody, after many failed hands
# Anyone can present unknown cards, so those stop only the people whom a guessed card would let in.
CARD_ONLY = "card-only entry"
SEARCH = "hand-only entry"  # nobody is claimed there, so its failures count as one person's

_MOST_DOUBLINGS = 4


class FailureCount(msgspec.Struct, frozen=True, array_like=True):
    """One person's or the door's failures in a row, as they are stored across a restart."""

    failures: int = 0
    wait_s: float = 0.0  # what is left of a lockout


class Lockouts:
    """Failures in a row, for each person and for the door. Waits run on powered-on time."""

    def __init__(
        self, settings: LockoutSettings, stored: Mapping[str, FailureCount], now_s: float
    ) -> None:
        self.changes = 0  # grows whenever `counts` is worth storing again
        self._settings = settings
        self._failures = {who: count.failures for who, count in stored.items()}
        self._until_s = {who: now_s + own.wait_s for who, own in stored.items() if own.wait_s > 0}

    def holds(self, who: str, now_s: float) -> bool:
        return now_s < self._until_s.get(who, now_s)

    def fail(self, who: str | None, now_s: float) -> list[str]:
        """Count a failure, and return those whom it locks out.

        `who` is the person whose hand failed, or SEARCH, or None for an unknown card or ID.
        """
        locked = []
        if who is not None and (excess := self._count(who) - self._settings.person_failures) >= 0:
            self._until_s[who] = now_s + self._settings.person_s * 2 ** min(excess, _MOST_DOUBLINGS)
            locked.append(who)
        counted = [CARD_ONLY] if who is None else [DOOR, CARD_ONLY]
        full = [group for group in counted if self._count(group) >= self._settings.door_failures]
        # Many people share these waits, so their counts start afresh and they never grow.
        self._failures |= dict.fromkeys(full, 0)
        if full:  # the door's wait covers card-only entry too
            self._until_s[full[0]] = now_s + self._settings.door_s
            locked.append(full[0])
        return locked

    def succeed(self, who: str) -> None:
        """Someone got in, which ends their run of failures and the door's, but no wait."""
        for cleared in (who, DOOR, CARD_ONLY):
            if self._failures.pop(cleared, 0):
                self.changes += 1

    def release(self, now_s: float) -> list[str]:
        """End the waits that are over, and return whose they were."""
        ended = [who for who in self._until_s if not self.holds(who, now_s)]
        for who in ended:
            del self._until_s[who]
            self.changes += 1
        return ended

    def end(self) -> list[str]:
        """End every wait early, with the failures that led to it, and return whose they were."""
        ended, self._until_s = list(self._until_s), {}
        for who in ended:
            self._failures.pop(who, None)
            self.changes += 1
        return ended

    def counts(self, now_s: float) -> dict[str, FailureCount]:
        """The counts and waits in the form that is stored, and that a restart begins from."""
        return {
            who: FailureCount(
                self._failures.get(who, 0), max(self._until_s.get(who, now_s) - now_s, 0.0)
            )
            for who in self._failures | self._until_s
        }

    def _count(self, who: str) -> int:
        self._failures[who] = self._failures.get(who, 0) + 1
        self.changes += 1
        return self._failures[who]
