"""The gallery and the events, through the real link."""

import datetime
import time
from contextlib import closing
from functools import partial

import pytest

from heatprint.errors import HeatprintError
from heatprint.support.packing import pack
from heatprint.wire.access_rules import Window
from heatprint.wire.events import Alarm
from heatprint.wire.messages import Batch, Position, Report
from heatprint_edge.store import database
from heatprint_edge.store.outbox import Outbox
from heatprint_edge.store.replica import Replica
from heatprint_edge.sync import connection
from heatprint_host.access import configuration, doors, schedules, terminals, withdrawals
from heatprint_host.audit import chain
from heatprint_host.people import persons, removal
from heatprint_host.people.details import Details
from heatprint_host.store import tables
from tests.host.rig import ACCEPT, add, entries
from tests.support import eventually


def test_a_door_gets_only_the_people_it_admits(rig):
    doors.add(rig.site, "lab", allows={"chemists": None})
    ada = add(rig.site, "Ada", 1, typed_id="11", duress_id="12", expires_utc=2e9)
    front, lab = rig.terminal(), rig.terminal("lab", "lab")
    bob = add(rig.site, "Bob", 2, ("staff", "chemists"))
    rig.settle()
    assert {member.person for member in front.replica.members()} == {ada, bob}
    assert [member.person for member in lab.replica.members()] == [bob]
    assert front.replica.by_card(1) == front.replica.by_typed_id("12") == front.replica.member(ada)
    assert front.replica.member(ada).expires_utc == 2e9
    assert front.replica.age_s < 60


def test_each_kind_of_change_reaches_the_door(rig):
    site, front = rig.site, rig.terminal()
    ada = add(site, "Ada", 1)
    for change, cards in [
        (lambda: persons.change(site, ada, cards=(2, 3)), {2, 3}),
        (lambda: persons.suspend(site, ada), set()),
        (lambda: persons.resume(site, ada), {2, 3}),
        (lambda: doors.disallow(site, "front", "staff"), set()),
        (lambda: doors.allow(site, "front", {"staff": None}), {2, 3}),
        (lambda: persons.change(site, ada, groups=("guests",)), set()),
    ]:
        change()
        rig.settle()
        assert {card for card in (1, 2, 3) if front.replica.by_card(card)} == cards


def test_schedules_holidays_and_the_time_zone_reach_the_door(rig):
    site, front, day = rig.site, rig.terminal(), datetime.date(2030, 12, 25)
    schedules.set_schedule(site, "nights", ["fri 22:00-06:00"])
    schedules.set_schedule(site, "unused", ["mon 01:00-02:00"])
    schedules.set_holiday(site, day)
    configuration.configure(site, "Europe/Paris")
    doors.allow(site, "front", {"cleaners": "nights"})
    add(site, "Cleaner", 1, ("cleaners",))
    add(site, "Both", 2, ("cleaners", "staff"))
    rig.settle()
    assert front.replica.by_card(1).schedules == ("nights",)
    assert front.replica.by_card(2).schedules is None
    held = front.replica.rules
    assert (held.time_zone, held.holidays) == ("Europe/Paris", (day,))
    assert held.schedules == {"nights": (Window(4, 1320, 1440), Window(5, 0, 360, overnight=True))}


def test_a_revocation_is_pending_until_the_last_terminal_confirms(rig):
    ada = add(rig.site, "Ada", 1)
    front, back = rig.terminal(), rig.terminal("back")
    rig.settle()
    back.stop()
    removal.revoke(rig.site, ada)
    eventually(lambda: withdrawals.of_person(rig.site, ada).confirmed == ["front"])
    assert front.replica.by_card(1) is None
    assert [one.waiting for one in withdrawals.pending(rig.site)] == [["back"]]
    back.start()
    eventually(lambda: not withdrawals.pending(rig.site))
    assert back.replica.by_card(1) is None


def test_an_erasure_is_not_complete_while_a_revoked_terminal_may_hold_the_person(rig):
    site, ada = rig.site, add(rig.site, "Ada", 1)
    away, lost = rig.terminal("away"), rig.terminal("lost")
    rig.settle()
    for terminal in (away, lost):
        terminal.stop()
        terminals.revoke(site, terminal.identity.terminal)
    later = add(site, "Never sent to them", 2)
    removal.erase(site, ada), removal.erase(site, later)
    assert not withdrawals.of_person(site, later).pending
    assert [one.unwiped for one in withdrawals.pending(site)] == [
        ["away", "lost"],
        ["lost"],
        ["away"],
    ]
    away.start(wait=False)
    eventually(lambda: withdrawals.of_person(site, ada).unwiped == ["lost"])
    assert away.replica.members() == []
    terminals.write_off(site, "lost")
    assert withdrawals.pending(site) == []
    assert withdrawals.of_person(site, ada).summary.endswith("not known to be wiped: lost")
    with pytest.raises(HeatprintError, match="no revoked terminal away"):
        terminals.write_off(site, "away")


