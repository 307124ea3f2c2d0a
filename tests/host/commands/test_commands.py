"""`heatprint host`, as an admin's script uses it."""

import math
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack, closing
from subprocess import PIPE

import pytest
from click.testing import CliRunner

from heatprint.cli import main
from heatprint.methods import method_named
from heatprint.recognition.tuning import Tuning
from heatprint.support.settings import load_settings
from heatprint_host.settings import Settings
from heatprint_host.site import Site
from heatprint_host.store import tables
from tests.host.console_rig import ConsoleRig, add_account, decision, log
from tests.host.rig import Terminal, free_address, placement
from tests.support import HEATPRINT, eventually, json_lines


@pytest.fixture
def host(tmp_path, monkeypatch):
    monkeypatch.setenv("HEATPRINT_HOST_SETTINGS", str(tmp_path / "host.toml"))

    def run(line, status=0, as_json=True):
        arguments = ["host", *shlex.split(line), *["--json"] * as_json]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json_lines(result.stdout) if as_json and status < 2 else result.output

    run(f"init --listen {free_address()} --time-zone Europe/Paris")
    return run


def test_from_nothing_to_an_enrolled_and_revoked_person(host, tmp_path):
    host("doors add front --allow staff")
    host("people add 'Ada Lovelace' --card 1815 --group staff")
    assert not host("health", status=1)[0]["healthy"]
    assert "no host is serving" in host("enroll card:1815 --at front", status=2)
    with ExitStack() as stack:
        serve = stack.enter_context(subprocess.Popen([*HEATPRINT, "host", "serve"], stdout=PIPE))
        stack.callback(serve.terminate)
        assert serve.stdout.readline().startswith(b"Serving on")
        front = Terminal(tmp_path / "front", host("terminals invite front")[0]["token"]).start()
        stack.callback(front.stop)
        enroll = [*HEATPRINT, "host", "enroll", "ada lovelace", "--at", "front", "--consent", "x"]
        enrolling = stack.enter_context(subprocess.Popen(enroll, stdout=PIPE, text=True))
        stack.callback(enrolling.kill)

        def offer_a_hand():
            if now := front.uplink.enrollment:
                front.uplink.send_placement(now.id, placement(1, now.step))
            return enrolling.poll() is not None

        eventually(offer_a_hand, timeout_s=180)
        said = enrolling.stdout.read().splitlines()
        assert (enrolling.returncode, said[0], said[-1]) == (
            0,
            "Place the right hand (1 of 3) when the lamp asks.",
            "Done.",
        )
        host("wait")
        assert len(front.replica.by_card(1815).templates) == 1
        assert host("people revoke card:1815 --wait")[0]["confirmed"] == ["front"]
        assert host("health")[0]["connected"] == 1
    assert serve.returncode == 0
    assert host("health", status=1)[0]["hosts"] == {}
    assert host("events --last 1")[0]["name"] == "Ada Lovelace"
    host("verify-log")


@pytest.mark.parametrize("as_json", [True, False])
def test_every_admin_command(host, tmp_path, as_json):
    script = f"""
        schedules set office 'mon-fri 08:00-18:00'
        schedules set spare 'daily 00:00-24:00'
        schedules remove spare
        holidays add 2030-12-25 2030-12-26
        holidays remove 2030-12-26
        doors add front --allow staff:office --allow guests
        doors add lab --sensor camera
        doors allow lab staff
        doors disallow front guests
        doors set-method front rise
        terminals invite lab
        terminals revoke lab
        doors remove lab
        terminals invite front
        people add Ada --card 1 --group staff --expires 2030-06-30 --typed-id 12
        people add Bob --card 2 --card-only
        people change Ada --card 3 --card 1:4 --clear typed-id
        people suspend Ada
        people resume Ada
        people erase Bob --yes
        subscribers add monitor
        configure --time-zone Asia/Tokyo
        models refit
        backup {tmp_path}/backup.db
        keys prepare
        keys rotate
        restore {tmp_path}/backup.db --replace
        review
        review --approve
        keys forget --yes
    """
    for line in script.strip().splitlines():
        assert host(line, as_json=as_json)
    for listing, shown in {
        "doors list": "office",
        "schedules list": "mon-fri",
        "holidays list": "2030-12-25",
        "terminals list --revoked": "revoked",
        "people list": "Ada",
        "people list --status erased": "erased",
        "people show card:0065540": "1909087200",
        "groups": "staff",
        "subscribers list": "monitor",
        "configure": "Asia/Tokyo",
        "events --person Ada --since 2020-01-01 --what Person_Suspended": "Ada",
    }.items():
        assert shown in str(host(listing, as_json=as_json))
    assert not host("pending", as_json=as_json)


