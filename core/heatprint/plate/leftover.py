"""The heat that was in the plate before a touch, and what would have become of it untouched."""

from typing import NamedTuple

import numpy as np

from heatprint.plate.geometry import NEIGHBOURS, SENSORS, filled, smoothed
from heatprint.plate.parameters import LeftoverParameters, PlateParameters
from heatprint.plate.readings import Readings
from heatprint.plate.ridge import Ridge
from heatprint.plate.touch import MOSTLY_TIED, Touch, runs

_STEP_S = 1.0
_LEAST_CREEP_C_PER_S = 0.01
_AGREEING_NOISES = 3.0
_FASTEST_PER_S = (0.3, 0.12)  # cooling and leak: beyond these, one step would overshoot
_FALL_SPREAD, _GREATEST_LOG_FALL = 1 / 30, 1.2  # of each term of the fall's cubic, and of their sum
_FALL_ERROR = 0.6  # as a share of the fall, which depends on how well the last hand touched there
_ROUGHNESS_C = 0.15  # by which a board's heat differs between neighbours


class Leftover(NamedTuple):
    """For each reading of the touch, in degrees above the room."""

    base_c: np.ndarray  # its sensor's warmth when the climb began
    base_s: np.ndarray  # and when that was: the touch, or a later first reading
    untouched_c: np.ndarray  # what the reading would have been with no touch
    error_c: np.ndarray  # and how far off that may be


def predict_leftover(touch: Touch, parameters: PlateParameters) -> Leftover:
    """Step the map of earlier heat forward in time, as it cools and leaks to its neighbours."""
    longest_s, tuning = parameters.touch.longest_s, parameters.leftover
    sensors, _, seconds = touch.readings
    if not touch.leftover:
        return Leftover(*np.tile([[0.0], [touch.start_s], [0.0], [0.0]], len(sensors)))
    if touch.tied > MOSTLY_TIED:
        return _in_the_board(touch, tuning)
    base_c, base_s = _bases(touch)
    known, as_read_c = ~np.isnan(base_c), filled(base_c)
    rates = _rates(touch, as_read_c, tuning)
    base_c += np.maximum(touch.start_s - base_s, 0) * (rates @ _losses(as_read_c))
    base_s = np.where(known, np.maximum(base_s, touch.start_s), touch.start_s)
    maps_c = [filled(base_c)]
    for _ in range(round(longest_s / _STEP_S) + 1):
        maps_c.append(maps_c[-1] + _STEP_S * rates @ _losses(maps_c[-1]))
    step, part = np.divmod(np.clip(seconds - base_s[sensors], 0, longest_s) / _STEP_S, 1)
    before_c, after_c = np.array(maps_c)[[step.astype(int), step.astype(int) + 1], sensors]
    untouched_c = before_c + part * (after_c - before_c)
    guessed_c = np.where(known, 0, tuning.unread_error * maps_c[0][NEIGHBOURS].std(axis=0))[sensors]
    error_c = np.sqrt(touch.noise_c**2 + (tuning.error * untouched_c) ** 2 + guessed_c**2)
    return Leftover(maps_c[0][sensors], base_s[sensors], untouched_c, error_c)


def _in_the_board(touch: Touch, parameters: LeftoverParameters) -> Leftover:
    """A board's heat fades slowly, so the readings from before the touch give it.

    Where there are none nearby, only the heat beside this hand can be told from its own.
    """
    sensors, _, seconds = touch.readings
    before = touch.readings.until(touch.start_s - parameters.doubtful_s)
    map_c, (fall_c, noise_c) = np.full(SENSORS, np.nan), np.zeros((2, SENSORS))
    if len(before.sensors):
        last = Readings(*(values[runs(before.sensors)[1]] for values in before))
        lately_c, noise_c[last.sensors] = _lately_c(before, touch.noise_c)
        map_c[last.sensors] = lately_c - touch.room_c
        too_high = _still_to_fall(map_c, last.sensors, touch.start_s - last.seconds)
        fall_c[last.sensors] = map_c[last.sensors] * (1 - 1 / too_high)
    unread, map_c = np.isnan(map_c), filled(map_c - fall_c, rounds=2, otherwise=np.nan)
    if (unknown := np.isnan(map_c)).any():
        map_c[unknown] = _beside_the_hand_c(touch, parameters)[unknown]
    error_c = np.where(
        unread,
        parameters.board_unread_error * map_c[NEIGHBOURS].std(axis=0),
        np.hypot(noise_c, _FALL_ERROR * fall_c),
    )
    base_c, held_s = map_c[sensors], np.maximum(seconds - touch.start_s, 0)
    untouched_c = base_c * np.exp(-parameters.board_cooling_per_s * held_s)
    return Leftover(base_c, np.full_like(base_c, touch.start_s), untouched_c, error_c[sensors])


