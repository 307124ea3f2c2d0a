"""Reading a staff list's rows as people, with an error for each row that cannot be read."""

import re
import time
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from zoneinfo import ZoneInfo

import msgspec
from msgspec.structs import replace

from heatprint.errors import BadInput, HeatprintError
from heatprint.support.tables import Row, Table, as_text
from heatprint_host.people import field_parsers
from heatprint_host.people.card_numbers import StoredCard
from heatprint_host.people.columns import IGNORE, WARNING
from heatprint_host.people.details import Details
from heatprint_host.people.garbling import refuse_garbled
from heatprint_host.support import dates, names

_STATUS_FIELDS = ("status", "active", "card status")
_BARRING_FIELDS = {*_STATUS_FIELDS, "barred", "card lost"}
_AS_WRITTEN = {"name", "first name", "middle name", "last name"}  # Null is a surname
_AS_WRITTEN |= {*_STATUS_FIELDS}  # and "none" is no reason to let somebody in
_KEPT_AS_TEXT = re.compile(r"""'(.*)|="(.*)\"""")  # how a sheet is told to leave a number alone
_REMARK = re.compile(r"([(\[*]| - ).*")  # after a name, as in "Ada Okafor (left)"

_TICK = re.compile(r"yes|y|true|1|x|✓")
_IN_FORCE = re.compile(
    r"active|activated|enabled|valid|current|employed|ok|normal|issued|in use|(full|part).?time"
    f"|permanent|contractor|{_TICK.pattern}"
)
_CARD_GONE = re.compile(r"lost|stolen|lost ?(/|or) ?stolen|damaged|destroyed|returned|replaced")
_NOT_IN_FORCE = re.compile(
    r"(in|not |de)activ(e|ated)|disabled|invalid|suspended|barred|banned|blocked|locked|revoked"
    r"|terminated|resigned|retired|dismissed|deceased|left|leaver|former|(on )?leave|expired|void"
    r"|cancell?ed|deleted|archived|pending|no|n|false|0"
)

_FOOTER = re.compile(
    r"(grand |sub ?)?totals?( \w+)?[\W\d]*|(count|sum)[:\d ]+|page \d+( of \d+)?|end of \w+"
    r"|[\d,.]+ (people|persons|rows|records|cards|cardholders)"
    r"|(exported|generated|printed|created)(:| on | at | by | from | \d).*"
    r"|(first |last |full )?name"
)
_HEADING = re.compile(
    r"^\W|[\d:=*#&@/©]|\s[-\u2013\u2014]\s|\b(department|dept|team|shift|staff|group|section|unit"
    r"|division|office|floor|building|site|services|resources|management|support|operations|sales"
    r"|employees|contractors|visitors|report|list|confidential|internal|total|continued|only)\b"
)


class RowError(msgspec.Struct, frozen=True, order=True):
    row: int
    error: str


class ListedPerson(msgspec.Struct, frozen=True):
    """One person of a list."""

    row: int  # the first that names them
    details: Details
    barred: bool | None = None  # None if the list has no column that could say so
    card_gone: bool = False  # the list has a card of theirs that must not work, which is left out
    lost_cards: tuple[StoredCard, ...] = ()  # those, as far as they can be read

    @property
    def suspended(self) -> bool:
        return self.barred or (self.card_gone and not self.details.cards)


@dataclass(frozen=True)
class Conventions:
    """What a list does not say about itself."""

    zone: ZoneInfo
    date_order: str | None  # a key of `dates.ORDERS`
    groups: Collection[str]  # those that the site has
    assumed_code_page: bool  # the file is not Unicode, and nobody has said what it is


def read_entries(
    table: Table, fields: list[str], conventions: Conventions
) -> tuple[list[ListedPerson], list[RowError]]:
    """Rows with one reference are one person, with the cards and groups of them all."""
    reader = _Reader(table, fields, conventions)
    found: dict[int | str, ListedPerson] = {}
    errors = []
    for row in table.rows:
        try:
            entry = reader.entry(row)
            key = entry.details.reference_key or row.number
            found[key] = _merged(found[key], entry) if key in found else entry
        except HeatprintError as error:
            errors.append(RowError(row.number, str(error)))
    return list(found.values()), errors


