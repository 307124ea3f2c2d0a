"""People, cards and groups from a CSV file: all of them, or none and what is wrong in each row."""

import re
import time
from collections import defaultdict
from zoneinfo import ZoneInfo

import msgspec
from msgspec.structs import replace

from heatprint.errors import HeatprintError
from heatprint.tables import Row, Table, read_table
from heatprint_host import adding, cells, doors, rules
from heatprint_host.names import some
from heatprint_host.records import Details
from heatprint_host.site import Site

MAX_ROWS = 200_000

_NUMBER = r"( ?(numbers?|num|no|nr|id|#))"
_TITLES = {
    "name": r"(full|display|employee|person|staff|user|card ?holder) name|name|person|card ?holder",
    "first name": r"(first|given|fore) ?names?|first",
    "middle name": r"middle ?(names?|initials?)",
    "last name": r"(last|family|sur) ?name|last",
    "card": rf"((access|prox) )?(card|badge|fob|credential)s?{_NUMBER}?( ?\d+)?|cn",
    "facility code": r"facility( ?code)?|site ?code|fc",
    "group": r"(access ?)?groups?( ?\d+)?|group names?|access ?levels?( ?\d+)?",
    "typed id": r"(typed|keypad) ?id",
    "duress id": r"duress( ?id)?",
    "card only": r"card ?only",
    "expires": r"(.* )?(expir|deactivat).*|valid ?(until|to|through|thru)|end ?date|last day",
    "starts": r"valid ?from|(start|activation) ?date|starts|first day",
    "status": r"((card|badge) )?status|(is ?)?(active|enabled)",
    "reference": rf"reference|ref|id|(employee|staff|personnel|person|user|student){_NUMBER}",
}
_REPEATABLE = ("card", "group")
# Left unread, such a column would let in a card, or a person, that the file does not mean.
_RISKY = re.compile(r"facility ?code|site ?code|disabled|inactive|blocked|suspended|revoked")
_ACTIVE = {"", "active", "enabled", "valid", "current", "yes", "y", "true", "1", "x"}
_AS_WRITTEN = {"name", "first name", "middle name", "last name", "status"}  # Null is a surname
_NOTHING = {"-", "n/a", "none", "null", "never"}
_NOT_A_PERSON = re.compile(
    r"(grand |sub ?)?totals?( \w+)?[\W\d]*|(count|sum)[:\d ]+|page \d+( of \d+)?|end of \w+"
    r"|[\d,.]+ (people|persons|rows|records|cards|cardholders)"
    r"|(exported|generated|printed|created)(:| on | at | by | from | \d).*"
    r"|(first |last |full )?name"
)
_KEPT_AS_TEXT = re.compile(r"""'(.*)|="(.*)\"""")  # how a sheet is told to leave a number alone


class RowError(msgspec.Struct, frozen=True, order=True):
    row: int
    error: str


class Outcome(msgspec.Struct, frozen=True):
    people: int  # in the rows that could be read
    added: int
    added_earlier: int  # by an import of the same people that was cut short
    unknown_groups: list[str]  # which no door admits, and so may be misspelt
    without_group: int
    ignored_columns: list[str]
    errors: list[RowError]

    @property
    def summary(self) -> str:
        if self.errors:
            return f"Nobody was added. Rows to correct: {len(self.errors):,}."
        new = self.people - self.added_earlier
        who = "1 person" if new == 1 else f"{new:,} people"
        notes = [f"Added {who}." if self.added else f"The file is good, and would add {who}."]
        if self.added_earlier:
            notes.append(f"An import that was cut short had added {self.added_earlier:,}.")
        if self.unknown_groups:
            notes.append(f"Groups that no door admits: {some(self.unknown_groups, 10)}.")
        if self.without_group:
            notes.append(f"In no group, so admitted by no door: {self.without_group:,}.")
        if self.ignored_columns:
            notes.append(f"Columns not read: {some(self.ignored_columns, 10)}.")
        return " ".join(notes)


def import_people(
    site: Site, data: bytes, dates: str | None = None, check: bool = False
) -> Outcome:
    """Add everybody in the file, unless a row is wrong or this is only a `check`.

    `dates` is a key of `cells.DATE_ORDERS`, for dates such as 01/02/2030.
    """
    if dates and dates not in cells.DATE_ORDERS:
        raise HeatprintError(f"dates are {' or '.join(cells.DATE_ORDERS)}")
    table = read_table(data, _is_header, "a column called name, or first name and last name")
    if not 1 <= len(table.rows) <= MAX_ROWS:
        raise HeatprintError(f"the file has {len(table.rows):,} rows: it needs 1 to {MAX_ROWS:,}")
    found, errors = read_people(table, rules.time_zone(site), dates)
    everyone, numbers = list(found.values()), list(found)
    added = earlier = 0
    try:
        job = adding.Import(site, everyone)
        added, earlier = 0 if check or errors else job.run(), job.earlier
    except adding.BadPeople as bad:
        errors += [RowError(numbers[index], error) for index, error in bad.errors.items()]
    admitted = {group for door in doors.listing(site) for group in door.allows}
    return Outcome(
        people=len(everyone),
        added=added,
        added_earlier=earlier,
        unknown_groups=sorted({group for one in everyone for group in one.groups} - admitted),
        without_group=sum(not one.groups for one in everyone),
        ignored_columns=[title for title in table.titles if title and not _field(title)],
        errors=sorted(errors),
    )


