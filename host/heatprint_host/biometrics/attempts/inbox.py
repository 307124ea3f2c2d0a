"""Captures that terminals have offered, held in memory until a background job has dealt with them.

The loop that serves terminals only puts them here, so that no event or gallery waits for one.
"""

import queue
import time
from typing import NamedTuple

from heatprint.errors import BadInput
from heatprint.wire.messages import MAX_OFFER_BYTES, OFFER_EVERY_S, Offer
from heatprint_host.access import doors
from heatprint_host.backup import restore_hold
from heatprint_host.biometrics import hands, refreshing
from heatprint_host.biometrics.attempts import kept
from heatprint_host.people import records
from heatprint_host.site import Site
from heatprint_host.store import queries
from heatprint_host.store.transaction import Transaction

MAX_WAITING_BYTES = 64 << 20
MAX_WAITING = 500
_MAX_REASON_LETTERS = 40


class _Offered(NamedTuple):
    door: str
    terminal: str
    offer: Offer


class Inbox:
    """One thread calls `put`, and another calls `take_one`."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._waiting: queue.SimpleQueue[_Offered] = queue.SimpleQueue()
        self._put_bytes = self._taken_bytes = 0  # each is written by one thread only
        self._next_s: dict[str, float] = {}  # by terminal

    def __len__(self) -> int:
        return self._waiting.qsize()

    def put(self, door: str, terminal: str, offer: Offer) -> bool:
        """Whether the capture was taken. It is dropped if it is unwanted or past a limit."""
        size, now_s, reason = len(offer.capture), time.monotonic(), offer.decision.reason or ""
        if size > MAX_OFFER_BYTES:
            raise BadInput(f"a capture may have {MAX_OFFER_BYTES >> 20} MiB")
        if len(reason) > _MAX_REASON_LETTERS or not reason.isprintable():
            raise BadInput(f"a reason is a line of up to {_MAX_REASON_LETTERS} letters")
        full = self._put_bytes - self._taken_bytes + size > MAX_WAITING_BYTES
        full |= len(self) >= MAX_WAITING
        if full or now_s < self._next_s.get(terminal, 0) or not self._site.settings.attempts.wanted:
            return False
        self._next_s[terminal] = now_s + OFFER_EVERY_S
        self._put_bytes += size
        self._waiting.put(_Offered(door, terminal, offer))
        return True

    def take_one(self) -> bool:
        """Keep a capture and refresh from it, as the site has chosen. False if none waits."""
        if not self:
            return False
        door, terminal, offer = self._waiting.get()
        self._taken_bytes += len(offer.capture)
        site, chosen, decision = self._site, self._site.settings.attempts, offer.decision
        if not (capture := hands.received_capture(offer.capture)):
            return True
        with site.writing() as tx:
            if not _could_be_at(tx, door, decision.person or "", capture.kind):
                return True
            if chosen.keep_days:
                kept.add(tx, door, capture.kind, offer, chosen)
        if chosen.refresh_templates and (decision.outcome, decision.claim) == ("accept", "card"):
            refreshing.consider(
                site, decision.person or "", capture, door, terminal, offer.threshold
            )
        return True


def _could_be_at(tx: Transaction, door_name: str, person: str, sensor: str) -> bool:
    """A terminal speaks only for those whom its door admits with a hand, and so have consented."""
    door = doors.load(tx).get(door_name)
    if not (door and door.sensor == sensor and person.isalnum()) or restore_hold.is_on(tx):
        return False
    active = [row for row in records.rows_of(tx, [person]) if row.status == "active"]
    groups = records.groups_of(tx, active).get(person, set())
    enrolled = any(hand.sensor == sensor for hand in queries.hands_of(tx, [person]))
    return enrolled and not groups.isdisjoint(door.allows)
