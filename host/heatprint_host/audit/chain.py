"""The log of every decision, alarm and admin action: numbered, and chained by a keyed hash.

It holds opaque ids only, so erasing a person leaves the chain whole.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

import msgspec

from heatprint.errors import HeatprintError
from heatprint.support.sealing import digest
from heatprint_host.site import Site
from heatprint_host.store import log
from heatprint_host.store.log import Filter as Filter
from heatprint_host.store.transaction import Row, Transaction

KINDS = ("decision", "release", "alarm", "gap", "admin")
_PAGE = 5000
_decode = msgspec.json.Decoder(dict[str, Any]).decode

Entry = dict[str, Any]  # the fields of a draft, with `number`, `time` and its details among them


class Draft(NamedTuple):
    utc: float
    kind: str
    what: str  # the outcome, cause, alarm or action
    door: str | None
    terminal: str | None
    person: str | None
    detail: str  # a JSON object


EVERYTHING = Filter()


def append(tx: Transaction, drafts: Iterable[Draft]) -> None:
    head, rows = tx.head, []
    for draft in drafts:
        head.audited += 1
        fields = (head.audited, *draft)
        head.audit_hash = _link(tx.keys.audit, head.audit_hash, fields)
        rows.append((*fields, head.audit_hash))
    log.append(tx, rows)


def action(
    tx: Transaction,
    what: str,
    *,
    door: str | None = None,
    terminal: str | None = None,
    person: str | None = None,
    **detail: object,
) -> Draft:
    """An admin action. Never give it a person's name or card: the log cannot forget."""
    text = msgspec.json.encode({"actor": tx.actor, **detail}).decode()
    return Draft(time.time(), "admin", what, door, terminal, person, text)


def note(tx: Transaction, what: str, **detail: Any) -> None:
    append(tx, [action(tx, what, **detail)])


def page(
    tx: Transaction, after: int, wanted: Filter = EVERYTHING, limit: int = _PAGE
) -> list[Entry]:
    return [_entry(row) for row in log.oldest(tx, wanted, after, limit)]


def latest(
    site: Site, wanted: Filter = EVERYTHING, before: int | None = None, limit: int = 50
) -> list[Entry]:
    """Newest first. For the next page, pass the last entry's number as `before`."""
    with site.reading() as tx:
        return [_entry(row) for row in log.newest(tx, wanted, before, limit)]


def pages(
    site: Site, wanted: Filter = EVERYTHING, after: int = 0, follow: bool = False
) -> Iterator[list[Entry]]:
    """Every entry, oldest first; with `follow`, new ones too, for ever."""
    while True:
        with site.reading() as tx:
            entries = page(tx, after, wanted)
        if entries:
            yield entries
        if len(entries) == _PAGE:
            after = entries[-1]["number"]
        elif follow:
            after = max(after, tx.head.audited)
            time.sleep(0.05)
        else:
            return


def verify(site: Site, anchor: str | None = None) -> str:
    """Check the whole chain, and return its anchor: `number:hash` of the last entry.

    An anchor kept elsewhere and passed in later shows that the log was not cut back before it.
    """
    with site.reading() as tx:
        number, link, anchored = 0, b"", anchor is None
        for row in _rows(tx):
            number += 1
            link = _link(tx.keys.audit, link, row[:-1])
            if row[0] != number or row[-1] != link:
                raise HeatprintError(
                    f"the audit chain is broken: entry {number} is altered or gone"
                )
            anchored = anchored or anchor == f"{number}:{link.hex()}"
        if (number, link) != (tx.head.audited, tx.head.audit_hash):
            raise HeatprintError(f"the audit chain is broken: entries after {number} are gone")
    if not anchored:
        raise HeatprintError(f"the audit chain does not pass through {anchor}")
    return f"{number}:{link.hex()}"


def _rows(tx: Transaction) -> Iterator[Row]:
    after = 0
    while rows := log.oldest(tx, EVERYTHING, after, _PAGE):
        yield from rows
        after = rows[-1].number


def _link(key: bytes, previous: bytes, fields: Sequence[object]) -> bytes:
    return digest(key, previous + msgspec.msgpack.encode(fields))


def _entry(row: Row) -> Entry:
    number, utc, kind, what, door, terminal, person, detail, _ = row
    return {
        "number": number,
        "time": _iso_time(utc),
        "kind": kind,
        "what": what,
        "door": door,
        "terminal": terminal,
        "person": person,
        **_details(detail),
    }


def _iso_time(utc: float) -> str:
    """ISO 8601, to the millisecond. msgspec writes it ten times as fast as `isoformat` does."""
    text: str = msgspec.to_builtins(datetime.fromtimestamp(utc, UTC))
    whole, _, fraction = text.removesuffix("Z").partition(".")
    return f"{whole}.{fraction[:3] or '000'}+00:00"


def _details(text: str) -> dict[str, Any]:
    """A damaged entry is still shown, since it is the one that `verify` sends an admin to."""
    try:
        return _decode(text)
    except msgspec.DecodeError:
        return {"damaged": text}
