"""The rise map: how strongly the hand drives each sensor, whenever that sensor was read.

A reading lies between what its sensor would show untouched and what it would show in full contact.
Its place between the two is the rise: 0 beside the hand and near 1 under it, in any room, on a
fresh plate or a warm one.
"""

import math
from typing import NamedTuple

import msgspec
import numpy as np

from heatprint.plate.geometry import POSITIONS_MM, SENSORS
from heatprint.plate.leftover import Leftover
from heatprint.plate.parameters import RiseParameters
from heatprint.plate.touch import Touch
from heatprint.recognition.captures import Unsuitable

# Stored maps and templates are in these units.
_AGE_ZERO_S = 3.0  # the time into the touch that a rise is quoted for
_MEAN_RISE = 0.85  # under the hand

_TIED_REACHES = (0.2, 0.8)  # the share of the way to the skin that a sensor on a board may go
_FINGERS = POSITIONS_MM[:, 1] < 80.0  # the sensors beyond the first peg
_FINGER_PADS = 0.85  # the quantile of their rises that stands for the fingers
_TOUCHED_PRECISION = 4  # a sensor read less well than this cannot be said to be touched


class RiseMap(msgspec.Struct, frozen=True, eq=False):
    """One value a sensor. The rise of a sensor that was not read is 0, and so is its precision."""

    rise: np.ndarray
    precision: np.ndarray  # 1 / the standard error of the rise
    age: np.ndarray  # when it was read: -2 at the touch, 0 after 3 s, and 2 in the end
    growth: np.ndarray  # the change of rise with age
    growth_precision: np.ndarray
    leftover: np.ndarray | None  # the earlier heat that was subtracted, in the units of the rise
    room_c: float
    warming: bool  # whether the sensors were seen to climb, as under a hand and not an old print
    faint: bool  # whether the contrast is so low that any refusal should be put down to it
    cool_fingers: bool = False  # whether it is low enough to explain a near miss
    # How many times more a difference in the skin's warmth counts, on a plate that was warm.
    amplification: np.ndarray | None = None
    free: float | None = None  # 1 if the sensors were seen to hang free, down to 0; not in 0.2.0
    touched_s: tuple[float, float] = (0.0, 0.0)  # from when to when, on the recording's clock
    pulse_sensor: bool = False  # whether the plate had one


class PlacedReadings(NamedTuple):
    """The readings taken under the hand, each as a rise."""

    sensors: np.ndarray
    held_s: np.ndarray  # since the touch
    rise: np.ndarray
    variance: np.ndarray
    base_error: np.ndarray  # the part of its error that all of a sensor's readings share
    leftover: np.ndarray
    amplification: np.ndarray
    contrast_c: float  # how far above the room full contact would take a free sensor


def place_readings(
    touch: Touch, leftover: Leftover, parameters: RiseParameters
) -> PlacedReadings | Unsuitable:
    """Divide each reading's climb by the climb that full contact would have made by then.

    Earlier heat is taken off first. A free sensor in full contact loses all of it as it settles.
    One on a board keeps the part by which the board, and not the hand, holds it.
    """
    during = touch.readings.seconds > leftover.base_s + 2 * parameters.landing_s
    if during.sum() < parameters.least_touched:
        return Unsuitable("too_few_sensors")
    sensors, celsius, seconds, base_c, base_s, untouched_c, error_c = (
        values[during] for values in (*touch.readings, *leftover)
    )
    excess_c = celsius - touch.room_c
    response, since_s = touch.response, seconds - base_s
    climbed = response.climbed(since_s)
    late = climbed > climbed.max() / 2
    # What full contact leaves of the earlier heat depends on the contrast, and the contrast on it.
    covered_c = base_c * (1 - response.settled(since_s))
    for _ in range(3 if touch.leftover else 1):
        heading_for_c = ((excess_c - covered_c) / climbed)[late]
        contrast_c = float(np.quantile(heading_for_c, parameters.full_contact_quantile))
        reach = np.clip(contrast_c / touch.skin_contrast_c, *_TIED_REACHES)
        by_board_c = touch.tied * untouched_c * (response.settled(since_s) - reach * climbed)
        covered_c = base_c * (1 - response.settled(since_s)) + by_board_c
    free_contrast_c = contrast_c / (1 - touch.tied * (1 - parameters.tied_reach))
    if free_contrast_c < parameters.least_contrast_c:
        return Unsuitable("low_contrast")
    span_c = np.maximum(covered_c + contrast_c * climbed - untouched_c, 0.02)
    # Earlier heat fades faster under the skin. Past firm contact, a higher rise is warmer skin.
    contact = ((excess_c - untouched_c) / span_c / parameters.firm_rise).clip(-0.3, 1)
    remains_c = untouched_c + contact * (covered_c - untouched_c)
    noise = np.hypot(touch.noise_c, error_c) / span_c
    mistiming = parameters.landing_s * response.pace_per_s(since_s) / climbed
    mistiming += touch.tied * parameters.jump_error * (1 - response.settled(since_s))
    return PlacedReadings(
        sensors=sensors,
        held_s=seconds - touch.start_s,
        rise=(excess_c - remains_c) / (contrast_c * climbed),
        variance=noise**2 + mistiming**2 + parameters.least_error**2,
        base_error=error_c / span_c,
        leftover=untouched_c / span_c,
        amplification=1
        + parameters.amplified_share * ((contrast_c * climbed / span_c).clip(1, 5) - 1),
        contrast_c=free_contrast_c,
    )


