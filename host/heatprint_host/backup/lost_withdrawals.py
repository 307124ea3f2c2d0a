"""Repeating the withdrawals that a restore has undone, from the tombstones that they left.

A tombstone says that a person or a rule was narrowed, but not to what. So the person is suspended,
and the rule allows nothing, until an admin sets them again.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial

from msgspec.structs import replace

from heatprint.wire.messages import Tombstone
from heatprint_host.access import (
    accounts,
    doors,
    schedules,
    subscribers,
    terminals,
    tokens,
    tombstones,
)
from heatprint_host.audit import chain
from heatprint_host.people import records, removal
from heatprint_host.store.transaction import Transaction


def repeat(tx: Transaction, handed_back: Sequence[Tombstone]) -> None:
    """Act again on each of the tombstones that this site issued and then lost."""
    lost = tombstones.unknown_among(tx, handed_back)
    closers = _closers(tx) if lost else {}
    for tombstone in lost:
        subject, about = tombstone.subject, tombstone.about
        if tombstone.kind == "narrowed":
            closers.pop(about, partial(_close_other, tx, about))()
            person = about if records.rows_of(tx, [about]) else None
            tombstones.issue(tx, subject, "narrowed", tx.next_revision(), person=person)
        elif tombstone.kind != "key":
            removal.withdraw_for_good(tx, subject, tombstone.kind, cause="restore")
        elif subject in subscribers.ids_by_key(tx).values():
            subscribers.revoke_key(tx, subject, cause="restore")
        else:
            terminals.revoke_key(tx, subject, cause="restore")


def _closers(tx: Transaction) -> dict[str, Callable[[], None]]:
    """For each of the site's rules, by its id in tombstones, the function that closes it."""
    rule_id, rules = partial(tombstones.rule_id, tx), schedules.load(tx)
    closers: dict[str, Callable[[], None]] = {}
    for door in doors.load(tx).values():
        for group in door.allows:
            closers[rule_id("grant", door.name, group)] = partial(
                doors.close_grant, tx, door.name, group
            )
    for name in rules.schedules:
        closers[rule_id("schedule", name)] = partial(schedules.close_schedule, tx, name)
    for day in rules.holidays:
        closers[rule_id("working day", str(day))] = partial(
            schedules.repeat_holiday_change, tx, day, holiday=False
        )
    for name in accounts.by_name(tx):
        closers[rule_id("account", name)] = partial(accounts.close_account, tx, name)
    for token in tokens.listing(tx):
        closers[rule_id("account", *tokens.rule_names(token.name))] = partial(
            tokens.close, tx, token.name, cause="restore"
        )
    closers[rule_id("time zone", tx.head.time_zone)] = partial(_close_every_schedule, tx)
    return closers


def _close_every_schedule(tx: Transaction) -> None:
    """In a time zone that has since been changed, each would open at the wrong hours."""
    for name in schedules.hours_by_name(tx):
        schedules.close_schedule(tx, name)


def _close_other(tx: Transaction, about: str) -> None:
    """The tombstone is about a person, a new holiday, or a rule that the backup never had."""
    for row in records.rows_of(tx, [about]):
        if row.status in records.CURRENT:
            record = replace(records.read(tx, row), suspended_by_list=None)  # so no sync ends it
            records.set_status(tx, row, "suspended", record)
            chain.note(tx, "person_suspended", person=about, cause="restore")
    with suppress(ValueError):
        day = datetime.strptime(about, tombstones.HOLIDAY).date()
        schedules.repeat_holiday_change(tx, day, holiday=True)
