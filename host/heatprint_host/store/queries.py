"""The statements that join tables, or that plain row access cannot express.

Those that may match many rows page along an index.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from importlib import import_module
from typing import NamedTuple

from sqlalchemy import (
    ColumnElement,
    Table,
    bindparam,
    case,
    exists,
    func,
    literal,
    or_,
    select,
    tuple_,
)

from heatprint.wire.messages import Cursor
from heatprint_host.store.tables import (
    attempts,
    audit,
    blind_indexes,
    door_orders,
    enrollments,
    fitted,
    grants,
    hands,
    memberships,
    models,
    open_alarms,
    outboxes,
    people,
    stale_blind_indexes,
    templates,
    terminals,
    tombstones,
)
from heatprint_host.store.transaction import Listed, Row, Transaction, chunks, matching, unindexed

_TOMBSTONES = select(tombstones, people.c.added).outerjoin(
    people, people.c.id == tombstones.c.person
)
_FOR_DOORS = _TOMBSTONES.where(
    tombstones.c.person.is_not(None)
    | tombstones.c.doors.is_not(None)
    | tombstones.c.subject.in_(select(terminals.c.id))
)


_HAS_JOINED = terminals.c.public_key.is_not(None) & (
    (terminals.c.status == "active") | exists().where(tombstones.c.subject == terminals.c.id)
)
_REVOKED_IN = select(tombstones.c.number).where(tombstones.c.subject == terminals.c.id)
_CONFIRMATIONS = (
    select(*terminals.c["id", "name", "door", "status", "disposal", "joined", "revision", "buried"])
    .add_columns(func.coalesce(_REVOKED_IN.scalar_subquery(), 0))
    .where(_HAS_JOINED, terminals.c.disposal.is_distinct_from("wiped"))
    .order_by(terminals.c.name)
)


class Confirmation(NamedTuple):
    """How far one terminal has followed the site's revisions."""

    id: str
    name: str
    door: str
    status: str
    disposal: str | None
    joined: int
    revision: int
    buried: int
    revoked: int  # the revision that revoked it, or 0


def last_serial(tx: Transaction) -> int:
    return tx.fetch(select(func.max(people.c.serial)))[0][0] or 0


def holders(tx: Transaction, digests: Sequence[bytes]) -> list[Row]:
    """Whoever has one of the blind indexes and is not revoked, each with that index as `digest`."""
    query = select(people, blind_indexes.c.digest).where(
        blind_indexes.c.digest.in_(bindparam("some", expanding=True)),
        people.c.serial == blind_indexes.c.serial,
        unindexed(people.c.status) != "revoked",
    )
    known = tx.present(blind_indexes.c.digest, digests)  # of an import, nearly none are
    found = (tx.connection.execute(query, {"some": some}) for some in chunks(known))
    return [row for some in found for row in some]


def with_stale_blind_indexes(tx: Transaction, limit: int) -> Sequence[Row]:
    serials = (
        select(stale_blind_indexes.c.serial).order_by(stale_blind_indexes.c.serial).limit(limit)
    )
    return tx.fetch(select(people).where(people.c.serial.in_(serials)))


def count_outside_dates(tx: Transaction, now_utc: float) -> dict[str, int]:
    """How many people with the status `active` have expired, and how many have yet to start."""
    active = select(func.count()).select_from(people).where(unindexed(people.c.status) == "active")
    periods = {"expired": people.c.leaves_utc <= now_utc, "upcoming": people.c.starts_utc > now_utc}
    return {name: tx.fetch(active.where(term))[0][0] for name, term in periods.items()}


def people_page(
    tx: Transaction,
    digests: Sequence[bytes],
    group: str | None,
    statuses: Sequence[str],
    before: int | None,
    limit: int,
) -> Sequence[Row]:
    """People who have every one of the blind indexes, newest first."""
    lists: dict[object, Listed] = {}
    for digest in digests:
        found = blind_indexes.alias()
        lists[digest] = found.c.serial, [found.c.digest == digest]
    if group:
        lists[group] = memberships.c.serial, [memberships.c.group == group]
    if "active" not in statuses:
        others = people.alias()
        lists[None] = others.c.serial, [others.c.status.in_(statuses)]
    # One list is walked along its index, with no sort, and the others are only looked up.
    serial, key = lists.pop(tx.rarest(lists)) if lists else (people.c.serial, ())
    query = select(people).where(*key, unindexed(people.c.status).in_(statuses))
    if key:
        query = query.where(people.c.serial == serial)
    query = query.where(*(exists().where(other == serial, *key) for other, key in lists.values()))
    if before is not None:
        query = query.where(serial < before)
    return tx.fetch(query.order_by(serial.desc()).limit(limit))


