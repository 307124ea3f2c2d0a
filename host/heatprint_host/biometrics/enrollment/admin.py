"""Opening, watching and cancelling an enrollment."""

import time

from heatprint.errors import BadInput, Conflict, NotFound
from heatprint.recognition.captures import Capture
from heatprint_host.access import doors, terminals
from heatprint_host.audit import chain
from heatprint_host.biometrics import hands
from heatprint_host.biometrics.enrollment import states
from heatprint_host.biometrics.enrollment.states import Enrollment
from heatprint_host.people import records
from heatprint_host.people.records import Consent
from heatprint_host.site import Site
from heatprint_host.store import queries
from heatprint_host.store.transaction import Transaction
from heatprint_host.support import names


def start(site: Site, person: str, terminal: str, side: str, consent: str | None) -> str:
    """Open an enrollment of one hand at one terminal. It replaces that hand if it succeeds.

    `consent` says where the person's release is kept, and is needed the first time.
    """
    if side not in ("left", "right"):
        raise BadInput("the hand is left or right")
    with site.writing() as tx:
        at = terminals.row_of(tx, terminal)
        if at.status != "active":
            raise Conflict(f"terminal {at.name} has not joined yet")
        _record_consent(tx, person, consent)
        states.close_overdue(tx)
        for other in queries.enrollments_where(tx, terminal=at.id, state=states.OPEN):
            name = records.read(tx, records.row_of(tx, other.person)).details.name
            raise Conflict(
                f"an enrollment is already open at {at.name}, for {name}: finish or cancel it"
            )
        enrollment = states.begin(tx, person, at.id, side, doors.row_of(tx, at.door).sensor)
        chain.note(tx, "enrollment_opened", door=at.door, terminal=at.id, person=person, side=side)
    return enrollment


def cancel(site: Site, enrollment: str) -> None:
    with site.writing() as tx:
        states.close(tx, "cancelled", "by_admin", id=enrollment)


def cancel_at(site: Site, terminal: str) -> None:
    with site.writing() as tx:
        at = terminals.row_of(tx, terminal)
        states.close_overdue(tx)
        if not queries.enrollments_where(tx, terminal=at.id, state=states.OPEN):
            raise NotFound(f"no enrollment is open at {at.name}")
        states.close(tx, "cancelled", "by_admin", terminal=at.id)


def still_open(site: Site, **where: object) -> list[Enrollment]:
    """Those that are waiting for a hand, without any whose time has run out unnoticed."""
    return [one for one in listing(site, state=states.OPEN, **where) if one.state in states.OPEN]


def get(site: Site, enrollment: str) -> Enrollment:
    found = listing(site, id=names.clean(enrollment, "enrollment's id"))
    if not found:
        raise NotFound(f"there is no enrollment {enrollment}")
    return found[0]


def listing(site: Site, **where: object) -> list[Enrollment]:
    """Newest first. Give a `person`, or `state=states.OPEN`."""
    with site.reading() as tx:
        return [Enrollment.of(row) for row in queries.enrollments_where(tx, **where)]


def latest_capture(site: Site, enrollment: str) -> Capture | None:
    """The last placement, to be shown while the enrollment is open."""
    with site.reading() as tx:
        row = states.find(tx, id=enrollment)
        return states.latest(tx, row) if row and row.sealed_latest else None


def captures(site: Site, enrollment: str) -> list[Capture]:
    """The placements that an open enrollment has kept so far."""
    with site.reading() as tx:
        row = states.find(tx, id=enrollment)
        if not (row and row.sealed_kept):
            return []
        key = records.key_of(tx, records.row_of(tx, row.person))
    return hands.open_captures(key, row.sealed_kept)


def _record_consent(tx: Transaction, person: str, evidence: str | None) -> None:
    row = records.row_of(tx, person, *records.CURRENT)
    record = records.read(tx, row)
    if evidence:
        consent = Consent(names.clean(evidence, "consent"), tx.actor, time.time())
        records.set_consent(tx, row, consent)
        chain.note(tx, "consent_recorded", person=person)
    elif record.consent is None:
        raise Conflict("no consent is recorded: say where the person's release is kept")
