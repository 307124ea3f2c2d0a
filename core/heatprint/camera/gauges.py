"""The measures of a posed hand: where each is taken, and how it varies.

Every measure but the last is a length in millimetres, by which the hand differs from the standard
one. The last is the logarithm of the hand's real size.
"""

from typing import NamedTuple

import numpy as np

from heatprint.camera.anatomy import DIRECTIONS, KNUCKLES_MM, LENGTHS_MM, VALLEYS_MM, WIDTHS_MM

# Back from each tip. Counting from there, a width does not depend on finding the digit's base.
STATIONS_MM = [np.linspace(9, 36, 4)] + [np.linspace(0.1, 0.62, 7) * mm for mm in LENGTHS_MM[1:]]
# Weights on a finger's seven stations that see it curve, however it is turned or shifted.
CURVES = np.array([[5, 0, -3, -4, -3, 0, 5], [-4, 4, 4, 0, -4, -4, 4]]) / 12
PALM_EDGES_MM = np.array([-33 + 6j, -33 + 16j, 47 + 26j, 48 + 38j, 47 + 50j])


class Gauge(NamedTuple):
    kind: str
    digit: int  # for a valley, the digit before it; for the palm, the nearest one
    at_mm: complex  # on the standard hand
    along: complex  # the way that it is measured
    standard_mm: float = 0.0


def _gauges() -> list[Gauge]:
    tips_mm = KNUCKLES_MM + LENGTHS_MM * DIRECTIONS
    gauges = []
    for digit, ahead in enumerate(DIRECTIONS):
        for depth_mm in STATIONS_MM[digit]:
            width_mm = WIDTHS_MM[digit] * (0.82 + 0.36 * depth_mm / LENGTHS_MM[digit])
            at_mm = tips_mm[digit] - depth_mm * ahead
            gauges.append(Gauge("width", digit, at_mm, 1j * ahead, width_mm))
    fingers = range(1, 5)
    gauges += [Gauge("curve", k, tips_mm[k], 1j * DIRECTIONS[k]) for k in fingers for _ in CURVES]
    gauges += [Gauge("reach", k, tips_mm[k], DIRECTIONS[k]) for k in range(5)]
    gauges += [Gauge("knuckle", k, KNUCKLES_MM[k], 1j * DIRECTIONS[k]) for k in fingers]
    gauges += [Gauge("valley", k, VALLEYS_MM[k], -1j) for k in range(1, 4)]
    gauges += [Gauge("palm", 4 if at.real > 0 else 1, at, np.sign(at.real)) for at in PALM_EDGES_MM]
    return [*gauges, Gauge("size", -1, 0, 0)]


KIND, DIGIT, AT_MM, ALONG, STANDARD_MM = map(np.array, zip(*_gauges(), strict=True))

_IS_PLACE = np.isin(KIND, ["reach", "knuckle", "valley", "palm"])
_IS_WIDTH = KIND == "width"

# What each measure gains if the standard hand was laid over the real one a millimetre off in x or
# in y, a radian off, or too small by a factor of e.
MISPLACEMENT = np.array(
    [_IS_PLACE * (move * ALONG.conj()).real for move in (1, 1j, 1j * AT_MM, AT_MM)]
)
MISPLACEMENT[3] += STANDARD_MM - (KIND == "size")


def by_kind(**values: float) -> np.ndarray:
    return np.array([values.get(kind, 0.0) for kind in KIND])


def _shared(loadings: np.ndarray) -> np.ndarray:
    return np.outer(loadings, loadings)


def _smooth(spread_mm: np.ndarray, over_mm: float) -> np.ndarray:
    """Variation that measures of one kind on one digit share, the more the closer they are."""
    related = (KIND[:, None] == KIND) & (DIGIT[:, None] == DIGIT)
    closeness = np.exp(-np.abs(AT_MM[:, None] - AT_MM) / over_mm)
    return np.asarray(_shared(spread_mm) * related * closeness)


# A thumb lies on its side and rolls, and turns about two joints.
_THUMB = np.where(DIGIT == 0, 3.0, 1.0)
_TAPER = _IS_WIDTH * (np.abs(AT_MM - KNUCKLES_MM[DIGIT]) / LENGTHS_MM[DIGIT] - 0.64) / 0.26

# The covariance of one hand's measures from capture to capture.
WITHIN = (
    # Pressure, a glove, blur and a print's narrower contact all move the whole edge in or out.
    _shared(0.3 * by_kind(width=2, reach=1, valley=2, palm=1))
    + _shared(0.15 * _TAPER)
    + _shared(by_kind(valley=0.9))  # webs stretch as the fingers spread
    + _shared(by_kind(size=0.007))  # the distance to the camera
    + _smooth(by_kind(width=0.22) * _THUMB, 40.0)
    + _smooth(by_kind(palm=0.8), 40.0)
    + np.diag(by_kind(width=0.14, curve=0.3, reach=0.7, knuckle=1.0, valley=0.7, palm=0.4) * _THUMB)
    ** 2
)

# And from person to person: about 5% in size, and 2 to 5% in each proportion.
BETWEEN = (
    _shared(by_kind(size=0.055))
    + _shared(0.05 * STANDARD_MM + by_kind(palm=1.0))  # stout or slender
    + _shared(0.03 * _IS_PLACE * AT_MM.real * ALONG.real)  # broad or narrow
    + _shared(by_kind(reach=2.2))  # long or short in the finger
    + _shared(0.25 * _TAPER)
    + _smooth(by_kind(width=0.5) * np.sqrt(_THUMB), 35.0)
    + _smooth(by_kind(palm=1.0), 40.0)
    + np.diag(by_kind(width=0.1, curve=0.3, reach=1.9, knuckle=0.7, valley=1.1) * np.sqrt(_THUMB))
    ** 2
)
