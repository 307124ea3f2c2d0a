import csv
import io
import json
import random
import re
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path
from zoneinfo import ZoneInfo

import msgspec
import pytest
import zmq

from heatprint.errors import HeatprintError
from heatprint.support.sealing import new_secret, public_key
from heatprint.wire.events import Decision
from heatprint_edge.sync.connection import dealer
from heatprint_host.access import subscribers
from heatprint_host.audit import chain, exporting
from heatprint_host.backup import approval, backups
from heatprint_host.daemon import metrics
from heatprint_host.people import persons, removal
from heatprint_host.people.details import Details
from heatprint_host.store import log as store_log
from heatprint_host.store import tables
from tests.host.console_rig import decision, log
from tests.host.rig import ACCEPT, Rig, add, entries, free_address
from tests.support import eventually


@pytest.mark.parametrize(
    "tamper",
    [
        lambda tx: tx.update(tables.audit, {"number": 2}, door="back"),
        lambda tx: tx.update(tables.audit, {"number": 2}, utc=1e9),
        lambda tx: tx.delete(tables.audit, number=2),
        lambda tx: tx.delete(tables.audit, number=tx.head.audited),
    ],
)
def test_the_chain_shows_tampering(site, tamper):
    chain.verify(site)
    with site.writing() as tx:
        tamper(tx)
    with pytest.raises(HeatprintError, match="chain is broken"):
        chain.verify(site)


def test_only_an_anchor_shows_a_log_that_was_cut_back_with_its_head(site):
    add(site, "Ada")
    anchor = chain.verify(site)
    add(site, "Bob")
    chain.verify(site, anchor)
    with site.writing() as tx:
        last = tx.row(tables.audit, number=tx.head.audited - 2)
        tx.delete(tables.audit, number=[last.number + 1, last.number + 2])
        tx.head.audited, tx.head.audit_hash = last.number, last.hash
    chain.verify(site)
    with pytest.raises(HeatprintError, match="does not pass through"):
        chain.verify(site, anchor)


def test_filters_use_the_time_at_the_door(rig):
    ada, front = add(rig.site, "Ada"), rig.terminal()
    front.outbox.append(Decision(outcome="reject", person=ada, recorded_utc=1.7e9))
    front.outbox.append(Decision(outcome="accept", person=ada, recorded_utc=5.0))
    eventually(lambda: len(front.outbox) == 0)
    assert [one["what"] for one in entries(rig.site, until_utc=1.8e9 - 1e7)] == ["reject"]
    recent = entries(rig.site, door="front", person=ada, since_utc=time.time() - 600)
    assert [(one["what"], one["recorded_utc"]) for one in recent] == [("accept", 5.0)]
    newest, older = (chain.latest(rig.site, before=n, limit=1)[0] for n in (None, 3))
    assert (newest["what"], older["number"]) == ("accept", 2)


def test_exports_have_names_that_stay_text_and_none_once_erased(site):
    name = '=HYPERLINK("x"), Ada'
    add(site, name)
    removal.erase(site, add(site, "Bob"))
    pages = list(exporting.named(site, chain.pages(site, chain.Filter(what="person_added"))))
    rows = csv.DictReader(io.StringIO("".join(exporting.as_csv(pages, ZoneInfo("UTC")))))
    assert [row["name"] for row in rows] == [f"'{name}", ""]
    lines = "".join(exporting.as_json_lines(pages)).splitlines()
    assert [json.loads(line)["name"] for line in lines] == [name, None]


@pytest.fixture
def fed(tmp_path):
    with Rig(tmp_path, feed=free_address()) as rig:
        yield rig


def subscribe(rig, host_key, secret_key):
    socket = zmq.Context.instance().socket(zmq.SUB)
    socket.curve_serverkey, socket.curve_secretkey = host_key, secret_key
    socket.curve_publickey, socket.linger = public_key(secret_key), 0
    socket.subscribe(b"")
    socket.connect(rig.site.settings.feed)
    return socket


def hears(rig, socket):
    """Whether a new entry arrives. Subscribing takes a moment, in which entries are missed."""
    person = add(rig.site, "Someone")
    while socket.poll(200):
        if socket.recv_json()["person"] == person:
            return True
    return False