def test_allowing_a_group_again_keeps_its_schedule_unless_asked(host):
    host("schedules set office 'mon-fri 08:00-18:00'")
    assert "Replaced" in host("schedules set office 'mon-fri 08:00-17:00'", as_json=False)
    assert "given twice" in host("doors add lab --allow staff:office --allow Staff", status=2)
    host("doors add lab --allow staff:office")
    assert "staff on schedule office" in host("doors allow lab staff", as_json=False)
    assert host("doors list")[0]["allows"] == {"staff": "office"}
    host("doors allow lab staff --any-time")
    assert host("doors list")[0]["allows"] == {"staff": None}


def test_what_a_terminal_wrote_cannot_command_the_admin_s_terminal(host, tmp_path):
    codes = "\x1b]0;title\x07\x9b\r\n"
    host("doors add front")
    host("terminals invite front")
    with closing(Site(load_settings(tmp_path / "host.toml", Settings), "")) as site:
        log(site, decision(None, codes, more=codes))
        with site.writing() as tx:
            tx.update(tables.terminals, {}, health={"faults": {"plate": codes}})
    for line in (
        "terminals list",
        "events",
        "events --csv",
        "events --json",
        "events --words title",
    ):
        lines = host(line, as_json=False).removeprefix("\ufeff").split("\n")
        assert "title" in lines[-2]
        assert all(map(str.isprintable, lines))


def test_a_restore_widens_nothing_until_an_admin_approves(host, tmp_path):
    def run(script):
        for line in script.strip().splitlines():
            host(line)

    def serve():
        process = stack.enter_context(subprocess.Popen([*HEATPRINT, "host", "serve"], stdout=PIPE))
        stack.callback(process.terminate)
        return process.stdout.readline() and process

    def cards(terminal):
        return {card for member in terminal.replica.members() for card in member.cards}

    run("""
        schedules set office 'daily 00:00-24:00'
        doors add front --allow staff --allow guests --allow cleaners:office
        people add Stays --card 9 --group staff
        people change Stays --card 1
        people add Guest --card 2 --group guests
        people add Recarded --card 3 --group staff
        people add Unheard --card 4 --group staff
    """)
    with ExitStack() as stack:
        site = stack.enter_context(
            closing(Site(load_settings(tmp_path / "host.toml", Settings), ""))
        )
        for name in ("gone", "kept"):
            add_account(site, name, "admin")
        serving = serve()
        front, stolen = (
            Terminal(tmp_path / name, host(f"terminals invite front --name {name}")[0]["token"])
            for name in ("front", "stolen")
        )
        stack.callback(front.start().stop)
        run(f"""
            backup {tmp_path}/backup.db
            terminals revoke stolen
            doors disallow front guests
            schedules set office 'mon 08:00-09:00'
            holidays add 2030-12-25
            people change Recarded --card 5
            accounts remove gone
            wait
        """)
        before = front.replica.members(), front.replica.rules
        front.stop()
        host("people revoke Unheard")
        serving.kill(), serving.wait(), site.close()
        shutil.rmtree(tmp_path / "state")
        host(f"restore {tmp_path}/backup.db")
        serve()

        # The one witness is away, so the host believes in the stolen terminal and the account.
        stack.callback(stolen.start().stop)
        eventually(lambda: host("review")[0]["heard"] == ["stolen"])
        assert (cards(stolen), stolen.replica.age_s) == (set(), math.inf)
        assert host("health", status=1)[0]["held"]
        with ConsoleRig(site) as console:
            assert "on hold" in console.client().sign_in("gone").text
        assert "front may know" in host("review --approve", status=2)

        front.start()
        eventually(lambda: not host("review")[0]["unheard"])
        assert (front.replica.members(), front.replica.rules) == before
        assert {entry["what"] for entry in host("review")[0]["withdrawn"]} == {
            *("key_revoked", "group_disallowed", "schedule_emptied", "holiday_added"),
            *("person_suspended", "account_removed"),
        }
        run("people revoke Unheard \n review --approve \n wait \n health")
        assert (cards(front), cards(stolen)) == ({1}, set())
        assert front.replica.rules.schedules == {"office": ()}
        assert front.replica.rules.holidays == before[1].holidays
        assert "gone" not in str(host("accounts list"))


