"""People, cards and groups from a CSV file: all of them, or none and what is wrong in each row."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple
from zoneinfo import ZoneInfo

import msgspec

from heatprint.errors import BadInput
from heatprint.support.printable import printable
from heatprint.support.tables import read_table
from heatprint_host.access import doors
from heatprint_host.people import bulk_insert, columns, persons, records
from heatprint_host.people.card_numbers import StoredCard
from heatprint_host.people.staff_list import Conventions, ListedPerson, RowError, read_entries
from heatprint_host.site import Site
from heatprint_host.support import dates
from heatprint_host.support.names import some

PREVIEWED = 10  # people


class Previewed(msgspec.Struct, frozen=True):
    """A person as they would be stored, for an admin to hold against the file."""

    row: int
    name: str
    status: str  # one of `persons.STANDINGS`
    cards: tuple[StoredCard, ...]
    groups: tuple[str, ...]
    starts: str | None
    expires: str | None


class ImportOutcome(msgspec.Struct, frozen=True):
    people: int  # in the rows that could be read
    added: int
    added_earlier: int  # by an import of the same people that was cut short
    suspended: int  # the list bars them, or their only card is lost
    expired: int
    upcoming: int
    unknown_groups: list[str]  # which no door admits, and so may be misspelt
    without_group: int
    columns: dict[str, str]  # each title, and the field that it was read as
    ignored_columns: list[str]
    assumed_encoding: str | None  # if the file is not Unicode, and none was named
    preview: list[Previewed]
    errors: list[RowError]

    @property
    def summary(self) -> str:
        if self.errors:
            is_known = any(" already belongs to " in wrong.error for wrong in self.errors)
            hint = " To change people who are already here, use --sync." if is_known else ""
            return f"Nobody was added. Rows to correct: {len(self.errors):,}.{hint}"
        new = self.people - self.added_earlier
        who = "1 person" if new == 1 else f"{new:,} people"
        notes = [f"Added {who}." if self.added else f"The file is good, and would add {who}."]
        if self.added_earlier:
            notes.append(f"An import that was cut short had added {self.added_earlier:,}.")
        if self.suspended:
            notes.append(f"Suspended, as barred or with a lost card: {self.suspended:,}.")
        if self.expired:
            notes.append(f"Already expired: {self.expired:,}.")
        if self.upcoming:
            notes.append(f"Starting later: {self.upcoming:,}.")
        if self.unknown_groups:
            notes.append(f"Groups that no door admits: {some(self.unknown_groups, 10)}.")
        if self.without_group:
            notes.append(f"In no group, so admitted by no door: {self.without_group:,}.")
        if self.ignored_columns:
            notes.append(f"Columns not read: {some(self.ignored_columns, 10)}.")
        if self.assumed_encoding:
            accented = [one.name for one in self.preview if not one.name.isascii()]
            notes.append(
                f"The file does not say its encoding, and was read as {self.assumed_encoding}: "
                f"check the spelling of {some(accented) or 'its groups'}."
            )
        return printable(" ".join(notes))


class StaffList(NamedTuple):
    """A file, as far as it could be read."""

    entries: list[ListedPerson]
    errors: list[RowError]
    fields: list[str]  # one of `columns.FIELDS` for each column
    columns: dict[str, str]  # each title, and the field that it was read as
    assumed_encoding: str | None

    @property
    def references(self) -> set[str]:
        return {one.details.reference_key for one in self.entries}


def read_list(
    site: Site,
    data: bytes,
    date_order: str | None,
    chosen: Mapping[str, str] | None,
    encoding: str | None,
) -> StaffList:
    """The arguments are those of `import_people`."""
    if date_order and date_order not in dates.ORDERS:
        raise BadInput(f"dates are {' or '.join(dates.ORDERS)}")
    chosen = columns.checked_choices(chosen or {})
    score = partial(columns.header_score, chosen=chosen)
    table = read_table(data, score, "a column called name, or first name and last name", encoding)
    if not table.rows:
        raise BadInput("the file has no rows below its header")
    fields = columns.fields_of(table, chosen)
    assumed = not encoding and not table.encoding.startswith(("utf", "ascii"))
    zone = site.time_zone()
    conventions = Conventions(zone, date_order, set(persons.group_names(site)), assumed)
    entries, errors = read_entries(table, fields, conventions)
    titled = zip(table.titles, fields, strict=True)
    read_as = {title: field for title, field in titled if title or title in chosen}
    return StaffList(entries, errors, fields, read_as, table.encoding if assumed else None)


def import_people(
    site: Site,
    data: bytes,
    date_order: str | None = None,
    check: bool = False,
    *,
    chosen: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> ImportOutcome:
    """Add everybody in the file, unless a row is wrong or this is only a `check`.

    `date_order` is one of `dates.ORDERS`, and says how to read 01/02/2030. `chosen` maps column
    titles to `columns.FIELDS`. `encoding` names the encoding of a file that is not Unicode.
    """
    staff, zone = read_list(site, data, date_order, chosen, encoding), site.time_zone()
    entries, errors = staff.entries, list(staff.errors)
    everyone = [entry.details for entry in entries]
    added = earlier = 0
    try:
        job = bulk_insert.Import(
            site,
            everyone,
            {at for at, one in enumerate(entries) if one.suspended},
            {at: one.lost_cards for at, one in enumerate(entries) if one.lost_cards},
        )
        added, earlier = 0 if check or errors else job.run(), job.earlier
    except bulk_insert.BadPeople as bad:
        errors += [RowError(entries[at].row, error) for at, error in bad.errors.items()]

    admitted = {group for door in doors.listing(site) for group in door.allows}
    standings = list(map(_standing, entries))
    return ImportOutcome(
        people=len(entries),
        added=added,
        added_earlier=earlier,
        suspended=standings.count("suspended"),
        expired=standings.count("expired"),
        upcoming=standings.count("upcoming"),
        unknown_groups=sorted({group for one in everyone for group in one.groups} - admitted),
        without_group=sum(not one.groups for one in everyone),
        columns=staff.columns,
        ignored_columns=[
            title for title, field in staff.columns.items() if field == columns.IGNORE
        ],
        assumed_encoding=staff.assumed_encoding,
        preview=[_previewed(entry, zone) for entry in _worth_a_look(entries)],
        errors=sorted(errors),
    )


def _standing(entry: ListedPerson) -> str:
    return records.standing("suspended" if entry.suspended else "active", entry.details)


def _worth_a_look(entries: list[ListedPerson]) -> list[ListedPerson]:
    """The people to preview, chosen to reveal a file that was misread.

    Names with accents show a wrong encoding, and people who are kept out show a misread column.
    """
    accented = [entry for entry in entries if not entry.details.name.isascii()]
    kept_out = [entry for entry in entries if _standing(entry) != "active"]
    few = PREVIEWED // 3
    shown = {entry.row: entry for entry in accented[:few] + kept_out[:few] + entries[:PREVIEWED]}
    return sorted(list(shown.values())[:PREVIEWED], key=lambda entry: entry.row)


def _previewed(entry: ListedPerson, zone: ZoneInfo) -> Previewed:
    details = entry.details
    starts = dates.start_text(details.starts_utc, zone) if details.starts_utc else None
    expires = dates.expiry_text(details.expires_utc, zone) if details.expires_utc else None
    name, status = printable(details.name[:200]), _standing(entry)
    return Previewed(entry.row, name, status, details.cards, details.groups, starts, expires)