def test_the_feed_is_for_subscribers_alone_and_revoking_one_cuts_it_off(fed):
    identity = fed.joined().identity
    keys = [bytes.fromhex(subscribers.add(fed.site, name).secret_key) for name in ("a", "b")]
    with ExitStack() as stack:
        kept, revoked, terminal, stranger = (
            stack.enter_context(subscribe(fed, identity.host_key, key))
            for key in (*keys, identity.secret_key, new_secret())
        )
        eventually(lambda: hears(fed, revoked))
        subscribers.revoke(fed.site, "b")
        for _ in range(2):
            eventually(lambda: hears(fed, kept))
        heard = [revoked.recv_json()["what"] for _ in iter(lambda: revoked.poll(0), 0)]
        assert "key_revoked" not in heard
        assert not hears(fed, revoked)
        assert not terminal.poll(0) and not stranger.poll(0)


def test_the_feed_is_silent_while_a_restored_site_is_held(fed, tmp_path):
    keys = subscribers.add(fed.site, "a")
    host_key, secret_key = bytes.fromhex(keys.host_key), bytes.fromhex(keys.secret_key)
    backups.back_up(fed.site, tmp_path / "backup.db")
    with subscribe(fed, host_key, secret_key) as feed, dealer(host_key, secret_key) as history:
        eventually(lambda: hears(fed, feed))
        backups.restore(fed.site, tmp_path / "backup.db", replace=True)
        history.connect(fed.site.settings.listen)
        history.send(b"0")
        assert history.poll(60_000) and history.recv_json() == []
        assert not hears(fed, feed)
        approval.approve(fed.site)
        eventually(lambda: hears(fed, feed))


def test_the_manuals_example_catches_up_and_then_follows(fed, tmp_path):
    manual = (Path(__file__).parents[3] / "docs" / "sync-protocol.md").read_text()
    example = re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1]
    example = example.replace("tcp://HOST:5570", fed.site.settings.listen)
    example = example.replace("tcp://HOST:5571", fed.site.settings.feed)
    (tmp_path / "keys.json").write_bytes(msgspec.json.encode(subscribers.add(fed.site, "a")))
    persons.add(fed.site, [Details(f"P{n}") for n in range(1500)])
    command = [sys.executable, "-u", "-c", example]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as reader:
        try:
            numbers = [int(reader.stdout.readline().split()[0]) for _ in entries(fed.site)]
            add(fed.site, "Live")
            numbers.append(int(reader.stdout.readline().split()[0]))
        finally:
            reader.kill()
    assert numbers == [entry["number"] for entry in entries(fed.site)]


def test_metrics(rig):
    front = rig.terminal()
    front.outbox.append(ACCEPT)
    eventually(lambda: len(front.outbox) == 0)
    with metrics.serve("127.0.0.1:0", rig.site, rig.host.server.exchange) as server:
        with closing(HTTPConnection("127.0.0.1", server.server_port)) as connection:
            connection.request("GET", "/metrics")
            lines = connection.getresponse().read().decode().splitlines()
        server.shutdown()
    assert 'heatprint_events_total{kind="accept"} 1.0' in lines
    assert 'heatprint_terminal_connected{terminal="front"} 1.0' in lines


def test_searches_find_what_a_scan_does_although_events_arrive_late(site, monkeypatch):
    monkeypatch.setattr(store_log, "SPAN", 8)
    rng = random.Random(0)
    for step in range(40):
        times = [1e9 + step - rng.choice([0] * 20 + [15]) for _ in range(rng.randrange(20))]
        refusals = [(rng.choice([None, "no_match"]), rng.choice("ab"), utc) for utc in times]
        log(site, *(decision(None, why, door=door, utc=utc) for why, door, utc in refusals))
    with site.reading() as tx:
        rows = tx.rows(tables.audit)
    for _ in range(30):
        since, until = sorted(1e9 + rng.randrange(-5, 45) for _ in range(2))
        what, door = rng.choice([None, "reject"]), rng.choice([None, "a"])
        wanted = {"what": what, "door": door, "since_utc": since, "until_utc": until}
        expected = [
            row.number
            for row in rows
            if since <= row.utc < until and what in (None, row.what) and door in (None, row.door)
        ]
        assert [entry["number"] for entry in entries(site, **wanted)] == expected
        newest = chain.latest(site, chain.Filter(**wanted), before=300, limit=20)
        assert [entry["number"] for entry in newest] == [n for n in expected if n < 300][::-1][:20]
