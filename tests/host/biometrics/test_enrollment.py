"""Enrollment, refits and erasure, with simulated hands and the real matcher."""

import time

import numpy as np
import pytest

from heatprint.errors import HeatprintError
from heatprint.gallery import Gallery
from heatprint.recognition.attempt import judge
from heatprint.recognition.captures import CAPTURE, Footage, Recording
from heatprint.simulation import moving_hands, plate
from heatprint.simulation.fakes import FAKES
from heatprint.simulation.hands import Person, Visit
from heatprint.support.sealing import new_secret
from heatprint.wire.messages import Placement, Position, Report
from heatprint.wire.signed_gallery import kit_key, open_signed
from heatprint_host.access import doors, withdrawals
from heatprint_host.audit import chain
from heatprint_host.backup import approval
from heatprint_host.biometrics import field_gallery, models
from heatprint_host.biometrics.enrollment import admin, lookalikes, states, work
from heatprint_host.people import persons, removal, retention, searching
from heatprint_host.store import tables
from tests.host.rig import add, entries, give_hand, placement
from tests.support import eventually


def visits(owner, count=4, first=0):
    return [placement(owner, visit) for visit in range(first, first + count)]


def accepts(terminal, person, capture):
    with terminal.replica.steady:
        model, member = terminal.replica.model, terminal.replica.member(person)
    return judge(model, capture, member.templates).accepted


def refit(site):
    while models.catch_up(site) or models.refit(site):
        pass


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.glob("*.db*"))


def test_a_hand_enrolled_at_one_terminal_opens_another(rig):
    front, back, ada = rig.terminal(), rig.terminal("back"), add(rig.site, "Ada", 1)
    steps = rig.enroll(front, ada, visits(1))
    assert [step.state for step in steps] == ["place", "place", "trial", "done"]
    assert steps[-1].trial_score >= 30
    rig.settle()
    assert accepts(back, ada, placement(1, 9))
    assert not accepts(back, ada, placement(2, 9))
    assert front.uplink.enrollment is back.uplink.enrollment is None
    assert persons.get(rig.site, ada).consent.evidence == "form 1"


def test_the_other_hand_is_added_and_the_same_hand_replaced(rig):
    front, ada = rig.terminal(), add(rig.site, "Ada", 1)
    give_hand(rig.site, ada, 1)
    give_hand(rig.site, ada, 2, "left")
    assert rig.enroll(front, ada, visits(3))[-1].state == "done"
    rig.settle()
    assert [accepts(front, ada, placement(owner, 9)) for owner in (1, 2, 3)] == [False, True, True]


def test_bad_placements_are_dropped_with_a_reason(rig):
    rng = np.random.default_rng(0)
    fake = plate.record(FAKES["flat"](Person.random(1), Visit.random(rng, pegged=True), rng), rng)
    good = placement(1, 0)
    empty = Recording(np.full_like(good.celsius, 21.0), good.seconds)
    misshapen = Recording(good.celsius[:, :40], good.seconds)
    camera = Footage(np.zeros((1, 4, 4), np.float32), True)
    captures = [empty, fake, misshapen, camera, good, placement(2, 0), *visits(1, 2, 1)]
    steps = rig.enroll(rig.terminal(), add(rig.site, "Ada"), [*captures, placement(2, 1), good])
    assert [step.problem for step in steps] == [
        *("no_hand", "not_live", "unreadable", "unreadable", None, None),
        *("placements_disagree", None, "trial_failed", None),
    ]
    assert "check refused it as not live" in steps[1].advice
    assert "It differed most from the enrolled hand at the" in steps[-2].advice
    assert steps[-1].state == "done"


def test_a_failed_enrollment_keeps_the_old_hand_and_no_captures(rig, monkeypatch):
    monkeypatch.setattr(work, "MAX_STEPS", 4)
    front, ada = rig.terminal(), add(rig.site, "Ada")
    give_hand(rig.site, ada, 1)
    last = rig.enroll(front, ada, [*visits(2, 3), placement(3, 0)])[-1]
    assert (last.state, last.problem) == ("failed", "trial_failed")
    assert admin.latest_capture(rig.site, last.id) is None
    eventually(lambda: front.replica.model)
    assert accepts(front, ada, placement(1, 9))


