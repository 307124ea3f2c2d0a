"""The table of people: what is known of each, sealed under their own key, and their groups.

A sealed record cannot be searched, so `blind_indexes` keeps the digests that find it.
"""

import time
from collections.abc import Iterable, Sequence
from math import inf
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from heatprint.errors import Conflict, NotFound
from heatprint.support.packing import pack, unpack
from heatprint.support.sealing import seal, unseal
from heatprint_host.people import card_numbers
from heatprint_host.people.card_numbers import StoredCard
from heatprint_host.people.details import Details
from heatprint_host.store import tables
from heatprint_host.store.transaction import Row, Transaction, chunks
from heatprint_host.support import names

MAX_FORMER_CARDS = 32
CURRENT = ("active", "suspended")  # the statuses of people who can still be changed
NOT_ERASED = (*CURRENT, "revoked")

ListCause = Literal["row", "absence"]  # of a suspension: the staff list bars them, or lacks them


class Consent(msgspec.Struct, frozen=True):
    evidence: str  # where the person's release is kept
    recorded_by: str
    recorded_utc: float


class FormerCard(msgspec.Struct, frozen=True):
    """A card that was taken from a person. It is kept so that the log can say who lost it."""

    card: StoredCard
    removed_utc: float
    by_admin: bool = False  # if so, no staff list gives it back


class Record(msgspec.Struct, frozen=True):
    details: Details
    consent: Consent | None = None
    # What the staff list last said, kept once an admin has changed the details by hand.
    listed: Details | None = None
    suspended_by_list: ListCause | None = None
    former_cards: tuple[FormerCard, ...] = ()  # newest first
    threshold: float | None = None  # the person's own

    def having_had(
        self,
        cards: Iterable[StoredCard],
        earlier: Iterable[FormerCard] = (),
        by_admin: bool = False,
    ) -> "Record":
        """This record with these as its former cards, less any that the person still has."""
        held = set(map(card_numbers.term, self.details.cards))
        former = (*(FormerCard(card, time.time(), by_admin) for card in cards), *earlier)
        gone = [one for one in former if card_numbers.term(one.card) not in held]
        return replace(self, former_cards=tuple(gone[:MAX_FORMER_CARDS]))

    def edited(self, details: Details) -> "Record":
        """This record after an admin's change. It remembers what the staff list had said."""
        listed = self.listed or self.details
        is_kept = self.details.reference and details.reference and details != listed
        return replace(self, details=details, listed=listed if is_kept else None)


class NewRow(NamedTuple):
    """A person who is about to be stored."""

    id: str
    serial: int
    status: str
    details: Details
    wrapped_key: bytes
    sealed_record: bytes


def leaves_utc(tx: Transaction, details: Details) -> float | None:
    """When the person's retention period starts: at their expiry, or now if that has passed.

    If it could start in the past, a mistyped year would erase the person at once.
    """
    return details.expires_utc and max(details.expires_utc, tx.latest_utc())


def awaited_start_utc(details: Details) -> float | None:
    """The person's start, if it has yet to come."""
    return details.starts_utc if (details.starts_utc or 0) > time.time() else None


def standing(status: str, details: Details) -> str:
    """The status, or `expired` or `upcoming` for an active person whose dates keep them out."""
    if status != "active":
        return status
    if details.has_expired:
        return "expired"
    return "upcoming" if awaited_start_utc(details) else status


def sealed(key: bytes, record: Record) -> bytes:
    return seal(key, pack(record), "a record")


def key_of(tx: Transaction, person: Row) -> bytes:
    return tx.unwrap(person.key, person.id)


def read(tx: Transaction, person: Row) -> Record:
    return unpack(unseal(key_of(tx, person), person.sealed, "a record"), Record)


def row_of(tx: Transaction, person: str, *statuses: str) -> Row:
    """The person's row, provided that they have one of the statuses, if any are given."""
    row = tx.row(tables.people, id=names.clean(person, "person's id"))
    if row is None:
        raise NotFound(f"there is no person {person}")
    if statuses and row.status not in statuses:
        final = ", which is final: add them again" if row.status in ("revoked", "erased") else ""
        raise Conflict(f"person {person} is {row.status}{final}")
    return row


