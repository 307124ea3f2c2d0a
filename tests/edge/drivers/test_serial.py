"""Faults of the port, and the plate emulator's sources. The protocol is in tests/hardware."""

import os
import time

import numpy as np
import pytest
import serial
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from hypothesis import given, settings
from hypothesis import strategies as st

from heatprint.errors import HeatprintError
from heatprint.plate.calibration import Calibration
from heatprint.simulation.hands import Person, Visit
from heatprint.simulation.plate import PlateSettings, hand, record
from heatprint.wire import frames
from heatprint_edge.boards.door import DoorLogic
from heatprint_edge.boards.x25519 import BASE_POINT, x25519
from heatprint_edge.drivers.link import BoardFault
from heatprint_edge.drivers.plate import Plate
from heatprint_edge.emulators.plate import PlateEmulator
from tests.support import eventually

KEY = bytes(range(32))
SENSORS = np.arange(1012)
HAND = hand(Person.random(1), Visit.random(np.random.default_rng(1)))
secrets = st.binary(min_size=32, max_size=32)


@pytest.fixture
def rig(tmp_path):
    emulator = PlateEmulator(tmp_path / "plate", KEY, realtime=False)
    with emulator, Plate(emulator.port, KEY) as plate:
        yield emulator, plate


def answers(plate):
    try:
        return plate.read([0])
    except BoardFault:
        return None


def test_a_babbling_plate_is_a_fault_until_it_stops(rig):
    emulator, plate = rig
    plate.read([0])
    emulator.babble()
    with pytest.raises(BoardFault, match="junk"):
        plate.read(SENSORS)
    emulator.babble(False)
    assert eventually(lambda: answers(plate))


def test_a_silent_port_is_a_fault_and_is_then_left_alone_for_a_while(monkeypatch):
    monkeypatch.setattr("heatprint_edge.drivers.link._REST_S", 600)
    ours, theirs = os.openpty()
    with Plate(os.ttyname(theirs), KEY) as plate:
        for _ in range(3):
            with pytest.raises(BoardFault, match="does not answer"):
                plate.read([0])
    assert len({frame.body for frame in frames.Deframer().feed(os.read(ours, 9999))}) == 1
    os.close(ours)
    os.close(theirs)


def test_a_process_that_is_held_up_while_it_writes_sees_no_fault(rig, monkeypatch):
    _, plate = rig
    monkeypatch.setattr(serial.serialutil.Timeout, "expired", lambda _: True)
    assert len(plate.read([0, 1]).celsius) == 2


def test_a_port_has_one_user(rig):
    emulator, plate = rig
    plate.connect()
    with Plate(emulator.port, KEY) as second, pytest.raises(BoardFault, match="in use"):
        second.connect()
    assert answers(plate)


def test_unplugging_again_and_again_leaks_nothing(rig):
    emulator, plate = rig
    plate.connect()
    before = len(os.listdir("/proc/self/fd"))  # noqa: PTH208
    for _ in range(20):
        emulator.unplug()
        assert not answers(plate)
        emulator.plug()
        assert answers(plate)
    assert len(os.listdir("/proc/self/fd")) <= before  # noqa: PTH208


def test_an_emulator_does_not_replace_a_file(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(HeatprintError, match="exists"):
        PlateEmulator(tmp_path / "notes", KEY).plug()
    assert (tmp_path / "notes").read_text() == "mine"


def test_the_emulator_really_takes_4_ms_a_sensor(tmp_path):
    with PlateEmulator(tmp_path / "plate", KEY) as emulator, Plate(emulator.port, KEY) as plate:
        start_s = time.monotonic()
        seconds = plate.read(SENSORS[:50]).seconds
        assert time.monotonic() - start_s >= 0.2
    np.testing.assert_allclose(np.diff(seconds), 0.004, atol=2e-6)


def test_a_hand_warms_the_sensors_under_it_and_they_cool_after(rig):
    emulator, plate = rig
    under = np.flatnonzero(HAND.contact > 0.7)
    emulator.touch(HAND)
    emulator.skip(5)
    assert plate.read(under).celsius.mean() > 25
    emulator.lift()
    emulator.skip(120)
    assert plate.read(under).celsius.mean() == pytest.approx(22, abs=0.1)


def test_a_recording_plays_back_as_it_was_made(rig):
    emulator, plate = rig
    recording = record(HAND, np.random.default_rng(2), 2, PlateSettings(dead=3))
    emulator.touch(recording)
    calibration = Calibration(emulator.simulated.offsets_c)
    for scan in range(2):
        emulator.skip(4.5 * scan - emulator.now_s)
        celsius = calibration.apply(plate.read(SENSORS)).celsius
        np.testing.assert_allclose(celsius, recording.celsius[scan].ravel(), atol=0.06)


@settings(max_examples=20)
@given(secrets, secrets)
def test_the_boards_key_exchange_agrees_with_openssl(ours, theirs):
    other = X25519PrivateKey.from_private_bytes(theirs).public_key()
    secret = X25519PrivateKey.from_private_bytes(ours)
    assert x25519(ours, BASE_POINT) == secret.public_key().public_bytes_raw()
    assert x25519(ours, other.public_bytes_raw()) == secret.exchange(other)


@given(st.lists(st.tuples(st.sampled_from([1, 2, 0x10, 0x20, 0x21, 0x23]), st.binary(max_size=40))))
def test_no_frames_without_the_key_unlock_or_repair_the_board(messages):
    door = DoorLogic(KEY, 0)
    for number, (command, payload) in enumerate(messages):
        assert door.receive(frames.encode(command, number, payload, frames.Seal(bytes(32))), 0)
    assert (door.unlocked(0), door.outgoing, door.key) == (False, [], KEY)
