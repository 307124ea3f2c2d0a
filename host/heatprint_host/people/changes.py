"""Storing a change to a person: their record, their blind indexes, any tombstone, and the log."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from heatprint_host.access import tombstones
from heatprint_host.audit import chain
from heatprint_host.backup import restore_hold
from heatprint_host.people import blind_indexes, records
from heatprint_host.people.details import Details
from heatprint_host.people.records import ListCause, Record
from heatprint_host.store import queries
from heatprint_host.store.transaction import Row, Transaction
from heatprint_host.support import thresholds

_STATUS_ACTIONS = {"suspended": "person_suspended", "active": "person_resumed"}


def set_details(tx: Transaction, row: Row, record: Record, asked: Sequence[str] = ()) -> None:
    """Replace a person's record. Its details must be checked, and its credentials free.

    `asked` names the fields that an admin set, whether or not they differ from the stored ones.
    """
    stored = records.read(tx, row)
    old, new = stored.details, record.details
    record = record.having_had(old.cards, stored.former_cards, by_admin=bool(asked))
    blind_indexes.remove(tx, [row])
    blind_indexes.add(tx, [(row.serial, blind_indexes.of(tx, record))])
    # During a restore's hold the doors may have a later record, which may allow more than this.
    unsure = restore_hold.is_on(tx) and not set(asked) <= {"name", "reference"}
    if unsure or new.is_narrower_than(old):
        tombstones.narrow(tx, row.id)
    records.set_record(tx, row, record)
    chain.note(tx, "person_changed", person=row.id, fields=new.fields_unlike(old))


def set_status(tx: Transaction, row: Row, status: str, by_list: ListCause | None = None) -> None:
    """Suspend or resume a person. The staff list may end only a suspension that it made."""
    record = replace(records.read(tx, row), suspended_by_list=by_list)
    if status == "suspended":
        tombstones.narrow(tx, row.id)
    records.set_status(tx, row, status, record)
    chain.note(tx, _STATUS_ACTIONS[status], person=row.id)


def set_threshold(tx: Transaction, row: Row, points: float | None) -> None:
    record = records.read(tx, row)
    # During a restore's hold the doors may have a later, lower threshold.
    if restore_hold.is_on(tx) or thresholds.may_be_raised(record.threshold, points):
        tombstones.narrow(tx, row.id)
    records.set_record(tx, row, replace(record, threshold=points))
    chain.note(tx, "threshold_set", person=row.id, threshold=points)


def is_free_card(credential: str, holder: Details) -> bool:
    """Whether somebody else may be given this: a card is free once its holder has expired."""
    return credential.startswith("card ") and holder.has_expired


def take_credentials(
    tx: Transaction,
    takers: Sequence[Details],
    may_take: Callable[[str, Details], bool] = is_free_card,
    but: str | None = None,
) -> bool:
    """Free the cards and ids that these people need, by taking them from their present holders.

    The person whose id is `but` keeps theirs. If `may_take` forbids one, this returns False and
    the transaction must be abandoned.
    """
    claims = {tx.blind_index(text): text for one in takers for text in one.credentials()}
    for holder in queries.holders(tx, list(claims)):
        if holder.id == but:
            continue
        row, credential = records.row_of(tx, holder.id), claims[holder.digest]
        record = records.read(tx, row)  # read again, since one holder may lose two cards
        if not may_take(credential, record.details):
            return False
        listed = record.listed and record.listed.without(credential)
        set_details(
            tx, row, replace(record, details=record.details.without(credential), listed=listed)
        )
    return True