def rows_of(tx: Transaction, people: Iterable[str]) -> list[Row]:
    """The rows of those among the ids whom the site knows."""
    return [row for some in chunks(list(people)) for row in tx.rows(tables.people, id=some)]


def known(tx: Transaction) -> list[Row]:
    """The rows of everybody who is not erased, oldest first."""
    return sorted((row for row in tx.rows(tables.people) if row.key), key=lambda row: row.serial)


def count(tx: Transaction, status: str) -> int:
    return tx.count(tables.people, status=status)


def insert(tx: Transaction, people: Sequence[NewRow]) -> None:
    """Store new people and their groups as one revision."""
    revision = tx.next_revision()
    rows: list[tuple[object, ...]] = []
    for person, serial, status, details, key, record in people:
        dates = leaves_utc(tx, details), None, awaited_start_utc(details)
        rows.append((person, serial, status, key, record, revision, revision, *dates))
    tx.insert_tuples(tables.people, rows)
    memberships = [(one.id, group, one.serial) for one in people for group in one.details.groups]
    tx.insert_tuples(tables.memberships, memberships)


def set_record(tx: Transaction, row: Row, record: Record) -> None:
    """Replace a person's record and groups, and have the doors take them."""
    details = record.details
    same_expiry = details.expires_utc == read(tx, row).details.expires_utc
    publish(
        tx,
        [row.id],
        sealed=sealed(key_of(tx, row), record),
        leaves_utc=row.leaves_utc if same_expiry else leaves_utc(tx, details),
        starts_utc=awaited_start_utc(details),
    )
    _set_groups(tx, row, details.groups)


def set_status(tx: Transaction, row: Row, status: str, record: Record) -> None:
    publish(tx, [row.id], status=status, sealed=sealed(key_of(tx, row), record))


def reseal(tx: Transaction, row: Row, record: Record) -> None:
    """Store a change to a record that no door needs to hear of."""
    tx.update(tables.people, {"id": row.id}, sealed=sealed(key_of(tx, row), record))


def set_consent(tx: Transaction, row: Row, consent: Consent) -> None:
    reseal(tx, row, replace(read(tx, row), consent=consent))


def set_last_use(tx: Transaction, person: str, used_utc: float | None) -> None:
    """Retention erases people who are long unused. None exempts someone who has no hand."""
    tx.update(tables.people, {"id": person}, used_utc=used_utc)


def publish(tx: Transaction, people: list[str], **values: object) -> None:
    """Give people a new revision, and any new values, so that the doors fetch them again."""
    tx.update(tables.people, {"id": people}, revision=tx.next_revision(), **values)


def revoke(tx: Transaction, row: Row, revision: int) -> None:
    """Take a person out of their groups, and start their retention period."""
    leaves = min(row.leaves_utc or inf, tx.latest_utc())
    tx.update(tables.people, {"id": row.id}, status="revoked", revision=revision, leaves_utc=leaves)
    _set_groups(tx, row, ())


def erase(tx: Transaction, row: Row, revision: int) -> None:
    """Destroy a person's key and record. The row stays, so that their id is known as erased."""
    nothing = dict.fromkeys(("key", "sealed", "leaves_utc", "used_utc"))
    tx.update(tables.people, {"id": row.id}, status="erased", revision=revision, **nothing)
    _set_groups(tx, row, ())
    tx.destroyed = True


def rewrap_keys(old: Transaction, new: Transaction, rows: Sequence[Row]) -> None:
    """Move these people's keys from the storage key of one transaction to that of the other."""
    new.update_each(
        tables.people, {row.id: {"key": new.wrap(key_of(old, row), row.id)} for row in rows}
    )


def groups_of(tx: Transaction, people: Sequence[Row]) -> dict[str, set[str]]:
    """Each person's groups, by their id, without unsealing any record."""
    groups: dict[str, set[str]] = {row.id: set() for row in people}
    for membership in tx.rows(tables.memberships, person=list(groups)) if groups else ():
        groups[membership.person].add(membership.group)
    return groups


def group_size(tx: Transaction, group: str) -> int:
    return tx.count(tables.memberships, group=group)


def _set_groups(tx: Transaction, row: Row, groups: Iterable[str]) -> None:
    tx.delete(tables.memberships, person=row.id)
    tx.insert_tuples(tables.memberships, [(row.id, group, row.serial) for group in groups])
