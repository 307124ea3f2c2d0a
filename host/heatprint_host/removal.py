"""Taking access away. Each way of doing so leaves a signed tombstone that outlasts a restore."""

import time
from collections.abc import Sequence
from itertools import islice
from math import inf

import msgspec

from heatprint.wire.messages import TombstoneKind
from heatprint_host import audit, records, tombstones
from heatprint_host.enrollment import states
from heatprint_host.names import some
from heatprint_host.site import Site
from heatprint_host.store import queries, tables
from heatprint_host.store.transaction import Row, Transaction


class Progress(msgspec.Struct, frozen=True):
    """How far a revocation or an erasure has spread. Terminals are given by name."""

    subject: str
    kind: str
    confirmed: list[str]
    waiting: list[str]
    unwiped: list[str]  # revoked terminals that may still hold the subject
    written_off: list[str]  # the same, but an admin has given up waiting for them
    refitting: bool  # a model that was fitted on the person has yet to be replaced
    pending: bool

    @property
    def summary(self) -> str:
        parts = {
            "waiting for a refit of the models that were fitted on them": self.refitting,
            f"waiting for {some(self.waiting)}": self.waiting and not self.refitting,
            "confirmed by every terminal in service": not (self.waiting or self.refitting),
            f"revoked and not known to be wiped: {some(self.unwiped)}": self.unwiped,
            f"written off and not known to be wiped: {some(self.written_off)}": self.written_off,
        }
        return "; ".join(text for text, applies in parts.items() if applies)


def revoke(site: Site, person: str) -> None:
    """Take the person off every door for good. Their data is erased when retention ends."""
    with site.writing() as tx:
        if records.row_of(tx, person).status in ("active", "suspended"):
            bury(tx, person, "revoked")


def erase(site: Site, person: str) -> None:
    """Destroy the person's key, and all that was sealed under it or fitted on them."""
    with site.writing() as tx:
        if records.row_of(tx, person).status != "erased":
            bury(tx, person, "erased")


def bury(tx: Transaction, subject: str, kind: TombstoneKind, **detail: object) -> None:
    number = tx.next_revision()
    if kind == "key":
        tx.update(tables.terminals, {"id": subject}, status="revoked")
        tx.delete(tables.subscribers, id=subject)
        states.close(tx, "cancelled", "terminal_revoked", terminal=subject)
        tx.head.layout += 1
        audit.note(tx, "key_revoked", terminal=subject, **detail)
    else:
        if row := tx.row(tables.people, id=subject):  # a restored site may never have known them
            (_erase if kind == "erased" else _revoke)(tx, row)
            tx.update(tables.people, {"id": subject}, status=kind, revision=number)
        audit.note(tx, f"person_{kind}", person=subject, **detail)
    tombstones.issue(tx, subject, kind, number)


def progress(site: Site, subject: str) -> Progress:
    """For a person who is revoked or erased."""
    with site.reading() as tx:
        return _progress(queries.tombstone(tx, subject), *queries.confirmations(tx))


def pending(site: Site, limit: int = 50) -> list[Progress]:
    """The newest revocations and erasures that are not complete everywhere."""
    with site.reading() as tx:
        active, revoked = queries.confirmations(tx)
        awaited = [terminal for terminal in revoked if terminal.disposal is None]
        stones = queries.unconfirmed_tombstones(tx, active, awaited)
        spreads = (_progress(stone, active, revoked) for stone in stones)
        return list(islice((spread for spread in spreads if spread.pending), limit))


def _revoke(tx: Transaction, row: Row) -> None:
    _take_off_doors(tx, row)
    details = records.read(tx, row).details
    tx.insert_tuples(tables.handles, records.handle_rows(tx, row.serial, details, "revoked"))
    tx.update(tables.people, {"id": row.id}, leaves_utc=min(row.leaves_utc or inf, time.time()))


def _erase(tx: Transaction, row: Row) -> None:
    _take_off_doors(tx, row)
    for table in (tables.hands, tables.templates, tables.enrollments):
        tx.delete(table, person=row.id)
    tx.update(tables.people, {"id": row.id}, key=None, sealed=None, leaves_utc=None, used_utc=None)
    fitted_on_them = [fit.model for fit in tx.rows(tables.fitted, person=row.id)]
    tx.update(tables.models, {"id": fitted_on_them}, stale=True)
    tx.destroyed = True


def _take_off_doors(tx: Transaction, row: Row) -> None:
    tx.delete(tables.handles, serial=row.serial)
    tx.delete(tables.memberships, person=row.id)
    states.close(tx, "cancelled", "person_removed", person=row.id)


def _progress(stone: Row, active: Sequence[Row], revoked: Sequence[Row]) -> Progress:
    erased, needed = stone.kind == "erased", stone.settled or inf
    confirmed: list[str] = []
    waiting: list[str] = []
    for name, revision, buried in active:
        (confirmed if (revision if erased else buried) >= needed else waiting).append(name)
    holders = [
        one
        for one in revoked
        if (one.revision if erased else one.buried) < needed
        and (one.id == stone.subject or (stone.added or inf) <= one.revoked)
    ]
    unwiped = [one.name for one in holders if one.disposal is None]
    written_off = [one.name for one in holders if one.disposal]
    refitting = stone.settled is None
    pending = bool(refitting or waiting or unwiped)
    return Progress(
        stone.subject, stone.kind, confirmed, waiting, unwiped, written_off, refitting, pending
    )
