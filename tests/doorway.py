"""People at a plate terminal: the real watch and attempt, on a simulated plate and its clock."""

import numpy as np

from heatprint.attempt import Attempt
from heatprint.plate.readings import Readings
from heatprint.plate.watch import PlateWatch
from heatprint.scale import DEFAULT_THRESHOLD
from heatprint.simulation.plate import SimulatedPlate

TIME_OUT_S = 12.0


class Doorway:
    def __init__(self, settings, rng):
        self.plate = SimulatedPlate(settings, noise=rng)
        self.watch = PlateWatch()
        self.now_s = 0.0

    def read(self, sensors):
        seconds = self.now_s + self.plate.settings.sensor_s * np.arange(1, len(sensors) + 1)
        self.now_s = seconds[-1] + 0.002
        celsius = self.plate.read(sensors, seconds) - self.plate.offsets_c[sensors]
        return Readings(sensors, celsius, seconds)

    def watch_for(self, for_s):
        end_s = self.now_s + for_s
        while self.now_s < end_s:
            if presentation := self.watch.step(self.read(self.watch.wanted())):
                yield presentation

    def wait(self, for_s):
        return list(self.watch_for(for_s))

    def touch(self, thing):
        self.plate.touch(thing, self.now_s)

    def lift(self):
        self.plate.lift(self.now_s)

    def capture(self, thing):
        """Hold until the watch has enough to enroll from."""
        self.touch(thing)
        capture = next(seen.capture for seen in self.watch_for(TIME_OUT_S) if seen.complete)
        self.lift()
        return capture

    def attempt(self, thing, model, claims):
        """For each claim (a template) the verdict, or None, and the time from the touch to it."""
        self.touch(thing)
        start_s, results = self.now_s, {}
        attempts = [Attempt(model, {"": [claim]}, DEFAULT_THRESHOLD) for claim in claims]
        for presentation in self.watch_for(TIME_OUT_S):
            for index, attempt in enumerate(attempts):
                if index not in results and (verdict := attempt.look(presentation)):
                    results[index] = verdict, self.now_s - start_s
            if len(results) == len(claims):
                break
        return [results.get(index, (None, TIME_OUT_S)) for index in range(len(claims))]
