"""Revoking and erasing. `withdrawals` says when the doors have confirmed it."""

from heatprint.wire.messages import TombstoneKind
from heatprint_host.access import tombstones
from heatprint_host.audit import chain
from heatprint_host.biometrics import hands
from heatprint_host.biometrics.enrollment import states
from heatprint_host.people import blind_indexes, erased_references, records
from heatprint_host.site import Site
from heatprint_host.store import log, queries
from heatprint_host.store.transaction import Row, Transaction


def revoke(site: Site, person: str) -> None:
    """Take the person off every door for good. Their data is erased when retention ends."""
    with site.writing() as tx:
        if records.row_of(tx, person).status in records.CURRENT:
            withdraw_for_good(tx, person, "revoked")


def erase(site: Site, person: str) -> None:
    """Destroy the person's key, and all that was sealed under it or fitted on them."""
    with site.writing() as tx:
        if records.row_of(tx, person).status != "erased":
            withdraw_for_good(tx, person, "erased")


def withdraw_for_good(tx: Transaction, person: str, kind: TombstoneKind, **detail: object) -> None:
    """Revoke or erase a person, and issue the tombstone that says so."""
    revision = tx.next_revision()
    for row in records.rows_of(tx, [person]):  # a restored site may never have known them
        blind_indexes.remove(tx, [row])
        states.close(tx, "cancelled", "person_removed", person=person)
        if kind == "erased":
            _erase(tx, row, revision, by_retention=detail.get("cause") == "retention")
        else:
            _revoke(tx, row, revision)
    chain.note(tx, f"person_{kind}", person=person, **detail)
    tombstones.issue(tx, person, kind, revision, person=person)


def _revoke(tx: Transaction, row: Row, revision: int) -> None:
    record = records.read(tx, row)
    blind_indexes.add(tx, [(row.serial, blind_indexes.of(tx, record, "revoked"))])
    records.revoke(tx, row, revision)


def _erase(tx: Transaction, row: Row, revision: int, by_retention: bool) -> None:
    reference = row.key and records.read(tx, row).details.reference_key
    # A site that never syncs would otherwise keep a digest of everybody who has ever left it.
    if reference and (not by_retention or log.has_entry(tx, "staff_list_followed", ["admin"])):
        erased_references.add(tx, reference)
    hands.erase_all(tx, row.id)
    states.erase_all(tx, row.id)
    queries.mark_models_stale(tx, row.id)
    records.erase(tx, row, revision)
