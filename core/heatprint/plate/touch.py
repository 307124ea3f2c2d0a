"""The touch in a recording: when it began and ended, and how fast the sensors followed it."""

from typing import NamedTuple

import numpy as np

from heatprint.plate.faults import offsets_c, stuck
from heatprint.plate.geometry import NEIGHBOURS, SENSORS
from heatprint.plate.parameters import TouchParameters
from heatprint.plate.readings import COLDEST_C, HOTTEST_C, Readings
from heatprint.plate.response import Response, fit_response
from heatprint.recognition.captures import Recording, Unsuitable

MOSTLY_TIED = 0.5  # above this, earlier heat is taken to lie in a board
_LEAST_SKIN_CONTRAST_C = 2.0
_LEAST_COOL_SENSORS = 30  # to measure the noise by
_SOON_S = 1.0  # in so short a time, a step between readings is mostly noise
_OFFSET_NOISES = 1.5  # sensors that stand this many times their noise apart have offsets
_QUARTILE_STEP = 0.45  # a quarter of the steps are smaller than this many standard deviations
_DEFAULTS = TouchParameters()


class Touch(NamedTuple):
    readings: Readings  # by sensor, then by time; none after the lift or past `longest_s`
    start_s: float
    response: Response
    tied: float  # from 0 for sensors that hang free to 1 for those that a board holds
    room_c: float
    skin_contrast_c: float  # how much warmer than the room a palm is likely to be
    noise_c: float
    warming: bool  # whether sensors were seen to climb, and not only to be warm
    leftover: bool  # whether sensors climb from levels of their own, as after an earlier hand


