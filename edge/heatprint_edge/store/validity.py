"""How far the stored gallery may be relied on: its age, what it lacks, and the door's orders.

This is kept beside the gallery's database, in a file that a full disk cannot refuse.
"""

import msgspec
from msgspec.structs import replace

from heatprint.wire.access_rules import Rules
from heatprint.wire.messages import DoorOrders, Page, Revision, Update
from heatprint_edge.store.age import Age
from heatprint_edge.store.replica_store import ReplicaStore


class Validity(msgspec.Struct, frozen=True):
    """What the door must know besides the stored gallery before it admits anybody from it."""

    age: Age | None = None  # None: the gallery admits nobody until the host has answered
    buried: Revision = Revision()  # how far the database had come, which shows a rollback
    barred: frozenset[str] = frozenset()  # people who are out, although the database has them
    rules: Rules | None = None  # newer than the database's
    # A group or a schedule was narrowed, and whom that shuts out is not known until the transfer
    # that is under way has ended.
    rule_narrowed: bool = False
    orders: DoorOrders = DoorOrders()


def is_complete(update: Update) -> bool:
    """Whether the host has nothing more to tell, so that its update makes the gallery current."""
    return not (update.more_tombstones or update.held or (update.page and update.page.cursor))


def is_self_contained(update: Update) -> bool:
    """Whether the update makes the gallery current by itself, with no earlier page needed."""
    return is_complete(update) and (update.page is None or update.page.first)


def with_narrowed_rules(validity: Validity, update: Update, store: ReplicaStore) -> Validity:
    """Note that a group or a schedule may have been narrowed.

    That is what a tombstone of the kind "narrowed" can mean, if it names no stored member.
    """
    narrowed = {one.about for one in store.unseen(update.tombstones) if one.kind == "narrowed"}
    if narrowed and not narrowed <= store.people():
        return replace(validity, rule_narrowed=True)
    return validity


def with_withdrawals(validity: Validity, update: Update, store: ReplicaStore) -> Validity:
    """Take from an update that the disk has refused everything that narrows access."""
    page, people = update.page, store.people()
    barred = {tombstone.about for tombstone in store.unseen(update.tombstones)}
    if page:
        barred.update(page.removed)
    if page and not page.cursor:
        validity = replace(validity, rules=page.setup.rules)
    if page and page.whole and is_self_contained(update):
        barred |= people - _still_admitted(page, store)
    if update.more_tombstones or (validity.rule_narrowed and not is_self_contained(update)):
        validity = replace(validity, age=None)  # the rest cannot be fetched until this is stored
    return replace(validity, barred=validity.barred | (barred & people))


def _still_admitted(whole_gallery: Page, store: ReplicaStore) -> set[str]:
    """The people in a new gallery whose stored schedules still allow no more than they should."""
    return {
        new.person
        for new in whole_gallery.members
        for stored in store.with_id(new.person)
        if new.schedules in (None, stored.schedules)
    }