def group_names(tx: Transaction) -> list[str]:
    return distinct(tx, memberships.c.group)


def distinct(tx: Transaction, column: ColumnElement[str]) -> list[str]:
    """The column's distinct values, in order.

    It follows the column's index from one value to the next, so the time does not depend on how
    many rows have each.
    """
    first = select(func.min(column).label("name"))
    walk = first.cte(recursive=True)
    following = first.where(column > walk.c.name).scalar_subquery()
    walk = walk.union_all(select(following).where(walk.c.name.is_not(None)))
    return [name for (name,) in tx.fetch(select(walk)) if name is not None]


def changed_people(
    tx: Transaction, cursor: Cursor, groups: Iterable[str] | None, limit: int
) -> Sequence[Row]:
    """People changed after the cursor.

    Given a door's `groups`, it leaves out those whom that door neither admits nor may still hold.
    """
    place = tuple_(people.c.revision, people.c.id)
    query = select(people).where(place > tuple_(literal(cursor.number), literal(cursor.person)))
    if groups is not None:
        member = exists().where(
            memberships.c.person == people.c.id, memberships.c.group.in_(list(groups))
        )
        sent_earlier = or_(people.c.added <= cursor.since, people.c.revision > cursor.begun.number)
        query = query.where(or_(sent_earlier, member))
    return tx.fetch(query.order_by(people.c.revision, people.c.id).limit(limit))


def people_before(tx: Transaction, column: str, utc: float, limit: int) -> Sequence[Row]:
    return tx.fetch(select(people).where(people.c[column] < utc).limit(limit))


def tombstones_after(tx: Transaction, number: int, limit: int) -> Sequence[Row]:
    query = select(tombstones).where(tombstones.c.number > number)
    return tx.fetch(query.order_by(tombstones.c.number).limit(limit))


def tombstone(tx: Transaction, subject: str) -> Row:
    return tx.fetch(_TOMBSTONES.where(tombstones.c.subject == subject))[0]


def door_tombstones(tx: Transaction, revisions: range) -> Sequence[Row]:
    """The tombstones of those revisions that some door must act on."""
    number = tombstones.c.number
    return tx.fetch(_FOR_DOORS.where(number >= revisions.start, number < revisions.stop))


def unconfirmed_tombstones(
    tx: Transaction, fleet: Sequence[Confirmation], person: str | None
) -> Iterator[Row]:
    """The tombstones that one of the terminals may have yet to act on, newest first."""
    column = tombstones.c

    def missed_by(some: Sequence[Confirmation]) -> ColumnElement[bool]:
        acted_on = min((max(one.buried, one.joined) for one in some), default=tx.head.revision)
        revision = min((max(one.revision, one.joined) for one in some), default=tx.head.revision)
        needed = case(
            ((column.kind == "erased") | column.person.is_(None), revision), else_=acted_on
        )
        return or_(column.settled.is_(None), column.settled > needed)

    pending = missed_by([one for one in fleet if one.status == "active"])
    if revoked := [one for one in fleet if one.status == "revoked"]:
        held = func.coalesce(people.c.added, 0) <= max(one.revoked for one in revoked)
        pending |= missed_by(revoked) & held
    query = _FOR_DOORS.where(pending).order_by(column.number.desc())
    if person:
        query = query.where(column.person == person)
    before = tx.head.revision + 1
    while rows := tx.fetch(query.where(column.number < before).limit(100)):
        yield from rows
        before = rows[-1].number


def scheduled_doors(tx: Transaction, schedule: str | None = None) -> list[str]:
    """The doors that admit a group, or stand unlocked, on that schedule or on any."""
    uses = (
        select(used.table.c.door).where(used == schedule if schedule else used.is_not(None))
        for used in (grants.c.schedule, door_orders.c.unlock_schedule)
    )
    return sorted({door for query in uses for (door,) in tx.fetch(query)})


