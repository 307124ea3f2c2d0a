"""How a sensor follows a touch: it settles with one time constant, and may then go on creeping.

A sensor that hangs free has a lag of seconds and no creep. One that is soldered to a board is held
by the board about as strongly as by the hand. It jumps part of the way in under a second, and then
creeps as the board itself warms. Every recording is fitted afresh, so no plate needs settings.
"""

from typing import NamedTuple

import numpy as np

from heatprint.kernels.plate.onset import onset_costs
from heatprint.plate.geometry import COLUMNS
from heatprint.plate.parameters import TouchParameters
from heatprint.plate.readings import Readings

_TIMED_READINGS = 600  # at most, which bounds the time that the fit takes
_JUST_BEFORE_S = 0.02
_LAGS_S = np.geomspace(0.25, 16.0, 7)
_CREEPS_PER_S = np.array([0.0, 0.03, 0.08])
_REFINEMENTS = 3
_AMPLE_READINGS = 5  # of one sensor, to tell its curve by
_STARTS = 31
_SMALL_CLIMB = 0.3  # as a share of the warmth reached: less is creep, and no jump


class Response(NamedTuple):
    lag_s: float
    creep_per_s: float  # as a share of the height that the sensor settles to

    def settled(self, held_s: np.ndarray) -> np.ndarray:
        """The share of its height that a sensor has reached, leaving the creep aside."""
        return np.asarray(-np.expm1(-held_s / self.lag_s))

    def climbed(self, held_s: np.ndarray) -> np.ndarray:
        return np.asarray(self.settled(held_s) + self.creep_per_s * held_s)

    def pace_per_s(self, held_s: np.ndarray) -> np.ndarray:
        return np.asarray(np.exp(-held_s / self.lag_s) / self.lag_s + self.creep_per_s)

    def tied(self, parameters: TouchParameters) -> float:
        """Near 1 for a sensor that is so quick that a board must be holding it, and else near 0."""
        return 1 / (1 + (self.lag_s / parameters.tied_lag_s) ** 4)


class _Prior(NamedTuple):
    """What to assume where the readings do not say. A trust multiplies the cost of straying."""

    kinds: slice = slice(None)  # which of the usual lags may be this plate's
    lag_trust: float = 1
    start_trust: float = 4
    latest_s: float = -_JUST_BEFORE_S
    steepest_per_s: float = np.inf
    lags_s: tuple[float, float] = (_LAGS_S[0] / 2, np.inf)  # the shortest and the longest


def fit_response(
    readings: Readings,
    seen_s: float,
    room_c: float,
    noise_c: float,
    tuning: TouchParameters,
    leftover: bool,
) -> tuple[float, Response]:
    """The moment of touch and the response that explain the readings best.

    `seen_s` is a time by which the hand had surely landed.
    """
    bounds, seconds, excess_c = _series(readings, seen_s, room_c, tuning)
    # A warm plate climbs little, and slack in proportion to its warmth would hide the bend.
    slack_c = 0.0 if leftover else tuning.curve_error * max(excess_c.max(), 0)
    series = bounds, seconds - seen_s, excess_c / (2 * noise_c + slack_c)
    first_s = readings.seconds.min() - seen_s
    prior = _prior(bounds, series[1], excess_c, room_c, tuning) if leftover else _Prior()
    start_s, response = _search(series, first_s, prior, tuning, leftover)
    if response.lag_s > tuning.longest_lag_s and leftover:
        on_a_board = prior._replace(lags_s=(_LAGS_S[0] / 2, tuning.tied_lag_s / 2))
        start_s, response = _search(series, first_s, on_a_board, tuning, leftover)
    return seen_s + start_s, response


