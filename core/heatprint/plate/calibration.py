"""The paper's calibration: each sensor's deviation from the mean of a plate at rest."""

from pathlib import Path

import msgspec
import numpy as np

from heatprint.disk import write_private
from heatprint.errors import HeatprintError
from heatprint.packing import Format
from heatprint.plate.geometry import NEIGHBOURS, SENSORS
from heatprint.plate.readings import Readings

MIN_SCANS = 8
MAX_MASKED = 50
_MAX_OFFSET_C = 3.0  # ten times a sensor's tolerance
_STABLE_C = 0.1  # the plate's relative accuracy


class Calibration(msgspec.Struct, frozen=True, eq=False):
    offsets_c: np.ndarray  # by sensor number; NaN masks a dead or noisy sensor

    def __post_init__(self) -> None:
        if self.offsets_c.shape != (SENSORS,):
            raise ValueError(f"a calibration holds {SENSORS} offsets")

    @property
    def masked(self) -> np.ndarray:
        return np.flatnonzero(np.isnan(self.offsets_c))

    def apply(self, readings: Readings) -> Readings:
        sensors, celsius, seconds = readings
        return Readings(sensors, celsius - self.offsets_c[sensors], seconds)

    def save(self, path: Path) -> None:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_private(path, _FORMAT.dump(self))

    @staticmethod
    def load(path: Path) -> "Calibration":
        try:
            return _FORMAT.load(path.read_bytes())
        except (HeatprintError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise HeatprintError(f"{path}: {cause}; run `heatprint edge calibrate`") from error


_FORMAT = Format("plate calibration", 1, Calibration)


def calibrate(scans_c: np.ndarray) -> Calibration | None:
    """From MIN_SCANS or more raw scans, (scans, 1012), or None if the plate is still settling."""
    _check_masked(np.isnan(scans_c).any(axis=0))
    scans_c = scans_c - np.nanmedian(scans_c, axis=1, keepdims=True)  # the room may drift
    early_c, late_c = (half.mean(axis=0) for half in np.array_split(scans_c, 2))
    deviations_c = scans_c.mean(axis=0)
    own_c = deviations_c - _local(deviations_c)
    if _spread(late_c) > 0.5 + 4 * _sigma(own_c):
        if _spread(late_c) < 0.9 * _spread(early_c):
            return None  # a print that is fading
        raise HeatprintError(
            f"the plate is being touched ({_spread(late_c):.1f} °C between its warmest and coldest "
            "parts): clear it, shade it from sun and draughts, and try again"
        )
    chance_c = 4 * _sigma(np.diff(scans_c, axis=0)) / np.sqrt(len(scans_c))
    if np.nanmax(np.abs(_local(_local(late_c - early_c)))) > max(_STABLE_C, chance_c):
        return None
    noise_c = scans_c.std(axis=0, ddof=1)
    noisy = noise_c > max(_STABLE_C, 4 * np.nanmedian(noise_c))
    masked = noisy | np.isnan(own_c) | (np.abs(own_c) > _MAX_OFFSET_C)
    _check_masked(masked)
    deviations_c[masked] = np.nan
    return Calibration(deviations_c - np.nanmean(deviations_c))


def _local(values: np.ndarray) -> np.ndarray:
    """The median around each sensor: heat spreads to its neighbours, and a fault does not."""
    around = np.ma.masked_invalid(np.vstack([values, values[NEIGHBOURS]]))
    return np.asarray(np.ma.median(around, axis=0).filled(np.nan))


def _spread(values: np.ndarray) -> float:
    local = _local(_local(values))
    return float(np.nanmax(local) - np.nanmin(local))


def _sigma(values: np.ndarray) -> float:
    """The standard deviation of values around zero, ignoring outliers."""
    return 1.48 * float(np.nanmedian(np.abs(values)))


def _check_masked(masked: np.ndarray) -> None:
    if masked.sum() > MAX_MASKED:
        raise HeatprintError(
            f"{masked.sum()} sensors are dead or noisy, and at most {MAX_MASKED} may be: "
            "repair the plate"
        )
