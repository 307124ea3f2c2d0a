"""Taking access away. Each way of doing so leaves a signed tombstone that outlasts a restore."""

import hmac
import time
from collections.abc import Sequence
from math import inf

import msgspec

from heatprint.errors import HeatprintError
from heatprint.wire.messages import Tombstone, TombstoneKind
from heatprint_host import audit, records
from heatprint_host.enrollment import states
from heatprint_host.keys import new_id
from heatprint_host.site import Site
from heatprint_host.store import queries, tables
from heatprint_host.store.transaction import Row, Transaction


class Progress(msgspec.Struct, frozen=True):
    """How far a revocation or an erasure has spread."""

    subject: str
    kind: str
    confirmed: list[str]  # terminals, by name
    waiting: list[str]
    refitting: bool  # a model that was fitted on the person has yet to be replaced
    pending: bool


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
    _issue(tx, subject, kind, number)


def narrow(tx: Transaction, person: str) -> None:
    """Mark a suspension, or the loss of a card or a group, so that it overtakes any transfer."""
    _issue(tx, f"{person}.{new_id()}", "narrowed", tx.head.revision)


def adopt(tx: Transaction, tombstones: Sequence[Tombstone]) -> None:
    """Act again on tombstones that this site issued and then lost in a restore."""
    for stone in tombstones:
        known = tx.row(tables.tombstones, subject=stone.subject)
        if stone.kind == "narrowed" and not known:
            _suspend(tx, stone)
        elif not known or (known.kind, stone.kind) == ("revoked", "erased"):
            bury(tx, stone.subject, stone.kind, cause="restore")


def check_signed(tx: Transaction, tombstones: Sequence[Tombstone]) -> None:
    for stone in tombstones:
        if not hmac.compare_digest(stone.signature, _signature(tx, stone.subject, stone.kind)):
            raise HeatprintError("a tombstone that this site never signed")


def progress(site: Site, subject: str) -> Progress:
    """For a person who is revoked or erased."""
    with site.reading() as tx:
        (stone,) = tx.rows(tables.tombstones, subject=subject)
        return _progress(stone, queries.confirmations(tx))


def pending(site: Site, limit: int = 50) -> list[Progress]:
    """The newest revocations and erasures that are not complete everywhere."""
    with site.reading() as tx:
        terminals = queries.confirmations(tx)
        buried = min((terminal.buried for terminal in terminals), default=tx.head.revision)
        revision = min((terminal.revision for terminal in terminals), default=tx.head.revision)
        stones = queries.unconfirmed_tombstones(tx, buried, revision, limit)
        return [_progress(stone, terminals) for stone in stones]


def _issue(tx: Transaction, subject: str, kind: TombstoneKind, number: int) -> None:
    settled = None if kind == "erased" and tx.row(tables.fitted, person=subject) else number
    stone = {"subject": subject, "kind": kind, "number": number, "settled": settled}
    tx.delete(tables.tombstones, subject=subject)
    tx.insert(tables.tombstones, stone | {"signature": _signature(tx, subject, kind)})


def _suspend(tx: Transaction, stone: Tombstone) -> None:
    """What the person lost is no longer known, so they stay out until an admin has looked."""
    number, person = tx.next_revision(), {"id": stone.about, "status": ["active", "suspended"]}
    if tx.update(tables.people, person, status="suspended", revision=number):
        audit.note(tx, "person_suspended", person=stone.about, cause="restore")
    _issue(tx, stone.subject, stone.kind, number)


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


def _signature(tx: Transaction, subject: str, kind: str) -> bytes:
    """Ed25519 gives the same data the same signature, so one is checked by making it again."""
    return tx.keys.signer.sign(f"heatprint tombstone {kind} {subject}".encode())


def _progress(stone: Row, terminals: Sequence[Row]) -> Progress:
    confirmed: list[str] = []
    waiting: list[str] = []
    for name, revision, buried in terminals:
        done = (
            revision >= (stone.settled or inf) if stone.kind == "erased" else buried >= stone.number
        )
        (confirmed if done else waiting).append(name)
    refitting = stone.settled is None
    return Progress(
        stone.subject, stone.kind, confirmed, waiting, refitting, refitting or bool(waiting)
    )