def test_a_gallery_that_could_not_be_deleted_does_not_count_as_wiped(rig, monkeypatch):
    add(rig.site, "Ada", 1)
    front, tries = rig.terminal(), []
    rig.settle()

    def read_only(path):
        tries.append(path)
        raise OSError("read-only file system")

    with monkeypatch.context() as patch:
        patch.setattr(database, "remove", read_only)
        terminals.revoke(rig.site, "front")
        eventually(lambda: len(tries) > 3)
        assert entries(rig.site, what="terminal_wiped") == []
        front.replica.tend()
        assert front.replica.by_card(1) is None
    eventually(lambda: entries(rig.site, what="terminal_wiped"))


def test_a_transfer_survives_interruption_and_changes_at_every_page(rig):
    site, terminal = rig.site, rig.terminal()
    rig.settle()
    terminal.stop()
    ids = persons.add(site, [Details(f"P{n}", (n,), ("staff",)) for n in range(700)])
    persons.add(site, [Details(f"Guest {n}", groups=("guests",)) for n in range(700)])
    gone, pages = sorted(ids)[:3], 0
    changes = [
        lambda: persons.change(site, gone[0], groups=()),
        lambda: removal.revoke(site, gone[1]),
        lambda: persons.suspend(site, gone[2]),
    ]
    replica = None
    while replica is None or replica.position.cursor:
        replica = Replica(terminal.folder, terminal.identity.storage_key)
        assert len(replica) == 0
        with terminal.connect() as link, closing(replica):
            replica.apply(link.ask(Report(replica.position)))
        pages += 1
        if changes:
            changes.pop()()
    with closing(Replica(terminal.folder, terminal.identity.storage_key)) as replica:
        assert {member.person for member in replica.members()} == set(ids) - set(gone)
    assert pages == 4  # the guests cost this door nothing


@pytest.mark.parametrize(
    "remove", [removal.revoke, persons.suspend, partial(persons.change, cards=(9998,))]
)
def test_a_loss_of_access_does_not_wait_for_a_transfer_to_end(rig, remove):
    ada, terminal = add(rig.site, "Ada", 9999), rig.terminal()
    rig.settle()
    terminal.stop()
    persons.add(rig.site, [Details(f"P{n}", (n,), ("staff",)) for n in range(300)])
    remove(rig.site, ada)
    replica = Replica(terminal.folder, terminal.identity.storage_key)
    with terminal.connect() as link, closing(replica):
        assert replica.by_card(9999)
        replica.apply(link.ask(Report(replica.position)))
        assert replica.position.cursor
        assert replica.by_card(9999) is None


def test_events_made_while_the_host_is_down_arrive_once_and_urgent_ones_first(rig):
    front = rig.terminal()
    rig.host.stop()
    eventually(lambda: not front.uplink.connected)
    for _ in range(150):
        front.outbox.append(ACCEPT)
    front.outbox.append(Alarm(alarm="duress", recorded_utc=time.time()), urgent=True)
    rig.serve()
    eventually(lambda: len(front.outbox) == 0)
    stored = [entry for entry in entries(rig.site) if entry["kind"] != "admin"]
    assert [entry["what"] for entry in stored] == ["duress"] + ["accept"] * 150
    assert [entry["sequence"] for entry in stored[1:]] == list(range(1, 151))
    assert {entry["door"] for entry in stored} == {"front"}
    chain.verify(rig.site)


def test_a_batch_whose_answer_was_lost_is_stored_once(rig):
    terminal = rig.joined()
    events = [(n, pack(ACCEPT)) for n in range(1, 6)]
    with terminal.connect() as link:
        for batch in (Batch("a", events[:3]), Batch("a", events), Batch("b", events[:1])):
            link.ask(Report(Position(), batch=batch))
    stored = [(entry["outbox"], entry["sequence"]) for entry in entries(rig.site, kind="decision")]
    assert stored == [*(("a", n) for n in range(1, 6)), ("b", 1)]