def test_a_hand_that_is_enrolled_under_another_name_is_warned_of(rig, monkeypatch):
    monkeypatch.setattr(lookalikes, "_BATCH", 2)
    ada, bob = add(rig.site, "Ada"), add(rig.site, "Bob")
    give_hand(rig.site, ada, 1)
    give_hand(rig.site, bob, 2)
    last = rig.enroll(rig.terminal(), add(rig.site, "Alias"), visits(1, first=4))[-1]
    assert [other.person for other in last.lookalikes] == [ada]
    assert len(entries(rig.site, what="lookalike_found")) == 1


def test_a_site_may_have_camera_doors_too_and_export_their_hands(rig):
    doors.add(rig.site, "lab", "camera", allows={"staff": None})
    front, lab, ada = rig.terminal(), rig.terminal("lab", "lab"), add(rig.site, "Ada", 1)
    give_hand(rig.site, ada, 1)
    rng = np.random.default_rng(0)
    steady = (Visit.random(rng, pegged=False, restlessness=0.3) for _ in range(5))
    *placements, probe = (
        moving_hands.owner(Person.random(1), one, rng).film(2.0, cues_s=[0.2]) for one in steady
    )
    assert rig.enroll(lab, ada, placements)[-1].state == "done"
    rig.settle()
    assert accepts(lab, ada, probe) and accepts(front, ada, placement(1, 9))

    exported = field_gallery.export(rig.site, [kit_key(kit_secret := new_secret())], "staff")
    assert b"Ada (" not in exported.data
    opened = open_signed(exported.data, [exported.host_key], kit_secret)
    gallery = Gallery.from_bytes(opened.gallery)
    assert gallery.identify(probe).candidates[0][0] == f"Ada (right hand, {ada})"
    persons.suspend(rig.site, ada)
    with pytest.raises(HeatprintError, match="nobody"):
        field_gallery.export(rig.site, [kit_key(kit_secret)])


def test_only_the_chosen_terminal_can_place_and_only_while_it_is_open(rig):
    site, front, back, ada = rig.site, rig.joined(), rig.joined("back"), add(rig.site, "Ada")
    with pytest.raises(HeatprintError, match="no consent"):
        admin.start(site, ada, "front", "right", None)
    opened = admin.start(site, ada, "front", "right", "form 1")
    with pytest.raises(HeatprintError, match="already open"):
        admin.start(site, ada, "front", "left", None)

    def offer(terminal, step=0):
        sent = Placement(opened, step, CAPTURE.dump(placement(1, 0)))
        with terminal.connect() as link:
            return link.ask(Report(Position(), placement=sent)).enrolling

    assert offer(back) is None
    assert offer(front, step=1).prompt == "place"
    assert admin.latest_capture(site, opened) is None
    admin.cancel(site, opened)
    assert offer(front) is None
    assert (admin.get(site, opened).state, admin.get(site, opened).step) == ("cancelled", 0)


def test_an_enrollment_that_nobody_attends_times_out(rig, monkeypatch):
    monkeypatch.setattr(states, "OPEN_FOR_S", 0.0)
    rig.joined()
    ada = add(rig.site, "Ada")
    first, second = (admin.start(rig.site, ada, "front", "right", "form 1") for _ in range(2))
    assert admin.get(rig.site, first).problem == admin.get(rig.site, second).problem == "timed_out"


def test_a_refit_switches_over_only_when_every_hand_has_its_template(site):
    def door_state():
        with site.reading() as tx:
            model = doors.row_of(tx, "front").model
            return model, tx.count(tables.templates, model=model)

    for owner in range(3):
        give_hand(site, add(site, f"P{owner}"), owner)
    refit(site)
    first, _ = door_state()
    models.request_refit(site)
    assert models.refit(site) and models.refit(site)
    give_hand(site, add(site, "Latecomer"), 3)
    assert models.catch_up(site)
    seen = [door_state()]
    while models.refit(site):
        seen.append(door_state())
    assert seen[0] == (first, 4)
    assert {count for _, count in seen} == {4}
    assert [(one.state, one.fitted_on) for one in models.listing(site)] == [("current", 4)]
    with site.reading() as tx:
        assert tx.count(tables.templates) == 4


