"""What a terminal lacks, worked out from the site as it is now. No list of changes is kept.

Each person's row has the revision that last changed it, and pages walk those in order. Someone
who changes between two pages moves to the end of that order, so the last page completes one exact
revision.
"""

import hmac
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

from msgspec.structs import replace

from heatprint.recognition.scores import DEFAULT_THRESHOLD
from heatprint.support.packing import pack
from heatprint.support.sealing import digest
from heatprint.wire.access_rules import Member
from heatprint.wire.messages import (
    TOMBSTONES_A_MESSAGE,
    Cursor,
    DoorOrders,
    Page,
    Position,
    Report,
    Revision,
    Setup,
    Tombstone,
    Update,
)
from heatprint_host.access import orders
from heatprint_host.access.doors import Door
from heatprint_host.backup import restore_hold
from heatprint_host.biometrics import hands, models
from heatprint_host.daemon.directory import Directory
from heatprint_host.people import card_numbers, records
from heatprint_host.store import queries
from heatprint_host.store.transaction import Row, Transaction

T = TypeVar("T")

PEOPLE_A_PAGE = 200
_MAX_REMEMBERED = 64


class Publisher:
    """Serves one revision. Most terminals ask for the same, so what it reads is remembered."""

    def __init__(self, directory: Directory, revision: Revision) -> None:
        self.revision = revision
        self._directory = directory
        self._remembered: dict[Hashable, Any] = {}

    def update(self, tx: Transaction, door: Door, report: Report) -> Update:
        """The answer to a terminal's report: the tombstones that it lacks, and a page of people.

        Tombstones come first, so that a revocation never waits behind a long transfer.
        """
        position = report.position
        after = position.buried.number if position.buried.epoch == self.revision.epoch else 0
        rows = self._once(queries.tombstones_after, tx, after, TOMBSTONES_A_MESSAGE)
        tombstones = [Tombstone(row.subject, row.kind, row.signature) for row in rows]
        more = len(rows) == TOMBSTONES_A_MESSAGE
        sent_to = replace(self.revision, number=rows[-1].number) if more else self.revision
        # After a restore, a terminal gets no gallery until it has handed back all that it knows.
        owing = report.handed_back or 0 < position.buried.epoch < self.revision.epoch
        hold = self._once(restore_hold.current, tx)
        held = bool(owing or (hold and hold.withholds_gallery(door.name, position.revision)))
        # A terminal that cannot read the door's model keeps the gallery that it has, which ages.
        held |= report.health.model_format < door.model_format and not self._emptied(door, report)
        page = None if more or held else self._page(tx, door, report)
        update = Update(time.time(), sent_to, proof(tx, sent_to), tombstones, more, page, held=held)
        wanted = self.orders(door.name, report)
        if hold and report.orders:
            wanted = orders.while_on_hold(wanted, report.orders, self.revision.epoch)
        return update if report.orders in (None, wanted) else replace(update, orders=wanted)

    def orders(self, door: str, report: Report) -> DoorOrders:
        """The door's orders, and any later ones of the terminal's that a restore has lost."""
        held = report.orders or orders.NONE_GIVEN
        return orders.with_later(self._directory.orders_of(door), held, self.revision)

    def _emptied(self, door: Door, report: Report) -> bool:
        """Whether to send an empty gallery, which locks down a terminal that ignores orders."""
        return report.orders is None and self._directory.orders_of(door.name).mode == "lockdown"

    def _page(self, tx: Transaction, door: Door, report: Report) -> Page | None:
        position = report.position
        if position.revision == self.revision:
            return None
        cursor = position.cursor
        first = cursor is None or not self._can_build_on(cursor.begun, door)
        if cursor is None or first:
            since = position.revision.number if self._can_build_on(position.revision, door) else 0
            cursor = Cursor(self.revision, since, since + 1, "")
        rows = self._changed(tx, door, cursor)
        # A terminal that ignores start dates hears of a person only once theirs has come.
        sent = tuple(row for row in rows if report.enforces_starts or row.starts_utc is None)
        emptied = self._emptied(door, report)
        members = [] if emptied else self._members(tx, door, sent)
        if report.orders is None:  # it would ignore a person's threshold too
            members = [one for one in members if (one.threshold or 0) <= DEFAULT_THRESHOLD]
        removed = sorted({row.id for row in rows} - {member.person for member in members})
        page = Page(first, not cursor.since, members, removed, None)
        if len(rows) == PEOPLE_A_PAGE:
            return replace(
                page, cursor=replace(cursor, number=rows[-1].revision, person=rows[-1].id)
            )
        has_model = page.whole and door.model and not emptied
        model = self._once(models.data_of, tx, door.model) if has_model else None
        return replace(page, revision=self.revision, setup=self._setup(tx, door), model=model)

    def _can_build_on(self, held: Revision, door: Door) -> bool:
        return held.epoch == self.revision.epoch and held.number >= door.reset

    def _changed(self, tx: Transaction, door: Door, cursor: Cursor) -> tuple[Row, ...]:
        """A small change is read once for all doors; a large one only for the door's groups."""
        rows = self._once(queries.changed_people, tx, cursor, None, PEOPLE_A_PAGE)
        if len(rows) == PEOPLE_A_PAGE:
            rows = self._once(queries.changed_people, tx, cursor, tuple(door.allows), PEOPLE_A_PAGE)
        return tuple(rows)

    def _members(self, tx: Transaction, door: Door, rows: tuple[Row, ...]) -> list[Member]:
        active = tuple(row for row in rows if row.status == "active")
        groups = self._once(records.groups_of, tx, active)
        allowed = tuple(row for row in active if not groups[row.id].isdisjoint(door.allows))
        members = self._once(_members, tx, allowed, door.model)
        return [replace(one, schedules=_schedules(door, groups[one.person])) for one in members]

    def _setup(self, tx: Transaction, door: Door) -> Setup:
        rules, used = self._directory.rules, set(door.allows.values())
        if unlock_schedule := self._directory.orders_of(door.name).unlock_schedule:
            used.add(unlock_schedule.name)
        schedules = {name: windows for name, windows in rules.schedules.items() if name in used}
        rules = replace(rules, schedules=schedules)
        return Setup(door.name, door.sensor, rules, tuple(tx.head.addresses))

    def _once(self, read: Callable[..., T], tx: Transaction, *arguments: Hashable) -> T:
        key = (read, arguments)
        if key not in self._remembered:
            if len(self._remembered) >= _MAX_REMEMBERED:
                del self._remembered[next(iter(self._remembered))]
            self._remembered[key] = read(tx, *arguments)
        value: T = self._remembered[key]
        return value