class _Reader:
    def __init__(self, table: Table, fields: list[str], conventions: Conventions) -> None:
        self._titles, self._conventions = table.titles, conventions
        self._columns: dict[str, list[int]] = defaultdict(list)
        for at, field in enumerate(fields):
            self._columns[field].append(at)
        self._columns.pop(IGNORE, None)

        def written(field: str) -> set[str]:
            columns = self._columns.get(field, ())
            return {row.cells[at].lower() for at in columns for row in table.rows}

        self._levels = written("access level")
        self._group_cells = self._levels | written("groups")
        # Where others have a tick, an empty cell means no.
        self._ticked = {
            field for field in _STATUS_FIELDS if any(map(_TICK.fullmatch, written(field)))
        }
        self._ticked |= {"active"} if any(written("active")) else set()
        full_rows = [row for row in table.rows if sum(map(bool, row.cells)) > 1]
        self._has_full_rows = bool(full_rows)
        self._section_starts = _section_starts(table, full_rows)
        self._has_full_names = {"first name", "last name"} <= set(fields) or any(
            " " in row.cells[at] for at in self._columns.get("name", ()) for row in full_rows
        )

    def entry(self, row: Row) -> ListedPerson:
        given = {
            field: [_text(row.cells[at], field) for at in columns]
            for field, columns in self._columns.items()
        }
        one = {field: texts[0] for field, texts in given.items()}
        name = " ".join(_name(one).split())
        self._refuse_non_person(row, name)
        if (remark := _REMARK.search(name[:200])) and WARNING.search(remark[0]):
            raise BadInput(
                f"{name[:60]!r} has a remark that may limit access: move it to a status column"
            )
        barred, card_gone = self._withdrawals(given)
        for at in () if card_gone else self._columns.get("card", ()):
            field_parsers.refuse_rounded_card(row.cells[at])
        starts_utc, expires_utc = self._period(given)
        details = Details(
            name=name,
            cards=() if card_gone else _cards(given.get("card", []), one),
            groups=self._groups(given),
            typed_id=field_parsers.digits(one.get("typed id", "")),
            duress_id=field_parsers.digits(one.get("duress id", "")),
            card_only=field_parsers.yes_or_no(one.get("card only", "")) and not card_gone,
            expires_utc=expires_utc,
            reference=field_parsers.digits(one.get("reference", "")),
            starts_utc=starts_utc,
        )
        if self._conventions.assumed_code_page:
            refuse_garbled(name, *details.groups)
        lost = _lost_cards(given.get("card", []), one) if card_gone else ()
        return ListedPerson(row.number, details, barred, card_gone, lost)

    def _refuse_non_person(self, row: Row, name: str) -> None:
        """A report has totals, headings of sections, and its header again on the next page."""
        first, *others = filter(None, row.cells)
        if _FOOTER.fullmatch(first[:200].lower()):
            raise BadInput(f"{first[:40]!r} starts a header or a footer, not a person: remove it")
        if name and not re.search(r"\w", name):
            raise BadInput(f"{name[:40]!r} is not a name")
        stands_alone = name and not others and self._has_full_rows
        if stands_alone and (
            row.number in self._section_starts or self._is_heading(first[:200].lower(), name)
        ):
            raise BadInput(
                f"{first[:40]!r} stands alone, like a heading or a footer: remove it, "
                "or give the person a group or a reference"
            )

    def _is_heading(self, text: str, name: str) -> bool:
        half_a_name = self._has_full_names and (" " not in name or "name" not in self._columns)
        return half_a_name or text in self._group_cells or bool(_HEADING.search(text))

    def _withdrawals(self, given: dict[str, list[str]]) -> tuple[bool | None, bool]:
        """Whether the row bars the person, and whether it says that their card must not work."""
        if _BARRING_FIELDS.isdisjoint(given):
            return None, False
        barred = any(map(field_parsers.yes_or_no, given.get("barred", ())))
        card_gone = any(map(field_parsers.yes_or_no, given.get("card lost", ())))
        for field in _STATUS_FIELDS:
            for text in given.get(field, ()):
                word = text.lower() or ("no" if field in self._ticked else "yes")
                if _CARD_GONE.fullmatch(word):
                    card_gone = True
                elif _NOT_IN_FORCE.fullmatch(word):
                    card_gone |= field == "card status"
                    barred |= field != "card status"
                elif not _IN_FORCE.fullmatch(word):
                    raise BadInput(
                        f"cannot tell whether {text[:40]!r} allows access: write active or "
                        "inactive, or ignore a column that is not about access"
                    )
        return barred, card_gone

    def _period(self, given: dict[str, list[str]]) -> tuple[float | None, float | None]:
        """The latest of the row's starts, and the earliest of its ends."""
        zone, order = self._conventions.zone, self._conventions.date_order
        begins = given.get("starts", [])
        begins = begins + [day for day in given.get("hired", ()) if not self._is_past(day)]
        starts = [dates.start_utc(text, zone, order) for text in begins]
        ends = [dates.expiry_utc(text, zone, order) for text in given.get("expires", ())]
        earliest_end = min((end for end in ends if end is not None), default=None)
        return max(filter(None, starts), default=None), earliest_end

    def _is_past(self, day: str) -> bool:
        """Whether a date has passed, with either the day or the month first.

        Then the admin need not say how to read it, as with a day of hiring long ago.
        """
        readings = []
        for order in (
            [self._conventions.date_order] if self._conventions.date_order else dates.ORDERS
        ):
            with suppress(HeatprintError):
                readings.append(dates.period_utc(day, self._conventions.zone, order)[0])
        return bool(readings) and max(readings) < time.time()

    def _groups(self, given: dict[str, list[str]]) -> tuple[str, ...]:
        groups: list[str] = []
        for field in ("groups", "access level"):
            for text in given.get(field, ()):
                is_one = "," in text and self._is_one_group(text, field)
                groups += [names.group(text)] if is_one else field_parsers.groups(text)
        for at, text in zip(self._columns.get("member", ()), given.get("member", ()), strict=True):
            groups += [names.group(self._titles[at])] if field_parsers.yes_or_no(text) else []
        return tuple(groups)

    def _is_one_group(self, text: str, field: str) -> bool:
        """Commas part groups, but an access level may be called "All hours, all doors"."""
        if re.search(r"[;|\n]", text) or not names.is_phrase(text):
            return False
        known = self._conventions.groups
        parts = {part.strip() for part in text.lower().split(",")}
        is_list = not parts.isdisjoint(self._levels) or all(part in known for part in parts)
        return text.lower() in known or (field == "access level" and not is_list)


