"""People at a plate door: the real driver, watch and entrance, on an emulator's own clock."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from heatprint.plate.calibration import MIN_SCANS, calibrate
from heatprint.plate.geometry import SENSORS
from heatprint.plate.readings import Readings
from heatprint.plate.watch import PlateWatch
from heatprint.simulation.plate import PlateSettings, SimulatedPlate
from heatprint.wire.access_rules import Member, Rules
from heatprint.wire.door_board import Card
from heatprint.wire.events import Decision
from heatprint.wire.messages import DoorOrders
from heatprint_edge.door.clock import Now
from heatprint_edge.door.entrance import Admit, Entrance
from heatprint_edge.door.lockout import Lockouts
from heatprint_edge.drivers.plate import Plate
from heatprint_edge.emulators.plate import PlateEmulator
from heatprint_edge.terminal.settings import EntrySettings, LockoutSettings

PAPER_PLATE = PlateSettings()
FAST_PLATE = PlateSettings(sensor_s=0.25 / 1012)
TIME_OUT_S = 14.0
COOLING_STEPS = 100
TURNAROUND_S = 0.002


@contextmanager
def doorway(settings, seed=0):
    key = bytes(32)
    with (
        tempfile.TemporaryDirectory() as folder,
        PlateEmulator(Path(folder, "plate"), key, settings, seed, realtime=False) as emulator,
        Plate(emulator.port, key) as plate,
    ):
        yield Doorway(emulator, plate)


class UnwiredPlate:
    """The simulator in place of both emulator and driver. No serial link can then time out."""

    def __init__(self, settings, seed):
        self.simulated, self.now_s, self._asked_s = SimulatedPlate(settings, seed), 0.0, 0.0

    def jump(self, seconds):
        self.now_s += seconds

    def touch(self, thing):
        self.simulated.touch(thing, self.now_s)

    def lift(self):
        self.simulated.lift(self.now_s)

    def read(self, sensors):
        seconds = self.now_s + self.simulated.settings.sensor_s * np.arange(1, len(sensors) + 1)
        self._asked_s, self.now_s = self.now_s, seconds[-1] + TURNAROUND_S
        return Readings(sensors, self.simulated.read(sensors, seconds), seconds)

    def scans(self, count):
        return [self.read(np.arange(SENSORS)) for _ in range(count)]

    def take_pulse(self):
        sensor = self.simulated.pulse
        return sensor and sensor.read(self._asked_s, self.now_s)


class Doorway:
    def __init__(self, emulator, plate):
        self.emulator, self.plate, self.watch = emulator, plate, PlateWatch()
        self.calibration = calibrate(np.array([scan.celsius for scan in plate.scans(MIN_SCANS)]))
        # A door reads all the time. After time is skipped, the watch needs this long to catch up.
        self.round_s = 1.0 + 1.1 * SENSORS * emulator.simulated.settings.sensor_s
        self.wait(5.0)

    def watch_for(self, for_s):
        end_s = self.emulator.now_s + for_s
        while self.emulator.now_s < end_s:
            readings = self.calibration.apply(self.plate.read(self.watch.wanted()))
            if presentation := self.watch.step(readings, self.plate.take_pulse()):
                yield presentation

    def wait(self, for_s):
        return list(self.watch_for(for_s))

    def rest(self, room_c=None):
        """Let the plate cool, perhaps in another room."""
        self.wait(1.5)
        self.emulator.simulated.room_c = room_c or self.emulator.simulated.room_c
        self.emulator.jump(200.0 if room_c else 120.0)
        self.wait(self.round_s)

    def capture(self, thing):
        """Wait for the plate to cool, then hold until there is enough to enroll from."""
        self.wait(12.0)
        for _ in range(COOLING_STEPS):
            if self.watch.cool:
                break
            self.emulator.jump(5.0)
            self.wait(0.5)
        else:
            raise AssertionError("the plate never became ready to enroll on")
        self.wait(self.round_s)
        self.emulator.touch(thing)
        seen = next((seen for seen in self.watch_for(TIME_OUT_S) if seen.complete), None)
        self.emulator.lift()
        return seen and seen.capture

    def attempt(self, thing, model, claims):
        """`attempt_each` for templates that share a model."""
        return self.attempt_each(thing, [(model, claim) for claim in claims])

    def attempt_each(self, thing, claims):
        """One touch, at as many doors as there are claims, each a model and a template.

        For each, the Decision (None after a time-out) and the seconds from the touch to it.
        """
        if thing:
            self.emulator.touch(thing)
        start_s, results = self.emulator.now_s, {}
        doors = [claimed_entrance(*claim, start_s) for claim in claims]
        for presentation in self.watch_for(TIME_OUT_S):
            now = Now(self.emulator.now_s, None)
            for index in set(range(len(doors))) - set(results):
                for effect in doors[index].hand(presentation, now):
                    decision = effect.decision if isinstance(effect, Admit) else effect
                    if isinstance(decision, Decision):
                        results[index] = decision, now.monotonic_s - start_s
            if len(results) == len(doors):
                break
        self.wait(0.4)  # the time that it takes to notice the lamp
        self.emulator.lift()
        return [results.get(index, (None, TIME_OUT_S)) for index in range(len(doors))]


def accepted(result):
    return result[0] is not None and result[0].outcome == "accept"


class _OneMember:
    rules, orders, age_s = Rules(), DoorOrders(), 0.0

    def __init__(self, model, template):
        self.model, self._member = model, Member("owner", (1,), templates=(template,))

    def member(self, _):
        return self._member

    by_card = member


def claimed_entrance(model, template, now_s):
    """An entrance that has just read the card of the person with this template."""
    lockouts = Lockouts(LockoutSettings(), {}, now_s)
    entrance = Entrance(EntrySettings(), _OneMember(model, template), lockouts)
    entrance.tick(Now(now_s, None))
    entrance.read(Card(1, 26), Now(now_s, None))
    return entrance
