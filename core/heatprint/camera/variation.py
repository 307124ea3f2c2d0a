"""How the measures vary, for one hand and among people: covariances built from their causes."""

import numpy as np

from heatprint.camera.anatomy import KNUCKLES_MM, LENGTHS_MM
from heatprint.camera.gauges import (
    ALONG,
    AT_MM,
    DIGIT,
    IS_PLACE,
    IS_WIDTH,
    KIND,
    MISPLACEMENT,
    STANDARD_MM,
)


def _by_kind(**values: float) -> np.ndarray:
    return np.array([values.get(kind, 0.0) for kind in KIND])


def _shared(effects: np.ndarray) -> np.ndarray:
    """One cause, with its usual effect on each measure."""
    return np.outer(effects, effects)


def _smooth(spreads_mm: np.ndarray, over_mm: float) -> np.ndarray:
    """What measures of one kind on one digit share, the more the closer they are."""
    related = (KIND[:, None] == KIND) & (DIGIT[:, None] == DIGIT)
    closeness = np.exp(-np.abs(AT_MM[:, None] - AT_MM) / over_mm)
    return np.asarray(_shared(spreads_mm) * related * closeness)


def _separate(spreads_mm: np.ndarray) -> np.ndarray:
    return np.diag(spreads_mm**2)


# Pressure, a glove, blur and a print's narrower contact all move the whole edge in or out.
SWELLING = _by_kind(width=2, reach=1, valley=2, palm=1)

_THUMB = np.where(DIGIT == 0, 3.0, 1.0)  # it lies on its side, rolls, and turns about two joints
_TAPER = IS_WIDTH * (np.abs(AT_MM - KNUCKLES_MM[DIGIT]) / LENGTHS_MM[DIGIT] - 0.64) / 0.26

# What every comparison allows for. No enrollment session shows these at their true size.
ALWAYS = (
    MISPLACEMENT.T @ _separate(np.array([4.0, 4.0, 0.07, 0.07])) @ MISPLACEMENT
    + _shared(0.2 * SWELLING)
    + _shared(_by_kind(size=0.007))  # the distance to the camera
)

# From capture to capture of one hand. A site's references adjust the size of each cause.
WITHIN = np.array(
    [
        _shared(0.15 * _TAPER) + _smooth(_by_kind(width=0.26) * _THUMB, 40.0),
        _separate(_by_kind(width=0.15) * _THUMB),
        _separate(_by_kind(curve=0.18)),
        _separate(_by_kind(reach=0.7) * _THUMB**1.4),
        _separate(_by_kind(knuckle=1.0)),
        _shared(_by_kind(valley=0.9)) + _separate(_by_kind(valley=0.9)),  # webs stretch
        _smooth(_by_kind(palm=0.8), 40.0) + _separate(_by_kind(palm=0.4)),
        # Last, for prints only: the edge follows the pressure on each pad, and dips at creases.
        _shared(0.4 * SWELLING)
        + _shared(0.3 * _TAPER)
        + _smooth(_by_kind(width=0.5), 25.0)
        + _separate(_by_kind(width=0.3, curve=0.2, reach=0.3)),
    ]
)

# From person to person: about 5% in size and 2 to 5% in each proportion. Adjusted likewise.
BETWEEN = np.array(
    [
        _shared(_by_kind(size=0.055)),
        _shared(0.05 * STANDARD_MM + _by_kind(palm=1.0)),  # stout or slender
        _shared(0.03 * IS_PLACE * AT_MM.real * ALONG.real) + _shared(_by_kind(reach=2.2)),
        _shared(0.25 * _TAPER) + _smooth(_by_kind(width=0.5) * np.sqrt(_THUMB), 35.0),
        _separate(_by_kind(curve=0.25)),
        _separate(_by_kind(reach=1.9) * np.sqrt(_THUMB)),
        _separate(_by_kind(knuckle=0.7, valley=1.1)) + _smooth(_by_kind(palm=1.0), 40.0),
    ]
)
