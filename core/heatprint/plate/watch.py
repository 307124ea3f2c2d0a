"""Watching the plate: which sensors to read next, and when a hand has come or gone.

A few sentinels under the hand's pads are read with every request. The rest of each request goes
round the other sensors, so that the plate's state is known when a touch comes.
"""

from collections import deque

import numpy as np

from heatprint.captures import EARLY_LOOKS, Presentation, Recording
from heatprint.plate.geometry import COLUMNS, POSITIONS_MM, SENSORS, SHAPE
from heatprint.plate.readings import Readings

_PADS_MM = [(35, 105), (60, 105), (85, 110), (45, 120), (35, 150), (90, 150), (50, 175), (75, 175)]
SENTINELS = np.array([np.hypot(*(POSITIONS_MM - pad).T).argmin() for pad in _PADS_MM])

_REQUEST_S = 0.2
_IDLE_SENSORS, _TOUCH_SENSORS = 42, 54  # at least, in a request, beside the sentinels
_TOUCH_C = 0.35  # by which three sentinels must rise within _MEMORY_S
_LIFT_C = 0.2  # by which most of those must fall
_COOL_C = 1.3  # how far above the rest of the plate they may be, for an enrollment
_MEMORY_S = 4.0
_LEAST_COOLING_PER_S = 0.025
_FIRST_LOOK_SENSORS, _LOOK_SPACING = 540, 1.4
_FIRST_LOOK_S, _FIRST_WARM_LOOK_S = 0.7, 1.9
_COMPLETE_S, _LONGEST_S = 4.5, 9.5
_SCANS = 32
_KEPT_AGES = (1, 2, 3, 4, 8, 12)  # of the requests before a touch, counting back
_COOLED_S, _DRIFT_S = 240.0, 120.0


def _reading_order() -> np.ndarray:
    """Any first part of it covers the plate evenly: the fingers most densely, the corners least."""
    x_mm, y_mm = POSITIONS_MM.T
    corner = (np.abs(x_mm - 60) > 22 + 0.6 * y_mm) | (x_mm < 0.35 * (y_mm - 140)) | (y_mm > 207)
    density = np.where(corner, 0.25, np.where(y_mm < 100, 1.0, 0.75))
    rows, columns = np.divmod(np.arange(SENSORS), COLUMNS)
    scattered = (0.7549 * columns + 0.5698 * rows) % 1  # a lattice with no two neighbours alike
    order = np.argsort(scattered / density)
    return order[~np.isin(order, SENTINELS)]


_ORDER = _reading_order()


def _without_sentinels(readings: Readings) -> Readings:
    return Readings(*(values[: -len(SENTINELS)] for values in readings))


def _is_cool(excess_c: np.ndarray, slack: float = 1.0) -> bool:
    return bool(np.nansum(excess_c) < slack * _COOL_C * np.isfinite(excess_c).sum())


class _Contact:
    """The readings of one touch, with those that came just before it."""

    def __init__(
        self, start_s: float, lowest_c: np.ndarray, touched: np.ndarray, room_c: float
    ) -> None:
        self.room_c, self.cool = room_c, _is_cool(lowest_c - room_c, slack=1.2)
        self.touched = touched  # which sentinels the hand is on
        self.start_s = self.peak_s = start_s
        self.lowest_c = self.highest_c = lowest_c  # of each sentinel
        self.read = 0  # sensors of the round
        self.stage, self.next_kept_s = 0, 0.0
        # At first, earlier heat drowns the skin's pattern, and a cast may pass by chance.
        self.next_look_s = _FIRST_LOOK_S if self.cool else _FIRST_WARM_LOOK_S
        self.complete = False
        self._celsius, self._seconds = np.full((2, _SCANS, SENSORS), np.nan, np.float32)
        self._counts = np.zeros(SENSORS, int)

    def keep(self, readings: Readings) -> None:
        room = np.isfinite(readings.celsius) & (self._counts[readings.sensors] < _SCANS)
        sensors, celsius, seconds = (values[room] for values in readings)
        self._celsius[self._counts[sensors], sensors] = celsius
        self._seconds[self._counts[sensors], sensors] = seconds - self.start_s
        self._counts[sensors] += 1

    def recording(self, until_s: float) -> Recording:
        seconds = self._seconds[: self._counts.max()].reshape(-1, *SHAPE)
        celsius = self._celsius[: self._counts.max()].reshape(-1, *SHAPE)
        kept = seconds <= until_s - self.start_s
        seconds = seconds - np.min(seconds, initial=0, where=kept)
        return Recording(np.where(kept, celsius, np.nan), np.where(kept, seconds, np.nan))