def _section_starts(table: Table, full_rows: list[Row]) -> set[int]:
    """The rows that are laid out as a heading would be, whatever they say.

    Each is right above a full row, and is set off by an empty row or by capitals of its own.
    """
    filled = {row.number for row in table.rows}
    full = {row.number for row in full_rows}
    above_full = [row for row in table.rows if row.number + 1 in full and row.number not in full]
    first = table.rows[0].number
    starts = {row.number for row in above_full if row.number - 1 not in filled} - {first}
    if not any(_in_capitals(row) for row in full_rows):
        starts |= {row.number for row in above_full if _in_capitals(row)}
    # The header sets off the first row anyway, so that one counts only if there are sections.
    return starts | {first} if starts else starts


def _in_capitals(row: Row) -> bool:
    phrases = [cell for cell in row.cells if " " in cell]
    return bool(phrases) and all(map(str.isupper, phrases))


def _text(cell: str, field: str) -> str:
    if field in _AS_WRITTEN:
        return cell[1:] if as_text(cell[1:]) == cell else cell
    if kept := _KEPT_AS_TEXT.fullmatch(cell):
        return kept[1] or kept[2] or ""
    return "" if field_parsers.is_nothing(cell) else cell


def _cards(texts: list[str], cells: dict[str, str]) -> tuple[StoredCard, ...]:
    """Some systems write 0 for no card."""
    written = [text for text in texts if not re.fullmatch(r"0+([.:-]0+)?", text)]
    text = ";".join(written)
    bits = field_parsers.card_length(cells.get("card format", "")) if text else None
    return field_parsers.cards(text, cells.get("facility code"), bits)


def _lost_cards(texts: list[str], cells: dict[str, str]) -> tuple[StoredCard, ...]:
    """A lost card serves only to name its holder in the log, so an unreadable one stops nothing."""
    try:
        return _cards(texts, cells)
    except BadInput:
        return ()


def _name(given: dict[str, str]) -> str:
    """Beside only a first name or only a last name, "name" may be the other half."""
    whole = given.get("name", "")
    first, middle, last = (given.get(f"{part} name") for part in ("first", "middle", "last"))
    half = (first or "") + (last or "") if None in (first, last) else ""
    if whole and (not half or f" {half} " in f" {whole} "):
        return whole
    parts = (whole if first is None else first, middle, whole if last is None else last)
    return " ".join(filter(None, parts))


def _merged(known: ListedPerson, more: ListedPerson) -> ListedPerson:
    """The row of a card that is gone adds nothing: its dates and groups may be out of date."""
    lost = known.lost_cards + more.lost_cards
    if known.card_gone != more.card_gone and known.details.name == more.details.name:
        live, gone = (more, known) if known.card_gone else (known, more)
        if live.details.cards:
            return replace(live, row=known.row, barred=live.barred or gone.barred, lost_cards=lost)
    ours, theirs = known.details, more.details
    if replace(theirs, cards=ours.cards, groups=ours.groups) != ours or known.barred != more.barred:
        raise BadInput(
            f"row {known.row} has the same reference, and differs in more than cards and groups"
        )
    cards = tuple(dict.fromkeys(ours.cards + theirs.cards))
    groups = tuple(dict.fromkeys(ours.groups + theirs.groups))
    details = replace(ours, cards=cards, groups=groups)
    return ListedPerson(
        known.row, details.checked(), known.barred, known.card_gone or more.card_gone, lost
    )
