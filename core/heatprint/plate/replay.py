"""A finished recording, shown again a little at a time, as a door would have seen it."""

from collections.abc import Iterator

import numpy as np

from heatprint.plate.contact import FREE_COOLING_PER_S, REQUEST_S, LookSchedule, is_cool
from heatprint.plate.geometry import SENSORS
from heatprint.plate.order import ROUND, SENTINELS
from heatprint.plate.readings import PulseSamples
from heatprint.plate.touch import MOSTLY_TIED, Touch, find_touch
from heatprint.recognition.captures import Presentation, Recording, Unsuitable

_LEAST_ROWS_SHARE = 0.9


def replay(recording: Recording) -> Iterator[Presentation]:
    """One presentation for each request that a door would have made, until the touch is complete.

    Each holds only readings that had been taken by then, in the order that the recording has.
    A door's own order covers the whole hand from the start. A recording that goes row by row does
    not, so it gets no look until nearly every row has been read.
    """
    touch = find_touch(recording)
    if isinstance(touch, Unsuitable):
        return
    touched = recording.seconds > touch.start_s
    cool = _was_cool(touch)
    end_s, schedule = np.nanmax(recording.seconds), LookSchedule(cool)
    for now_s in np.arange(touch.start_s, end_s, REQUEST_S) + REQUEST_S:
        held_s, ended = float(now_s - touch.start_s), bool(now_s >= end_s)
        read = touched & (recording.seconds <= now_s)
        whole_hand = _rows(read) >= _LEAST_ROWS_SHARE * _rows(touched)
        readings = int(read.reshape(-1, SENSORS)[:, ROUND].sum()) if whole_hand else 0
        schedule.advance(readings, held_s, recording.pulse is not None)
        seen, complete = _until(recording, now_s), schedule.complete or ended
        yield Presentation(0, seen, held_s, complete, ended, schedule.stage, cool)
        if complete:
            return


def _was_cool(touch: Touch) -> bool:
    """As a door would have judged it, if the sentinels were read before the touch."""
    sensors, celsius, _ = touch.readings.until(touch.start_s)
    excess_c = celsius[np.isin(sensors, SENTINELS)] - touch.room_c
    cooling_per_s = 0.0 if touch.tied > MOSTLY_TIED else FREE_COOLING_PER_S
    return not touch.leftover or is_cool(excess_c, cooling_per_s)


def _rows(read: np.ndarray) -> int:
    return int(read.any(axis=(0, 2)).sum())


def _until(recording: Recording, end_s: float) -> Recording:
    celsius, seconds = (
        np.where(recording.seconds <= end_s, values, np.nan)
        for values in (recording.celsius, recording.seconds)
    )
    if recording.pulse is None or recording.pulse_seconds is None:
        return Recording(celsius, seconds)
    pulse = PulseSamples(recording.pulse, recording.pulse_seconds).between(-np.inf, end_s)
    return Recording(celsius, seconds, *pulse)