class PlateWatch:
    def __init__(self) -> None:
        self._sensor_s = 0.004  # until the plate shows how fast it is
        self._next = 0  # in _ORDER
        self._recent: deque[Readings] = deque()
        self._drift_c = np.zeros(SENSORS)
        self._contact: _Contact | None = None
        self._number = 0
        self._quiet_since_s = np.inf

    @property
    def cool(self) -> bool:
        """Whether the plate is untouched, and has lost enough heat to enroll on."""
        if self._contact or len(self._recent) < 3:
            return False
        return _is_cool(self._recent[-1].celsius[-len(SENTINELS) :] - self._room_c())

    def wanted(self) -> np.ndarray:
        least = _TOUCH_SENSORS if self._contact else _IDLE_SENSORS
        count = int(np.clip(_REQUEST_S / self._sensor_s - len(SENTINELS), least, len(_ORDER)))
        return np.concatenate([_ORDER.take(self._next + np.arange(count), mode="wrap"), SENTINELS])

    def step(self, readings: Readings) -> Presentation | None:
        """Take the calibrated answer to `wanted`. None unless a hand is on, or has just left."""
        sensors, celsius, seconds = readings
        readings = Readings(sensors, celsius - self._drift_c[sensors], seconds)
        self._sensor_s = max((seconds[-1] - seconds[0]) / (len(sensors) - 1), 1e-6)
        self._next = (self._next + len(sensors) - len(SENTINELS)) % len(_ORDER)
        self._recent.append(readings)
        self._forget(seconds[-1] - max(_MEMORY_S, 1.2 * SENSORS * self._sensor_s))
        if self._contact:
            return self._follow(self._contact, readings)
        self._follow_drift(readings)
        self._contact = self._notice(seconds[-1])
        return self._present(self._contact, seconds[-1]) if self._contact else None

    @property
    def _sees_all(self) -> bool:
        """Whether the plate is so fast that each request repeats most of the last."""
        return self._sensor_s * SENSORS < 2 * _REQUEST_S

    def _room_c(self) -> float:
        recent_c = np.sort(np.concatenate([readings.celsius for readings in self._recent]))
        return float(recent_c[len(recent_c) // 25])

    def _forget(self, before_s: float) -> None:
        while len(self._recent) > 2 and self._recent[0].seconds[-1] < before_s:
            self._recent.popleft()

    def _follow_drift(self, readings: Readings) -> None:
        """Once the plate has long been untouched, what sets a sensor apart is its own drift."""
        now_s = readings.seconds[-1]
        self._quiet_since_s = min(self._quiet_since_s, now_s)
        read = np.isfinite(readings.celsius)
        if now_s - self._quiet_since_s > _COOLED_S and read.any():
            apart_c = readings.celsius[read] - np.median(readings.celsius[read])
            round_s = max(SENSORS * self._sensor_s, _REQUEST_S)
            self._drift_c[readings.sensors[read]] += apart_c * min(round_s / _DRIFT_S, 0.1)

    def _notice(self, now_s: float) -> _Contact | None:
        if len(self._recent) < 3:
            return None
        history_c = np.array([readings.celsius[-len(SENTINELS) :] for readings in self._recent])
        ago_s = np.array([[now_s - readings.seconds[-1]] for readings in self._recent])
        room_c = self._room_c()
        # A cool hand on a warm plate may do no more than stop it cooling.
        history_c -= (history_c - room_c) * _LEAST_COOLING_PER_S * np.minimum(ago_s, _MEMORY_S)
        lowest_c = np.fmin.reduce((history_c[:-2] + history_c[1:-1]) / 2)
        if np.sum(touched := history_c[-1] - lowest_c > _TOUCH_C) < 3:
            return None
        contact = _Contact(now_s - _REQUEST_S, lowest_c, touched, room_c)
        for age, readings in zip(range(len(self._recent), 0, -1), self._recent, strict=True):
            if age in _KEPT_AGES:
                contact.keep(readings)
            elif not self._sees_all:
                contact.keep(_without_sentinels(readings))
        self._number += 1
        self._next = 0
        return contact

    def _follow(self, contact: _Contact, readings: Readings) -> Presentation | None:
        now_s, others = readings.seconds[-1], len(readings.sensors) - len(SENTINELS)
        sentinels_c = (readings.celsius[others:] + self._recent[-2].celsius[-len(SENTINELS) :]) / 2
        # Under a cool hand a warm plate may still fall, though more slowly than when bare.
        step_s = now_s - self._recent[-2].seconds[-1]
        sag_c = (sentinels_c - contact.room_c) * _LEAST_COOLING_PER_S / 2 * step_s
        contact.highest_c = np.fmax(contact.highest_c - sag_c, sentinels_c)
        contact.touched |= sentinels_c - contact.lowest_c > _TOUCH_C
        falls_c = (contact.highest_c - sentinels_c)[contact.touched & np.isfinite(sentinels_c)]
        fall_c = np.median(falls_c) if len(falls_c) else np.inf
        if fall_c > _LIFT_C:
            self._contact, self._quiet_since_s, self._next = None, now_s, 0
            self._forget(contact.peak_s + _REQUEST_S / 2)
            return self._present(contact, contact.peak_s - _REQUEST_S, lifted=True)
        if not contact.complete:
            self._grow(contact, readings, others)
        if fall_c > _LIFT_C / 4:
            return None  # the hand may have gone, and must not serve a card that comes now
        contact.peak_s = now_s
        return self._present(contact, now_s)

    def _grow(self, contact: _Contact, readings: Readings, others: int) -> None:
        held_s = readings.seconds[-1] - contact.start_s
        if held_s >= contact.next_kept_s:  # ever more thinly, to keep the recording small
            contact.keep(readings)
            contact.next_kept_s = 1.15 * held_s
        elif not self._sees_all:
            contact.keep(_without_sentinels(readings))
        contact.read += others
        if contact.read >= _FIRST_LOOK_SENSORS and held_s >= contact.next_look_s:
            contact.stage = min(contact.stage + 1, EARLY_LOOKS)
            contact.next_look_s = _LOOK_SPACING * held_s
        twice = contact.read >= 2 * len(_ORDER)
        contact.complete = held_s >= (_COMPLETE_S if twice and contact.cool else _LONGEST_S)

    def _present(self, contact: _Contact, until_s: float, lifted: bool = False) -> Presentation:
        capture, held_s = contact.recording(until_s), float(until_s - contact.start_s)
        return Presentation(
            self._number, capture, held_s, contact.complete, lifted, contact.stage, contact.cool
        )
