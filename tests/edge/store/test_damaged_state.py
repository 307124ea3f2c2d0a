"""Each state file is damaged at random: the door then works or says why, and a loss is a gap."""

import math
import random
import shutil
from contextlib import closing, suppress

import numpy as np
import pytest

from heatprint.camera.calibration import FlatField
from heatprint.errors import HeatprintError
from heatprint.plate.calibration import Calibration
from heatprint.recognition.model import Template
from heatprint.support.packing import pack
from heatprint.wire.access_rules import Member
from heatprint.wire.events import Alarm, Gap
from heatprint.wire.messages import Page, Revision, Tombstone, Update
from heatprint_edge.door.lockout import DOOR
from heatprint_edge.store import reserve
from heatprint_edge.store.calibrations import load_calibration, load_flat_field, save_calibration
from heatprint_edge.store.outbox import Outbox
from heatprint_edge.store.persistent_state import PersistentState
from heatprint_edge.store.replica import Replica
from heatprint_edge.sync import identity
from heatprint_edge.terminal.settings import PlateDeviceSettings, Settings
from tests.edge.store.delivery import taken_by_host

TRIALS = 40
KEY = bytes(32)
NOON = 1.78e9
SQLITE_HEADER_BYTES = 100
EVENTS = [Alarm(str(number), recorded_utc=None) for number in range(24)]
OWNERS = [Member(f"p{n}", (n,), f"{n}0", templates=(Template("m", bytes(50)),)) for n in range(8)]
LEAVERS = [Member("revoked", (100,)), Member("late", (101,))]
REVOCATION = Tombstone("revoked", "revoked", b"signed")


@pytest.fixture(autouse=True)
def small_reserve(monkeypatch):
    monkeypatch.setattr(reserve, "SIZE", 4096)


def damage(path, rng):
    """Mostly one flipped bit, where the file holds something."""
    data = bytearray(path.read_bytes())
    at = int(rng.choice(np.flatnonzero(data)))
    match rng.choice(["bit"] * 5 + ["header", "junk", "cut", "empty"]):
        case "bit":
            data[at] ^= 1 << rng.randrange(8)
        case "header":
            data[rng.randrange(SQLITE_HEADER_BYTES)] ^= 1 << rng.randrange(8)
        case "junk":
            data[at : at + 64] = rng.randbytes(len(data[at : at + 64]))
        case "cut":
            del data[at:]
        case "empty":
            data.clear()
    path.write_bytes(data)


def damaged_copies(folder, name):
    for seed in range(TRIALS):
        copy = shutil.copytree(folder, folder.with_name(f"seed-{seed}"))
        damage(copy / name, random.Random(seed))
        yield copy
        shutil.rmtree(copy)


def killed_outbox(folder):
    """A third of the events each in the database, its log and the reserve."""
    with closing(Outbox(folder / "live")) as outbox:
        for number, event in enumerate(EVENTS):
            if pragma := {8: "wal_checkpoint(TRUNCATE)", 16: "query_only=ON"}.get(number):
                outbox._store._sql.execute(f"PRAGMA {pragma}")
            outbox.append(event, urgent=number % 5 == 0)
        return shutil.copytree(folder / "live", folder / "killed")


@pytest.mark.parametrize("name", ["outbox.db", "outbox.db-wal", "outbox.reserve", "outbox.mark"])
def test_every_event_arrives_unchanged_or_there_is_a_gap(tmp_path, name):
    new = Alarm("new", recorded_utc=None)
    for folder in damaged_copies(killed_outbox(tmp_path), name):
        with closing(Outbox(folder)) as outbox:
            outbox.append(new)
            events = taken_by_host(outbox)
            assert (len(outbox), outbox.fault) == (0, None), folder
        kept = [event for event in events if not isinstance(event, Gap)]
        assert new in kept and len(set(kept)) == len(kept), folder
        assert set(kept) <= {*EVENTS, new}, folder
        assert len(kept) > len(EVENTS) or len(kept) < len(events), folder


def gallery(number, members, tombstones=()):
    revision = Revision(1, number)
    page = Page(True, True, members, [], None, revision)
    return Update(NOON, revision, b"", list(tombstones), page=page)


def killed_replica(folder):
    """One revocation is in the database, and another came when the disk was full."""
    with closing(Replica(folder / "live", KEY)) as replica:
        replica.apply(gallery(1, OWNERS + LEAVERS))
        replica.apply(Update(NOON, Revision(1, 2), b"", [REVOCATION]))
        replica._writer.sql.execute("PRAGMA query_only=ON")
        replica.apply(Update(NOON, Revision(1, 3), b"", [Tombstone("late", "revoked", b"")]))
        return shutil.copytree(folder / "live", folder / "killed")


@pytest.mark.parametrize("name", ["replica.db", "replica.validity"])
def test_the_gallery_is_right_or_admits_nobody_until_the_host_answers(tmp_path, name):
    usable = 0
    for folder in damaged_copies(killed_replica(tmp_path), name):
        with closing(Replica(folder, KEY)) as replica:
            if replica.age_s < math.inf:
                usable += 1
                assert [replica.by_card(one.cards[0]) for one in OWNERS] == OWNERS, folder
                assert [replica.by_typed_id(one.typed_id) for one in OWNERS] == OWNERS, folder
                assert replica.by_card(100) is replica.by_card(101) is None, folder
                assert replica._reader.tombstones_before(2) == [REVOCATION], folder
            if not replica.apply(gallery(4, OWNERS)):  # some damage shows only on writing
                replica.tend()
                assert replica.healed and replica.apply(gallery(4, OWNERS)), folder
            assert (replica.members(), replica.fault) == (OWNERS, None), folder
            assert replica.age_s < 60, folder
    assert 0 < usable < TRIALS  # or one of the two outcomes went unchecked


def test_lockouts_and_the_time_are_right_or_everybody_waits(tmp_path):
    def opened(folder):
        return PersistentState(Settings(folder, folder, PlateDeviceSettings()), "boot", 0.0)

    (tmp_path / "live").mkdir()
    state = opened(tmp_path / "live")
    state.clock.hear(NOON, 0.0)
    state.clock.now(0.0, 0.0)
    for _ in range(5):
        state.lockouts.fail("guesser", 0.0)
    state.save(0.0)
    for folder in damaged_copies(tmp_path / "live", "door.memory"):
        again = opened(folder)
        assert again.lockouts.holds(DOOR if again.healed else "guesser", 1.0), folder
        assert again.clock.now(0.0, 0.0).utc == (None if again.healed else NOON), folder


def save_identity(path):
    sound = identity.Identity("t", "front", ("tcp://host:5570",), *[b"k" * 32] * 3)
    path.write_bytes(identity._FORMAT.dump(sound))


@pytest.mark.parametrize(
    ("save", "load"),
    [
        (lambda path: save_calibration(path, Calibration(np.full(1012, 0.1))), load_calibration),
        (
            lambda path: save_calibration(
                path, FlatField(np.full((8, 8), 0.1), np.eye(8, dtype=bool))
            ),
            load_flat_field,
        ),
        (save_identity, lambda path: identity.Identity.load(path.parent)),
    ],
)
def test_a_calibration_or_an_identity_is_as_it_was_or_is_refused(tmp_path, save, load):
    name = identity.FILE_NAME
    (tmp_path / "sound").mkdir()
    save(tmp_path / "sound" / name)
    sound = pack(load(tmp_path / "sound" / name))
    for folder in damaged_copies(tmp_path / "sound", name):
        with suppress(HeatprintError):
            assert pack(load(folder / name)) == sound, folder
