"""The site's people as a staff list, which opens in a spreadsheet and imports again."""

from collections.abc import Iterator
from zoneinfo import ZoneInfo

from heatprint.support.tables import BYTE_ORDER_MARK, as_csv_rows, as_text
from heatprint_host.audit import chain
from heatprint_host.people import field_parsers, records
from heatprint_host.people.details import Details
from heatprint_host.site import Site
from heatprint_host.store.transaction import chunks
from heatprint_host.support import dates, names

_TITLES = (
    *("name", "reference", "status", "cards", "groups", "starts", "expires"),
    *("card only", "typed id", "duress id"),
)
_SHEET_DIGITS = 11  # a spreadsheet shows a longer number rounded, and saves it so
_ROWS_A_CHUNK = 2000


def export(site: Site, group: str | None = None) -> Iterator[str]:
    """CSV, in pieces, of everybody who is active or suspended, oldest first."""
    zone, group = site.time_zone(), names.group(group) if group else None
    with site.writing() as tx:
        chain.note(tx, "people_exported", group=group)
    with site.reading() as tx:
        rows = (row for row in records.known(tx) if row.status != "revoked")
        everyone = [(row.status, records.read(tx, row).details) for row in rows]
    return _as_csv([one for one in everyone if not group or group in one[1].groups], zone)


def _as_csv(people: list[tuple[str, Details]], zone: ZoneInfo) -> Iterator[str]:
    """In the groups column a comma would part a name in two, so such a group has a column."""
    most_levels = max((len(_levels(details)) for _, details in people), default=0)
    level_titles = [f"access level {number + 1}" for number in range(most_levels)]
    yield BYTE_ORDER_MARK + as_csv_rows([(*_TITLES, *level_titles)])
    for some in chunks(people, _ROWS_A_CHUNK):
        yield as_csv_rows(_cells(status, details, zone) for status, details in some)


def _cells(status: str, details: Details, zone: ZoneInfo) -> list[str]:
    starts, expires = details.starts_utc, details.expires_utc
    return [
        as_text(details.name),
        _kept(details.reference or ""),
        status,
        _kept("; ".join(map(str, details.cards))),
        _kept("; ".join(group for group in details.groups if "," not in group)),
        dates.start_text(starts, zone) if starts else "",
        dates.expiry_text(expires, zone) if expires else "",
        "yes" if details.card_only else "no",
        _kept(details.typed_id or ""),
        _kept(details.duress_id or ""),
        *map(_kept, _levels(details)),
    ]


def _levels(details: Details) -> list[str]:
    return [group for group in details.groups if "," in group]


def _kept(text: str) -> str:
    """With an apostrophe before it, if a spreadsheet or the import would take it for another value.

    That is so of 007, 12-3, 1E5, a long number, and a word such as "none".
    """
    is_whole = text.isdecimal() and len(text) <= _SHEET_DIGITS and text == str(int(text))
    is_numeric = text[:1].isdecimal() and ";" not in text and not is_whole
    is_misread = is_numeric or text.startswith("'") or (text and field_parsers.is_nothing(text))
    return f"'{text}" if is_misread else as_text(text)
