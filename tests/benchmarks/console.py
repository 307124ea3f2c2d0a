"""A large site's console pages and API calls, each to take under 200 ms, and its commands."""

import json
import random
import statistics
import subprocess
import tempfile
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import httpx
import msgspec
import numpy as np
from fleet_sites import SYLLABLES, add_doors, host_command, new_site
from harness import main

from heatprint.recognition.captures import CAPTURE
from heatprint.simulation import plate
from heatprint.simulation.hands import Person, Visit
from heatprint.wire.messages import DoorOrders, Placement, Position, Report
from heatprint_host.access import accounts, schedules, terminals, tokens
from heatprint_host.alarms import open_alarms
from heatprint_host.audit import chain
from heatprint_host.biometrics.enrollment import admin, states
from heatprint_host.people import persons, removal
from heatprint_host.store import tables

PASSWORD = "only for this benchmark"
DAYS = 365
REPEATS = 5


def measure(quick):
    """Console pages over HTTP, median of 5 (the site and its log are made up)"""
    sizes = {"people": 100_000, "events": 1_000_000, "doors": 1000}
    if quick:
        sizes = {"people": 10_000, "events": 100_000, "doors": 100}
    rng = random.Random(0)
    with tempfile.TemporaryDirectory() as folder, closing(new_site(Path(folder))) as site:
        with Path(folder, "host.toml").open("a") as settings:
            settings.write('[console]\nlisten = "127.0.0.1:0"\n')
        with _writing_meanwhile(site) as waits_s:
            import_s = _import_people(site, sizes["people"], rng)
        sync_s = _sync_people(site, rng)
        known = _fill(site, sizes, rng)
        with _signed_in(site) as client:
            pages_ms = {name: _page_ms(client, url) for name, url in _pages(**known).items()}
            client.headers["Authorization"] = f"Bearer {tokens.issue(site, 'benchmark', 'admin')}"
            pages_ms |= {url: _page_ms(client, f"/api/v1{url}") for url in _api_calls(**known)}
            writes_ms = _api_writes_ms(client, known["alarms"])
            export_s = _seconds(lambda: client.get("/log/export?format=csv").raise_for_status())
        commands_s = _commands_s(site, Path(folder))
    figures = {"import_s": import_s, "longest_wait_to_write_meanwhile_s": max(waits_s)}
    figures |= {"sync_with_1%_changed_s": sync_s}
    figures |= {"export_s": export_s, "slowest_ms": max(pages_ms.values())}
    figures |= {"slowest_write_ms": max(writes_ms.values())}
    return sizes | figures | {"command_s": commands_s, "page_ms": pages_ms, "write_ms": writes_ms}


@contextmanager
def _writing_meanwhile(site):
    """Write twenty times a second, as a busy host does, and note how long each took."""
    waits_s, finished = [], threading.Event()

    def write():
        with site.writing() as tx:
            chain.note(tx, "benchmark")

    def keep_writing():
        while not finished.wait(0.05):
            waits_s.append(_seconds(write))

    with ThreadPoolExecutor() as pool:
        writing = pool.submit(keep_writing)
        try:
            yield waits_s
        finally:
            finished.set()
        writing.result()


def _commands_s(site, folder):
    """Whole processes."""
    (folder / "script").write_text("".join(f"people add P{n} --card {n}\n" for n in range(200)))
    commands = {
        "people show": ["people", "show", "card:66000"],
        "a batch of 200 people add": ["batch", folder / "script"],
        "verify-log": ["verify-log"],
        "keys rotate": ["keys", "rotate"],
        "backup": ["backup", folder / "backup"],
        "restore --replace": ["restore", folder / "backup", "--replace"],
    }
    return {name: _command_s(site, *arguments) for name, arguments in commands.items()}


def _command_s(site, *arguments):
    command = host_command(site, *arguments)
    return _seconds(lambda: subprocess.run(command, check=True, capture_output=True))


