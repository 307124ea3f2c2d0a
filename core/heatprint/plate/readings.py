"""What the plate answers when it is asked for a list of sensors."""

from typing import NamedTuple

import numpy as np

COLDEST_C, HOTTEST_C = -10, 60  # that the plate can read


class Readings(NamedTuple):
    sensors: np.ndarray  # sensor numbers, in the order read
    celsius: np.ndarray  # NaN for a sensor that is dead or masked
    seconds: np.ndarray  # float64, on one clock that never runs backwards

    def until(self, end_s: float) -> "Readings":
        kept = self.seconds <= end_s
        return Readings(self.sensors[kept], self.celsius[kept], self.seconds[kept])
