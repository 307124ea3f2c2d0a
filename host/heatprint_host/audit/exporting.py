"""The audit log with people's names, as CSV for a spreadsheet or as JSON Lines for a program."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import repeat
from zoneinfo import ZoneInfo

import msgspec

from heatprint.support.printable import printable
from heatprint.support.tables import BYTE_ORDER_MARK, as_csv_rows, as_text
from heatprint_host.audit import log_wording
from heatprint_host.audit.chain import Entry
from heatprint_host.people import persons
from heatprint_host.site import Site

COLUMNS = (
    *("number", "time", "kind", "what", "door", "person", "name"),
    *("reason", "score", "liveness", "terminal", "actor"),
)

_TO_SECONDS = len("2030-12-31 23:59:59")
_encode = msgspec.json.Encoder().encode


def named(site: Site, pages: Iterable[list[Entry]]) -> Iterator[list[Entry]]:
    """Add each person's name, which the log itself never holds."""
    names: dict[str, str] = {}
    for page in pages:
        names |= persons.names_of(site, {entry["person"] for entry in page}.difference(names))
        for entry in page:
            entry["name"] = names.get(entry["person"])
        yield page


def with_names(site: Site, entries: list[Entry]) -> list[Entry]:
    """`named`, for one page."""
    return next(named(site, [entries]))


def local_time(entry: Entry, zone: ZoneInfo) -> str:
    """The entry's time on the site's clock, in the form that spreadsheets read as a time."""
    text: str = msgspec.to_builtins(datetime.fromisoformat(entry["time"]).astimezone(zone))
    return text[:_TO_SECONDS].replace("T", " ")


def as_json_lines(pages: Iterable[list[Entry]]) -> Iterator[str]:
    for page in pages:
        yield "".join(f"{printable(_encode(entry).decode())}\n" for entry in page)


def as_csv(pages: Iterable[list[Entry]], zone: ZoneInfo) -> Iterator[str]:
    """The common fields have columns, and `detail` holds the rest as JSON.

    `time` is on the site's clock. `utc` tells apart the hour that is repeated when clocks go back.
    """
    yield BYTE_ORDER_MARK + as_csv_rows([(*COLUMNS, "detail", "utc")])
    for page in pages:
        yield as_csv_rows(_cells(entry, zone) for entry in page)


def _cells(entry: Entry, zone: ZoneInfo) -> tuple[object, ...]:
    rest = entry | {"what": log_wording.event(entry)}
    number, utc = rest.pop("number"), rest.pop("time")
    cells = map(rest.pop, COLUMNS[2:], repeat(None))
    safe = [_as_cell(cell) if type(cell) is str else cell for cell in cells]
    return number, local_time(entry, zone), *safe, printable(_encode(rest).decode()), utc


def _as_cell(text: str) -> str:
    return text if text.isalnum() else as_text(printable(text))  # most are one word, or an id
