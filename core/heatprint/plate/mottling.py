"""How unevenly warm a hand is, from one touch and with no template. Skin is mottled; a cast is not.

Uneven contact makes a map uneven too, but it also changes how late each sensor is, and warmth does
not. So the part of the map that goes with that lateness is taken out. Lateness is measured with
much noise, which would make a plain regression take out too little. Neighbouring sensors share
their skin and contact but not their noise, so every variance here is one between neighbours.
"""

import numpy as np

from heatprint.plate.deformation import ALONG_THE_HAND, COOLED_PARTS
from heatprint.plate.geometry import NEIGHBOURS, SENSORS, smoothed
from heatprint.plate.parameters import PlateParameters
from heatprint.plate.registration import skin_contrast_c
from heatprint.plate.ridge import Ridge
from heatprint.plate.rise import RiseMap
from heatprint.plate.skin import inside_hand

_READ_PRECISION, _TIMED_PRECISION, _AMPLE_PRECISION = 3, 5, 20  # of a rise, and twice of a growth
_LEAST_SENSORS = 150  # inside the hand, with a growth
_WEIGHT = 3e3  # so high that the fit's prior hardly matters
_TRENDS_SHARE = 0.7  # of the noise that each trend absorbs, which neighbours then seem to lack


def mottling_c(probe: RiseMap, parameters: PlateParameters) -> float | None:
    """The standard deviation of the warmth inside the hand, or None if the touch cannot tell.

    Whatever a cast comes by as it cools is left out: any trend along the hand, and a cool thumb.
    """
    read = probe.precision > _READ_PRECISION
    rise = _at_one_age(probe, read)
    inside = inside_hand(rise) * read * (probe.growth_precision > _TIMED_PRECISION)
    if inside.sum() < _LEAST_SENSORS:
        return None
    outside = (rise < parameters.rise.touched_rise).astype(float)
    rims = smoothed(outside), smoothed(outside, 4)
    trends = np.vstack([ALONG_THE_HAND, COOLED_PARTS[1:], *rims, *_timings(probe)])
    level_and_lateness = [np.log(rise), probe.growth / rise]
    left = np.array(
        [v - Ridge.of(trends, _WEIGHT * inside, v).amounts() @ trends for v in level_and_lateness]
    )
    absorbed = _TRENDS_SHARE * len(trends) / inside.sum() * (left * inside) @ left.T / inside.sum()
    (level, both), (_, lateness) = _between_neighbours(left, inside) + absorbed
    slope = np.clip(-both / max(lateness, 1e-9), *parameters.liveness.rises_per_growth)
    variance = max(level + 2 * slope * both + slope**2 * lateness, 0.0)
    with_noise = np.average((left[0] + slope * left[1]) ** 2, weights=inside)
    error = abs(with_noise - variance) / np.sqrt(inside.sum())
    found_c, doubt_c = np.sqrt([variance, error]) * skin_contrast_c(probe.room_c, parameters)
    return float(found_c) if doubt_c < parameters.liveness.mottling_doubt_c else None


def _timings(probe: RiseMap) -> list[np.ndarray]:
    """When and how often each sensor was read, each scaled to about 1. No curve fits all times."""
    age = probe.age.astype(float)
    return [age, age**2, age**3 / 2, probe.growth_precision / 30, probe.precision / 100]


def _at_one_age(probe: RiseMap, read: np.ndarray) -> np.ndarray:
    """The rise at the readings' mean age, with unread sensors filled in from their neighbours."""
    timed = read * np.minimum(probe.growth_precision.astype(float) / _AMPLE_PRECISION, 1) ** 2
    rise = np.where(read, probe.rise, _local_mean(probe.rise, read * 1.0))
    age = probe.age - np.average(probe.age, weights=read * rise.clip(0) + 1e-9)
    return np.asarray(np.maximum(rise - _local_mean(probe.growth, timed) * age, 0.1))


def _local_mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.asarray(smoothed(values * weights) / (smoothed(weights) + 1e-6))


def _between_neighbours(maps: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The covariance of each map at a sensor with each map at that sensor's neighbours."""
    pairs = weights * weights[NEIGHBOURS] * (np.arange(SENSORS) != NEIGHBOURS)
    return np.asarray(maps @ (maps[:, NEIGHBOURS] * pairs).sum(axis=1).T / pairs.sum())
