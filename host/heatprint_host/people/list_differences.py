"""How a site's people differ from its staff list. The reference says which row is whose.

The list decides every field that it has a column for, with one exception: it never gives back
access that an admin took away by hand. A lost card stays removed, although the list goes on naming
it, and somebody whom an admin suspended stays suspended.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Any, NamedTuple
from unicodedata import normalize

from msgspec.structs import replace

from heatprint.errors import HeatprintError
from heatprint_host.people import card_numbers
from heatprint_host.people.details import Details
from heatprint_host.people.records import ListCause, Record
from heatprint_host.people.staff_list import ListedPerson, RowError

_Cards = tuple[card_numbers.StoredCard, ...]

# For each field of `Details`, the kinds of column that give it.
_COLUMNS = {
    "name": {"name", "first name", "last name"},
    "cards": {"card"},
    "groups": {"groups", "access level", "member"},
    "typed_id": {"typed id"},
    "duress_id": {"duress id"},
    "card_only": {"card only"},
    "starts_utc": {"starts", "hired"},
    "expires_utc": {"expires"},
}


class Stored(NamedTuple):
    """A person as the site has them."""

    id: str
    status: str
    record: Record


class Difference(NamedTuple):
    """A person whom the list adds or changes."""

    before: Stored | None  # None for a newcomer
    entry: ListedPerson | None  # None for somebody whom the list no longer has
    status: str
    record: Record


@dataclass
class Comparison:
    differences: list[Difference] = field(default_factory=list)
    errors: list[RowError] = field(default_factory=list)
    unchanged: int = 0
    rows_without_reference: int = 0
    withheld: list[str] = field(default_factory=list)  # names of those with less than is listed


def listed_fields(columns: Collection[str]) -> list[str]:
    """The fields of `Details` that a list with these kinds of column decides."""
    return [name for name, kinds in _COLUMNS.items() if not kinds.isdisjoint(columns)]


def compare(
    people: Iterable[Stored],
    entries: Sequence[ListedPerson],
    fields: Sequence[str],
    erased: Collection[str],
) -> Comparison:
    """`erased` holds the references of erased people, who are not to be added again."""
    found = Comparison()
    # Somebody who was revoked and then added again is known by their newer record.
    people = sorted(people, key=lambda one: one.status != "revoked")
    known = {
        one.record.details.reference_key: one for one in people if one.record.details.reference
    }
    for entry in entries:
        if not entry.details.reference:
            found.rows_without_reference += 1
            continue
        before = known.pop(reference := entry.details.reference_key, None)
        is_removed = before.status == "revoked" if before else reference in erased
        if is_removed:
            found.withheld += [] if entry.suspended else [entry.details.name]
            continue
        try:
            _note(found, follow(before, entry, fields), fields)
        except HeatprintError as error:
            found.errors.append(RowError(entry.row, str(error)))
    found.differences += [
        follow(one, None, fields) for one in known.values() if one.status == "active"
    ]
    return found


def follow(before: Stored | None, entry: ListedPerson | None, fields: Sequence[str]) -> Difference:
    """What a person becomes, given their row of the list, or the lack of one."""
    cause: ListCause | None = "absence" if not entry else "row" if entry.suspended else None
    status = "suspended" if cause else "active"
    if not before:
        assert entry
        record = Record(entry.details.checked(), suspended_by_list=cause)
        return Difference(None, entry, status, record)
    record = before.record
    if entry:
        given = {name: getattr(entry.details, name) for name in fields}
        if normalize("NFC", entry.details.name) == normalize("NFC", record.details.name):
            given["name"] = record.details.name  # programs differ in how they encode an accent
        listed = _storable(replace(record.listed or record.details, **given))
        is_edited = record.listed or record.former_cards
        details = _less_what_was_withdrawn(listed, record, fields) if is_edited else listed
        record = replace(record, details=details, listed=None if details == listed else listed)
    if before.status == "suspended" and not _may_resume(entry, record.suspended_by_list):
        return Difference(before, entry, before.status, record)
    return Difference(before, entry, status, replace(record, suspended_by_list=cause))


def _may_resume(entry: ListedPerson | None, cause: ListCause | None) -> bool:
    """Whether the list may end this suspension.

    It may if the person had been missing from it. If it had barred them, it needs a status column.
    """
    has_status = entry is not None and entry.barred is not None
    return cause == "absence" or (cause == "row" and has_status)


def _note(found: Comparison, difference: Difference, fields: Sequence[str]) -> None:
    before, entry, status, record = difference
    assert entry
    listed = {name: getattr(record.listed, name) for name in fields} if record.listed else None
    is_withheld = listed and record.details.is_narrower_than(replace(record.details, **listed))
    if is_withheld or (status == "suspended" and not entry.suspended):
        found.withheld.append(record.details.name)
    if before and (before.status, before.record) == (status, record):
        found.unchanged += 1
    else:
        found.differences.append(difference)


def _less_what_was_withdrawn(listed: Details, record: Record, fields: Sequence[str]) -> Details:
    """The listed details, less what an admin has taken away since the list last gave them."""
    earlier, now = record.listed or record.details, record.details
    values: dict[str, Any] = {}
    for name in fields:
        new, old, own = (getattr(details, name) for details in (listed, earlier, now))
        if name == "cards":
            values[name] = _cards_not_withdrawn(new, record)
        elif isinstance(new, tuple):
            values[name] = tuple(one for one in new if one in own or one not in old)
        else:
            values[name] = _stricter(name, new, own) if new == old else new
    return _storable(replace(now, **values))


def _cards_not_withdrawn(new: _Cards, record: Record) -> _Cards:
    """A card is known by its number however it is written, and keeps a length that it was given."""
    kept = {card_numbers.term(card): card for card in record.details.cards}
    withdrawn = {card_numbers.term(one.card) for one in record.former_cards if one.by_admin}
    cards = (card for card in new if card_numbers.term(card) not in withdrawn)
    return tuple(
        card if card_numbers.parts(card)[1] else kept.get(card_numbers.term(card), card)
        for card in cards
    )


def _stricter(name: str, listed: Any, own: Any) -> Any:
    match name:
        case "expires_utc":
            return min(listed, own, key=lambda utc: utc or inf)
        case "starts_utc":
            return max(listed, own, key=lambda utc: utc or 0)
        case "card_only":
            return listed and own
        case "typed_id" | "duress_id":  # an admin replaces one that has become known
            return own
    return listed


def _storable(details: Details) -> Details:
    """Somebody who is left with no card cannot keep card-only access."""
    return replace(details, card_only=details.card_only and bool(details.cards)).checked()
