"""From a restore back to service, without giving anybody access that they had lost.

A backup cannot know what was withdrawn after it. Tombstones bring back the withdrawals that a
terminal, or the replaced database, has seen. Nothing can vouch for the rest, so the site is held
until an admin approves: no gallery leaves it, nobody signs in, and the feed is silent.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial

import msgspec

from heatprint.errors import HeatprintError
from heatprint.wire.messages import Tombstone
from heatprint_host import audit, doors, names, removal, tombstones
from heatprint_host.site import Site, later_epoch
from heatprint_host.store import tables
from heatprint_host.store.transaction import Row, Transaction

HELD = "the site is on hold after a restore: run `heatprint host review`"


class Review(msgspec.Struct, frozen=True):
    held: bool
    withdrawn: list[audit.Entry]  # again, since the hold began
    heard: list[str]  # terminals that have handed back all that they know
    unheard: list[str]
    accounts: list[str]
    subscribers: list[str]


def is_held(site: Site) -> bool:
    with site.reading() as tx:
        return tx.head.held_since is not None


def start_epoch(tx: Transaction, after: int, cause: str) -> None:
    """Hold the site, and have every terminal hand back the tombstones that it has."""
    tx.head.epoch = later_epoch(max(after, tx.head.epoch))
    tx.update(tables.terminals, {"status": "active"}, revision=0, buried=0, unlock_by_utc=None)
    audit.note(tx, "epoch_started", epoch=tx.head.epoch, cause=cause)
    tx.head.held_since = tx.head.held_since or tx.head.audited


def adopt(tx: Transaction, stones: Sequence[Tombstone]) -> None:
    """Act again on tombstones that this site issued and then lost."""
    known = {row.subject: row.kind for row in _known(tx, stones)}
    lost = [
        stone
        for stone in stones
        if stone.subject not in known or (known[stone.subject], stone.kind) == ("revoked", "erased")
    ]
    closers = _closers(tx) if lost else {}
    for stone in lost:
        if stone.kind == "narrowed":
            closers.pop(stone.about, partial(_close_other, tx, stone.about))()
            tombstones.issue(tx, stone.subject, stone.kind, tx.next_revision())
        else:
            removal.bury(tx, stone.subject, stone.kind, cause="restore")


def review(site: Site) -> Review:
    with site.reading() as tx:
        fleet = tx.rows(tables.terminals, status="active")
        accounts, subscribers = tx.rows(tables.accounts), tx.rows(tables.subscribers)
    since = tx.head.held_since
    pages = audit.pages(site, audit.Filter(kind="admin"), since) if since else ()
    return Review(
        held=since is not None,
        withdrawn=[entry for page in pages for entry in page if entry.get("cause") == "restore"],
        heard=sorted(row.name for row in fleet if row.buried),
        unheard=sorted(row.name for row in fleet if not row.buried),
        accounts=[row.name for row in accounts],
        subscribers=sorted(row.name for row in subscribers),
    )


def approve(site: Site, force: bool = False) -> None:
    """End the hold: the doors take the site as it now stands."""
    with site.writing() as tx:
        if tx.head.held_since is None:
            return
        unheard = sorted(row.name for row in tx.rows(tables.terminals, status="active", buried=0))
        if unheard and not force:
            raise HeatprintError(
                f"{names.some(unheard)} may know of withdrawals that the backup lacks: "
                "start the host and wait for every terminal, or give --force"
            )
        tx.head.held_since = None
        tx.next_revision()
        audit.note(tx, "restore_approved", unheard=len(unheard))


def _known(tx: Transaction, stones: Sequence[Tombstone]) -> Sequence[Row]:
    return tx.rows(tables.tombstones, subject=[stone.subject for stone in stones]) if stones else []


def _closers(tx: Transaction) -> dict[str, Callable[[], None]]:
    """What a narrowed rule became is lost, so it allows nothing until an admin sets it again."""
    kinds: list[tuple[str, Callable[..., None], Sequence[Sequence[str]]]] = [
        ("grant", _close_grant, [(row.door, row.group) for row in tx.rows(tables.grants)]),
        ("schedule", _close_schedule, [(row.name,) for row in tx.rows(tables.schedules)]),
        ("account", _close_account, [(row.name,) for row in tx.rows(tables.accounts)]),
    ]
    return {
        tombstones.rule_id(tx, kind, *key): partial(close, tx, *key)
        for kind, close, keys in kinds
        for key in keys
    }


def _close_grant(tx: Transaction, door: str, group: str) -> None:
    tx.delete(tables.grants, door=door, group=group)
    doors.resend(tx, door)
    audit.note(tx, "group_disallowed", door=door, group=group, cause="restore")


def _close_schedule(tx: Transaction, name: str) -> None:
    (old,) = tx.rows(tables.schedules, name=name)
    tx.update(tables.schedules, {"name": name}, hours=[])
    tx.head.layout += 1
    audit.note(tx, "schedule_emptied", schedule=name, hours=old.hours, cause="restore")


def _close_account(tx: Transaction, name: str) -> None:
    tx.delete(tables.accounts, name=name)
    audit.note(tx, "account_removed", account=name, cause="restore")


def _close_other(tx: Transaction, about: str) -> None:
    """A person, a holiday, or something that came and went after the backup."""
    person = {"id": about, "status": ["active", "suspended"]}
    if tx.update(tables.people, person, status="suspended", revision=tx.next_revision()):
        audit.note(tx, "person_suspended", person=about, cause="restore")
    with suppress(ValueError):
        day = datetime.strptime(about, tombstones.HOLIDAY).date()
        if not tx.row(tables.holidays, day=day):
            tx.insert(tables.holidays, {"day": day})
            tx.head.layout += 1
            audit.note(tx, "holiday_added", day=day, cause="restore")
