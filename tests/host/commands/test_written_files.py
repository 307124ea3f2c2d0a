"""What the host's commands leave on the disk, and what they must not destroy there."""

import signal
import subprocess
import sys

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from heatprint.cli import main
from heatprint.support.scratch import scratch_folder
from heatprint_host.backup import backups
from heatprint_host.biometrics import field_gallery
from heatprint_host.biometrics.attempts import exporting
from heatprint_host.keys import rotation
from heatprint_host.keys.key_file import Keys
from heatprint_host.people import removal
from heatprint_host.site import Site
from tests.host.rig import add

KIT = "kit-" + "a" * 64
STOPPED_RESTORE = """
import os, sys
from heatprint.cli import main
from heatprint_host.store.database import Database
Database.migrate = lambda _: os.kill(os.getpid(), int(sys.argv[1]))
main(["host", "restore", sys.argv[2], "--replace"])
"""


@pytest.fixture
def host(site, tmp_path, monkeypatch):
    (tmp_path / "host.toml").write_text('state = "state"\nkey_file = "host.key"\n')
    monkeypatch.setenv("HEATPRINT_HOST_SETTINGS", str(tmp_path / "host.toml"))
    monkeypatch.setenv("HEATPRINT_PASSPHRASE", "a long passphrase")
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(main, ["host", *line.split()], catch_exceptions=False)


def copies(site):
    return list(site.settings.state.glob("*/site.db"))


@pytest.mark.parametrize("command", ["backup", "keys backup", f"export-gallery --kit {KIT}"])
def test_no_command_writes_over_the_sites_own_files(host, tmp_path, command):
    for name in ("host.key", "host.toml"):
        before = (tmp_path / name).read_bytes()
        result = host(f"{command} {name}")
        assert (result.exit_code, "never replaced" in result.stderr) == (2, True)
        assert (tmp_path / name).read_bytes() == before


def test_an_export_replaces_an_earlier_one(host, tmp_path, monkeypatch):
    exported = field_gallery.ExportedGallery(b"HEATSIGN new", 1, "key")
    monkeypatch.setattr(field_gallery, "export", lambda *_: exported)
    (tmp_path / "gallery").write_bytes(b"HEATSIGN old")
    assert host(f"export-gallery gallery --kit {KIT}").exit_code == 0
    assert (tmp_path / "gallery").read_bytes() == exported.data


@pytest.mark.parametrize("hands", [1, 2])
def test_a_study_of_one_hand_is_said_to_be_too_small_to_evaluate(host, monkeypatch, hands):
    monkeypatch.setattr(exporting, "export", lambda *_: (4, hands))
    result = host("attempts export study")
    assert (result.exit_code, "two hands or more" in result.stderr) == (0, hands == 1)


@pytest.mark.parametrize("options", ["", "--kit " + "a" * 64, f"--kit {KIT[:-1]}"])
def test_an_export_needs_a_kits_key(host, options):
    assert "heatprint kit key" in host(f"export-gallery gallery {options}").stderr


@pytest.mark.parametrize(("stop", "left"), [(signal.SIGTERM, 0), (signal.SIGKILL, 1)])
def test_no_copy_from_a_stopped_restore_outlives_an_erasure(host, site, tmp_path, stop, left):
    ada = add(site, "Ada")
    backups.back_up(site, tmp_path / "backup.db")
    command = [sys.executable, "-c", STOPPED_RESTORE, str(int(stop)), "backup.db"]
    assert subprocess.run(command, check=False).returncode in (128 + stop, -stop)
    assert len(copies(site)) == left
    removal.erase(site, ada)
    assert copies(site) == []


def test_opening_a_site_removes_abandoned_copies_and_no_others(site):
    state = site.settings.state
    with scratch_folder(state) as in_use:
        for folder in (in_use, state / "restoring.k2_x9qzt", state / "backup.20261231"):
            folder.mkdir(exist_ok=True)
            (folder / "site.db").touch()
        Site(site.settings, "tester").close()
        assert {copy.parent for copy in copies(site)} == {in_use, state / "backup.20261231"}


def test_each_backup_says_so_until_a_key_backup_can_open_it(host):
    warning = rotation.KEYS_NOT_BACKED_UP
    assert warning in host("backup 1.db").stderr
    host("keys backup 1.keys")
    assert warning not in host("backup 2.db").stderr
    assert warning in host("keys rotate").stdout
    result = host("backup 3.db --json")
    assert warning in result.stderr and '"keys_backed_up": false' in result.stdout
    assert warning in host("health").stdout
    host("keys backup 2.keys")
    assert warning not in host("health").stdout
    assert warning not in host("backup 4.db").stderr


def test_forgotten_keys_are_destroyed_behind_a_link_too(site, tmp_path):
    (tmp_path / "link").symlink_to(site.settings.key_file)
    site.settings = replace(site.settings, key_file=tmp_path / "link")
    key = rotation.rotate(site)
    rotation.forget_old_keys(site)
    assert list(Keys.load(tmp_path / "host.key").storage) == [key]