def find_touch(recording: Recording, tuning: TouchParameters = _DEFAULTS) -> Touch | Unsuitable:
    """Find the one touch that a recording holds. It may have begun before the recording did.

    The first clear rise gives a rough time. One curve, fitted to the warmest sensors, then
    gives the moment of touch and the response. If the sensors do not all follow that one curve, the
    plate held earlier heat.
    """
    readings = _by_sensor(recording, tuning)
    if len(readings.sensors) < tuning.least_sensors:
        return Unsuitable("no_hand")
    room_c, spread_c = _background(readings, tuning)
    noise_c = _roughness_c(readings, tuning) or spread_c
    least_c = max(tuning.least_rise_c, tuning.least_rise_sigmas * min(noise_c, spread_c))
    rises_c = _rises_c(readings)
    warming = _highest(readings, rises_c, tuning) > least_c
    heights_c = rises_c if warming else readings.celsius - room_c
    height_c = _highest(readings, heights_c, tuning)
    if height_c <= least_c:
        return Unsuitable("no_hand")
    seen_s = float(np.sort(readings.seconds[heights_c >= height_c / 3])[tuning.least_sensors // 2])
    readings = readings.until(
        min(seen_s + tuning.longest_s, _lift_s(readings, seen_s, least_c, tuning))
    )
    start_s, response, noise_c, leftover = _onset(
        readings, seen_s, room_c, noise_c, warming, tuning
    )
    if not leftover:
        errors_c = offsets_c(readings, start_s, room_c, noise_c)[readings.sensors]
        readings = readings._replace(celsius=readings.celsius - errors_c)
    readings = readings.until(max(start_s, readings.seconds.min()) + tuning.longest_s)
    tied = response.tied(tuning)
    if not leftover:
        warming &= _warms_as_a_whole(readings, room_c, noise_c, tuning)
    elif tied > MOSTLY_TIED:  # a board's earlier heat may stay in the map, and must not pass alone
        warming &= _warmest_climb(readings, room_c, tuning)
    contrast_c = max(tuning.skin_c - room_c, _LEAST_SKIN_CONTRAST_C)
    return Touch(readings, start_s, response, tied, room_c, contrast_c, noise_c, warming, leftover)


def _onset(
    readings: Readings,
    seen_s: float,
    room_c: float,
    noise_c: float,
    warming: bool,
    tuning: TouchParameters,
) -> tuple[float, Response, float, bool]:
    """The moment of touch, the response, the noise, and whether each sensor needs its own base.

    A base is the level that a sensor climbs from. It takes off earlier heat and the sensor's offset
    alike. On a board it is always worth having, if the board was read before the touch.
    """

    def fit(noise_c: float, own_bases: bool) -> tuple[float, Response]:
        return fit_response(readings, seen_s, room_c, noise_c, tuning, own_bases)

    if not warming:
        return *fit(noise_c, own_bases=False), noise_c, False
    before_c = _noise_between_readings_c(readings.until(seen_s - tuning.jump_s), tuning)
    if before_c < np.inf:
        start_s, response = fit(before_c, own_bases=True)
        if response.tied(tuning) > MOSTLY_TIED:
            return start_s, response, min(noise_c, before_c), True
    start_s, response = fit(noise_c, own_bases=False)
    before, steps_c = readings.until(start_s), _noise_between_readings_c(readings, tuning)
    if noise_c > _OFFSET_NOISES * steps_c and len(before.sensors) < SENSORS:
        return *fit(steps_c, own_bases=True), steps_c, True  # offsets that were never read bare
    warm = _highest(before, before.celsius, tuning) > room_c + tuning.least_rise_sigmas * noise_c
    on_a_warm_board = warm and response.tied(tuning) > MOSTLY_TIED
    if on_a_warm_board or _has_leftover(readings, start_s, response, room_c, noise_c, tuning):
        return *fit(noise_c, own_bases=True), noise_c, True
    return start_s, response, noise_c, False


def runs(sensors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each sensor's first and last reading are, among readings ordered by sensor."""
    bounds = np.flatnonzero(np.concatenate(([True], sensors[1:] != sensors[:-1], [True])))
    return bounds[:-1], bounds[1:] - 1


def _by_sensor(recording: Recording, tuning: TouchParameters) -> Readings:
    """The sound readings, ordered by sensor and then by time."""
    celsius = recording.celsius.reshape(-1, SENSORS).T
    seconds = recording.seconds.reshape(-1, SENSORS).T
    # Outside the plate's range a reading is a fault. NaN fails both comparisons.
    read = (celsius > COLDEST_C) & (celsius < HOTTEST_C) & np.isfinite(seconds)
    read[stuck(np.where(read, celsius, np.nan).T, tuning)] = False
    return Readings(np.nonzero(read)[0], celsius[read].astype(float), seconds[read].astype(float))


def _highest(readings: Readings, values: np.ndarray, tuning: TouchParameters) -> float:
    """The highest value that several sensors reach."""
    if len(values) < tuning.least_sensors:
        return -np.inf
    peaks = np.sort(np.maximum.reduceat(values, runs(readings.sensors)[0]))
    return float(peaks[-tuning.least_sensors]) if len(peaks) >= tuning.least_sensors else 0.0


def _background(readings: Readings, tuning: TouchParameters) -> tuple[float, float]:
    """The temperature and noise of the sensors that nothing has warmed: the coolest cluster."""
    ordered = np.sort(readings.celsius)
    cluster = ordered[np.abs(ordered - ordered[len(ordered) // 25]) < tuning.least_rise_c]
    # Warmth that leaks from the hand spoils the cluster's upper half only.
    low_c, room_c = cluster[len(cluster) // 8], cluster[len(cluster) * 2 // 5]
    return float(room_c), float(max(room_c - low_c, tuning.least_noise_c))


def _roughness_c(readings: Readings, tuning: TouchParameters) -> float | None:
    """The standard deviation of cool sensors from their neighbours, if enough were read.

    A board stays faintly warm for minutes, and `_background` takes that for noise. But such heat is
    smooth, while noise and the sensors' own errors are not.
    """
    firsts, _ = runs(readings.sensors)
    map_c = np.full(SENSORS, np.nan)
    map_c[readings.sensors[firsts]] = readings.celsius[firsts]
    around_c = map_c[NEIGHBOURS].mean(axis=0)
    known = np.flatnonzero(np.isfinite(map_c - around_c))
    coolest = known[np.argsort(around_c[known])[: len(known) // 4]]
    if len(coolest) < _LEAST_COOL_SENSORS:
        return None
    apart_c = (map_c - around_c)[coolest]
    deviation_c = 1.4 * float(np.median(np.abs(apart_c - np.median(apart_c))))
    return max(deviation_c, tuning.least_noise_c)


def _noise_between_readings_c(readings: Readings, tuning: TouchParameters) -> float:
    """The noise of a reading, from the smaller steps between readings, since some sensors climb."""
    soon_after = (np.diff(readings.sensors) == 0) & (np.diff(readings.seconds) < _SOON_S)
    steps_c = np.diff(readings.celsius)[soon_after]
    if len(steps_c) < tuning.least_sensors:
        return np.inf
    return max(float(np.quantile(np.abs(steps_c), 0.25)) / _QUARTILE_STEP, tuning.least_noise_c)


def _rises_c(readings: Readings) -> np.ndarray:
    """How far each reading is above the coolest that its sensor had been."""
    stepped_c = readings.celsius - 100.0 * readings.sensors  # restarts the minimum at each sensor
    return np.asarray(stepped_c - np.minimum.accumulate(stepped_c))


def _lift_s(readings: Readings, seen_s: float, least_c: float, tuning: TouchParameters) -> float:
    """When the warmest sensors peaked, if most of those that were read again went on to cool."""
    sensors, celsius, seconds = (values[readings.seconds >= seen_s] for values in readings)
    firsts, lasts = runs(sensors)
    peaks_c = np.maximum.reduceat(celsius, firsts)
    warm = (lasts > firsts) & (peaks_c >= np.quantile(peaks_c, 0.7))
    cooled = warm & (peaks_c - celsius[lasts] > least_c)
    if cooled.sum() < max(tuning.least_sensors / 2, warm.sum() / 2):
        return np.inf
    at_peak = celsius == np.repeat(np.where(cooled, peaks_c, np.nan), lasts - firsts + 1)
    return float(np.quantile(seconds[at_peak], 0.75))


def _has_leftover(
    readings: Readings,
    start_s: float,
    response: Response,
    room_c: float,
    noise_c: float,
    tuning: TouchParameters,
) -> bool:
    """Whether the plate held earlier heat. In a single touch all climb together, ever more slowly.

    A sensor breaks that rule if it began warm and stalled, if it began cold and overtook the rest,
    or if it began warm and then quickened.
    """
    firsts, lasts = runs(readings.sensors)
    ends = np.array([firsts, lasts])[:, lasts > firsts]
    first_c, last_c = readings.celsius[ends] - room_c
    height_c = _highest(readings, readings.celsius, tuning) - room_c
    first_share, last_share = response.climbed(np.maximum(readings.seconds[ends] - start_s, 1e-3))
    due_c = last_c * first_share / last_share  # the first reading, had it been this touch's doing
    warm = first_c > 4 * noise_c + height_c / 12
    lukewarm = warm & (last_c < 0.7 * height_c)
    stalled = lukewarm & (last_c - first_c < 0.4 * (last_c - due_c) - 2 * noise_c)
    overtaking = (last_c > height_c / 2) & (first_c < due_c / 2 - height_c / 20 - 2 * noise_c)
    last_map_c = np.bincount(readings.sensors[lasts], readings.celsius[lasts] - room_c, SENSORS)
    overtaking &= last_c > last_map_c[NEIGHBOURS].mean(axis=0)[readings.sensors[ends[1]]]  # no leak
    quickened = warm & (_sags_c(readings)[lasts > firsts] > 4 * noise_c + (last_c - first_c) / 10)
    quickened &= last_c - first_c > height_c / 5
    return bool(np.sum(stalled | overtaking | quickened) >= tuning.least_sensors / 2)


def _sags_c(readings: Readings) -> np.ndarray:
    """How far each sensor dips below the straight line from its first reading to its last."""
    sensors, celsius, seconds = readings
    firsts, lasts = runs(sensors)
    first, last = (np.repeat(ends, lasts - firsts + 1) for ends in (firsts, lasts))
    part = (seconds - seconds[first]) / np.maximum(seconds[last] - seconds[first], 1e-3)
    straight_c = celsius[first] + part * (celsius[last] - celsius[first])
    return np.asarray(np.maximum.reduceat(straight_c - celsius, firsts))


def _warmest_climb(readings: Readings, room_c: float, tuning: TouchParameters) -> bool:
    """Whether the warmest sensors climb. Where old heat only spreads, they can only fall."""
    firsts, lasts = runs(readings.sensors)
    first_c, last_c = readings.celsius[np.array([firsts, lasts])[:, lasts > firsts]] - room_c
    warmest = first_c + last_c > 0.7 * np.max(first_c + last_c, initial=0)
    return bool(np.sum(last_c[warmest] > first_c[warmest]) > tuning.warming_share * warmest.sum())


def _warms_as_a_whole(
    readings: Readings, room_c: float, noise_c: float, tuning: TouchParameters
) -> bool:
    """Whether most warm sensors climb. A finger beside an old print makes only a few do so."""
    firsts, lasts = runs(readings.sensors)
    first_c, last_c = readings.celsius[firsts] - room_c, readings.celsius[lasts] - room_c
    warm = (lasts > firsts) & (last_c > (_highest(readings, readings.celsius, tuning) - room_c) / 3)
    return bool(np.sum(last_c[warm] > first_c[warm] + noise_c) > tuning.warming_share * warm.sum())
