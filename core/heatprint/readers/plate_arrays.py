"""Checking a plate recording's arrays, and naming the usual mistakes of shape, unit and clock."""

import numpy as np

from heatprint.errors import HeatprintError
from heatprint.plate.geometry import SHAPE
from heatprint.plate.readings import HOTTEST_C, PulseSamples
from heatprint.readers.limits import (
    MAX_PULSE_SAMPLES,
    MAX_SCANS,
)

_SLOWEST_SCAN_S = 30  # three times the longest touch that is looked at
FROM_THE_START = "count seconds from the start of the recording"
PULSE_NAMES = ("pulse", "pulse_seconds")
_LEAST_PULSE_PER_S, _MOST_PULSE_PER_S = 25, 400
_PULSE_CLOCK_ERROR = 0.1  # by which a sensor's own oscillator may miss its rate


def checked_readings(celsius: np.ndarray, seconds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The scans in order of time. A reading that has no time counts as not read."""
    if celsius.shape[1:] != SHAPE or seconds.shape != celsius.shape:
        raise HeatprintError(
            f"'celsius' and 'seconds' must both be (scans, {SHAPE[0]}, {SHAPE[1]}), "
            f"not {celsius.shape} and {seconds.shape}"
        )
    if not 0 < len(celsius) <= MAX_SCANS:
        raise HeatprintError(f"a recording holds 1 to {MAX_SCANS:,} scans, not {len(celsius):,}")
    order = np.fmin.reduce(seconds, axis=(1, 2)).argsort(kind="stable")
    celsius, seconds = celsius[order], seconds[order]
    celsius = np.where(np.isnan(seconds), np.nan, celsius).astype(float)
    if (read := ~np.isnan(celsius)).any():
        _check_degrees(celsius[read])
        _check_clock([scan[own] for scan, own in zip(seconds, read, strict=True) if own.any()])
    return celsius, seconds.astype(float)


def _check_degrees(readings: np.ndarray) -> None:
    if (usual := np.median(readings)) > HOTTEST_C:
        unit = "Fahrenheit" if usual < 140 else "kelvin" if 250 < usual < 340 else "counts"
        raise HeatprintError(
            f"'celsius' is about {usual:.0f}, and a plate stops at {HOTTEST_C}: is it in {unit}?"
        )


def _check_clock(scans: list[np.ndarray]) -> None:
    firsts, lasts = np.array([(scan.min(), scan.max()) for scan in scans], float).T
    if np.spacing(latest := scans[-1].max()) > 1:
        raise HeatprintError(f"'seconds' holds dates that {latest.dtype} rounds: {FROM_THE_START}")
    # A scan may have one time for all its readings. Then the time to the next one tells.
    scan_s = np.median(lasts - firsts) or min(np.diff(firsts), default=0)
    if scan_s > _SLOWEST_SCAN_S:
        raise HeatprintError(f"by 'seconds', a scan takes {scan_s:,.0f} s: is it in milliseconds?")


def checked_pulse(arrays: dict[str, np.ndarray], readings_s: np.ndarray) -> PulseSamples:
    """In order of time, and without the rows that hold NaN, which are samples that were lost."""
    if not arrays.keys() >= set(PULSE_NAMES):
        raise HeatprintError("'pulse' and 'pulse_seconds' go together, and one is missing")
    counts, seconds = (arrays[name].astype(float) for name in PULSE_NAMES)
    if seconds.ndim != 1 or counts.shape != (len(seconds), 2):
        raise HeatprintError(
            "'pulse' must be (n, 2), infrared then red, and 'pulse_seconds' must be (n,), "
            f"not {counts.shape} and {seconds.shape}"
        )
    if len(seconds) > MAX_PULSE_SAMPLES:
        raise HeatprintError(
            f"a recording holds at most {MAX_PULSE_SAMPLES:,} pulse samples, not {len(seconds):,}"
        )
    _check_pulse_clock(np.sort(seconds[~np.isnan(seconds)]), readings_s[~np.isnan(readings_s)])
    kept = np.flatnonzero(~np.isnan(seconds + counts.sum(axis=1)))
    kept = kept[seconds[kept].argsort(kind="stable")]
    # Noise may take a dark sensor below zero, but not as far as a filter takes a pulse.
    if len(kept) and -counts[kept].min() > counts[kept].max() / 4:
        raise HeatprintError("'pulse' has negative values: save the raw counts, with no filter")
    return PulseSamples(counts[kept], seconds[kept])


def _check_pulse_clock(pulse_s: np.ndarray, readings_s: np.ndarray) -> None:
    if len(pulse_s) < 2:
        return
    # Over several samples, since times may be rounded to more than the step between two.
    apart = min(len(pulse_s) - 1, 8)
    step_s = float(np.median(pulse_s[apart:] - pulse_s[:-apart])) / apart
    if not step_s:
        raise HeatprintError("'pulse_seconds' repeats its times: each sample needs its own")
    slowest, fastest = _LEAST_PULSE_PER_S, _MOST_PULSE_PER_S
    if not slowest * (1 - _PULSE_CLOCK_ERROR) <= 1 / step_s <= fastest * (1 + _PULSE_CLOCK_ERROR):
        raise HeatprintError(
            f"by 'pulse_seconds' there are {round(1 / step_s, 2):,g} samples a second, "
            f"not {slowest} to {fastest}{': is it in milliseconds?' * (step_s > 1)}"
        )
    if len(readings_s) and not (
        readings_s.min() - _SLOWEST_SCAN_S < pulse_s[-1]
        and pulse_s[0] < readings_s.max() + _SLOWEST_SCAN_S
    ):
        raise HeatprintError(f"'pulse_seconds' is not on the clock of 'seconds': {FROM_THE_START}")
