"""A hand's pattern of warm and cool skin, parted from how well each place touches.

Warmer skin and better contact both raise a sensor. But warmth only scales a sensor's curve, while
contact also changes its shape: a sensor in poor contact is still catching up when the others have
settled. So growth / rise measures contact alone, and whatever part of the rise does not go with it
is warmth. How strongly the two go together depends on the plate, and is learned from each template.
"""

import numpy as np

from heatprint.plate.geometry import POSITIONS_MM, smoothed
from heatprint.plate.parameters import PlateParameters
from heatprint.plate.ridge import Ridge

_INSIDE_RISES = (0.55, 0.7)  # from the first to the second, a sensor comes to count as inside
_WEIGHT = 3e3  # so high that the fit's prior hardly matters
_TRENDS = np.vander(POSITIONS_MM[:, 1] / 100 - 1, 4).T  # along the hand, as cold fingers make


def skin_pattern(rise: np.ndarray, growth: np.ndarray, parameters: PlateParameters) -> np.ndarray:
    """The logarithm of the skin's relative warmth, and 0 outside the hand.

    It is what remains of the rise after a regression on all that a cast would also give: the
    outline, and the contact. A hand has hollows and pads enough to fit that by.
    """
    rise = np.maximum(rise, 0.1)
    inside = inside_hand(rise)
    looseness = parameters.liveness.rise_per_growth * growth / rise
    near, far = smoothed(looseness), smoothed(looseness, 4)
    of_cast = np.array([np.ones_like(rise), rise - smoothed(rise), near, far, 5 * near**2])
    return _locally(_less(of_cast, np.log(rise) + looseness, inside), inside)


def pattern_strength(rise: np.ndarray, skin: np.ndarray) -> float:
    """The pattern's standard deviation inside the hand, apart from trends along it."""
    inside = inside_hand(rise)
    return float(np.average(_less(_TRENDS, skin, inside) ** 2, weights=inside**2 + 1e-9) ** 0.5)


def inside_hand(rise: np.ndarray) -> np.ndarray:
    """1 at sensors that lie well under the hand, falling to 0 at its outline and in hollows."""
    return np.asarray(np.interp(np.minimum(rise, smoothed(rise) + 0.1), _INSIDE_RISES, (0, 1)))


def _less(modes: np.ndarray, values: np.ndarray, inside: np.ndarray) -> np.ndarray:
    return np.asarray(values - Ridge.of(modes, _WEIGHT * inside**2, values).amounts() @ modes)


def _locally(values: np.ndarray, inside: np.ndarray) -> np.ndarray:
    return np.asarray(smoothed(values * inside) / (smoothed(inside) + 0.1))