def read_people(
    table: Table, zone: ZoneInfo, dates: str | None
) -> tuple[dict[int, Details], list[RowError]]:
    """Each person by their first row. Rows with one reference are one person's cards and groups."""
    reader = _Reader(table.titles, zone, dates)
    found: dict[int, Details] = {}
    first_rows: dict[str, int] = {}
    errors = []
    for row in table.rows:
        try:
            _refuse_footer(row)
            details, first = reader.details(row), row.number
            if details.reference:
                first = first_rows.setdefault(details.reference.casefold(), first)
            found[first] = _merged(found[first], details, first) if first in found else details
        except HeatprintError as error:
            errors.append(RowError(row.number, str(error)))
    return found, errors


class _Reader:
    def __init__(self, titles: list[str], zone: ZoneInfo, dates: str | None) -> None:
        self._columns, self._zone, self._dates = _columns(titles), zone, dates

    def details(self, row: Row) -> Details:
        given = {
            field: ";".join([_text(row.cells[at], field) for at in columns])
            for field, columns in self._columns.items()
        }
        self._refuse_inactive(given.get("status", ""), given.get("starts"))
        name, expires = _name(given), given.get("expires")
        if name and not re.search(r"\w", name):
            raise HeatprintError(f"{name[:40]!r} is not a name")
        return Details(
            name=name,
            cards=cells.cards(given.get("card", ""), given.get("facility code")),
            groups=cells.groups(given.get("group", "")),
            typed_id=cells.digits(given.get("typed id", "")),
            duress_id=cells.digits(given.get("duress id", "")),
            card_only=cells.yes_or_no(given.get("card only", "")),
            expires_utc=cells.period_utc(expires, self._zone, self._dates)[1] if expires else None,
            reference=cells.digits(given.get("reference", "")),
        )

    def _refuse_inactive(self, status: str, starts: str | None) -> None:
        if status.lower() not in _ACTIVE:
            raise HeatprintError(
                f"the status is {status!r}, but an import gives access: omit the row"
            )
        if starts and cells.period_utc(starts, self._zone, self._dates)[0] > time.time():
            raise HeatprintError(
                f"access starts on {starts}, but an import gives it now: omit the row"
            )


def _refuse_footer(row: Row) -> None:
    """A report's totals, or its header again on the next page, would become a person."""
    first = next(filter(None, row.cells))
    if _NOT_A_PERSON.fullmatch(first[:200].lower()):
        raise HeatprintError(f"{first[:40]!r} starts a header or a footer, not a person: remove it")


def _field(title: str) -> str | None:
    plain = re.sub(r"\(.*?\)|[.:*?]", "", title[:200]).strip()
    return next((field for field, names in _TITLES.items() if re.fullmatch(names, plain)), None)


def _is_header(titles: list[str]) -> bool:
    fields = set(map(_field, titles))
    return "name" in fields or {"first name", "last name"} <= fields


def _columns(titles: list[str]) -> dict[str, list[int]]:
    columns = defaultdict(list)
    for at, title in enumerate(titles):
        if field := _field(title):
            columns[field].append(at)
        elif _RISKY.search(title):
            raise HeatprintError(
                f"cannot use the column {title!r}, nor safely ignore it: remove it"
            )
    for field, places in columns.items():
        if len(places) > 1 and field not in _REPEATABLE:
            both = " and ".join(repr(titles[at]) for at in places[:2])
            raise HeatprintError(f"the columns {both} both give the {field}: rename or remove one")
    return columns


def _text(cell: str, field: str) -> str:
    if field in _AS_WRITTEN:
        return cell
    if kept := _KEPT_AS_TEXT.fullmatch(cell):
        cell = kept[1] or kept[2] or ""
    return "" if cell.lower() in _NOTHING else cell


def _name(given: dict[str, str]) -> str:
    """Beside only a first name or only a last name, "name" may be the other half."""
    whole = given.get("name", "")
    first, middle, last = (given.get(f"{part} name") for part in ("first", "middle", "last"))
    half = (first or "") + (last or "") if None in (first, last) else ""
    if whole and (not half or f" {half} " in f" {whole} "):
        return whole
    parts = (whole if first is None else first, middle, whole if last is None else last)
    return " ".join(filter(None, parts))


def _merged(known: Details, more: Details, first_row: int) -> Details:
    if replace(more, cards=known.cards, groups=known.groups) != known:
        raise HeatprintError(
            f"row {first_row} has the same reference, and differs in more than cards and groups"
        )
    cards = dict.fromkeys(known.cards + more.cards)
    groups = dict.fromkeys(known.groups + more.groups)
    return replace(known, cards=tuple(cards), groups=tuple(groups)).checked()
