"""Which sensors a door reads first. Every request ends with the sentinels, under a hand's pads."""

import numpy as np

from heatprint.plate.geometry import COLUMNS, POSITIONS_MM, SENSORS
from heatprint.plate.readings import Readings

_PADS_MM = [(35, 105), (60, 105), (85, 110), (45, 120), (35, 150), (90, 150), (50, 175), (75, 175)]
SENTINELS = np.array([np.hypot(*(POSITIONS_MM - pad).T).argmin() for pad in _PADS_MM])


def _round() -> np.ndarray:
    """Any first part of it covers the plate evenly: the fingers most densely, the corners least."""
    x_mm, y_mm = POSITIONS_MM.T
    corner = (np.abs(x_mm - 60) > 22 + 0.6 * y_mm) | (x_mm < 0.35 * (y_mm - 140)) | (y_mm > 207)
    density = np.where(corner, 0.25, np.where(y_mm < 100, 1.0, 0.75))
    rows, columns = np.divmod(np.arange(SENSORS), COLUMNS)
    scattered = (0.7549 * columns + 0.5698 * rows) % 1  # a lattice with no two neighbours alike
    order = np.argsort(scattered / density)
    return order[~np.isin(order, SENTINELS)]


ROUND = _round()  # all the others


def sentinels_c(request: Readings) -> np.ndarray:
    return request.celsius[-len(SENTINELS) :]


def others(request: Readings) -> Readings:
    return Readings(*(values[: -len(SENTINELS)] for values in request))
