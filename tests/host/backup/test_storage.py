"""Migrations, keys, backups and restores."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from msgspec.structs import replace

from heatprint.errors import HeatprintError
from heatprint.support.disk import locked
from heatprint_host.access import doors, schedules, terminals, withdrawals
from heatprint_host.audit import chain
from heatprint_host.backup import approval, backups, restore_hold
from heatprint_host.biometrics import field_gallery
from heatprint_host.keys import rotation
from heatprint_host.keys.key_file import Keys
from heatprint_host.people import persons, removal, searching
from heatprint_host.site import Site
from heatprint_host.store import tables
from tests.host.restoring import approve, lose_the_database_and_restore
from tests.host.rig import ACCEPT, add, check_stored_site, entries, give_hand, stored_site
from tests.support import eventually


def test_the_migrations_make_the_schema(site):
    with site.reading() as tx:
        assert compare_metadata(MigrationContext.configure(tx.connection), tables.metadata) == []


def test_a_site_of_the_first_schema_opens_whole_and_so_does_its_backup(tmp_path):
    settings = stored_site(tmp_path)
    backup = shutil.copy(settings.database, tmp_path / "backup.db")
    with closing(Site(settings, "tester")) as site:
        assert not restore_hold.is_held(site)
        check_stored_site(site)
        backups.restore(site, backup, replace=True)
        check_stored_site(site)


def test_a_site_may_share_its_folder_with_a_door_which_keeps_it_locked(site):
    with ThreadPoolExecutor() as pool, locked(site.settings.state):
        assert pool.submit(add, site, "Ada").result(timeout=60)


def test_a_newer_database_is_refused(site):
    with site.writing() as tx:
        tx.connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(HeatprintError, match="newer Heatprint"):
        Site(site.settings, "tester")


def test_a_site_is_never_made_over_another_nor_given_new_keys(site):
    with pytest.raises(HeatprintError, match="already holds a site"):
        Site.create(site.settings, "tester")
    site.settings.key_file.unlink()
    with pytest.raises(HeatprintError, match="already holds a site"):
        Site.create(site.settings, "tester")
    assert not site.settings.key_file.exists()


def test_a_key_backup_needs_its_passphrase():
    keys = Keys.new()
    locked = keys.locked("a long passphrase")
    assert keys.link not in locked
    assert Keys.unlocked(locked, "a long passphrase") == keys
    with pytest.raises(HeatprintError, match="passphrase is wrong"):
        Keys.unlocked(locked, "another passphrase")


def test_rotation_under_a_running_host_and_the_end_of_old_backups(rig, tmp_path):
    site, front, ada = rig.site, rig.terminal(), add(rig.site, "Ada Lovelace", 1)
    old_keys = shutil.copy(site.settings.key_file, tmp_path / "old.key")
    backups.back_up(site, tmp_path / "old.db")
    rotation.rotate(site)
    add(site, "Bob", 2)
    eventually(lambda: front.replica.by_card(2))
    assert persons.find(site, "card:1").id == searching.page(site, "love").people[0].id == ada
    stale = Site(replace(site.settings, key_file=old_keys), "tester")
    with closing(stale), pytest.raises(HeatprintError, match="lacks storage key"):
        persons.get(stale, ada)
    assert rotation.forget_old_keys(site) == 1
    with closing(Site(site.settings, "tester")) as fresh:
        with pytest.raises(HeatprintError, match="lacks storage key"):
            backups.restore(fresh, tmp_path / "old.db", replace=True)
        assert persons.find(fresh, "Bob")


def test_after_a_restore_the_fleet_converges_and_nobody_comes_back(rig, tmp_path):
    site = rig.site
    kept, revoked, erased = (add(site, name, card) for card, name in enumerate("ABC"))
    front, away, stolen = (rig.terminal(name) for name in ("front", "away", "stolen"))
    rig.settle()
    backups.back_up(site, tmp_path / "backup.db")
    for terminal in (away, stolen):
        terminal.stop()
    add(site, "Added later", 9)
    removal.revoke(site, revoked)
    removal.erase(site, erased)
    terminals.revoke(site, "stolen")
    rig.settle("front")
    front.stop()

    lose_the_database_and_restore(rig, tmp_path / "backup.db")
    assert persons.get(site, revoked).status == "active"
    rig.serve()
    away.start()
    front.start().outbox.append(ACCEPT)
    eventually(lambda: len(entries(site, kind="decision")) == 1)
    eventually(lambda: [one.name for one in terminals.listing(site)] == ["away", "front"])
    approve(site)
    rig.settle()
    assert [persons.get(site, one).status for one in (revoked, erased)] == ["revoked", "erased"]
    for terminal in (front, away):
        assert [member.person for member in terminal.replica.members()] == [kept]
    chain.verify(site)


def test_after_a_restore_whoever_lost_any_access_is_suspended(rig, tmp_path):
    site, front = rig.site, rig.terminal()
    suspended, lost_card, renamed = (add(site, name, card) for card, name in enumerate("ABC"))
    persons.suspend(site, renamed)
    persons.resume(site, renamed)
    backups.back_up(site, tmp_path / "backup.db")
    persons.suspend(site, suspended)
    persons.change(site, lost_card, cards=(7,))
    persons.change(site, renamed, name="D", cards=(2, 8))
    rig.settle()

    lose_the_database_and_restore(rig, tmp_path / "backup.db")
    rig.serve()
    eventually(lambda: persons.counts(site)["suspended"] == 2)
    approve(site)
    rig.settle()
    assert [member.person for member in front.replica.members()] == [renamed]
    assert withdrawals.pending(site) == []
    persons.resume(site, suspended)
    eventually(lambda: front.replica.by_card(0))


@pytest.mark.parametrize(
    "change",
    [
        {"cards": (2,)},
        {"groups": ("guests",)},
        {"typed_id": None},
        {"duress_id": "13"},
        {"card_only": False},
        {"expires_utc": 4e9},
    ],
)
def test_restoring_over_a_site_gives_no_access_back(site, tmp_path, change):
    ada = add(site, "Ada", 1, typed_id="11", duress_id="12", card_only=True)
    backups.back_up(site, tmp_path / "backup.db")
    persons.change(site, ada, **change)
    backups.restore(site, tmp_path / "backup.db", replace=True)
    assert persons.get(site, ada).status == "suspended"


def test_restoring_over_a_site_does_not_bring_a_replaced_hand_back(site, tmp_path):
    give_hand(site, ada := add(site, "Ada"), 1)
    backups.back_up(site, tmp_path / "backup.db")
    give_hand(site, ada, 2)
    backups.restore(site, tmp_path / "backup.db", replace=True)
    assert persons.get(site, ada).status == "suspended"


def test_restoring_over_a_site_closes_only_the_rules_that_were_narrowed(site, tmp_path):
    for name in ("longer", "shorter"):
        schedules.set_schedule(site, name, ["mon 08:00-18:00"])
    doors.allow(site, "front", {"freed": "longer", "limited": None, "same": "shorter"})
    backups.back_up(site, tmp_path / "backup.db")
    schedules.set_schedule(site, "longer", ["mon 07:00-12:00", "mon-tue 12:00-18:00"])
    schedules.set_schedule(site, "shorter", ["mon 08:00-17:59"])
    doors.allow(
        site, "front", {"freed": None, "limited": "longer", "same": "shorter"}, any_time=True
    )
    backups.restore(site, tmp_path / "backup.db", replace=True)
    assert schedules.schedules(site) == {"longer": ["mon 08:00-18:00"], "shorter": []}
    assert doors.listing(site)[0].allows == {"freed": "longer", "same": "shorter", "staff": None}


def test_restoring_over_a_site_keeps_its_revocations(site, tmp_path):
    ada = add(site, "Ada")
    backups.back_up(site, tmp_path / "backup.db")
    removal.revoke(site, ada)
    with pytest.raises(HeatprintError, match="--replace"):
        backups.restore(site, tmp_path / "backup.db")
    backups.restore(site, tmp_path / "backup.db", replace=True)
    assert persons.get(site, ada).status == "revoked"


def test_restoring_over_a_site_loses_track_of_no_terminal(rig, tmp_path):
    site, ada = rig.site, add(rig.site, "Ada")
    backups.back_up(site, tmp_path / "backup.db")
    doors.add(site, "lab", allows={"staff": None})
    front, lab, old = rig.terminal(), rig.terminal("lab", "lab"), rig.terminal("old")
    for _ in range(20):
        add(site, "Lost in the restore")
    rig.settle()
    lab.stop(), old.stop(), terminals.revoke(site, "old")
    backups.restore(site, tmp_path / "backup.db", replace=True)
    approve(site)
    rig.settle()
    assert len(front.replica) == 1
    removal.erase(site, ada)
    assert withdrawals.of_person(site, ada).unwiped == ["lab", "old"]


def test_on_hold_a_suspension_reaches_a_door_that_knows_better_than_the_backup(rig, tmp_path):
    site, front = rig.site, rig.terminal()
    resumed, new_card = add(site, "Resumed", 1), add(site, "New card", 2)
    persons.suspend(site, resumed)
    backups.back_up(site, tmp_path / "backup.db")
    persons.resume(site, resumed)
    persons.change(site, new_card, cards=(3,))
    rig.settle()
    backups.restore(site, tmp_path / "backup.db", replace=True)
    eventually(lambda: not approval.review(site).unheard)
    assert persons.counts(site)["suspended"] == len(front.replica) == 2
    persons.suspend(site, resumed), persons.suspend(site, new_card)
    eventually(lambda: front.replica.members() == [], timeout_s=15)


def test_a_held_site_exports_no_gallery(site, tmp_path):
    backups.back_up(site, tmp_path / "backup.db")
    backups.restore(site, tmp_path / "backup.db", replace=True)
    with pytest.raises(HeatprintError, match="on hold"):
        field_gallery.export(site, ["kit-" + "a" * 64])


def test_restoring_over_a_site_keeps_its_log(site, tmp_path):
    backups.back_up(site, tmp_path / "backup.db")
    add(site, "Ada")
    log, anchor = entries(site), chain.verify(site)
    backups.restore(site, tmp_path / "backup.db", replace=True)
    assert entries(site)[:-1] == log
    assert searching.page(site).people == []
    chain.verify(site, anchor)


def test_restoring_a_backup_that_is_ahead_brings_its_own_log(site, tmp_path):
    backups.back_up(site, tmp_path / "early.db")
    add(site, "Ada")
    anchor = chain.verify(site)
    backups.back_up(site, tmp_path / "late.db")
    site.close()
    shutil.copy(tmp_path / "early.db", site.settings.database)
    backups.restore(site, tmp_path / "late.db", replace=True)
    chain.verify(site, anchor)


def test_a_database_in_use_is_not_taken_for_a_backup(site):
    add(site, "Ada")
    with pytest.raises(HeatprintError, match="not a backup"):
        backups.restore(site, site.settings.database, replace=True)
    assert persons.find(site, "Ada")


@pytest.mark.parametrize("keep", [0, 100, 0.6])
def test_a_damaged_backup_changes_nothing(site, tmp_path, keep):
    add(site, "Ada")
    backups.back_up(site, backup := tmp_path / "backup.db")
    data = backup.read_bytes()
    backup.write_bytes(data[: int(keep * len(data)) if keep < 1 else keep])
    with pytest.raises(HeatprintError):
        backups.restore(site, backup, replace=True)
    assert persons.find(site, "Ada")


def test_a_database_rolled_back_by_hand_is_noticed(rig, tmp_path):
    site, front, ada = rig.site, rig.terminal(), add(rig.site, "Ada", 1)
    backups.back_up(site, tmp_path / "snapshot.db")
    removal.revoke(site, ada)
    rig.settle()
    rig.host.stop()
    site.close()
    shutil.copy(tmp_path / "snapshot.db", site.settings.database)
    rig.serve()
    eventually(lambda: persons.get(site, ada).status == "revoked")
    assert restore_hold.is_held(site)
    approve(site)
    rig.settle()
    assert front.replica.members() == []
