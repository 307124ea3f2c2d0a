"""One hand's stay on the plate, as the sentinels show it: landing, holding and lifting."""

from collections.abc import Sequence

import numpy as np

from heatprint.plate.geometry import SENSORS, SHAPE
from heatprint.plate.order import ROUND, others, sentinels_c
from heatprint.plate.readings import PulseSamples, Readings
from heatprint.recognition.captures import EARLY_LOOKS, Presentation, Recording

REQUEST_S = 0.2  # of readings in one request
MEMORY_S = 4.0  # of readings kept from before a touch
_TOUCH_C = 0.35  # by which three sentinels must rise within MEMORY_S
_DOUBT_C, _LIFT_C = 0.05, 0.2  # by which their mean must fall short of a hand's doing
_DOUBT_S = 1.0  # doubt that lasts this long is a lift too
_KEPT_PACE, _FASTEST_PACE_C_PER_S = 0.3, 0.8  # a hand keeps this share of its pace, up to that
_KEPT_COOLING = 0.4  # and lets the plate keep at most this share of its cooling
# How far above the room they may be, for an enrollment. A board's heat is easier to take off.
_COOL_C, _COOL_BOARD_C = 1.3, 2.6
_BOARD_COOLING_PER_S = 0.015  # a plate that cools more slowly than this is a board
FREE_COOLING_PER_S = 0.025  # the least of a bare plate whose sensors hang free
_FIRST_LOOK_SENSORS, _LOOK_SPACING = 540, 1.4  # each look is this many times as late as the last
_FIRST_LOOK_S = 0.7
_FIRST_PULSE_LOOK_S = 1.2  # no pulse shows sooner, so an earlier look would only use up a chance
_FIRST_WARM_LOOK_S = 1.9  # until then, earlier heat drowns the skin's pattern and a cast may pass
_COMPLETE_S, _LONGEST_S = 4.5, 9.5  # on a cool plate that was read twice, and on any other
_SCANS = 32  # readings of one sensor that a capture holds, at most
_KEPT_AGES = (1, 2, 3, 4, 5, 6, 8, 12)  # of the requests before a touch, counting back


def is_cool(excess_c: np.ndarray, cooling_per_s: float, slack: float = 1.0) -> bool:
    """Whether the sentinels are on average near enough to the room's temperature to enroll on."""
    limit_c = _COOL_BOARD_C if cooling_per_s < _BOARD_COOLING_PER_S else _COOL_C
    return bool(np.nansum(excess_c) < slack * limit_c * np.isfinite(excess_c).sum())


def landing(recent: Sequence[Readings], room_c: float, cooling_per_s: float) -> np.ndarray | None:
    """What the sentinels rose from, if a hand has just landed.

    `cooling_per_s` is the share of its warmth that this plate loses in a second, at least, if bare.
    """
    history_c = np.array([sentinels_c(request) for request in recent])
    ago_s = np.array([[recent[-1].seconds[-1] - request.seconds[-1]] for request in recent])
    # A cool hand on a warm plate may do no more than stop it cooling.
    history_c -= (history_c - room_c) * cooling_per_s * np.minimum(ago_s, MEMORY_S)
    lowest_c: np.ndarray = np.fmin.reduce((history_c[:-2] + history_c[1:-1]) / 2)
    return lowest_c if np.sum(history_c[-1] - lowest_c > _TOUCH_C) >= 3 else None


def cooling_c_per_s(recent: Sequence[Readings]) -> float:
    """How fast the sentinels fell before the hand came. A request that lost them all is skipped."""
    recent = [request for request in recent if np.isfinite(sentinels_c(request)).any()]
    means_c = np.nanmean([sentinels_c(request) for request in recent], axis=1)
    lowest = int(np.argmin(means_c))
    fell_s = recent[lowest].seconds[-1] - recent[0].seconds[-1]
    return float((means_c[0] - means_c[lowest]) / max(fell_s, 1.0))


class LookSchedule:
    """When enough is new for another look at a hand, and when holding on would add nothing."""

    def __init__(self, cool: bool) -> None:
        self.stage, self.complete = 0, False
        self._cool = cool
        self._next_look_s = _FIRST_LOOK_S if cool else _FIRST_WARM_LOOK_S

    def advance(self, readings: int, held_s: float, pulse_sensor: bool) -> None:
        """`readings` counts those since the touch, but for the sentinels'.

        With a pulse sensor the wait is always the longest, since a weak pulse needs many beats.
        """
        if pulse_sensor:
            self._next_look_s = max(self._next_look_s, _FIRST_PULSE_LOOK_S)
        if readings >= _FIRST_LOOK_SENSORS and held_s >= self._next_look_s:
            self.stage = min(self.stage + 1, EARLY_LOOKS)
            self._next_look_s = _LOOK_SPACING * held_s
        enough = self._cool and readings >= 2 * len(ROUND) and not pulse_sensor
        self.complete = held_s >= (_COMPLETE_S if enough else _LONGEST_S)


