"""Adding, changing and looking up people. See `searching` for lists, and `removal` for erasure."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from heatprint.errors import BadInput, NotFound
from heatprint_host.access import doors
from heatprint_host.keys.key_file import new_id
from heatprint_host.people import (
    blind_indexes,
    bulk_insert,
    changes,
    field_parsers,
    records,
)
from heatprint_host.people.details import Details
from heatprint_host.people.records import Consent
from heatprint_host.site import Site
from heatprint_host.store import queries
from heatprint_host.store.transaction import Row, Transaction
from heatprint_host.support import names, thresholds
from heatprint_host.support.edits import Edit, merged_members

STATUSES = ("active", "suspended", "revoked", "erased")
STANDINGS = ("active", "upcoming", "expired", *STATUSES[1:])
_FIELD_LABELS = {"starts_utc": "the first day", "expires_utc": "the last day"}


class Person(msgspec.Struct, frozen=True):
    id: str
    serial: int  # rises in the order of adding
    status: str
    details: Details | None  # None once erased
    consent: Consent | None
    hands: list[str]  # such as "right plate"
    threshold: float | None = None

    @property
    def name(self) -> str:
        return self.details.name if self.details else "(erased)"

    @property
    def standing(self) -> str:
        """The status, unless an active person's dates keep them out. One of `STANDINGS`."""
        return records.standing(self.status, self.details) if self.details else self.status


def add(site: Site, people: Sequence[Details]) -> list[str]:
    """Add all of them as one revision, or none, and return their ids."""
    with site.writing() as tx:
        ids, people = [new_id() for _ in people], bulk_insert.checked(tx, people)
        changes.take_credentials(tx, people)
        bulk_insert.insert(tx, bulk_insert.prepare(tx, ids, people))
    return ids


def change(site: Site, person: str, shown: Details | None = None, **values: Any) -> None:
    """Set the given fields of the person's `Details`.

    A form passes the details that it had `shown`. Then only what differs from those is applied.
    """
    with site.writing() as tx:
        row = records.row_of(tx, person, *records.CURRENT)
        if shown:
            stored = records.read(tx, row).details
            values = _merged(shown, replace(shown, **values).checked(), stored)
        change_in(tx, row, **values)


def change_in(tx: Transaction, row: Row, **values: Any) -> None:
    """`change`, as part of a transaction that must be abandoned if this raises."""
    record = records.read(tx, row)
    blind_indexes.remove(tx, [row])  # or their own cards would count as taken
    (details,) = bulk_insert.checked(tx, [replace(record.details, **values)])
    changes.take_credentials(tx, [details])
    changes.set_details(tx, row, record.edited(details), asked=list(values))


def set_threshold(site: Site, person: str, points: float | None) -> None:
    """Set the score that this person's hand needs, unless a door asks for more. None unsets it."""
    points = thresholds.checked(points)
    with site.writing() as tx:
        changes.set_threshold(tx, records.row_of(tx, person, *records.CURRENT), points)


def suspend(site: Site, person: str) -> None:
    """Take the person off every door until `resume`. The host keeps their hands."""
    _set_status(site, person, "suspended")


def resume(site: Site, person: str) -> None:
    _set_status(site, person, "active")


def announce_starts(site: Site, now_utc: float) -> bool:
    """Publish again some of the people whose start has come, and say whether there were any.

    Terminals that ignore start dates have not been told of these people until now.
    """
    with site.reading() as tx:
        if not queries.people_before(tx, "starts_utc", now_utc, 1):
            return False
    with site.writing() as tx:
        due = [
            row.id
            for row in queries.people_before(tx, "starts_utc", now_utc, bulk_insert.PEOPLE_A_STEP)
        ]
        records.publish(tx, due, starts_utc=None)
    return True


def get(site: Site, person: str) -> Person:
    with site.reading() as tx:
        return described(tx, [records.row_of(tx, person)])[0]


