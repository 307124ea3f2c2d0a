"""Every format that 0.2.0 stored still opens whole.

The archive was written by that release, from simulated hands: a site with two doors, its backups,
both terminals, a kit's case, and a gallery of each method. Add one with each release, and never
rewrite one.
"""

import tarfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from heatprint.camera.shapes import without_remeasured
from heatprint.cli import main
from heatprint.gallery import Gallery
from heatprint.methods import METHODS
from heatprint.readers import read_capture
from heatprint.recognition.attempt import judge
from heatprint.simulation import camera
from heatprint.simulation.hands import Person, Visit
from heatprint.support.packing import pack, unpack
from heatprint.support.settings import load_settings
from heatprint.wire.events import Event
from heatprint_edge.drivers.link import load_key
from heatprint_edge.store.calibrations import load_calibration, load_flat_field
from heatprint_edge.store.outbox import Outbox
from heatprint_edge.store.persistent_state import PersistentState
from heatprint_edge.store.replica import Replica
from heatprint_edge.sync.identity import Identity
from heatprint_edge.terminal.settings import Settings
from tests.support import json_lines

ADA, BO, CY = 1001, 1002, 1003  # their cards; Cy was revoked
BO_EXPIRES_UTC = 4_086_540_000  # the end of 30 June 2099 in Paris
LOG_ENTRIES = 22


@pytest.fixture(autouse=True)
def unpacked(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("0.2.0.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("HEATPRINT_PASSPHRASE", "stored example passphrase")


def run(line):
    done = CliRunner().invoke(main, [*line.split(), "--json"], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return json_lines(done.stdout)


def host(line):
    return run(f"host --settings host/host.toml {line}")


def probe_of_ada(kind):
    return read_capture(Path(f"ada-{kind}.npz"))


@pytest.mark.parametrize("method", METHODS)
def test_a_gallery_ranks_its_owner_first_before_and_after_a_refit(method):
    gallery = Gallery.load(Path("galleries", method))
    refitted = Gallery.from_references(gallery.model.method, gallery.references())
    for opened in gallery, refitted:
        candidates = opened.identify(probe_of_ada(gallery.model.method.kind)).candidates
        assert candidates[0][0] == "ada"


def test_a_capture_that_is_enrolled_again_counts_once_and_no_reference_is_lost():
    gallery = Gallery.load("galleries/posed-hemd")
    before = gallery.references()["ada"]
    for _ in range(2):
        gallery.enroll("ada", "ada-camera.npz")
    *kept, again = gallery.references()["ada"]
    assert pack(kept) == pack(before)
    parameters, rng = gallery.method.parameters, np.random.default_rng(0)
    counted = without_remeasured([*kept, again], parameters)
    assert len(counted) == len(before) and again in counted
    other = gallery.method.extract(camera.live(Person.random(99), Visit.random(rng, False), rng))
    assert without_remeasured([*kept, other], parameters) == [*kept, other]


def test_the_site_keeps_its_people_rules_and_log():
    assert len(host("events")) >= LOG_ENTRIES
    host("verify-log")
    (ada,), (bo,) = host("people show Ada"), host("people show Bo")
    assert (ada["cards"], ada["groups"], len(ada["hands"])) == ([ADA], ["staff"], 2)
    assert bo["cards"] == [BO] and bo["expires_utc"] == BO_EXPIRES_UTC
    assert {door["name"] for door in host("doors list")} == {"front", "lab"}
    assert "office" in str(host("schedules list")) and "2030-12-25" in str(host("holidays list"))


def test_the_backups_restore_the_site_on_a_new_machine():
    Path("host/host.key").unlink()
    Path("host/state/site.db").unlink()
    host("keys restore keys.backup")
    host("restore backup.db")
    assert host("people show Ada")[0]["cards"] == [ADA]
    host("verify-log")


@pytest.mark.parametrize(("door", "kind"), [("front", "plate"), ("lab", "camera")])
def test_a_terminal_still_knows_its_people_and_their_hands(door, kind):
    identity = Identity.load(Path(door, "keys"))
    with closing(Replica(Path(door, "state"), identity.storage_key)) as replica:
        assert replica.by_card(CY) is None
        assert replica.rules.time_zone == "Europe/Paris"
        verdict = judge(replica.model, probe_of_ada(kind), replica.by_card(ADA).templates)
        assert verdict.score.points > 15


def test_a_terminal_still_delivers_its_queued_and_reserved_events():
    events = []
    with closing(Outbox(Path("front/state"))) as outbox:
        while batch := outbox.batch():
            events += [unpack(body, Event) for _, body in batch.events]
            outbox.acknowledge()
    said = [getattr(event, "alarm", None) or event.reason for event in events]
    assert sorted(said) == ["duress", "tamper", "unknown_card"]


def test_a_terminal_keeps_its_lockouts_keys_and_calibrations():
    settings = load_settings(Path("front/door.toml"), Settings)
    assert PersistentState(settings, "another boot", 0.0).lockouts.holds("locked-out-person", 1.0)
    assert len(load_key(settings.key_file("plate"))) == 32
    assert np.isfinite(load_calibration(settings.calibration_file).offsets_c).any()
    assert load_flat_field(Path("lab/state/calibration")).offsets_c.shape == (120, 160)


def test_a_case_is_intact_and_can_be_examined_against_the_signed_gallery():
    assert run("kit check case")[0]["intact"]
    findings = run("kit examine case --gallery signed.gallery")
    assert [finding["candidates"][0]["person"][:3] for finding in findings] == ["Ada", "Ada"]