def _search(
    series: tuple[np.ndarray, np.ndarray, np.ndarray],
    first_s: float,
    prior: _Prior,
    tuning: TouchParameters,
    leftover: bool,
) -> tuple[float, Response]:
    """Close in on the cheapest start and response, with a grid that gets finer each round."""
    starts_s = np.linspace(-tuning.longest_s, prior.latest_s, _STARTS)
    lags_s = np.unique(_LAGS_S.clip(*prior.lags_s))
    creeps_per_s = _CREEPS_PER_S.clip(0, prior.steepest_per_s)
    usual_lags_s = np.array(tuning.usual_lags_s)[prior.kinds]
    for _ in range(1 + _REFINEMENTS):
        costs = onset_costs(*series, starts_s, lags_s, creeps_per_s, leftover)
        # Where the readings do not say: a touch as the recording began, and a usual lag.
        costs += prior.start_trust * np.tanh(np.abs(starts_s - first_s) / 2)[:, None, None]
        unusual = np.log(lags_s[:, None] / usual_lags_s) ** 2
        costs += prior.lag_trust * unusual.min(axis=1, keepdims=True)
        costs += prior.lag_trust * (creeps_per_s * lags_s[:, None] / tuning.usual_creep) ** 2
        start, lag, creep = np.unravel_index(costs.argmin(), costs.shape)
        best = starts_s[start], Response(float(lags_s[lag]), float(creeps_per_s[creep]))
        starts_s = np.minimum(_around(starts_s, start, 7), prior.latest_s)
        lags_s = np.exp(_around(np.log(lags_s), lag, 5)).clip(*prior.lags_s)
        creeps_per_s = _around(creeps_per_s, creep, 5).clip(0, prior.steepest_per_s)
    return float(best[0]), best[1]


def _prior(
    bounds: np.ndarray,
    seconds: np.ndarray,
    excess_c: np.ndarray,
    room_c: float,
    tuning: TouchParameters,
) -> _Prior:
    """For a warm plate, where finding the earlier heat uses up one of each sensor's readings.

    With only a few, a slow climb could pass for a late jump and a steep creep. With two, any curve
    fits, and only how near the sensors came to the skin's temperature tells the kind of plate.
    """
    if (most := np.diff(bounds).max(initial=0)) >= _AMPLE_READINGS or not most:
        return _Prior()
    prior = _Prior(steepest_per_s=tuning.steepest_creep_per_s)
    reach = tuning.later_tied_reach if most > 2 else tuning.greatest_tied_reach
    if free := excess_c.max() > reach * (tuning.skin_c - room_c):
        prior = prior._replace(lags_s=(2 * tuning.tied_lag_s, np.inf))
    if most > 2:
        return prior
    prior = prior._replace(lag_trust=300, start_trust=10)
    if free:
        return prior._replace(kinds=slice(1, 2))
    firsts, lasts = bounds[:-1], bounds[1:] - 1
    if np.median(excess_c[firsts]) > (1 - _SMALL_CLIMB) * np.median(excess_c[lasts]):
        prior = prior._replace(latest_s=min(np.median(seconds[firsts]), prior.latest_s))
    return prior._replace(kinds=slice(0, 1))


def _around(grid: np.ndarray, best: np.intp, count: int) -> np.ndarray:
    """A finer grid, which reaches as far as the best point's neighbours."""
    return np.asarray(grid[best] + np.linspace(-1, 1, count) * np.diff(grid).max(initial=0))


def _series(
    readings: Readings, seen_s: float, room_c: float, tuning: TouchParameters
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Runs of readings above the room, from a sample of the warmest sensors that were read twice.

    Cooler ones are warmed by their neighbours, and follow no simple curve.
    """
    sensors, celsius, seconds = (v[readings.seconds > seen_s - tuning.longest_s] for v in readings)
    if (np.bincount(sensors) > 1).sum() < tuning.least_sensors:
        rows, columns = np.divmod(sensors, COLUMNS)
        sensors = rows // 2 * COLUMNS + columns // 2  # neighbours stand in for each other
    counts, peaks_c = np.bincount(sensors), np.zeros(sensors.max() + 1)
    counts[counts < np.sort(counts)[-min(4, len(counts))] / 2] = 0  # sentinels, where there are any
    np.maximum.at(peaks_c, sensors, (celsius - room_c) * (counts[sensors] > 1))
    warmest = np.flatnonzero((counts > 0) & (peaks_c >= 0.4 * peaks_c.max()))
    sampled = warmest[:: counts[warmest].sum() // _TIMED_READINGS + 1]
    kept = np.flatnonzero(np.isin(sensors, sampled))
    kept = kept[np.lexsort((seconds[kept], sensors[kept]))]
    return np.append(0, np.cumsum(counts[sampled])), seconds[kept], celsius[kept] - room_c
