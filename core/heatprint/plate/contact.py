"""One hand's stay on the plate, as the sentinels show it: landing, holding and lifting."""

from collections.abc import Sequence

import numpy as np

from heatprint.captures import EARLY_LOOKS, Presentation, Recording
from heatprint.plate.geometry import SENSORS, SHAPE
from heatprint.plate.order import ROUND, others, sentinels_c
from heatprint.plate.readings import Readings

REQUEST_S = 0.2
MEMORY_S = 4.0
_TOUCH_C = 0.35  # by which three sentinels must rise within MEMORY_S
_LIFT_C = 0.2  # by which most of those must fall
_COOL_C = 1.3  # how far above the room they may be, for an enrollment
_LEAST_COOLING_PER_S = 0.025  # of a bare plate
_FIRST_LOOK_SENSORS, _LOOK_SPACING = 540, 1.4
_FIRST_LOOK_S = 0.7
_FIRST_WARM_LOOK_S = 1.9  # until then, earlier heat drowns the skin's pattern and a cast may pass
_COMPLETE_S, _LONGEST_S = 4.5, 9.5
_SCANS = 32
_KEPT_AGES = (1, 2, 3, 4, 8, 12)  # of the requests before a touch, counting back


def is_cool(excess_c: np.ndarray, slack: float = 1.0) -> bool:
    return bool(np.nansum(excess_c) < slack * _COOL_C * np.isfinite(excess_c).sum())


def landing(recent: Sequence[Readings], room_c: float) -> np.ndarray | None:
    """What the sentinels rose from, if a hand has just landed."""
    history_c = np.array([sentinels_c(request) for request in recent])
    ago_s = np.array([[recent[-1].seconds[-1] - request.seconds[-1]] for request in recent])
    # A cool hand on a warm plate may do no more than stop it cooling.
    history_c -= (history_c - room_c) * _LEAST_COOLING_PER_S * np.minimum(ago_s, MEMORY_S)
    lowest_c: np.ndarray = np.fmin.reduce((history_c[:-2] + history_c[1:-1]) / 2)
    return lowest_c if np.sum(history_c[-1] - lowest_c > _TOUCH_C) >= 3 else None


class Contact:
    def __init__(
        self, number: int, recent: Sequence[Readings], lowest_c: np.ndarray, room_c: float
    ) -> None:
        self._number, self._room_c, self._last = number, room_c, recent[-1]
        self._cool = is_cool(lowest_c - room_c, slack=1.2)
        self._lowest_c = self._highest_c = lowest_c
        self._touched = sentinels_c(self._last) - lowest_c > _TOUCH_C
        self._start_s = self.held_until_s = float(self._last.seconds[-1]) - REQUEST_S
        self._read, self._stage, self._complete = 0, 0, False
        self._next_look_s = _FIRST_LOOK_S if self._cool else _FIRST_WARM_LOOK_S
        self._next_kept_s = 0.0
        self._celsius, self._seconds = np.full((2, _SCANS, SENSORS), np.nan, np.float32)
        self._counts = np.zeros(SENSORS, int)
        for index, request in enumerate(recent):
            self._keep(request, whole=len(recent) - index in _KEPT_AGES)

    def follow(self, request: Readings) -> Presentation | None:
        """None while the hand may have gone, so that it cannot serve a card that comes then."""
        fall_c = self._fall_c(request)
        if fall_c > _LIFT_C:
            return self.presentation(self.held_until_s - REQUEST_S, lifted=True)
        if not self._complete:
            self._grow(request)
        if fall_c > _LIFT_C / 4:
            return None
        self.held_until_s = float(request.seconds[-1])
        return self.presentation(self.held_until_s)

    def presentation(self, until_s: float, lifted: bool = False) -> Presentation:
        held_s = float(until_s - self._start_s)
        seconds = self._seconds[: self._counts.max()].reshape(-1, *SHAPE)
        celsius = self._celsius[: self._counts.max()].reshape(-1, *SHAPE)
        kept = seconds <= until_s - self._start_s
        seconds = seconds - np.min(seconds, initial=0, where=kept)
        capture = Recording(np.where(kept, celsius, np.nan), np.where(kept, seconds, np.nan))
        return Presentation(
            self._number, capture, held_s, self._complete, lifted, self._stage, self._cool
        )

    def _fall_c(self, request: Readings) -> float:
        """How far the sentinels under the hand are below their peak."""
        last, self._last = self._last, request
        now_c = (sentinels_c(request) + sentinels_c(last)) / 2
        # Under a cool hand a warm plate may still fall, though more slowly than when bare.
        step_s = request.seconds[-1] - last.seconds[-1]
        sag_c = (now_c - self._room_c) * _LEAST_COOLING_PER_S / 2 * step_s
        self._highest_c = np.fmax(self._highest_c - sag_c, now_c)
        self._touched |= now_c - self._lowest_c > _TOUCH_C
        falls_c = (self._highest_c - now_c)[self._touched & np.isfinite(now_c)]
        return float(np.median(falls_c)) if len(falls_c) else np.inf

    def _grow(self, request: Readings) -> None:
        held_s = float(request.seconds[-1]) - self._start_s
        self._keep(request, whole=held_s >= self._next_kept_s)
        if held_s >= self._next_kept_s:
            self._next_kept_s = 1.15 * held_s  # ever more thinly, to keep the recording small
        self._read += len(others(request).sensors)
        if self._read >= _FIRST_LOOK_SENSORS and held_s >= self._next_look_s:
            self._stage = min(self._stage + 1, EARLY_LOOKS)
            self._next_look_s = _LOOK_SPACING * held_s
        enough = self._cool and self._read >= 2 * len(ROUND)
        self._complete = held_s >= (_COMPLETE_S if enough else _LONGEST_S)

    def _keep(self, request: Readings, whole: bool) -> None:
        """Unless `whole`, leave out what the next request will read again."""
        if not whole and len(request.sensors) > SENSORS / 2:
            return
        readings = request if whole else others(request)
        room = np.isfinite(readings.celsius) & (self._counts[readings.sensors] < _SCANS)
        sensors, celsius, seconds = (values[room] for values in readings)
        self._celsius[self._counts[sensors], sensors] = celsius
        self._seconds[self._counts[sensors], sensors] = seconds - self._start_s
        self._counts[sensors] += 1
