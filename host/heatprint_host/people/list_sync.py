"""Making a site follow its staff list: adding, changing and suspending people to match it."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import msgspec
from msgspec.structs import replace

from heatprint.errors import BadInput, Conflict
from heatprint.support.printable import printable
from heatprint_host.access import doors
from heatprint_host.audit import chain
from heatprint_host.backup import restore_hold
from heatprint_host.keys.key_file import new_id
from heatprint_host.people import (
    bulk_insert,
    changes,
    erased_references,
    importing,
    list_safety,
    records,
)
from heatprint_host.people.details import Details
from heatprint_host.people.list_differences import (
    Difference,
    Stored,
    compare,
    follow,
    listed_fields,
)
from heatprint_host.people.list_wording import Change, in_words
from heatprint_host.people.staff_list import RowError
from heatprint_host.site import Site
from heatprint_host.store.transaction import Transaction, chunks
from heatprint_host.support.names import some

_CHANGES_A_STEP = 200  # other writers get their turn between steps


class SyncOutcome(msgspec.Struct, frozen=True):
    applied: bool
    added: int
    changed: int
    suspended: int
    resumed: int
    unchanged: int
    shut_out: int  # see `list_safety`
    refused: bool  # because that is too many
    rows_without_reference: int
    withheld: list[str]  # people who keep less access than the list gives
    unknown_groups: list[str]
    columns: dict[str, str]
    changes: list[Change]
    errors: list[RowError]

    @property
    def ok(self) -> bool:
        return not (self.errors or self.refused)

    @property
    def summary(self) -> str:
        if self.errors:
            return f"Nothing was changed. Rows to correct: {len(self.errors):,}."
        counts = (
            f"{self.added:,} added, {self.changed:,} changed, {self.suspended:,} suspended, "
            f"{self.resumed:,} resumed and {self.unchanged:,} unchanged."
        )
        notes = [counts if self.applied else f"Nothing was changed. There would be {counts}"]
        if self.refused:
            notes.append(
                f"It would shut out {self.shut_out:,}, which is more than a tenth. "
                "Check that the file is whole and its cards are right, or use --force."
            )
        if self.rows_without_reference:
            notes.append(
                f"Rows passed over for lack of a reference: {self.rows_without_reference}."
            )
        if self.withheld:
            notes.append(f"Access that was taken away is not given back: {some(self.withheld)}.")
        if self.unknown_groups:
            notes.append(f"Groups that no door admits: {some(self.unknown_groups, 10)}.")
        return printable(" ".join(notes))


def sync_people(
    site: Site,
    data: bytes,
    date_order: str | None = None,
    check: bool = False,
    *,
    chosen: Mapping[str, str] | None = None,
    encoding: str | None = None,
    force: bool = False,
) -> SyncOutcome:
    """Make the people who have a reference agree with the file. A run cut short can be repeated.

    Nothing changes if this is only a `check`, if a row is wrong, or if too many would be shut out
    and it is not `force`d. The other arguments are those of `importing.import_people`.
    """
    staff = importing.read_list(site, data, date_order, chosen, encoding)
    if "reference" not in staff.fields:
        raise BadInput("a sync needs a column of references: name it with --column TITLE=reference")
    fields, references = listed_fields(staff.fields), staff.references
    with site.reading() as tx:
        restore_hold.refuse_if_held(tx)
        people = [Stored(row.id, row.status, records.read(tx, row)) for row in records.known(tx)]
        admitted = set(doors.admitted_groups(tx))
        erased = erased_references.among(tx, references)
    found = compare(people, staff.entries, fields, erased)
    differences, clashes = _settle_credentials(people, found.differences, references)
    errors = sorted(staff.errors + found.errors + clashes)
    shut_out, too_many = list_safety.shut_out(people, differences, admitted)
    refused = too_many and not force
    if applied := not (check or errors or refused):
        _apply(site, differences, fields)
        with site.writing() as tx:
            erased_references.keep_only(tx, references)
            chain.note(tx, "staff_list_followed", differences=len(differences))

    zone = site.time_zone()
    listed = [] if errors else [each for one in differences if (each := in_words(one, zone))]
    counts = Counter(change.action for change in listed)
    groups = {group for one in differences if one.entry for group in one.record.details.groups}
    return SyncOutcome(
        applied=applied,
        added=counts["add"],
        changed=counts["change"],
        suspended=counts["suspend"],
        resumed=counts["resume"],
        unchanged=found.unchanged + len(differences) - len(listed),
        shut_out=shut_out,
        refused=refused and not errors,
        rows_without_reference=found.rows_without_reference,
        withheld=found.withheld,
        unknown_groups=sorted(groups - admitted),
        columns=staff.columns,
        changes=listed,
        errors=errors,
    )


def _settle_credentials(
    people: Sequence[Stored], differences: Sequence[Difference], references: Collection[str]
) -> tuple[list[Difference], list[RowError]]:
    """Check that no card or typed id ends with two people.

    One may be taken from somebody whom the list no longer has, and a card from somebody who has
    expired. An expired person's row is not given a card that another person has.
    """
    rows = [one for one in differences if one.entry]
    changing = {one.before.id for one in rows if one.before}
    holders: dict[str, Details] = {}
    for person, status, record in people if rows else ():
        has_left = record.details.reference and record.details.reference_key not in references
        if status != "revoked" and person not in changing and not has_left:
            holders |= dict.fromkeys(record.details.credentials(), record.details)
    settled, errors = [one for one in differences if not one.entry], []
    for one in sorted(rows, key=lambda one: one.record.details.has_expired):
        assert one.entry
        details = one.record.details
        for credential in details.credentials():
            holder = holders.get(credential)
            if holder and changes.is_free_card(credential, details):
                details = details.without(credential)
            elif holder and not changes.is_free_card(credential, holder):
                errors.append(RowError(one.entry.row, f"{credential} belongs to {holder.name}"))
            else:
                holders[credential] = details
        if details != one.record.details:
            entry = replace(one.entry, details=replace(one.entry.details, cards=details.cards))
            one = one._replace(entry=entry, record=replace(one.record, details=details))
        settled.append(one)
    return settled, errors


def _apply(site: Site, differences: Sequence[Difference], fields: Sequence[str]) -> None:
    """Suspensions go first, and newcomers last."""
    known = [one for one in differences if one.before]
    for step in chunks(sorted(known, key=lambda one: one.status == "active"), _CHANGES_A_STEP):
        with site.writing() as tx:
            for one in step:
                _change(tx, one, fields)
    for step in chunks([one for one in differences if not one.before], bulk_insert.PEOPLE_A_STEP):
        people, ids = [one.record.details for one in step], sorted(new_id() for _ in step)
        barred = {id_ for id_, one in zip(ids, step, strict=True) if one.status == "suspended"}
        lost = {id_: one.entry.lost_cards for id_, one in zip(ids, step, strict=True) if one.entry}
        with site.writing() as tx:
            _take_credentials(tx, people)
            bulk_insert.insert(tx, bulk_insert.prepare(tx, ids, people, barred, lost), barred)


def _change(tx: Transaction, planned: Difference, fields: Sequence[str]) -> None:
    """The person is read again, in case an admin has changed them since the comparison."""
    assert planned.before
    row = records.row_of(tx, planned.before.id)
    if row.status not in records.CURRENT:
        return
    stored = records.read(tx, row)
    _, _, status, record = follow(Stored(row.id, row.status, stored), planned.entry, fields)
    if record.details.cards and not stored.details.cards:
        # Card-only access went with their last card, if this sync has just moved that to another.
        card_only = planned.record.details.card_only
        record = replace(record, details=replace(record.details, card_only=card_only))
    if record.details != stored.details:
        _take_credentials(tx, [record.details], but=row.id)
        changes.set_details(tx, row, record)
    elif record != stored:
        records.reseal(tx, row, record)
    if status != row.status:
        changes.set_status(tx, records.row_of(tx, row.id), status, record.suspended_by_list)


def _take_credentials(tx: Transaction, takers: Sequence[Details], but: str | None = None) -> None:
    def may_take(credential: str, holder: Details) -> bool:
        is_listed = bool(holder.reference) and not credential.startswith("reference ")
        return is_listed or changes.is_free_card(credential, holder)

    if not changes.take_credentials(tx, takers, may_take, but):
        raise Conflict("a card or a reference was given out meanwhile: run the sync again")
