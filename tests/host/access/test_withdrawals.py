"""Whatever takes access away is pending until the doors confirm it, on hold as at any time."""

import json
import time
from datetime import date

import pytest
from click.testing import CliRunner

from heatprint_edge.sync import roster
from heatprint_host.access import configuration, doors, schedules, terminals, withdrawals
from heatprint_host.backup import approval, backups, restore_hold
from heatprint_host.cli import host
from heatprint_host.daemon import health
from heatprint_host.people import persons, removal, retention
from heatprint_host.people.retention import DAY_S
from tests.host.console_rig import ConsoleRig, words
from tests.host.restoring import approve, lose_the_database_and_restore
from tests.host.rig import add, give_hand
from tests.support import eventually

DAY = date(2031, 1, 1)


@pytest.fixture
def run(rig, tmp_path):
    """Runs a command on the rig's site, and gives its exit status and its last result."""
    settings = tmp_path / "host.toml"
    settings.write_text('state = "state"\nkey_file = "host.key"\n')

    def run(*words, as_json=True):
        words = ["--settings", str(settings), *words, *["--json"] * as_json]
        result = CliRunner().invoke(host, words, catch_exceptions=False)
        shown = json.loads(result.stdout.splitlines()[-1]) if as_json else result.stdout
        return result.exit_code, shown

    return run


def waiting(site):
    return {name for one in withdrawals.pending(site) for name in one.waiting}


def test_every_narrowing_waits_for_the_doors_that_it_concerns_and_no_widening_does(rig, run):
    site = rig.site
    schedules.set_schedule(site, "day", ["mon-fri,holidays 08:00-18:00"])
    doors.allow(site, "front", {"guests": "day", "temps": None, "cleaners": None})
    doors.add(site, "back", allows={"staff": None})
    ada = add(site, "Ada", 1, groups=("staff", "guests"), typed_id="11", card_only=True)
    give_hand(site, ada, 1)
    fleet = [rig.terminal(), rig.terminal("back", "back")]
    rig.settle()
    for terminal in fleet:
        terminal.stop()

    both, front = ["back", "front"], ["front"]
    for command, expected in [
        ("people change Ada --name Ada --card 1 --card 2", None),
        ("schedules set day mon-sat,holidays_08:00-18:00", None),
        ("schedules set unused mon_08:00-09:00", None),
        ("doors allow back guests", None),
        ("people change Ada --card 2", both),
        ("people change Ada --group staff", both),
        ("people change Ada --clear typed-id", both),
        ("people change Ada --card-and-hand", both),
        ("people change Ada --expires 2099-01-01", both),
        ("people suspend Ada", both),
        ("people suspend Ada", both),
        ("people resume Ada", None),
        ("doors disallow front temps", front),
        ("doors allow front cleaners:day", front),
        ("schedules set day mon,holidays_08:00-18:00", front),
        (f"holidays add {DAY}", front),
        (f"holidays remove {DAY}", front),
        ("configure --time-zone Asia/Tokyo", front),
    ]:
        _, result = run(*(word.replace("_", " ") for word in command.split()))
        assert (result.get("waiting"), result.get("pending")) == (expected, expected and True)

    assert health.check(site).removals_pending
    assert "Ada: suspended" in run("pending", as_json=False)[1]
    fleet[1].start()
    eventually(lambda: waiting(site) == {"front"})
    fleet[0].start()
    eventually(lambda: withdrawals.pending(site) == [])


def test_waiting_fails_until_the_door_confirms_even_if_the_command_is_run_again(rig, run):
    add(rig.site, "Ada", 1)
    front = rig.terminal()
    rig.settle()
    front.stop()
    change = ("people", "change", "Ada", "--card", "2", "--wait")
    for done in ("Changed Ada.", "Ada is unchanged."):
        assert run(*change, "0.01", as_json=False) == (1, f"{done} Pending: waiting for front.\n")
    front.start()
    assert run(*change)[0] == 0
    assert front.replica.by_card(1) is None


def test_a_revoked_terminal_that_was_never_wiped_keeps_a_suspension_pending(rig):
    site, ada = rig.site, add(rig.site, "Ada", 1)
    rig.terminal().stop()
    terminals.revoke(site, "front")
    persons.suspend(site, ada)
    assert [one.unwiped for one in withdrawals.pending(site, person=ada)] == [["front"]]
    terminals.write_off(site, "front")
    assert withdrawals.pending(site) == []


def test_a_terminal_that_joins_later_turns_nothing_back_to_pending(rig):
    site = rig.site
    ada, bob, cy = (add(site, name) for name in ("Ada", "Bob", "Cy"))
    removal.revoke(site, ada), removal.erase(site, bob), persons.suspend(site, cy)
    doors.disallow(site, "front", "staff")
    rig.joined()
    assert withdrawals.pending(site) == []
    assert not withdrawals.of_person(site, ada).pending
    removal.revoke(site, cy)
    assert waiting(site) == {"front"}


