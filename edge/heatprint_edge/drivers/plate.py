"""The sensor plate."""

import time

import numpy as np

from heatprint.plate.readings import Readings
from heatprint.wire import frames
from heatprint.wire.plate import PlateClock, parse_readings, read_request
from heatprint_edge.drivers.link import Link

PAPER_SENSOR_S = 0.004
_REQUEST_S = 0.3  # a longer read is split, so that a plate that has gone is soon noticed
_MAX_REQUEST = 1012


class Plate(Link):
    kind = frames.PLATE

    def __init__(self, port: str, key: bytes, sensor_s: float = 0.0) -> None:
        """`sensor_s` slows the plate to that long a sensor; by default it goes at its own pace."""
        super().__init__(port, key)
        self._asked_s = sensor_s
        self._pace_s = max(sensor_s, PAPER_SENSOR_S)
        self._clock = PlateClock()

    def read(self, sensors: np.ndarray) -> Readings:
        """Uncalibrated readings of these sensors, taken in this order. Raises BoardFault."""
        sensors = np.asarray(sensors)
        celsius, seconds = np.empty((2, len(sensors)))
        start = 0
        while start < len(sensors):
            part = slice(start, start + min(_MAX_REQUEST, int(_REQUEST_S / self._pace_s)))
            celsius[part], seconds[part] = self._read_part(sensors[part])
            start = part.stop
        return Readings(sensors, celsius, seconds)

    def _read_part(self, sensors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        asked_s = time.monotonic()
        request = read_request(sensors, self._asked_s)
        reply = self.request(frames.READ, request, len(sensors) * self._pace_s)
        start_us, celsius, after_s = parse_readings(reply)
        self._pace_s = min(max(float(after_s[-1]) / len(sensors), 1e-6), _REQUEST_S)
        return celsius, self._clock.place(self.boot, start_us, after_s, asked_s)
