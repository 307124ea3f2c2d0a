"""Searching the audit table."""

from collections.abc import Sequence

import msgspec
from sqlalchemy import ColumnElement, func, select

from heatprint_host.store import queries
from heatprint_host.store.tables import audit, spans
from heatprint_host.store.transaction import Row, Transaction, unindexed

SPAN = 4096
_INDEXES = (("person",), ("what", "kind"), ("door",))


class Filter(msgspec.Struct, frozen=True, kw_only=True):
    kind: str | None = None
    what: str | None = None
    door: str | None = None
    person: str | tuple[str, ...] | None = None  # an id, or any of several
    since_utc: float | None = None
    until_utc: float | None = None
    last_number: int | None = None
    # Lower-case ASCII words, each in the name, the door or the detail. No index helps with these.
    containing: tuple[str, ...] = ()


def append(tx: Transaction, rows: Sequence[tuple[object, ...]]) -> None:
    """Store the newest entries, and the range of times in each span that they complete."""
    tx.insert_tuples(audit, rows)
    after = tx.head.audited - len(rows)
    for last in range(after - after % SPAN + SPAN, tx.head.audited + 1, SPAN):
        ends = select(func.max(audit.c.number), func.min(audit.c.utc), func.max(audit.c.utc))
        ends = ends.where(audit.c.number.between(last - SPAN + 1, last))
        tx.connection.execute(spans.insert().from_select(list(spans.c), ends))


def oldest(tx: Transaction, wanted: Filter, after: int, limit: int) -> list[Row]:
    runs = [(max(first, after + 1), last) for first, last in _runs(tx, wanted)]
    return _search(tx, wanted, runs, audit.c.number, limit)


def newest(tx: Transaction, wanted: Filter, before: int | None, limit: int) -> list[Row]:
    end = before - 1 if before else tx.head.audited
    runs = [(first, min(last, end)) for first, last in reversed(_runs(tx, wanted))]
    return _search(tx, wanted, runs, audit.c.number.desc(), limit)


def has_entry(tx: Transaction, what: str, kinds: list[str]) -> bool:
    return tx.row(audit, what=what, kind=kinds) is not None


def door_names(tx: Transaction) -> list[str]:
    return queries.distinct(tx, audit.c.door)


def last_accept_utc(tx: Transaction, person: str) -> float:
    query = select(func.max(audit.c.utc)).where(
        audit.c.person == person, unindexed(audit.c.what) == "accept"
    )
    return tx.fetch(query)[0][0] or 0.0


def _search(
    tx: Transaction,
    wanted: Filter,
    runs: list[tuple[int, int]],
    order: ColumnElement[int],
    limit: int,
) -> list[Row]:
    during = _during(wanted, audit.c.utc, audit.c.utc)
    query = select(audit).where(*_equal(tx, wanted), *during).order_by(order)
    text = func.lower(audit.c.what + " " + func.coalesce(audit.c.door, "") + " " + audit.c.detail)
    query = query.where(*(text.contains(word, autoescape=True) for word in wanted.containing))
    if wanted.last_number is not None:
        runs = [(first, min(last, wanted.last_number)) for first, last in runs]
    rows: list[Row] = []
    for first, last in runs:
        if first <= last and len(rows) < limit:
            within = audit.c.number.between(first, last)
            rows += tx.fetch(query.where(within).limit(limit - len(rows)))
    return rows


def _runs(tx: Transaction, wanted: Filter) -> list[tuple[int, int]]:
    """The first and last number of each stretch of the log that may hold the wanted times."""
    end = tx.head.audited
    during = _during(wanted, spans.c.earliest_utc, spans.c.latest_utc)
    if not during:
        return [(1, end)]
    lasts = tx.fetch(select(spans.c.last).where(*during).order_by(spans.c.last))
    runs: list[tuple[int, int]] = []
    for first, last in [*((n - SPAN + 1, n) for (n,) in lasts), (end - end % SPAN + 1, end)]:
        runs.append((runs.pop()[0] if runs and runs[-1][1] + 1 == first else first, last))
    return runs


def _during(
    wanted: Filter, earliest: ColumnElement[float], latest: ColumnElement[float]
) -> list[ColumnElement[bool]]:
    since = [] if wanted.since_utc is None else [latest >= wanted.since_utc]
    return since + ([] if wanted.until_utc is None else [earliest < wanted.until_utc])


def _equal(tx: Transaction, wanted: Filter) -> list[ColumnElement[bool]]:
    """The tests for equal values, written so that the planner uses the most selective index."""
    names = ("person", "what", "kind", "door")
    values = {name: value for name in names if (value := getattr(wanted, name)) is not None}
    indexes = [[name for name in index if name in values] for index in _INDEXES]
    choices = {
        tuple(index): (audit.c.number, [_is(audit.c[name], values[name]) for name in index])
        for index in indexes
        if index
    }
    lead = tx.rarest(choices) if choices else ()
    return [
        _is(audit.c[name] if name in lead else unindexed(audit.c[name]), value)
        for name, value in values.items()
    ]


def _is(column: ColumnElement[str], value: str | tuple[str, ...]) -> ColumnElement[bool]:
    return column.in_(value) if isinstance(value, tuple) else column == value