def _pages(person, revoked, enrollment, **_):
    def days_ago(days):
        return date.today() - timedelta(days)

    return {
        "overview": "/",
        "doors": "/doors",
        "door": "/door?door=door+7",
        "people": "/people",
        "people, last page": "/people?before=40",
        "people by a common name": "/people?q=maria",
        "people by a name that nobody has": "/people?q=mariano",
        "people by card": "/people?q=66000",
        "people by group and status": "/people?group=staff&status=revoked",
        "people by name and group": "/people?group=team+3&q=maria",
        "person": f"/people/{person}",
        "revoked person": f"/people/{revoked}",
        "enrollment": f"/enrollments/{enrollment}",
        "heat map": f"/enrollments/{enrollment}/heat.png",
        "import": "/import",
        "alarms": "/alarms",
        "groups": "/groups",
        "schedules": "/schedules",
        "log": "/log",
        "log by door and outcome": "/log?door=door+7&what=reject",
        "log by person": f"/log?person={person}&kind=decision",
        "log of a day long ago": f"/log?since={days_ago(300)}&until={days_ago(300)}",
        "log of the whole year": f"/log?since={days_ago(DAYS)}&kind=alarm",
        "log with no match": "/log?kind=admin&what=reject",
        "log with no match, common terms": "/log?kind=decision&what=person_added",
        "log with no match, the commonest term": "/log?kind=admin&what=accept",
        "scores": "/scores",
        "scores of a door": "/scores?door=door+7",
        "site": "/site",
        "account": "/account",
        "sign-in": "/sign-in",
    }


def _api_calls(person, **_):
    return [
        *("/people", "/people?search=maria&limit=500", f"/people/{person}", "/people/ref:E77"),
        *("/doors", "/doors/door 7", "/modes", "/withdrawals", "/alarms"),
        *("/events?limit=1000", "/events?after=0&door=door 7", f"/events?person={person}"),
    ]


def _api_writes(n, alarm):
    """Each call that writes, but for a staff list and an unlock, which waits for its terminal."""
    person, door = f"/people/ref:E{100 + n}", f"/doors/door {n}"
    return {
        "add a person": ("POST", "/people", {"name": "New", "cards": [f"9:{n}"], "groups": ["a"]}),
        "change a person": ("PATCH", person, {"groups": ["staff"], "expires": "2080-01-01"}),
        "a person's threshold": ("PUT", f"{person}/threshold", {"points": 40}),
        "request a card": ("POST", f"{person}/card-request", {"door": f"door {n}"}),
        "cancel that request": ("DELETE", f"{person}/card-request", None),
        **{
            act: ("POST", f"{person}/{act}", None)
            for act in ("suspend", "resume", "revoke", "erase")
        },
        "add a door": ("POST", "/doors", {"name": f"new {n}"}),
        "remove a door": ("DELETE", f"/doors/new {n}", None),
        "admit a group": ("PUT", f"{door}/groups/guests", {"schedule": "office"}),
        "stop admitting it": ("DELETE", f"{door}/groups/guests", None),
        "lock every door down": ("PUT", "/modes", {"mode": "lockdown"}),
        "a door's mode": ("PUT", f"{door}/mode", {"mode": "normal"}),
        "an unlock schedule": ("PUT", f"{door}/unlock-schedule", {"schedule": "office"}),
        "a door's threshold": ("PUT", f"{door}/threshold", {"points": 40}),
        "acknowledge an alarm": ("POST", f"/alarms/{alarm}/acknowledge", None),
    }


def _api_writes_ms(client, alarms):
    def call(method, url, body):
        client.request(method, f"/api/v1{url}", json=body).raise_for_status()

    times_s = defaultdict(list)
    for n, alarm in enumerate(alarms):
        for name, request in _api_writes(n, alarm).items():
            times_s[name].append(_seconds(partial(call, *request)))
    return {name: 1000 * statistics.median(each_s) for name, each_s in times_s.items()}


