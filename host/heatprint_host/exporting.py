"""The audit log as CSV or JSON Lines, a page at a time."""

import csv
import io
from collections.abc import Iterable, Iterator

import msgspec

from heatprint.tables import as_text
from heatprint_host import people
from heatprint_host.audit import Entry
from heatprint_host.site import Site

COLUMNS = (
    *("number", "time", "kind", "what", "door", "person", "name"),
    *("reason", "score", "liveness", "terminal", "actor"),
)


def named(site: Site, pages: Iterable[list[Entry]]) -> Iterator[list[Entry]]:
    """Add each person's name, which the log itself never holds."""
    names: dict[str, str] = {}
    for page in pages:
        names |= people.names_of(site, {entry["person"] for entry in page}.difference(names))
        for entry in page:
            entry["name"] = names.get(entry["person"])
        yield page


def as_json_lines(pages: Iterable[list[Entry]]) -> Iterator[str]:
    encoder = msgspec.json.Encoder()
    return (encoder.encode_lines(page).decode() for page in pages)


def as_csv(pages: Iterable[list[Entry]]) -> Iterator[str]:
    """The common fields have columns, and the last one holds the rest as JSON."""
    yield _csv([(*COLUMNS, "detail")])
    for page in pages:
        yield _csv(map(_cells, page))


def _cells(entry: Entry) -> list[object]:
    rest = dict(entry)
    cells = [rest.pop(column, None) for column in COLUMNS]
    cells = [as_text(cell) if type(cell) is str else cell for cell in cells]
    return [*cells, msgspec.json.encode(rest).decode()]


def _csv(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()
