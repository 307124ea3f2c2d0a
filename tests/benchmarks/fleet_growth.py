"""What enrolling and revoking one person costs, as the site grows. The hands are simulated.

Everyone has a template, copied from one of a few real ones, and 1,000 of them are at the door.
"""

import statistics
import time
from contextlib import closing

import numpy as np
from fleet_sites import add_people, seconds_until, serving

from heatprint.methods import BEST
from heatprint.recognition.model import FITTED_PEOPLE
from heatprint.simulation import plate
from heatprint.simulation.hands import Person, Visit
from heatprint_edge.store.outbox import Outbox
from heatprint_edge.store.replica import Replica
from heatprint_edge.sync.identity import join
from heatprint_edge.sync.uplink import Uplink
from heatprint_host.access import terminals, withdrawals
from heatprint_host.biometrics import hands, models
from heatprint_host.biometrics.enrollment import admin, states
from heatprint_host.people import records, removal
from heatprint_host.store import tables
from heatprint_host.store.transaction import chunks

AT_THE_DOOR = 1000
REAL_HANDS = 5
NEW_HANDS = (100, 101, 102, 103, 104, 106, 107, 108)  # the mottling check always refuses 105


def measure(site, size, repeats):
    staff = add_people(site, AT_THE_DOOR)
    others = add_people(site, size - AT_THE_DOOR, "others", first_card=AT_THE_DOOR)
    newcomers, enrolled = staff[: repeats + 1], staff[repeats + 1 :] + others
    _give_everyone_a_template(site, enrolled)
    folder = site.settings.state / "terminal"
    with serving(site):
        identity = join(folder, folder, terminals.invite(site, "front").token)
        with (
            closing(Outbox(folder)) as outbox,
            closing(Replica(folder, identity.storage_key)) as replica,
        ):
            uplink = Uplink(identity, outbox, replica)
            uplink.start()
            sync_s = seconds_until(lambda: terminals.listing(site)[0].current)
            enrolls_s = [
                _enroll_s(site, uplink, replica, *one)
                for one in zip(NEW_HANDS, newcomers, strict=False)
            ]
            revokes_s = [_revoke_s(site, person) for person in enrolled[:10]]
            search_s = _search_s(site, newcomers[-1])
            uplink.stop()
    return {
        "people": size,
        "first_sync_of_1000_s": sync_s,
        "enroll_s": statistics.median(enrolls_s[1:]),  # the first loads the matcher
        "revoke_s": statistics.median(revokes_s),
        "later_search_for_lookalikes_s": search_s,
    }


def refit_ms_a_hand(site, count):
    """A refit of a site's model and templates, after one that has loaded the matcher."""
    people = add_people(site, count)
    with site.writing() as tx:
        for owner, person in enumerate(people):
            hands.save(tx, person, "right", "plate", [_placement(owner, n) for n in range(3)])
    seconds_until(lambda: not models.refit(site), every_s=0)
    models.request_refit(site)
    return 1000 * seconds_until(lambda: not models.refit(site), every_s=0) / count


def _placement(owner, visit):
    rng = np.random.default_rng([owner, visit])
    steady = Visit.random(rng, pegged=True, restlessness=0.3)  # so that each takes four placements
    return plate.record(plate.hand(Person.random(owner), steady), rng)


def _give_everyone_a_template(site, people):
    with site.writing() as tx:
        for owner, person in enumerate(people[-REAL_HANDS:]):
            hands.save(tx, person, "right", "plate", [_placement(owner, n) for n in range(3)])
    while models.refit(site):
        pass
    with site.writing() as tx:
        model = models.current(tx, BEST["plate"]).id
        real = [
            hands.open_template(records.key_of(tx, records.row_of(tx, row.person)), row.sealed)
            for row in tx.rows(tables.templates, model=model)
        ]
        for some in chunks(people[:-REAL_HANDS]):
            _copy_templates(tx, model, real, tx.rows(tables.people, id=some))
        # As if it had been fitted on a full sample, so that the host leaves it alone.
        tx.update(tables.models, {}, fitted_on=FITTED_PEOPLE, through=tx.head.revision)


def _copy_templates(tx, model, real, rows):
    new_hands, templates = [], []
    for row in rows:
        key, number = records.key_of(tx, row), tx.next_revision()
        hand = {"number": number, "person": row.id, "side": "right", "sensor": "plate"}
        new_hands.append(hand | {"sealed": hands.seal_captures(key, [])})
        sealed = hands.seal_template(key, real[number % len(real)])
        templates.append({"model": model, "hand": number, "person": row.id, "sealed": sealed})
    tx.insert(tables.hands, *new_hands)
    tx.insert(tables.templates, *templates)


def _enroll_s(site, uplink, replica, owner, person):
    """From opening the enrollment until the door has the template."""
    captures = [_placement(owner, visit) for visit in range(8)]
    start_s = time.perf_counter()
    opened = admin.start(site, person, "front", "right", "benchmark")

    def at_the_door():
        now = uplink.enrollment
        if now and now.prompt != "wait":
            uplink.send_placement(opened, captures[now.step])
        return replica.member(person).templates

    seconds_until(at_the_door)
    took_s = time.perf_counter() - start_s
    seconds_until(lambda: admin.get(site, opened).state != "saving")
    with site.writing() as tx:  # the search for lookalikes is timed apart
        tx.update(tables.enrollments, {"id": opened}, state="done")
    time.sleep(0.2)  # for that search to stop
    return took_s


def _search_s(site, person):
    """The search for lookalikes that follows an enrollment, in the background."""
    (enrollment,) = admin.listing(site, person=person)
    with site.writing() as tx:
        states.move(tx, enrollment.id, state="searching", searched=None)
    return seconds_until(lambda: admin.get(site, enrollment.id).state == "done", 1200, every_s=0.05)


def _revoke_s(site, person):
    start_s = time.perf_counter()
    removal.revoke(site, person)
    seconds_until(lambda: not withdrawals.of_person(site, person).pending)
    return time.perf_counter() - start_s
