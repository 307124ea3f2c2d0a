"""Watching the plate. It is read all the time, so that its state is known when a touch comes."""

from collections import deque

import numpy as np

from heatprint.plate.contact import (
    FREE_COOLING_PER_S,
    MEMORY_S,
    REQUEST_S,
    Contact,
    cooling_c_per_s,
    is_cool,
    landing,
)
from heatprint.plate.geometry import SENSORS
from heatprint.plate.order import ROUND, SENTINELS, sentinels_c
from heatprint.plate.readings import PulseSamples, Readings
from heatprint.recognition.captures import Presentation

_IDLE_SENSORS, _TOUCH_SENSORS = 42, 54  # at least, in a request, beside the sentinels
_COOLED_S, _DRIFT_S = 240.0, 120.0  # idle time before drift is followed, and how slowly
_KEPT_ROUNDS = 1.35  # in scans' time: a whole round, its sentinels, and the wait to notice a touch
_COOL_SLACK = 1.2  # so that a hand which was called to a cool plate is not found on a warm one
_KEPT_COOLING = 0.8  # at least, a few seconds on
_LEARNED_SHARE = 0.2  # of what one request says about the cooling
_FALLEN_BACK_S = 8.0  # after a lift, by when only the slow cooling is left
_PULSE_REQUESTS = 4  # whose samples are kept from before a touch is noticed


class PlateWatch:
    """Says which sensors to read next, and turns the answers into one presentation for each hand.

    A request names some sensors. The round is the fixed order in which all of them get their turn,
    and it starts anew when a hand lands.
    """

    def __init__(self) -> None:
        self._sensor_s = 0.004  # until the plate shows how fast it is
        self._next = 0  # in the round
        self._recent: deque[Readings] = deque()
        self._recent_pulse: deque[PulseSamples] = deque(maxlen=_PULSE_REQUESTS)
        self._drift_c = np.zeros(SENSORS)
        self._contact: Contact | None = None
        self._number = 0
        self._quiet_since_s = np.inf
        self._cooling_per_s = 0.0  # until the plate has been seen to cool

    @property
    def cool(self) -> bool:
        """Whether the plate is untouched, and has lost enough heat to enroll on."""
        if self._contact or len(self._recent) < 3:
            return False
        return is_cool(sentinels_c(self._recent[-1]) - self._room_c(), self._cooling_per_s)

    def wanted(self) -> np.ndarray:
        """The next part of the round, as much as fits in one request, and then the sentinels."""
        least = _TOUCH_SENSORS if self._contact else _IDLE_SENSORS
        count = int(np.clip(REQUEST_S / self._sensor_s - len(SENTINELS), least, len(ROUND)))
        return np.concatenate([ROUND.take(self._next + np.arange(count), mode="wrap"), SENTINELS])

    def step(self, readings: Readings, pulse: PulseSamples | None = None) -> Presentation | None:
        """Take the calibrated answer to `wanted`. None unless a hand is on, or has just left.

        A plate with a pulse sensor gives the samples since the last step, even if there are none.
        """
        if pulse is not None:
            self._recent_pulse.append(pulse)
            if self._contact:
                self._contact.add_pulse(pulse)
        sensors, celsius, seconds = readings
        request = Readings(sensors, celsius - self._drift_c[sensors], seconds)
        self._sensor_s = max((seconds[-1] - seconds[0]) / (len(sensors) - 1), 1e-6)
        self._next = (self._next + len(sensors) - len(SENTINELS)) % len(ROUND)
        self._recent.append(request)
        self._forget(seconds[-1] - max(MEMORY_S, _KEPT_ROUNDS * SENSORS * self._sensor_s))
        return self._follow(self._contact, request) if self._contact else self._wait(request)

    def _wait(self, request: Readings) -> Presentation | None:
        self._follow_drift(request)
        room_c = self._room_c()
        if len(self._recent) < 3:
            return None
        if (lowest_c := landing(self._recent, room_c, self._cooling_per_s)) is None:
            self._learn_cooling(request, room_c)
            return None
        self._number, self._next = self._number + 1, 0
        cool = is_cool(lowest_c - room_c, self._cooling_per_s, _COOL_SLACK)
        self._contact = Contact(self._number, self._recent, lowest_c, cool)
        for pulse in self._recent_pulse:
            self._contact.add_pulse(pulse)
        return self._contact.presentation(request.seconds[-1])

    def _follow(self, contact: Contact, request: Readings) -> Presentation | None:
        presentation = contact.follow(request)
        if presentation and presentation.lifted:
            self._contact, self._quiet_since_s, self._next = None, request.seconds[-1], 0
            self._forget(contact.held_until_s + REQUEST_S / 2)
        return presentation

    def _room_c(self) -> float:
        recent_c = np.sort(np.concatenate([request.celsius for request in self._recent]))
        return float(recent_c[len(recent_c) // 25])

    def _forget(self, before_s: float) -> None:
        while len(self._recent) > 2 and self._recent[0].seconds[-1] < before_s:
            self._recent.popleft()

    def _learn_cooling(self, request: Readings, room_c: float) -> None:
        """A board cools so slowly that, by a free sensor's measure, it would seem to be touched."""
        excess_c = sentinels_c(request) - room_c
        fallen_back = request.seconds[-1] - self._quiet_since_s > _FALLEN_BACK_S
        warm = np.isfinite(excess_c).any() and not is_cool(excess_c, FREE_COOLING_PER_S)
        if fallen_back and warm:
            seen_per_s = cooling_c_per_s(self._recent) / float(np.nanmean(excess_c))
            seen_per_s = min(_KEPT_COOLING * seen_per_s, FREE_COOLING_PER_S)
            self._cooling_per_s += _LEARNED_SHARE * (seen_per_s - self._cooling_per_s)

    def _follow_drift(self, request: Readings) -> None:
        """Once the plate has long been untouched, what sets a sensor apart is its own drift."""
        now_s, read = request.seconds[-1], np.isfinite(request.celsius)
        self._quiet_since_s = min(self._quiet_since_s, now_s)
        if now_s - self._quiet_since_s > _COOLED_S and read.any():
            apart_c = request.celsius[read] - np.median(request.celsius[read])
            round_s = max(SENSORS * self._sensor_s, REQUEST_S)
            self._drift_c[request.sensors[read]] += apart_c * min(round_s / _DRIFT_S, 0.1)