def _beside_the_hand_c(touch: Touch, parameters: LeftoverParameters) -> np.ndarray:
    """Where earlier hands reached further than this one, sensors are warm but do not creep upward.

    Under this hand the earlier heat stays in the map, which it only blurs.
    """
    sensors, celsius, seconds = touch.readings
    jumped = seconds > touch.start_s + 2 * touch.response.lag_s
    if np.count_nonzero(np.bincount(sensors[jumped]) > 1) < SENSORS / 2:
        return np.zeros(SENSORS)
    sensors, excess_c, seconds = sensors[jumped], celsius[jumped] - touch.room_c, seconds[jumped]
    firsts, lasts = runs(sensors)
    level_c, creep_c_per_s = np.full((2, SENSORS), np.nan)
    level_c[sensors[firsts]] = excess_c[firsts]
    again = lasts > firsts
    climbs_c, spans_s = (v[lasts[again]] - v[firsts[again]] for v in (excess_c, seconds))
    creep_c_per_s[sensors[firsts[again]]] = climbs_c / np.maximum(spans_s, _STEP_S)
    level_c, creep_c_per_s = filled(level_c), smoothed(filled(creep_c_per_s))
    under_hand = level_c > level_c.max() / 2
    usual_c_per_s = max(float(np.median(creep_c_per_s[under_hand])), _LEAST_CREEP_C_PER_S)
    bare = (1 - creep_c_per_s / (parameters.touched_creep * usual_c_per_s)).clip(0, 1)
    return np.asarray(bare * level_c)


def _lately_c(before: Readings, noise_c: float) -> tuple[np.ndarray, np.ndarray]:
    """The mean of those readings of each sensor that agree with its last, and the mean's error."""
    firsts, lasts = runs(before.sensors)
    last_c = np.repeat(before.celsius[lasts], lasts - firsts + 1)
    agrees = (np.abs(before.celsius - last_c) < _AGREEING_NOISES * noise_c).astype(float)
    sums_c, counts = (np.add.reduceat(v, firsts) for v in (agrees * before.celsius, agrees))
    return sums_c / counts, noise_c / np.sqrt(counts)


def _still_to_fall(map_c: np.ndarray, read: np.ndarray, ago_s: np.ndarray) -> np.ndarray:
    """How many times too high each reading is, for having been taken soon after the last lift.

    A sensor takes seconds to fall back to its board. A door reads neighbours at different times,
    so the fall shows in how each reading stands against those around it.
    """
    shapes = _FALL_SPREAD * np.array([ago_s, ago_s**2, ago_s**3])
    around_c = _around(read, map_c[read])
    apart = shapes - [_around(read, shape) for shape in shapes]
    excess = map_c[read] / around_c.clip(0.1) - 1
    amounts = Ridge.of(apart, (around_c / _ROUGHNESS_C) ** 2, excess).amounts()
    return np.asarray(np.exp((amounts @ shapes).clip(0, _GREATEST_LOG_FALL)))


def _around(read: np.ndarray, values: np.ndarray) -> np.ndarray:
    """At each sensor that was read, the mean of its own value and its read neighbours'."""
    sums, counts = (
        smoothed(np.bincount(read, v, SENSORS))[read] for v in (values, np.ones(len(read)))
    )
    return np.asarray(sums / counts)


def _bases(touch: Touch) -> tuple[np.ndarray, np.ndarray]:
    """Each sensor's last reading before the touch.

    Without one, its neighbours' stand in if they have any, and otherwise its own first reading.
    """
    sensors, celsius, seconds = touch.readings
    firsts, lasts = runs(sensors)
    before = np.add.reduceat(seconds <= touch.start_s, firsts, dtype=int)
    seen = np.bincount(sensors[firsts], before, SENSORS) > 0
    alone = (lasts > firsts) & (seen[NEIGHBOURS].sum(axis=0) < 2)[sensors[firsts]]
    chosen = (firsts + np.maximum(before - 1, 0))[(before > 0) | alone]
    base_c, base_s = np.full((2, SENSORS), np.nan)
    base_c[sensors[chosen]] = celsius[chosen] - touch.room_c
    base_s[sensors[chosen]] = seconds[chosen]
    return base_c, base_s


def _losses(map_c: np.ndarray) -> np.ndarray:
    """What a cooling of 1 a second, and a leak of 1 a second, would each add to the map."""
    return np.stack([-map_c, map_c[NEIGHBOURS].sum(axis=0) - 6 * map_c])


def _rates(touch: Touch, map_c: np.ndarray, parameters: LeftoverParameters) -> np.ndarray:
    """Cooling and leak, by ridge regression on the sensors read twice before the touch."""
    usual_per_s = np.array([parameters.cooling_per_s, parameters.leak_per_s])
    sensors, celsius, seconds = touch.readings.until(touch.start_s)
    if not len(sensors):
        return usual_per_s
    firsts, lasts = runs(sensors)
    losses_c = _losses(map_c)[:, sensors[firsts]] * (seconds[lasts] - seconds[firsts])
    trust = (4 * touch.noise_c / usual_per_s) ** 2
    rates = np.linalg.solve(
        losses_c @ losses_c.T + np.diag(trust),
        losses_c @ (celsius[lasts] - celsius[firsts]) + trust * usual_per_s,
    )
    return np.asarray(rates.clip(0, _FASTEST_PER_S))
