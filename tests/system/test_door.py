"""A day at a door: the real daemons, with emulated hardware and simulated hands."""

import datetime
import os
import signal
from zoneinfo import ZoneInfo

import pytest

from heatprint.wire.door_board import Card, Prompt, to_wiegand
from tests.edge.panel import AccessPanel
from tests.support import eventually
from tests.system.doors import STRANGER, TIME_ZONE


@pytest.mark.parametrize("kind", ["plate", "camera"])
def test_only_the_enrolled_live_hand_of_a_current_member_gets_in(new_door, kind):
    door = new_door(kind, "[entry]\nhand_only = true\nhand_wait_s = 120.0")
    card = door.add()
    door.start()
    assert door.swipe(card) == Prompt.REFUSED
    assert door.enroll(f"card:{card}", lambda: door.hand(card)) >= 4  # three, and the trial
    door.wait_until_ready()

    assert door.attempt(card, door.hand(STRANGER)) == Prompt.TRY_AGAIN
    assert door.attempt(card, door.fake(card)) == Prompt.TRY_AGAIN
    door.recorded(reason="not_live", liveness="failed")
    eventually(lambda: door.door.prompts[-1] == Prompt.IDLE)
    assert door.present(door.hand(STRANGER)) == Prompt.TRY_AGAIN
    assert door.recorded(claim="hand", outcome="reject")["person"] is None
    assert door.door.unlocks == []

    assert door.admits_owner(card)
    accept = door.recorded(outcome="accept")
    assert (accept["name"], accept["liveness"]) == (f"P{card}", "passed")
    assert accept["score"] >= 30

    assert door.swipe(card) == Prompt.PLACE_HAND
    door.host.run("people", "revoke", f"card:{card}", "--wait")
    assert door.present(door.hand(card)) == Prompt.REFUSED
    assert door.door.unlocks == [5.0]


def test_the_lock_the_switches_and_the_reader(new_door):
    door = new_door(tables="held_open_s = 1.0\nunlock_s = 60.0")
    card, board = door.add("--card-only"), door.door
    door.start()

    length, bits = to_wiegand(Card(card))
    board.wiegand(length, bits ^ 1)
    board.wiegand(length - 1, bits >> 1)
    door.recorded(reason="unreadable_card")
    board.set_door(True)
    door.recorded(what="forced_open")
    door.recorded(what="held_open")
    eventually(lambda: board.prompts[-1] == Prompt.ALARM)
    board.set_door(False)
    door.recorded(what="forced_open", active=False)
    board.set_tamper(True)
    door.recorded(what="tamper")
    assert board.unlocks == []

    board.swipe(card, bits=34)
    eventually(lambda: board.unlocked)
    board.set_door(True)
    board.set_door(False)
    eventually(lambda: not board.unlocked, timeout_s=30)

    door.host.run("doors", "unlock", door.name)
    door.recorded(cause="remote")
    board.press_exit()
    door.recorded(cause="exit_button")
    assert board.unlocks == [60.0, 60.0]
    assert door.daemon.stop() == 0
    assert board.prompts[-1] == Prompt.FAULT


def test_schedules_holidays_and_expiry_follow_the_sites_clock(new_door, host, request):
    door = new_door()
    now = datetime.datetime.now(ZoneInfo(TIME_ZONE))
    near = [now + datetime.timedelta(hours=hours) for hours in (0, 1)]
    hours = [f"{each:%a} {each.hour}:00-{each.hour + 1}:00" for each in near]
    host.run("schedules", "set", "now", *hours)
    host.run("schedules", "set", "later", f"{now + datetime.timedelta(days=3):%a} 0:00-24:00")
    host.run("doors", "allow", door.name, "on-shift:now", "off-shift:later")
    on, off = (door.add("--card-only", group=group) for group in ("on-shift", "off-shift"))
    expired = door.add("--card-only", "--expires", f"{now:%Y-%m-%d %H:%M}")
    early = door.add("--card-only", "--starts", f"{now + datetime.timedelta(days=2):%Y-%m-%d}")
    door.start()

    prompts = [door.swipe(card) for card in (on, off, expired, early)]
    assert prompts == [Prompt.ACCEPTED, *[Prompt.REFUSED] * 3]
    holidays = {f"{each:%Y-%m-%d}" for each in near}
    host.run("holidays", "add", *holidays)
    request.addfinalizer(lambda: host.run("holidays", "remove", *holidays))  # the site is shared
    door.wait_until_ready()
    assert door.swipe(on) == Prompt.REFUSED
    assert door.door.unlocks == [5.0]