def doors_narrowed_after(tx: Transaction, revision: int) -> set[str]:
    column = tombstones.c
    rows = tx.fetch(select(column.doors).where(column.number > revision, column.doors.is_not(None)))
    return {door for (doors,) in rows for door in doors}


def hands_of(tx: Transaction, persons: list[str]) -> Sequence[Row]:
    query = select(hands.c.number, hands.c.person, hands.c.side, hands.c.sensor)
    return tx.fetch(query.where(hands.c.person.in_(persons)).order_by(hands.c.number))


def hand_numbers(
    tx: Transaction, sensor: str, after: int = 0, limit: int | None = None
) -> list[int]:
    query = select(hands.c.number).where(hands.c.sensor == sensor, hands.c.number > after)
    return [number for (number,) in tx.fetch(query.order_by(hands.c.number).limit(limit))]


def hands_with_keys(tx: Transaction, numbers: list[int]) -> Sequence[Row]:
    query = select(hands, people.c.key).join(people, people.c.id == hands.c.person)
    return tx.fetch(query.where(hands.c.number.in_(numbers)).order_by(hands.c.number))


def templates_after(tx: Transaction, model: str, hand: int, limit: int) -> Sequence[Row]:
    query = select(templates, people.c.key).join(people, people.c.id == templates.c.person)
    query = query.where(templates.c.model == model, templates.c.hand > hand)
    return tx.fetch(query.order_by(templates.c.hand).limit(limit))


def templates_of(tx: Transaction, model: str | None, persons: list[str]) -> Sequence[Row]:
    query = select(templates).where(
        templates.c.person.in_(persons), unindexed(templates.c.model) == model
    )
    return tx.fetch(query) if model and persons else []


def without_sealed(tx: Transaction, table: Table, **where: object) -> Sequence[Row]:
    """As `tx.rows`, but without reading the large `sealed` column."""
    columns = [column for column in table.c if column.name != "sealed"]
    return tx.fetch(select(*columns).where(*matching(table, where)).order_by(*table.primary_key))


def attempts_due(tx: Transaction, from_utc: float, to_utc: float, most_bytes: int) -> list[str]:
    """The ids of kept attempts from outside these times, and of the oldest that do not fit."""
    received_utc = attempts.c.received_utc
    since_bytes = func.sum(attempts.c.size_bytes).over(order_by=received_utc.desc())
    kept = select(attempts.c.id, received_utc, since_bytes.label("since_bytes")).subquery()
    due = ~kept.c.received_utc.between(from_utc, to_utc) | (kept.c.since_bytes > most_bytes)
    return [row.id for row in tx.fetch(select(kept.c.id).where(due))]


def models_in(tx: Transaction, *states: str) -> Sequence[Row]:
    """Everything about the models but their data."""
    columns = [column for column in models.c if column.name not in ("key", "sealed")]
    return tx.fetch(select(*columns).where(models.c.state.in_(states)))


def is_in_a_model(tx: Transaction, person: str) -> bool:
    """Whether any model that still exists was fitted on the person."""
    return tx.row(fitted, person=person) is not None


def mark_models_stale(tx: Transaction, person: str, sensors: list[str] | None = None) -> None:
    """Have the models that were fitted on a person replaced: all, or those of some sensors."""
    theirs = models.c.id.in_(select(fitted.c.model).where(fitted.c.person == person))
    statement = models.update().where(theirs).values(stale=True)
    if sensors is not None:
        statement = statement.where(models.c.sensor.in_(sensors))
    tx.connection.execute(statement)


def enrollments_where(tx: Transaction, **where: object) -> Sequence[Row]:
    """Everything about the enrollments but their captures, newest first."""
    columns = [column for column in enrollments.c if not column.name.startswith("sealed")]
    query = select(*columns).where(*matching(enrollments, where))
    return tx.fetch(query.order_by(enrollments.c.closes_utc.desc()))


