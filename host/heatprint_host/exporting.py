"""The audit log for people: searched as they ask, with names, and as CSV or JSON Lines."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping

import msgspec

from heatprint.tables import as_text
from heatprint_host import people, rules
from heatprint_host.audit import Entry, Filter
from heatprint_host.names import label
from heatprint_host.site import Site

COLUMNS = (
    *("number", "time", "kind", "what", "door", "person", "name"),
    *("reason", "score", "liveness", "terminal", "actor"),
)
FILTERS = ("kind", "what", "door", "person", "since", "until")


def read_filter(site: Site, given: Mapping[str, str | None]) -> Filter:
    kind, what, door, who, since, until = ((given[name] or "").strip() for name in FILTERS)
    zone = rules.time_zone(site)
    return Filter(
        kind=kind or None,
        what=what.lower().replace(" ", "_") or None,
        door=label(door, "door") if door else None,
        person=people.find(site, who).id if who else None,
        since_utc=rules.parse_moment(since, zone) if since else None,
        until_utc=rules.parse_moment(until, zone, end_of_day=True) if until else None,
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