def proof(tx: Transaction, revision: Revision) -> bytes:
    """A keyed digest, with which a terminal can later show that this site issued the revision."""
    return digest(tx.keys.signing, pack(revision))


def is_proven(tx: Transaction, position: Position) -> bool:
    return hmac.compare_digest(position.proof, proof(tx, position.buried))


def _members(tx: Transaction, people: Sequence[Row], model: str | None) -> list[Member]:
    sealed = defaultdict(list)
    for template in queries.templates_of(tx, model, [row.id for row in people]):
        sealed[template.person].append(template.sealed)
    return [_member(tx, row, sealed[row.id]) for row in people]


def _member(tx: Transaction, row: Row, sealed_templates: Sequence[bytes]) -> Member:
    record, key = records.read(tx, row), records.key_of(tx, row)
    details = record.details
    return Member(
        row.id,
        cards=card_numbers.codes(details.cards),
        typed_id=details.typed_id,
        duress_id=details.duress_id,
        templates=tuple(hands.open_template(key, sealed) for sealed in sealed_templates),
        card_only=details.card_only,
        expires_utc=details.expires_utc,
        starts_utc=details.starts_utc,
        threshold=record.threshold,
    )


def _schedules(door: Door, groups: set[str]) -> tuple[str, ...] | None:
    named = {door.allows[group] for group in groups & door.allows.keys()}
    return None if None in named else tuple(sorted(filter(None, named)))