def terminals_in_use(tx: Transaction, door: str, now_utc: float) -> list[str]:
    """The names of the door's terminals that have joined, or whose token is still valid."""
    one = terminals.c
    invited = (one.status == "invited") & (one.token_expires_utc > now_utc)
    query = select(one.name).where(one.door == door, (one.status == "active") | invited)
    return [name for (name,) in tx.fetch(query.order_by(one.id))]


def doors_ignoring_orders(tx: Transaction, **where: object) -> set[str]:
    """The doors of those matching terminals whose last report said nothing of orders."""
    one = terminals.c
    query = select(one.door).where(one.seen_utc.is_not(None), one.orders.is_(None))
    return {door for (door,) in tx.fetch(query.where(*matching(terminals, where)))}


def delete_invitations(tx: Transaction, **where: object) -> None:
    tx.delete(terminals, status="invited", **where)


def unlocking(tx: Transaction, now_utc: float) -> set[str]:
    query = select(terminals.c.id).where(terminals.c.unlock_by_utc > now_utc)
    return {terminal for (terminal,) in tx.fetch(query)}


def set_sequences(tx: Transaction, sequences: dict[tuple[str, str], int]) -> None:
    dialect = import_module(f"sqlalchemy.dialects.{tx.connection.dialect.name}")
    statement = dialect.insert(outboxes)
    statement = statement.on_conflict_do_update(
        index_elements=["terminal", "outbox"], set_={"sequence": statement.excluded.sequence}
    )
    rows = [{"terminal": t, "outbox": o, "sequence": last} for (t, o), last in sequences.items()]
    tx.connection.execute(statement, rows)


def confirmations(tx: Transaction) -> list[Confirmation]:
    """One for each terminal that has joined, unless it is known to be wiped."""
    return list(map(Confirmation._make, tx.fetch(_CONFIRMATIONS)))


def reported_orders(tx: Transaction, doors: Collection[str]) -> dict[str, list[Row]]:
    """By door, what its terminals last said of their orders. Wiped and lost ones are left out."""
    one = terminals.c
    query = select(one.name, one.door, one.status, one.seen_utc, one.health)
    query = query.add_columns(one.orders, one.orders_in_force).order_by(one.name)
    query = query.where(_HAS_JOINED, one.disposal.is_(None))
    at_door: dict[str, list[Row]] = {door: [] for door in doors}
    for some in chunks(list(doors)):
        for row in tx.fetch(query.where(one.door.in_(some))):
            at_door[row.door].append(row)
    return at_door


def rewind_terminals(tx: Transaction) -> None:
    """Lower what each terminal has confirmed to the revision that was restored.

    The restored site will give out the later revision numbers again, for other changes.
    """
    for column in (terminals.c.revision, terminals.c.buried, terminals.c.joined):
        later = terminals.update().where(column > tx.head.revision)
        tx.connection.execute(later.values({column: tx.head.revision}))


def settle_erasures(tx: Transaction) -> None:
    """Note the revision for each erased person on whom no model is fitted any more."""
    in_a_model = exists().where(fitted.c.person == tombstones.c.subject)
    statement = tombstones.update().where(tombstones.c.settled.is_(None), ~in_a_model)
    tx.connection.execute(statement.values(settled=tx.head.revision))


def sequences(tx: Transaction, wanted: set[tuple[str, str]]) -> dict[tuple[str, str], int]:
    """The last sequence number stored from each (terminal, outbox) that has sent any."""
    rows = tx.rows(outboxes, outbox=[outbox for _, outbox in wanted])
    return {(t, outbox): last for outbox, t, last in rows if (t, outbox) in wanted}


def worst_alarms(tx: Transaction, limit: int | None) -> Sequence[Row]:
    """The log's entries of the open alarms, each with its `rank` and whether it has `ended`."""
    query = select(audit, open_alarms.c.rank, open_alarms.c.ended)
    query = query.select_from(open_alarms.outerjoin(audit, audit.c.number == open_alarms.c.number))
    order = open_alarms.c.rank.desc(), open_alarms.c.number.desc()
    return tx.fetch(query.order_by(*order).limit(limit))


def alarm_entries(tx: Transaction, numbers: list[int]) -> Sequence[Row]:
    is_alarm = unindexed(audit.c.kind) == "alarm"
    return tx.fetch(select(audit).where(audit.c.number.in_(numbers), is_alarm))
