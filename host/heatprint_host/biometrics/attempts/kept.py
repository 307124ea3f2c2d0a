"""The table of kept attempts, each with its capture sealed under the claimed person's key."""

import time

import msgspec

from heatprint.errors import NotFound
from heatprint.recognition.captures import CAPTURE, Capture
from heatprint.support.sealing import seal, unseal
from heatprint.wire.messages import Offer
from heatprint_host.keys.key_file import new_id
from heatprint_host.people import records
from heatprint_host.settings import Attempts
from heatprint_host.site import Site
from heatprint_host.store import queries, tables
from heatprint_host.store.transaction import Transaction, chunks
from heatprint_host.support import names
from heatprint_host.support.dates import DAY_S

MAX_A_PERSON = 100  # so that one person's tries cannot push out everybody else's
_LABEL = "an attempt"


class KeptAttempt(msgspec.Struct, frozen=True):
    """An attempt as its terminal reported it."""

    id: str
    person: str
    door: str
    sensor: str
    received_utc: float
    outcome: str
    reason: str | None
    score: float | None
    threshold: float
    simulated: bool


def add(tx: Transaction, door: str, sensor: str, offer: Offer, chosen: Attempts) -> None:
    """Keep the offered attempt, and drop the oldest ones that are then past a limit."""
    decision = offer.decision
    person = records.row_of(tx, decision.person or "")
    told = decision.outcome, decision.reason, decision.score, offer.threshold, offer.simulated
    attempt = KeptAttempt(new_id(), person.id, door, sensor, time.time(), *told)
    sealed = seal(records.key_of(tx, person), offer.capture, _LABEL)
    stored = {"size_bytes": len(sealed), "sealed": sealed}
    tx.insert(tables.attempts, msgspec.structs.asdict(attempt) | stored)
    tx.delete(tables.attempts, id=[one.id for one in _rows(tx, person=person.id)[MAX_A_PERSON:]])
    expire(tx, chosen)


def listing(site: Site, **where: str | None) -> list[KeptAttempt]:
    """Newest first. A field that is given, and not None, must have that value."""
    given = {field: names.clean(value, field) for field, value in where.items() if value}
    with site.reading() as tx:
        since_utc = _oldest_utc(site.settings.attempts)
        return [one for one in _rows(tx, **given) if one.received_utc > since_utc]


def get(site: Site, attempt: str) -> KeptAttempt:
    if found := attempt and listing(site, id=attempt):
        return found[0]
    raise NotFound("that attempt is no longer kept")


def of_person(tx: Transaction, person: str) -> list[KeptAttempt]:
    """All that are stored, even those that are due to be deleted."""
    return _rows(tx, person=person)


def capture(site: Site, attempt: KeptAttempt) -> Capture | None:
    """None if it has been deleted since it was listed."""
    with site.reading() as tx:
        if not (row := tx.row(tables.attempts, id=attempt.id)):
            return None
        key = records.key_of(tx, records.row_of(tx, row.person))
    return CAPTURE.load(unseal(key, row.sealed, _LABEL))


def expire(tx: Transaction, chosen: Attempts) -> None:
    """Delete those that are too old, and the oldest of those for which there is no room.

    One dated in the future was taken under a wrong clock, and would otherwise stay too long.
    """
    latest_utc = time.time() + DAY_S if chosen.keep_days else 0
    due = queries.attempts_due(tx, _oldest_utc(chosen), latest_utc, chosen.most_mib << 20)
    for some in chunks(due):
        tx.delete(tables.attempts, id=some)


def erase_all(tx: Transaction, person: str) -> None:
    tx.delete(tables.attempts, person=person)


def _oldest_utc(chosen: Attempts) -> float:
    return time.time() - chosen.keep_days * DAY_S


def _rows(tx: Transaction, **where: str) -> list[KeptAttempt]:
    rows = queries.without_sealed(tx, tables.attempts, **where)
    found = (msgspec.convert(row, KeptAttempt, from_attributes=True) for row in rows)
    return sorted(found, key=lambda attempt: -attempt.received_utc)
