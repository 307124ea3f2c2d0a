"""Searching the audit table."""

from collections.abc import Sequence

import msgspec
from sqlalchemy import ColumnElement, func, select

from heatprint_host.store.tables import audit
from heatprint_host.store.transaction import Row, Transaction, unindexed


class Filter(msgspec.Struct, frozen=True, kw_only=True):
    kind: str | None = None
    what: str | None = None
    door: str | None = None
    person: str | None = None  # an id
    since_utc: float | None = None
    until_utc: float | None = None


def oldest(tx: Transaction, wanted: Filter, after: int, limit: int) -> Sequence[Row]:
    query = select(audit).where(
        audit.c.number > after, *_equal(wanted), *_times(wanted, indexed=False)
    )
    return tx.fetch(query.order_by(audit.c.number).limit(limit))


def newest(tx: Transaction, wanted: Filter, before: int | None, limit: int) -> Sequence[Row]:
    first, last = 1, tx.head.audited
    if times := _times(wanted, indexed=True):  # find where to look, from that index alone
        ends = select(func.min(audit.c.number + 0), func.max(audit.c.number + 0)).where(*times)
        first, last = (end or 0 for end in tx.fetch(ends)[0])
    numbers = audit.c.number.between(first, min(last, before - 1) if before else last)
    query = select(audit).where(numbers, *_equal(wanted), *_times(wanted, indexed=False))
    return tx.fetch(query.order_by(audit.c.number.desc()).limit(limit))


def last_accept_utc(tx: Transaction, person: str) -> float:
    query = select(func.max(audit.c.utc)).where(
        audit.c.person == person, unindexed(audit.c.what) == "accept"
    )
    return tx.fetch(query)[0][0] or 0.0


def _equal(wanted: Filter) -> list[ColumnElement[bool]]:
    """SQLite keeps no statistics here, so it is left only the index that should narrow most."""
    given = [n for n in ("person", "what", "kind", "door") if getattr(wanted, n) is not None]
    given.sort(key=lambda name: getattr(wanted, name) in ("accept", "decision"))  # most entries
    return [
        (audit.c[name] if name == given[0] else unindexed(audit.c[name])) == getattr(wanted, name)
        for name in given
    ]


def _times(wanted: Filter, indexed: bool) -> list[ColumnElement[bool]]:
    utc = audit.c.utc if indexed else audit.c.utc + 0
    since = [] if wanted.since_utc is None else [utc >= wanted.since_utc]
    return since + ([] if wanted.until_utc is None else [utc < wanted.until_utc])