def find(site: Site, who: str, revoked_too: bool = False, by_credential: bool = True) -> Person:
    """The one person with this id, this whole name, `card:NUMBER` or `ref:REFERENCE`.

    A reference needs no prefix if nobody has it as a name. A namesake who is revoked is
    passed over, unless `revoked_too`. Without `by_credential`, only ids and names are tried.
    """
    who = names.clean(who, "name")
    terms = _terms_for(who) if by_credential else [blind_indexes.name_term(who)]
    blind_indexes.renew_stale(site)
    with site.reading() as tx:
        rows: Sequence[Row] = records.rows_of(tx, [who])
        for term in terms:
            rows = rows or with_term(tx, term)
        rows = [row for row in rows if revoked_too or row.status != "revoked"] or rows
        if not rows:
            raise NotFound(_nobody(who))
        if len(rows) > 1:
            ids = ", ".join(row.id for row in rows[:5])
            raise BadInput(f"several people are called {who!r}: use an id ({ids})")
        return described(tx, rows)[0]


def names_of(site: Site, people: Iterable[str | None]) -> dict[str, str]:
    """The names behind the ids in audit entries. Erased people have none."""
    with site.reading() as tx:
        rows = records.rows_of(tx, filter(None, set(people)))
        return {row.id: records.read(tx, row).details.name for row in rows if row.key}


def counts(site: Site) -> dict[str, int]:
    """How many people have each standing. `upcoming` and `expired` are left out if none do."""
    with site.reading() as tx:
        dated = queries.count_outside_dates(tx, time.time())
        others = {standing: count for standing, count in dated.items() if count}
        others |= {status: records.count(tx, status) for status in STATUSES[1:]}
        everyone = queries.last_serial(tx)  # as not even an erased person's row is deleted
    return {"active": everyone - sum(others.values())} | others


def group_names(site: Site) -> list[str]:
    """A group exists as soon as a person or a door names it."""
    with site.reading() as tx:
        return sorted({*queries.group_names(tx), *doors.admitted_groups(tx)})


def groups(site: Site, only: Iterable[str] | None = None) -> dict[str, int]:
    """Each group's size."""
    wanted = group_names(site) if only is None else only
    with site.reading() as tx:
        return {group: records.group_size(tx, group) for group in wanted}


def _merged(shown: Details, wanted: Details, stored: Details) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for field in Details.__struct_fields__:
        before, after, now = (getattr(details, field) for details in (shown, wanted, stored))
        if isinstance(now, tuple):
            merged[field] = merged_members(before, after, now)
        else:
            label = _FIELD_LABELS.get(field, f"the {field.replace('_', ' ')}")
            merged[field] = Edit(before, after).applied_to(now, label)
    return merged


def _set_status(site: Site, person: str, status: str) -> None:
    with site.writing() as tx:
        row = records.row_of(tx, person, *records.CURRENT)
        # A suspension that is repeated is pending too, until the doors confirm it.
        if row.status != status or status == "suspended":
            changes.set_status(tx, row, status)


def with_term(
    tx: Transaction, term: str, group: str | None = None, statuses: Sequence[str] = STATUSES
) -> Sequence[Row]:
    """The newest people who have this search term, such as "card 1234"."""
    return queries.people_page(tx, [tx.blind_index(term)], group, statuses, None, 100)


def described(tx: Transaction, rows: Sequence[Row]) -> list[Person]:
    """The people in these rows, with their records unsealed."""
    hands = defaultdict(list)
    for hand in queries.hands_of(tx, [row.id for row in rows]):
        hands[hand.person].append(f"{hand.side} {hand.sensor}")
    people = []
    for row in rows:
        record = records.read(tx, row) if row.key else None
        details, consent = (record.details, record.consent) if record else (None, None)
        threshold = record.threshold if record else None
        people.append(
            Person(row.id, row.serial, row.status, details, consent, hands[row.id], threshold)
        )
    return people


def _terms_for(who: str) -> list[str]:
    """The search terms that the text may stand for, in the order in which they are tried."""
    if who.startswith("card:"):
        return [field_parsers.card_term(who)]
    is_reference = who.startswith(("ref:", "reference:"))
    reference = who.partition(":")[2].strip() if is_reference else who
    terms = [blind_indexes.reference_term(reference, revoked) for revoked in (False, True)]
    return terms if is_reference else [blind_indexes.name_term(who), *terms]


def _nobody(who: str) -> str:
    prefix, _, value = who.partition(":")
    if what := {"card": "card", "ref": "reference", "reference": "reference"}.get(prefix):
        return f"nobody has the {what} {value.strip()!r}"
    return f"nobody is called {who!r}: give a whole name, an id, card:NUMBER or ref:REFERENCE"
