"""Whether a touch is a living hand's.

A cast copies where a hand touches, but it is evenly warm, and skin is not. Contact and temperature
both raise a sensor; contact also makes it level off sooner, which tells the two apart. So a
template yields its owner's pattern of warm and cool skin, and a probe must show that pattern.
"""

from typing import NamedTuple

import numpy as np

from heatprint.plate.geometry import POSITIONS_MM, smoothed
from heatprint.plate.play import FLUSHES, LEANS, WARMTHS
from heatprint.plate.registration import Overlay, Ridge, register, ridge
from heatprint.plate.rise import RiseMap
from heatprint.plate.surface import Surface

# On a curve 1 - exp(-kt) near kt = 1, a change of k moves rise and growth in about this ratio.
_RISE_PER_GROWTH = 2.3
_ALONG = (POSITIONS_MM[:, 1] / 100 - 1).astype(np.float32)
_WARM_PLATE_GAIN = 1.3  # by about this much, earlier heat amplifies the skin's pattern
_FREE = 100.0  # a way scaled by this is fitted with no prior to speak of
_LEAST_UNEVENNESS = 0.012


class Pattern(NamedTuple):
    share: float  # of the owner's pattern that the probe shows: 1 for the owner, 0 for a cast
    error: float

    def shown(self, early: bool) -> bool:
        """A look at part of a touch is one of several chances, so it must be the surer."""
        if early:
            return self.share > max(0.62, 1.9 * self.error)
        return self.share > min(max(0.45, 0.8 * self.error), 0.7)


def could_be_alive(probe: RiseMap) -> bool:
    """What can be asked of any hand: it warms the plate, and is not one even slab."""
    weights = np.minimum(probe.precision.astype(np.float32) / 20, 1) ** 2
    density = smoothed(weights, 2)
    rise = smoothed(weights * probe.rise, 2) / (density + 1e-6)
    deep = (smoothed((rise > 0.6).astype(float), 3) > 0.97) & (density > 0.2)
    if deep.sum() < 60:
        return probe.warming
    trends = np.vander(_ALONG[deep], 3)
    unevenness = np.median(np.abs(rise[deep] - trends @ np.linalg.lstsq(trends, rise[deep])[0]))
    return probe.warming and bool(unevenness > _LEAST_UNEVENNESS)


def skin_pattern(rise: np.ndarray, growth: np.ndarray) -> np.ndarray:
    """The skin's relative warmth, inside the hand, less all that a cast would also give.

    That is the outline, and whatever goes with the growth. How much does depends on the plate's
    lag and leak, so it is fitted: only contact moves both, and a hand has hollows and pads enough.
    """
    rise = np.maximum(rise, 0.1)
    inside = ((np.minimum(rise, smoothed(rise) + 0.1) - 0.55) / 0.15).clip(0, 1)
    looseness = _RISE_PER_GROWTH * growth / rise
    near, far = smoothed(looseness), smoothed(looseness, 4)
    of_cast = np.array([np.ones_like(rise), rise - smoothed(rise), near, far, 5 * near**2])
    warmth = np.log(rise) + looseness
    warmth -= ridge(of_cast, 1e4 * inside**2, warmth).amounts() @ of_cast
    return np.asarray(smoothed(warmth * inside) / (smoothed(inside) + 0.1))


def pattern(probe: RiseMap, template: Surface) -> Pattern:
    """Fit rise and growth together, so that a change of contact is not taken for one of warmth."""
    normal, target = _joint_fit(probe, template, register(probe, template))
    spread = Ridge(normal, np.eye(len(normal))[0]).amounts()  # how the first amount may err
    share, error = 1 + _FREE * (spread @ target), _FREE * spread[0] ** 0.5
    amplified = 1.0 if probe.leftover is None else _WARM_PLATE_GAIN
    return Pattern(float(share / amplified), float(error / amplified))


def _joint_fit(probe: RiseMap, template: Surface, laid: Overlay) -> Ridge:
    """For the amounts of warmth, contact and curve. Rise and growth share those of contact."""
    warmth, contact, curve = _warmth_ways(laid), _contact_ways(laid), _curve_ways(laid)
    steep = (laid.slopes**2).sum(axis=0)  # where the least misplacement swamps the pattern
    of_rise = ridge(
        np.vstack([warmth, contact * (1 - 0.15 * (laid.era + laid.age))]),
        laid.weights(np.sqrt(0.04**2 + 30 * steep)),
        laid.difference,
    )
    leverage = (probe.growth_precision * laid.gain) ** 2 * template.seen
    of_growth = ridge(
        np.vstack([contact / -_RISE_PER_GROWTH, curve]),
        leverage / (1 + leverage * (0.01**2 + steep)),
        probe.growth / laid.gain - laid.growth,
    )
    after, before = (0, len(curve)), (len(warmth), 0)
    return Ridge(
        np.pad(of_rise.normal, after) + np.pad(of_growth.normal, before),
        np.pad(of_rise.target, after) + np.pad(of_growth.target, before),
    )


def _warmth_ways(laid: Overlay) -> np.ndarray:
    """The owner's pattern first, then all else that moves the rise and not its growth."""
    gains = np.vstack([_FREE * laid.skin, WARMTHS, 0.07 * laid.skin_scale * FLUSHES])
    return np.vstack([laid.expected * gains, *laid.timing_doubts(), *laid.leftover_doubts()])


def _contact_ways(laid: Overlay) -> np.ndarray:
    """Pressure changes the contact most where it is poor, and there the growth is highest."""
    usual = float(np.average(laid.growth, weights=(laid.rise > 0.6) + 1e-6))
    yielding = laid.expected * (1 + 40 * smoothed(laid.growth - usual)).clip(0.2, 4)
    patches = [0.3 * laid.partial * LEANS, 0.4 * yielding * FLUSHES]
    return np.vstack([0.1 * laid.partial, 0.1 * yielding, *patches])


def _curve_ways(laid: Overlay) -> np.ndarray:
    """What another lag, leak or moment of touch would add to the growth."""
    timing = laid.expected * np.array([np.ones_like(_ALONG), laid.age, _ALONG, _ALONG**2])
    return np.vstack([0.1 * timing, laid.bend, 0.3 * laid.growth, 0.1 * laid.partial])