def _import_people(site, count, rng):
    """The whole `heatprint host people import`. One person in twenty is called Maria."""

    def word():
        return "".join(rng.choices(SYLLABLES, k=3)).title()

    lines = ["First name,Last name,Card,Groups,Expires,Employee ID"]
    for n in range(count):
        card, expires = f"{1 + n // 60_000}:{n % 60_000}", date(2090, 1, 1) + timedelta(n % 900)
        first = word() if n % 20 else "Maria"
        lines.append(f"{first},{word()},{card},staff;team {n % 50},{expires:%d %b %Y},E{n}")
    file = site.settings.state / "people.csv"
    file.write_text("\n".join(lines))
    return _command_s(site, "people", "import", file)


def _sync_people(site, rng):
    """The whole `people import --sync` of the same list, with one row in a hundred changed."""
    file = site.settings.state / "people.csv"
    lines = file.read_text().splitlines()
    for n in rng.sample(range(1, len(lines)), len(lines) // 100):
        lines[n] = lines[n].replace(",staff;team ", ",staff;squad ")
    file.write_text("\n".join(lines))
    return _command_s(site, "people", "import", file, "--sync")


def _fill(site, sizes, rng):
    schedules.set_schedule(site, "office", ["mon-fri 08:00-18:00"])
    add_doors(site, [{"staff": "office", f"team {n % 50}": None} for n in range(sizes["doors"])])
    with site.writing() as tx:
        ids = [row.id for row in tx.rows(tables.people)]
        chain.append(tx, _events(sizes, ids, rng))
        alarm = chain.Draft(time.time(), "alarm", "held_open", "door 0", "0" * 16, None, "{}")
        open_alarms.log(tx, [alarm] * REPEATS)
    for person in ids[:60]:
        removal.revoke(site, person)
    enrollment = _enrolling(site, ids[-1])
    report = Report(Position(), orders=DoorOrders(), orders_in_force=True)
    with site.writing() as tx:  # as if each terminal reported all through the run
        terminals.note_reports(tx, {row.id: report for row in terminals.rows(tx)})
        tx.update(tables.terminals, {}, seen_utc=time.time() + 3600)
    assert persons.counts(site)["active"] == sizes["people"] - 60
    alarms = [one.number for one in open_alarms.listing(site)]
    return {"person": ids[-1], "revoked": ids[0], "enrollment": enrollment, "alarms": alarms}


def _events(sizes, ids, rng):
    step_s = DAYS * 86_400 / sizes["events"]
    start_utc = time.time() - DAYS * 86_400
    for n in range(sizes["events"]):
        score = round(rng.gauss(46, 11), 1)
        kind, what = "decision", "accept" if score >= 30 else "reject"
        detail = {"outcome": what, "reason": None if score >= 30 else "no_match", "score": score}
        detail |= {"liveness": "passed", "held_s": 1.4, "outbox": "0" * 16, "sequence": n}
        if n % 500 == 0:
            kind, what, detail = "alarm", "held_open", {"active": True}
        where = (f"door {rng.randrange(sizes['doors'])}", "0" * 16, rng.choice(ids))
        text = msgspec.json.encode(detail).decode()
        yield chain.Draft(start_utc + n * step_s, kind, what, *where, text)


def _enrolling(site, person):
    opened, rng = admin.start(site, person, "door 0", "right", "form 1"), np.random.default_rng(0)
    capture = plate.record(plate.hand(Person.random(0), Visit.random(rng, pegged=True)), rng)
    placement, at = Placement(opened, 0, CAPTURE.dump(capture)), admin.get(site, opened).terminal
    with site.writing() as tx:
        states.receive(tx, at, placement)
    return opened


@contextmanager
def _signed_in(site):
    accounts.add(site, "admin", "admin", PASSWORD)
    command = host_command(site, "console", "--json", "--until-input-ends")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as console:
        url = json.loads(console.stdout.readline())["url"]
        with httpx.Client(base_url=url, timeout=600, trust_env=False) as client:
            client.post("/sign-in", data={"name": "admin", "password": PASSWORD})
            yield client


def _page_ms(client, url):
    times_s = [_seconds(lambda: client.get(url).raise_for_status()) for _ in range(REPEATS)]
    return 1000 * statistics.median(times_s)


def _seconds(action):
    start_s = time.perf_counter()
    action()
    return time.perf_counter() - start_s


if __name__ == "__main__":
    main(measure)