def test_a_door_changes_method_with_no_new_enrollment(rig):
    site, front = rig.site, rig.terminal()
    everyone = [add(site, f"P{owner}") for owner in range(6)]
    for owner, person in enumerate(everyone):
        give_hand(site, person, owner)
    doors.set_method(site, "front", "pca")
    eventually(lambda: front.replica.model and front.replica.model.method.name == "pca", 180)
    with front.replica.steady:
        model, members = front.replica.model, [front.replica.member(one) for one in everyone]
    probe = model.method.extract(placement(4, 0))
    assert model.rank(probe, [member.templates[0] for member in members], 1)[0][0] == 4


def test_erasure_leaves_no_trace_and_is_pending_until_the_refit_is_at_every_door(rig):
    site, front = rig.site, rig.terminal()
    ada, bob = add(site, "Ada Lovelace", 1), add(site, "Bob", 2)
    give_hand(site, ada, 1)
    give_hand(site, bob, 2)
    eventually(lambda: [(m.state, m.fitted_on) for m in models.listing(site)] == [("current", 2)])
    rig.settle()
    rig.host.stop()
    with site.reading() as tx:
        row, model = tx.row(tables.people, id=ada), tx.row(tables.models, state="current")
        traces = [row.key, row.sealed, model.key, tx.row(tables.hands, person=ada).sealed[:32]]
    assert all(trace in on_disk(site.settings.state) for trace in traces)
    assert b"Lovelace" not in on_disk(site.settings.state)

    removal.erase(site, ada)
    assert withdrawals.of_person(site, ada).refitting
    refit(site)
    assert not any(trace in on_disk(site.settings.state) for trace in traces)
    assert [(one.refitting, one.waiting) for one in withdrawals.pending(site)] == [
        (False, ["front"])
    ]
    rig.serve()
    eventually(lambda: not withdrawals.pending(site))
    assert [member.person for member in front.replica.members()] == [bob]
    assert accepts(front, bob, placement(2, 9))
    chain.verify(site)


def test_erasing_the_last_person_leaves_no_model(rig):
    front, ada = rig.terminal(), add(rig.site, "Ada")
    give_hand(rig.site, ada, 1)
    eventually(lambda: front.replica.model)
    removal.erase(rig.site, ada)
    eventually(lambda: not withdrawals.of_person(rig.site, ada).pending)
    assert (front.replica.model, models.listing(rig.site)) == (None, [])


def test_retention_erases_those_who_left_or_stopped_coming(site):
    now_utc, day_s = time.time(), retention.DAY_S
    revoked, idle, regular, card_only = (add(site, name) for name in "ABCD")
    expired = add(site, "E", expires_utc=now_utc + 10 * day_s)
    mistyped = add(site, "F", expires_utc=now_utc - 3650 * day_s)
    removal.revoke(site, revoked)
    for person in (idle, regular):
        give_hand(site, person, 1)
    with site.writing() as tx:
        entered = chain.Draft(
            now_utc + 500 * day_s, "decision", "accept", "front", "t", regular, "{}"
        )
        chain.append(tx, [entered])

    def erased_after(days, served_days=None):
        while retention.expire(site, now_utc + days * day_s, (served_days or days) * day_s):
            pass
        return {person.id for person in searching.page(site, status="erased").people}

    assert erased_after(5000, served_days=1) == set()  # the clock is wrong
    assert erased_after(29) == set()
    with site.writing() as tx:
        approval.require(tx, after_epoch=0, cause="restore")
    assert erased_after(31) == set()  # the backup's dates may since have been put off
    approval.approve(site)
    assert erased_after(31) == {revoked, mistyped}
    assert erased_after(1094) == {revoked, mistyped, expired}
    assert erased_after(1096) == {revoked, mistyped, expired, idle}
    assert erased_after(1596) == {revoked, mistyped, expired, idle, regular}
    assert persons.get(site, card_only).status == "active"
