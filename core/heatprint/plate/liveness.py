"""Whether a touch is a living hand's.

A cast copies where a hand touches, but it is evenly warm, and skin is not. Contact and temperature
both raise a sensor; contact also makes it level off sooner, which tells the two apart. So a
template yields its owner's pattern of warm and cool skin, and a probe must show that pattern.
"""

from typing import NamedTuple

import numpy as np

from heatprint.plate.geometry import POSITIONS_MM, smoothed
from heatprint.plate.play import FLUSHES, LEANS, WARMTHS
from heatprint.plate.registration import Overlay, register, ridge
from heatprint.plate.rise import RiseMap
from heatprint.plate.surface import Surface

# On a curve 1 - exp(-kt) near kt = 1, a change of k moves rise and growth in about this ratio.
_RISE_PER_GROWTH = 2.3
_ALONG = (POSITIONS_MM[:, 1] / 100 - 1).astype(np.float32)
_SKIN_C = 34.0
_LEAST_UNEVENNESS = 0.012


class Pattern(NamedTuple):
    share: float  # of the owner's pattern that the probe shows: 1 for the owner, 0 for a cast
    error: float

    def shown(self, last_look: bool) -> bool:
        """An early look must be sure, since a later one can still say yes."""
        needed = max(0.35, 2 * self.error)
        return self.share > (min(needed, 0.55) if last_look else needed + 0.05)


def could_be_alive(probe: RiseMap) -> bool:
    """What can be asked of any hand: it warms the plate, and is not one even slab."""
    weights = np.minimum(probe.precision.astype(np.float32) / 20, 1) ** 2
    density = smoothed(weights, 2)
    rise = smoothed(weights * probe.rise, 2) / (density + 1e-6)
    deep = (smoothed((rise > 0.6).astype(float), 3) > 0.97) & (density > 0.2)
    if deep.sum() < 60:
        return probe.warming
    trend = np.polynomial.Polynomial.fit(_ALONG[deep], rise[deep], 2)
    unevenness = np.median(np.abs(rise[deep] - trend(_ALONG[deep])))
    return probe.warming and bool(unevenness > _LEAST_UNEVENNESS)


def skin_pattern(rise: np.ndarray, growth: np.ndarray) -> np.ndarray:
    """The skin's relative warmth, inside the hand, less what a cast's outline would also give."""
    rise = np.maximum(rise, 0.1)
    inside = ((np.minimum(rise, smoothed(rise) + 0.1) - 0.55) / 0.15).clip(0, 1)
    warmth = np.log(rise) + _RISE_PER_GROWTH * growth / rise
    outline = np.array([np.ones_like(rise), _ALONG, *(rise - smoothed(rise, n) for n in (1, 3, 8))])
    normal, weighted = ridge(outline, 1e4 * inside**2)
    warmth -= np.linalg.solve(normal, weighted @ warmth) @ outline
    return smoothed(warmth * inside) / (smoothed(inside) + 0.1)


def pattern(probe: RiseMap, template: Surface) -> Pattern:
    """Fit rise and growth together, so that a change of contact is not taken for one of warmth."""
    laid = register(probe, template)
    # The same pattern is a smaller part of the rise in a colder room.
    scale = min(max(_SKIN_C - template.room_c, 5.0) / max(_SKIN_C - probe.room_c, 1.0), 2.0)
    warmth, contact, curve = _warmth_ways(laid, scale), _contact_ways(laid), _curve_ways(laid)
    ways = np.block(
        [
            [warmth, np.zeros_like(warmth)],
            [contact * (1 - (laid.age + laid.era) / 3), contact / -1.5],
            [np.zeros_like(curve), curve],
        ]
    )
    steep = (laid.slopes**2).sum(axis=0)  # where the least misplacement swamps the pattern
    leverage = (probe.growth_precision * laid.gain) ** 2 * template.seen
    weights = [
        laid.weights(np.sqrt(0.04**2 + 9 * steep)),
        leverage / (1 + leverage * (1e-4 + steep)),
    ]
    normal, weighted = ridge(ways, np.concatenate(weights))
    spread = np.linalg.solve(normal, np.eye(len(normal))[0])
    differences = np.concatenate([laid.difference, probe.growth / laid.gain - laid.growth])
    return Pattern(
        (1 + 100 * float(spread @ weighted @ differences)) / scale,
        100 * float(spread[0] ** 0.5) / scale,
    )


def _warmth_ways(laid: Overlay, scale: float) -> np.ndarray:
    sought = 100 * laid.skin  # so large that its prior does not count
    gains = np.vstack([sought, WARMTHS, 0.06 * scale * FLUSHES])
    return np.vstack([laid.expected * gains, *laid.doubts()])


def _contact_ways(laid: Overlay) -> np.ndarray:
    usual = np.average(laid.growth, weights=(laid.rise > 0.6) + 1e-6)
    yielding = laid.expected * (1 + 10 * smoothed(laid.growth - usual)).clip(0.2, 4)
    patches = [0.3 * laid.partial * LEANS, 0.15 * yielding * FLUSHES]
    return np.vstack([0.4 * laid.partial, 0.1 * yielding, *patches]).astype(np.float32)


def _curve_ways(laid: Overlay) -> np.ndarray:
    """What another lag, leak or moment of touch would add to the growth."""
    timing = laid.expected * np.array([np.ones_like(_ALONG), laid.age, _ALONG, _ALONG**2])
    return np.vstack([0.1 * timing, laid.bend, 0.3 * laid.growth, 0.1 * laid.partial])
