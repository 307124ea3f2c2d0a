"""Several hosts on one real PostgreSQL server, which these tests start themselves."""

import os
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from pathlib import Path

import psycopg
import pytest
from alembic import command, config
from msgspec.structs import replace
from sqlalchemy import MetaData

from heatprint_edge.sync import connection
from heatprint_host.access import configuration, doors, withdrawals
from heatprint_host.audit import chain, log_search
from heatprint_host.backup import backups
from heatprint_host.daemon import health
from heatprint_host.keys import rotation
from heatprint_host.people import persons, removal, searching
from heatprint_host.site import Site
from heatprint_host.store import write_lock
from heatprint_host.store.database import Database
from heatprint_host.store.faults import StoreFault
from tests.host.console_rig import decision, log
from tests.host.rig import (
    ACCEPT,
    Rig,
    add,
    check_stored_site,
    entries,
    free_address,
    give_hand,
    placement,
    stored_site,
)
from tests.support import eventually, missing


class Server:
    """It listens only on a socket in its own folder, and runs as nobody if we are root."""

    def __init__(self, folder):
        found = [shutil.which("pg_ctl"), *Path("/usr/lib/postgresql").glob("*/bin/pg_ctl")]
        self._program = next(filter(None, found), None) or missing("PostgreSQL")
        self._folder, self._numbers = folder, count()
        self._user = "nobody" if os.getuid() == 0 else None
        if self._user:
            shutil.chown(folder, self._user)
        self.control("init", "-o", "--no-sync --auth=trust --username=heatprint --encoding=UTF8")

    def control(self, *arguments):
        command = [self._program, *arguments, "--silent", "-D", self._folder / "data"]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True)

    def start(self):
        options = f"-h '' -k {self._folder} -c fsync=off"
        self.control("start", "-l", self._folder / "log", "-o", options)

    def new_database(self):
        name = f"site{next(self._numbers)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as admin:
            admin.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, name):
        return f"postgresql://heatprint@/{name}?host={self._folder}"


@pytest.fixture(scope="module")
def server():
    with tempfile.TemporaryDirectory(prefix="heatprint-pg-") as folder:
        server = Server(Path(folder))
        server.start()
        yield server
        server.control("stop", "-m", "immediate")


@pytest.fixture
def rig(server, tmp_path):
    with Rig(tmp_path, postgresql=server.new_database()) as rig:
        yield rig


def test_two_hosts_serve_one_fleet_and_terminals_fail_over(rig):
    site, first = rig.site, rig.terminal("first")
    configuration.configure(site, addresses=[second_address := free_address()])
    rig.settle()
    rig.serve(listen=second_address)
    second = rig.terminal("second")
    assert len(health.check(site).hosts) == 2

    def work(terminal):
        for _ in range(30):
            terminal.outbox.append(ACCEPT)
            add(site, "Someone")

    with ThreadPoolExecutor() as pool:
        list(pool.map(work, (first, second)))
        running = [pool.submit(work, terminal) for terminal in (first, second)]
        rig.host.stop()
        assert [job.result() for job in running] == [None, None]
    removal.revoke(site, add(site, "Ada", 1))
    rig.settle()
    eventually(lambda: len(first.outbox) == len(second.outbox) == 0)
    assert len(entries(site, kind="decision")) == 120
    assert len(first.replica) == len(second.replica) == 120
    chain.verify(site)


def test_a_withdrawal_spreads_through_either_host_and_past_a_frozen_writer(rig, monkeypatch):
    monkeypatch.setattr(write_lock, "TURN_MS", 100)
    site, ada, first = rig.site, add(rig.site, "Ada", 1), rig.terminal("first")
    configuration.configure(site, addresses=[second_address := free_address()])
    rig.serve(listen=second_address)
    second = rig.terminal("second")
    rig.settle()
    second.stop()
    persons.suspend(site, ada)
    eventually(lambda: [one.waiting for one in withdrawals.pending(site)] == [["second"]])
    second.start()
    eventually(lambda: withdrawals.pending(site) == [])
    persons.resume(site, ada)
    rig.settle()

    with pytest.raises(StoreFault), site.writing() as frozen:
        frozen.next_revision()
        with monkeypatch.context() as patch:
            patch.setattr(write_lock, "SILENT_FOR_S", 0.5)
            doors.disallow(site, "front", "staff")
    eventually(lambda: withdrawals.pending(site) == [])
    assert len(first.replica) == len(second.replica) == 0
    chain.verify(site)


def test_a_host_outlasts_a_crash_of_the_database(rig, server, monkeypatch):
    monkeypatch.setattr(connection, "REPLY_TIMEOUT_S", 2.0)
    front = rig.terminal()
    server.control("stop", "-m", "immediate")
    try:
        front.outbox.append(ACCEPT)
        eventually(lambda: not front.uplink.connected)
    finally:
        server.start()
    eventually(lambda: len(front.outbox) == 0)
    assert len(entries(rig.site, kind="decision")) == 1


def test_enrollment_refits_rotation_and_erasure_with_two_hosts_at_work(rig):
    site, front = rig.site, rig.terminal()
    rig.serve(listen=free_address())
    ada, bob = add(site, "Ada Lovelace", 1), add(site, "Bob", 2)
    give_hand(site, bob, 2)
    assert rig.enroll(front, ada, [placement(1, visit) for visit in range(4)])[-1].state == "done"
    rotation.rotate(site)
    assert searching.page(site, "love", group="staff").people[0].hands == ["right plate"]
    removal.erase(site, bob)
    eventually(lambda: not withdrawals.of_person(site, bob).pending)
    assert withdrawals.pending(site) == []
    assert [len(member.templates) for member in front.replica.members()] == [1]
    assert health.check(site).healthy


def test_a_backup_moves_a_site_to_postgresql_and_back(site, server, tmp_path):
    add(site, "Ada", 1)
    backups.back_up(site, tmp_path / "first.db")
    with closing(Site(replace(site.settings, postgresql=server.new_database()), "tester")) as moved:
        backups.restore(moved, tmp_path / "first.db")
        add(moved, "Bob", 2)
        backups.back_up(moved, tmp_path / "second.db")
    backups.restore(site, tmp_path / "second.db", replace=True)
    assert [person.name for person in searching.everyone(site)] == ["Bob", "Ada"]
    chain.verify(site)


def test_the_log_is_searched_by_words_surname_and_door(rig):
    site = rig.site
    ada, obi = add(site, "Ada Okafor"), add(site, "Obi Okafor")
    log(site, decision(ada, "no_match"), decision(obi, "no_match", door="gone"), decision(ada))
    found = log_search.parse(site, {"person": "okafor", "words": "No match"}).newest(site, 50)
    assert [entry["person"] for entry in found.entries] == [obi, ada]
    assert log_search.door_names(site) == ["front", "gone"]


def test_a_site_of_the_first_schema_is_migrated(server, tmp_path):
    stored, url = stored_site(tmp_path), server.new_database()
    with (
        closing(Database(stored.database)) as old,
        closing(Database(url)) as new,
        old.transaction(write=False) as source,
        new.transaction(write=True) as target,
    ):
        alembic, first = config.Config(attributes={"connection": target}), MetaData()
        alembic.set_main_option("script_location", "heatprint_host.store:migrations")
        command.upgrade(alembic, "0001")
        first.reflect(target, only=lambda name, _: name != "alembic_version")
        for table in first.sorted_tables:
            for row in source.execute(table.select()).mappings():
                target.execute(table.insert(), dict(row))
    with closing(Site(replace(stored, postgresql=url), "tester")) as site:
        check_stored_site(site)