def test_on_hold_people_added_since_the_backup_are_listed_and_can_be_withdrawn(
    rig, run, tmp_path, monkeypatch
):
    monkeypatch.setattr(roster, "ROSTER_A_MESSAGE", 2)
    site, front = rig.site, rig.terminal()
    add(site, "Ada", 1)
    backups.back_up(site, tmp_path / "backup.db")
    later = {add(site, "Later", card): [card] for card in (7, 8, 9, 10)}
    rig.settle()
    lose_the_database_and_restore(rig, tmp_path / "backup.db")
    rig.serve()

    def listed():
        return {one.id: one.cards for one in approval.review(site).unlisted}

    eventually(lambda: listed() == later)
    assert "cards: 7  at: front" in run("review", as_json=False)[1]
    assert run("people", "revoke", "card:7", "--wait")[1]["confirmed"] == ["front"]
    assert run("people", "suspend", list(later)[1], "--wait")[1]["confirmed"] == ["front"]
    assert sorted(member.cards for member in front.replica.members()) == [(1,), (9,), (10,)]
    assert sorted(listed().values()) == [[9], [10]]
    approve(site)
    rig.settle()
    assert [member.cards for member in front.replica.members()] == [(1,)]


def test_on_hold_a_narrowed_rule_reaches_its_door_and_gives_nobody_access_back(rig, tmp_path):
    site = rig.site
    doors.allow(site, "front", {"guests": None})
    doors.add(site, "back", allows={"guests": None})
    front, back, stale = rig.terminal(), rig.terminal("back", "back"), rig.terminal("stale")
    stale.stop()
    _, revoked, _ = add(site, "Ada", 1), add(site, "Bob", 2), add(site, "Guest", 3, ["guests"])
    backups.back_up(site, tmp_path / "backup.db")
    removal.revoke(site, revoked)
    add(site, "Later guest", 4, ["guests"])
    rig.settle("front", "back")
    lose_the_database_and_restore(rig, tmp_path / "backup.db")
    doors.disallow(site, "front", "guests")
    rig.serve()
    stale.start()
    eventually(lambda: not approval.review(site).unheard and waiting(site) == {"stale"})
    assert [member.cards for member in front.replica.members()] == [(1,)]
    assert (len(back.replica), len(stale.replica), restore_hold.is_held(site)) == (2, 0, True)


def test_on_hold_a_card_or_group_that_was_given_after_the_backup_can_be_taken_away(rig, tmp_path):
    site, front, ada = rig.site, rig.terminal(), add(rig.site, "Ada", 1)
    add(site, "Guest", 3, ["guests"])
    backups.back_up(site, tmp_path / "backup.db")
    persons.change(site, ada, cards=(1, 2))
    doors.allow(site, "front", {"guests": None})
    rig.settle()
    backups.restore(site, tmp_path / "backup.db", replace=True)
    persons.change(site, ada, cards=(1,))
    eventually(lambda: front.replica.by_card(2) is None)
    doors.disallow(site, "front", "guests")
    eventually(lambda: [member.cards for member in front.replica.members()] == [(1,)])


def test_the_console_never_shows_green_while_a_door_may_still_open(rig):
    site, ada, front = rig.site, add(rig.site, "Ada", 1), rig.terminal()
    rig.settle()
    front.stop()
    with ConsoleRig(site) as console:
        admin = console.client("alice")
        for page in (
            admin.submit(f"/people/{ada}/suspend"),
            admin.submit("/door/disallow", door="front", group="staff"),
        ):
            assert "is pending. Waiting for front" in words(page)
            assert "message good" not in page.text
        assert "is pending" in admin.read(f"/people/{ada}")
        assert "Group staff has less access at door front" in admin.read("/")
        front.start()
        eventually(lambda: "None pending" in admin.read("/"))


@pytest.mark.parametrize("change", ["time zone", "holiday"])
def test_a_restore_does_not_bring_back_hours_that_another_change_closed(site, tmp_path, change):
    schedules.set_schedule(site, "feast", ["holidays 08:00-18:00"])
    schedules.set_holiday(site, DAY)
    doors.allow(site, "front", {"guests": "feast"})
    backups.back_up(site, tmp_path / "backup.db")
    if change == "time zone":
        configuration.configure(site, "Asia/Tokyo")
    else:
        schedules.set_holiday(site, DAY, holiday=False)
    backups.restore(site, tmp_path / "backup.db", replace=True)
    assert not (schedules.holidays(site) and schedules.schedules(site)["feast"])


@pytest.mark.parametrize("slow_from_the_start", [False, True])
def test_whoever_leaves_while_the_clock_is_slow_is_kept_for_the_whole_period(
    site, monkeypatch, slow_from_the_start
):
    true_utc = time.time()
    slow_utc = true_utc - 60 * DAY_S
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: slow_utc)
        with site.writing() as tx:
            tx.head.retention_utc = slow_utc if slow_from_the_start else true_utc
            health.sign_on(tx, "host", {})
        assert ("clock" in health.check(site).hosts["host"]) != slow_from_the_start
        removal.revoke(site, add(site, "Ada"))
        add(site, "Bob", expires_utc=1e9)

    def erased_on(day):
        retention.expire(site, true_utc + day * DAY_S, served_s=DAY_S)
        return persons.counts(site)["erased"]

    assert [erased_on(day) for day in range(1, 30)] == [0] * 29
    assert [erased_on(day) for day in range(30, 40)][-1] == 2
    with site.reading() as tx:
        assert tx.head.retention_utc == true_utc + 39 * DAY_S