def test_duress_looks_the_same_and_is_delivered_first_after_a_silent_outage(new_door):
    door = new_door(tables="[entry]\ntyped_ids = true")
    card = door.add_owner("--typed-id", "4410", "--duress-id", "4419")
    cleaner = door.add("--card-only", "--typed-id", "4420")
    door.start()
    os.kill(door.host.daemon.pid, signal.SIGSTOP)
    try:
        assert door.type("4420#") == Prompt.REFUSED
        assert door.swipe(cleaner) == Prompt.ACCEPTED
        for typed in ("4410#", "4419#"):
            assert any(
                (door.type(typed), door.present(door.hand(card)))
                == (Prompt.PLACE_HAND, Prompt.ACCEPTED)
                for _ in range(3)
            )
    finally:
        door.host.daemon.stop(kill=True)
    door.host.start()
    duress = door.recorded(what="duress")
    eventually(lambda: sum(e["outcome"] == "accept" for e in door.entries("decision")) == 3)
    assert duress["number"] < door.recorded(reason="card_required")["number"]


def test_a_lockout_survives_a_kill_until_an_admin_ends_it(new_door):
    door = new_door(tables="[lockout]\nperson_failures = 1\ndoor_failures = 3")
    card, cleaner = door.add_owner(), door.add("--card-only")
    door.start()
    assert door.attempt(card, door.hand(STRANGER)) == Prompt.TRY_AGAIN
    assert door.swipe(1) == Prompt.REFUSED
    door.daemon.stop(kill=True)
    door.start()
    assert door.swipe(card) == Prompt.WAIT
    assert door.swipe(2) == Prompt.REFUSED
    assert door.swipe(cleaner) == Prompt.WAIT
    door.recorded(what="lockout", name=f"P{card}")
    door.recorded(what="door_lockout")
    assert door.door.unlocks == []
    assert door.command("end-lockouts").exit_code == 0
    assert door.swipe(cleaner) == Prompt.ACCEPTED
    door.recorded(what="lockout", name=f"P{card}", active=False, detail="the wait, ended early")
    door.daemon.stop(kill=True)
    assert "not running" in door.command("end-lockouts").output
    door.start()
    assert door.swipe(card) == Prompt.PLACE_HAND


def test_a_wiegand_panel_hears_only_confirmed_cards(new_door):
    door = new_door(tables="output = 'wiegand'\n[entry]\ntyped_ids = true")
    card, cleaner = door.add_owner("--typed-id", "5510"), door.add("--card-only")
    door.start()
    assert door.attempt(card, door.hand(STRANGER)) == Prompt.TRY_AGAIN
    door.door.swipe(cleaner, bits=34)
    eventually(lambda: door.door.sent)
    assert any(
        door.type("5510#") and door.present(door.hand(card)) == Prompt.ACCEPTED for _ in range(3)
    )
    assert door.door.sent == [Card(cleaner, 34), Card(card, 26)]
    assert door.door.unlocks == []


def test_an_osdp_panel_never_hears_an_accept_from_during_a_cable_cut(new_door):
    key = os.urandom(16)
    access = AccessPanel(key)
    door = new_door(tables=f"output = 'osdp'\n[osdp]\nport = '{access.cable.port}'")
    door.settings.key_file("osdp").write_text(key.hex())
    first, second = door.add("--card-only"), door.add("--card-only")
    door.start_alone()
    assert "no secure channel" in door.faults()["panel"]
    with access:
        door.wait_until_ready()
        access.cable.to_reader = False
        eventually(lambda: access.cable.swallowed)
        door.swipe(first)
        eventually(lambda: door.door.prompts[-1] == Prompt.FAULT)
        access.cable.to_reader = True
        door.recorded(what="not_opened", name=f"P{first}")
        access.retry_now()
        eventually(lambda: access.panel.is_sc_active(0))
        door.wait_until_ready()
        assert door.swipe(second) == Prompt.ACCEPTED
        assert eventually(lambda: access.cards) == [Card(second)]
    assert door.door.unlocks == []