def test_erasing_by_name_never_picks_between_a_leaver_and_their_namesake(host):
    host("people add 'Sam Lee'")
    host("people revoke 'Sam Lee'")
    host("people add 'Sam Lee'")
    assert "several people" in host("people erase 'Sam Lee' --yes", status=2)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [("people add 'Bob", "quotation"), ("peple", "No such"), ("people add Bob --card 1", "card 1")],
)
def test_a_batch_runs_up_to_its_first_mistake(host, tmp_path, bad, cause):
    lines = ["# staff", "people add 'Ada #1' --card 1", "", "people revoke 'Ada #1'"]
    lines += ["people add Zoë --card 1", bad, "people add Never"]
    (tmp_path / "script").write_text("\r\n".join(lines), encoding="utf-8-sig")
    said = host(f"batch {tmp_path}/script", status=2).splitlines()
    assert [line["status"] for line in json_lines("\n".join(said[0:3:2]))] == ["active"] * 2
    assert "line 6" in said[3] and cause in said[3]
    assert [one["name"] for one in host("people list")] == ["Zoë", "Ada #1"]


def test_a_question_in_a_piped_batch_does_not_take_later_lines_for_its_answer(host):
    lines = "people add Ada\npeople erase Ada\n" + "y\n" * 20_000
    command = [*HEATPRINT, "host", "batch", "-"]
    done = subprocess.run(command, input=lines, text=True, capture_output=True)
    assert [one["name"] for one in host("people list")] == ["Ada"]
    assert done.returncode == 2 and "line 2" in done.stderr


def test_a_backup_replaces_nothing(host, tmp_path):
    assert "never replaced" in host(f"backup {tmp_path}/host.key", status=2)


def test_the_keys_come_back_from_their_backup(host, tmp_path, monkeypatch):
    monkeypatch.setenv("HEATPRINT_PASSPHRASE", "a long passphrase")
    host("people add Ada")
    host(f"keys backup {tmp_path}/keys")
    assert "never replaced" in host(f"keys restore {tmp_path}/keys", status=2)
    (tmp_path / "host.key").unlink()
    assert "no key file" in host("people list", status=2)
    host(f"keys restore {tmp_path}/keys")
    assert host("people list")[0]["name"] == "Ada"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("init", "already holds a site"),
        ("people revoke Nobody", "nobody is called"),
        ("people add Ada --expires 01/02/2030", "write 2030-12-31"),
        ("people add Ada --group staff,lab", "give each group by itself"),
        ("doors add front --allow staff,lab", "give each group by itself"),
        ("people add Ada --card 7BB26E", "cannot read card"),
        ("configure --address tcp://doors:99999", "cannot reach"),
        ("backup nowhere/monday.db", "no folder nowhere"),
        ("terminals invite back", "no door back"),
        ("schedules set office 9-5", "cannot read the hours"),
    ],
)
def test_a_mistake_is_one_line_that_names_it(host, line, cause):
    (said,) = host(line, status=2).splitlines()
    assert cause in said


def test_an_unknown_setting_is_named(host, tmp_path):
    with (tmp_path / "host.toml").open("a") as file:
        file.write("[retention]\nunusd_days = 3\n")
    assert "unusd_days" in host("health", status=2)


def test_admin_commands_load_nothing_slow(host):
    run = "from heatprint.cli import main; main(['host', 'people', 'list'], standalone_mode=False)"
    slow = "{'numba', 'scipy', 'sklearn', 'alembic', 'zmq', 'fastapi'}"
    check = f"import sys; {run}; assert not {slow} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_a_tuning_is_adopted_listed_and_dropped(host, tmp_path):
    tuning, file = Tuning.of(method_named("rise"), 20, simulated=True), tmp_path / "pilot.tuning"
    file.write_bytes(tuning.to_bytes())
    assert "--simulated" in host(f"tuning adopt {file}", status=2)
    host(f"tuning adopt --simulated {file}")
    assert [row["tuning"] for row in host("tuning list")] == [tuning.id]
    host("tuning drop rise")
    assert host("tuning list") == []


def test_a_lockdown_that_no_terminal_holds_is_not_called_done(host):
    host("doors add front")
    assert "Not in force" in host("doors mode front lockdown", as_json=False)


def test_a_script_is_told_what_is_missing_or_unchanged(host, tmp_path, monkeypatch):
    monkeypatch.delenv("HEATPRINT_PASSPHRASE", raising=False)
    assert "set HEATPRINT_PASSPHRASE" in host(f"keys backup {tmp_path}/keys", status=2)
    assert "nobody has the card '5'" in host("people revoke card:5", status=2)
    host("people add Ada --expires 2020-01-31")
    assert host("people show Ada")[0]["expires"] == "2020-01-31"
    assert "Ada is unchanged" in host("people change Ada", as_json=False)
    assert "still keep them out" in host("people resume Ada", as_json=False)