class Contact:
    """Gathers one hand's readings into a growing capture, and notices when the hand lifts."""

    def __init__(
        self, number: int, recent: Sequence[Readings], lowest_c: np.ndarray, cool: bool
    ) -> None:
        self._number, self._last = number, recent[-1]
        self._cool = cool
        self._lowest_c, self._last_c = lowest_c, sentinels_c(self._last)
        self._fall_c = self._pace_c_per_s = 0.0
        self._cooling_c_per_s = 0.0 if self._cool else cooling_c_per_s(recent)
        self._touched = sentinels_c(self._last) - lowest_c > _TOUCH_C
        self._start_s = self.held_until_s = float(self._last.seconds[-1]) - REQUEST_S
        self._read, self._looks = 0, LookSchedule(self._cool)
        self._next_kept_s = 0.0
        self._celsius, self._seconds = np.full((2, _SCANS, SENSORS), np.nan, np.float32)
        self._counts = np.zeros(SENSORS, int)
        self._pulse: list[PulseSamples] = []
        for index, request in enumerate(recent):
            self._keep(request, whole=len(recent) - index in _KEPT_AGES)

    def follow(self, request: Readings) -> Presentation | None:
        """None while the hand may have gone, so that it cannot serve a card that comes then."""
        self._measure_fall(request)
        if self._fall_c > _LIFT_C or request.seconds[-1] - self.held_until_s > _DOUBT_S + REQUEST_S:
            return self.presentation(self.held_until_s - REQUEST_S, lifted=True)
        if not self._looks.complete:
            self._grow(request)
        if self._fall_c > _DOUBT_C:
            return None
        self.held_until_s = float(request.seconds[-1])
        return self.presentation(self.held_until_s)

    def add_pulse(self, samples: PulseSamples) -> None:
        if not self._looks.complete:
            self._pulse.append(samples)

    def presentation(self, until_s: float, lifted: bool = False) -> Presentation:
        """The hand as far as it was seen by then. Its clock starts at its first reading."""
        held_s = float(until_s - self._start_s)
        seconds = self._seconds[: self._counts.max()].reshape(-1, *SHAPE)
        celsius = self._celsius[: self._counts.max()].reshape(-1, *SHAPE)
        kept = seconds <= until_s - self._start_s
        first_s = np.min(seconds, initial=0, where=kept)
        maps = np.where(kept, celsius, np.nan), np.where(kept, seconds - first_s, np.nan)
        zero_s = self._start_s + float(first_s)
        counts, pulse_s = PulseSamples.joined(self._pulse).between(zero_s, until_s)
        capture = Recording(*maps, counts, pulse_s - zero_s) if self._pulse else Recording(*maps)
        complete, stage = self._looks.complete, self._looks.stage
        return Presentation(self._number, capture, held_s, complete, lifted, stage, self._cool)

    def _measure_fall(self, request: Readings) -> None:
        """Add up how far the sentinels fall short of the climb that a hand would keep up.

        That shows a lift even on a plate that cools too slowly for the readings to fall at once.
        """
        step_s = request.seconds[-1] - self._last.seconds[-1]
        now_c = (sentinels_c(request) + sentinels_c(self._last)) / 2
        self._touched |= now_c - self._lowest_c > _TOUCH_C
        under = self._touched & np.isfinite(now_c - self._last_c)
        gains_c, self._last, self._last_c = (now_c - self._last_c)[under], request, now_c
        if not under.any():
            self._fall_c = np.inf
            return
        # Under a cool hand a warm plate may still fall, though more slowly than it did when bare.
        due_c_per_s = _KEPT_PACE * self._pace_c_per_s - _KEPT_COOLING * self._cooling_c_per_s
        if self._looks.complete:  # by now only a bare plate goes on falling
            due_c_per_s = max(due_c_per_s, 0.0)
        self._fall_c = max(self._fall_c + due_c_per_s * step_s - gains_c.mean(), 0.0)
        if self._fall_c <= _DOUBT_C:
            # A sensor on a board jumps and then only creeps, so a fall in pace counts at once.
            pace = gains_c.mean() / step_s
            self._pace_c_per_s = min((self._pace_c_per_s + pace) / 2, pace, _FASTEST_PACE_C_PER_S)

    def _grow(self, request: Readings) -> None:
        held_s = float(request.seconds[-1]) - self._start_s
        self._keep(request, whole=held_s >= self._next_kept_s)
        if held_s >= self._next_kept_s:
            self._next_kept_s = 1.15 * held_s  # ever more thinly, to keep the recording small
        self._read += len(others(request).sensors)
        self._looks.advance(self._read, held_s, bool(self._pulse))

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