def test_a_damaged_event_becomes_a_gap_and_blocks_nothing(rig):
    odd = [b"\xc1", pack(Alarm(alarm="a\0", recorded_utc=None)), b"\x91" * 2000]
    timeless = pack(Alarm(alarm="tamper", recorded_utc=float("nan")))
    with rig.joined().connect() as link:
        link.ask(Report(Position(), batch=Batch("a", list(enumerate([*odd, timeless], 1)))))
    assert [entry["what"] for entry in entries(rig.site)][-4:] == ["gap"] * 3 + ["tamper"]
    chain.verify(rig.site)


def test_the_host_shows_a_terminals_health(rig):
    rig.terminal().uplink.report({"plate": "unplugged\n"})
    eventually(lambda: terminals.listing(rig.site)[0].faults == {"plate": "unplugged "})
    assert terminals.listing(rig.site)[0].connected


def test_the_host_warns_of_a_terminal_that_has_been_silent_for_days(rig):
    rig.terminal().stop()
    rig.host.stop()
    with rig.site.writing() as tx:
        tx.update(tables.terminals, {"name": "front"}, seen_utc=time.time() - 2.5 * 86_400)
    assert "not heard for 2 of the 7 days" in terminals.listing(rig.site)[0].faults["gallery_age"]


def test_an_unlock_is_given_once(rig):
    front = rig.terminal()
    terminals.request_unlock(rig.site, "front")
    eventually(front.uplink.take_unlock)
    add(rig.site, "Ada")
    rig.settle()
    assert not front.uplink.take_unlock()
    assert entries(rig.site, what="unlock_requested")[0]["actor"] == "tester"


def test_an_unlock_is_never_queued(rig, monkeypatch):
    front = rig.joined()
    with pytest.raises(HeatprintError, match="not connected"):
        terminals.request_unlock(rig.site, "front")
    front.start().stop()
    monkeypatch.setattr(terminals, "UNLOCK_WITHIN_S", 0.0)
    terminals.request_unlock(rig.site, "front")
    front.start()
    rig.settle()
    assert not front.uplink.take_unlock()


def test_an_unlock_that_the_door_takes_too_late_is_void(rig, monkeypatch):
    front = rig.terminal()
    terminals.request_unlock(rig.site, "front")
    add(rig.site, "Ada")
    rig.settle()
    later_s = time.monotonic() + 5
    with monkeypatch.context() as patch:
        patch.setattr(time, "monotonic", lambda: later_s)
        assert not front.uplink.take_unlock()


@pytest.mark.parametrize(
    ("batches", "stored"),
    [
        ([[0], [0], [0, 1], [0, 1, 2]], [0, 1, 2]),
        ([[1, 2], [0, 4], [0, 4]], [1, 2, 0, 4]),
        ([[1, 66, 3, 4]], [1, 66, 3, 4]),
        ([[1, 2, 1, 2], [2, 3]], [1, 2, 3]),
    ],
)
def test_an_event_with_a_wrong_number_is_stored_once(rig, batches, stored):
    with rig.joined().connect() as link:
        for numbers in batches:
            link.ask(Report(Position(), batch=Batch("a", [(n, pack(ACCEPT)) for n in numbers])))
    assert [entry["sequence"] for entry in entries(rig.site, kind="decision")] == stored


def test_events_that_the_host_refuses_hold_up_no_revocation(rig, monkeypatch):
    ada, front = add(rig.site, "Ada", 1), rig.terminal()
    rig.settle()
    monkeypatch.setattr(front.outbox, "batch", lambda: Batch("not an id", [(1, pack(ACCEPT))]))
    front.outbox.append(ACCEPT)
    assert "refuses this terminal's events" in eventually(lambda: front.uplink.events_fault)
    removal.revoke(rig.site, ada)
    eventually(lambda: front.replica.by_card(1) is None)
    assert (front.uplink.connected, len(front.outbox)) == (True, 1)


def test_events_that_the_host_cannot_store_hold_up_no_revocation(rig, monkeypatch):
    ada, front = add(rig.site, "Ada", 1), rig.terminal()
    rig.settle()
    front.stop()
    with rig.site.writing() as tx:
        tx.connection.exec_driver_sql(
            "CREATE TRIGGER full BEFORE INSERT ON outboxes BEGIN SELECT RAISE(ABORT, 'full'); END"
        )
    with closing(Outbox(front.folder)) as outbox:
        outbox.append(ACCEPT)
    removal.revoke(rig.site, ada)
    monkeypatch.setattr(connection, "REPLY_TIMEOUT_S", 0.5)
    front.start(wait=False)
    eventually(lambda: front.replica.by_card(1) is None)
    assert len(front.outbox) == 1