def fit_rise_map(
    touch: Touch, placed: PlacedReadings, pulse_sensor: bool, parameters: RiseParameters
) -> RiseMap | Unsuitable:
    """A weighted straight line of rise against age at each sensor, scaled to a standard mean.

    Age is a squashed time. A sensor changes most at first, so that against age it runs straighter.
    """
    sensors, age = placed.sensors, 4 * placed.held_s / (placed.held_s + _AGE_ZERO_S) - 2
    weight = np.bincount(sensors, 1 / placed.variance, SENSORS)

    def mean(values: np.ndarray) -> np.ndarray:
        return np.asarray(np.bincount(sensors, values / placed.variance, SENSORS) / (weight + 1e-9))

    mean_rise, mean_age = mean(placed.rise), mean(age)
    touched = (mean_rise > parameters.touched_rise) & (weight > _TOUCHED_PRECISION**2)
    if touched.sum() < parameters.least_touched:
        return Unsuitable("too_few_sensors")
    gain = mean_rise[touched].mean() / _MEAN_RISE
    leverage = weight * mean((age - mean_age[sensors]) ** 2)
    growth = weight * mean((age - mean_age[sensors]) * placed.rise) / (leverage + 1)
    rise = (mean_rise / gain).clip(-1, 3).astype(np.float16)
    repeated = 1 - 1 / np.maximum(np.bincount(sensors, minlength=SENSORS), 1)
    shared = repeated * mean(placed.base_error) ** 2  # which no number of readings averages out
    precision = (np.sqrt(weight / (1 + weight * shared)) * gain).astype(np.float16)
    fingers = rise[_FINGERS & (precision > 1)]
    fingers_c = placed.contrast_c
    if len(fingers) > parameters.least_touched:
        fingers_c *= float(np.quantile(fingers, _FINGER_PADS))
    if fingers_c < parameters.least_fingers_c:
        return Unsuitable("low_contrast")
    # A recording that starts late shows a board's creep alone, which looks like a free climb.
    missed_lags = max(touch.readings.seconds.min() - touch.start_s, 0) / touch.response.lag_s
    return RiseMap(
        rise=rise,
        precision=precision,
        age=mean_age.astype(np.float16),
        growth=(growth / gain).clip(-1, 1).astype(np.float16),
        growth_precision=(np.sqrt(leverage) * gain).astype(np.float16),
        leftover=(mean(placed.leftover) / gain).astype(np.float16) if touch.leftover else None,
        room_c=touch.room_c,
        warming=touch.warming,
        pulse_sensor=pulse_sensor,
        touched_s=(touch.start_s, float(touch.readings.seconds.max())),
        free=(1 - touch.tied) * math.exp(-2 * missed_lags**2),
        faint=placed.contrast_c < parameters.clear_contrast_c
        or fingers_c < parameters.clear_fingers_c
        or touch.skin_contrast_c < parameters.ample_fingers_c,
        cool_fingers=fingers_c < parameters.ample_fingers_c,
        amplification=(1 + mean(placed.amplification - 1)).astype(np.float16)
        if touch.leftover
        else None,
    )
