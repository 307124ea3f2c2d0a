"""How the features vary, for one hand and among people: covariances built from their causes.

A covariance of 58 features has 1,711 entries, far more than a site's few hands could estimate. So
each is a sum of a few matrices, one for each physical cause, and only their sizes are ever fitted.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from heatprint.camera.anatomy import KNUCKLES_MM, LENGTHS_MM
from heatprint.camera.features import (
    ALONG,
    AT_MM,
    DIGIT,
    IS_PLACE,
    IS_WIDTH,
    KIND,
    MISPLACEMENT,
    STANDARD_MM,
)
from heatprint.camera.parameters import (
    BetweenPeople,
    CameraParameters,
    PrintOfHand,
    WithinHand,
    WithinPrint,
)

WITHIN_CAUSES, BETWEEN_CAUSES = 8, 7

# How far off the standard hand may be laid: in x and y (mm), in angle, and in the log of its size.
# These are wide on purpose, so that no comparison depends on where it was laid.
_MISPLACEMENT_SPREADS = np.array([4.0, 4.0, 0.07, 0.07])
# The distances over which a bulge in the flesh, or the pressure on a print's pad, dies away.
_FLESH_MM, _BUILD_MM, _PAD_MM = 40.0, 35.0, 25.0
_HALF_HAND_MM = 90.0


class Covariances(NamedTuple):
    always: np.ndarray  # in every capture; no enrollment session shows these at their true size
    within: np.ndarray  # a matrix for each cause; the last is for prints only
    between: np.ndarray  # likewise, from person to person
    edge: np.ndarray  # the part of the first two that moves long stretches of edge together
    tilt: np.ndarray  # of a hand that is seen at a slant
    contact: np.ndarray  # of a print about the hand that left it


@lru_cache(maxsize=4)
def covariances(parameters: CameraParameters) -> Covariances:
    hand = parameters.within_hand
    always = (
        MISPLACEMENT.T @ _separate(_MISPLACEMENT_SPREADS) @ MISPLACEMENT
        + _shared(hand.swelling_mm * SWELLING)
        + _shared(_by_kind(size=hand.size_share))
    )
    within = np.array([*_within_hand(hand), _within_print(parameters.within_print)])
    between = np.array(_between_people(parameters.between_people))
    edge = _shared(hand.swelling_mm * SWELLING) + _taper_and_flare(hand)
    tilt = np.sum([_shared(hand.tilt_share * each) for each in _TILTS], axis=0)
    return Covariances(always, within, between, edge, tilt, _contact(parameters.print_of_hand))


def print_offsets(contact: PrintOfHand) -> np.ndarray:
    """By how much each feature of a print exceeds that of its hand, on average."""
    offsets_mm = -contact.shrinkage_mm * SWELLING
    offsets_mm[IS_WIDTH] -= contact.thumb_creases_mm + 4 * contact.finger_creases_mm
    return np.asarray(offsets_mm)


def _within_hand(hand: WithinHand) -> list[np.ndarray]:
    thumb = _thumb(hand)
    return [
        _taper_and_flare(hand) + _smooth(_by_kind(width=hand.width_mm) * thumb, _FLESH_MM),
        _separate(_by_kind(width=hand.width_noise_mm) * thumb),
        _separate(_by_kind(curve=hand.curve_mm)),
        _separate(_by_kind(reach=hand.reach_mm) * thumb),
        _separate(_by_kind(knuckle=hand.knuckle_mm)),
        _shared(_by_kind(valley=hand.web_stretch_mm)) + _separate(_by_kind(valley=hand.valley_mm)),
        _smooth(_by_kind(palm=hand.palm_mm), _FLESH_MM)
        + _separate(_by_kind(palm=hand.palm_noise_mm)),
    ]


def _taper_and_flare(hand: WithinHand) -> np.ndarray:
    """Half of a flare's variance is shared by all fingers, and half is each one's own."""
    flare = _shared(hand.flare_mm * _FLARE) * (1 + (DIGIT[:, None] == DIGIT)) / 2
    return np.asarray(_shared(hand.taper_mm * _TAPER) + flare)


def _within_print(mark: WithinPrint) -> np.ndarray:
    return np.asarray(
        _shared(mark.swelling_mm * SWELLING)
        + _shared(mark.taper_mm * _TAPER)
        + _smooth(_by_kind(width=mark.width_mm), _PAD_MM)
        + _separate(_by_kind(width=mark.width_noise_mm, curve=mark.curve_mm, reach=mark.reach_mm))
    )


def _contact(contact: PrintOfHand) -> np.ndarray:
    places_mm = _by_kind(
        curve=contact.curve_mm,
        reach=contact.reach_mm,
        knuckle=contact.knuckle_mm,
        valley=contact.valley_mm,
        palm=contact.palm_mm,
    )
    return np.asarray(
        _shared(contact.swelling_mm * SWELLING)
        + _smooth(_by_kind(width=contact.width_mm), contact.relief_mm)
        + _separate(places_mm)
    )


def _between_people(people: BetweenPeople) -> list[np.ndarray]:
    thumb = _thumb(people)
    return [
        _shared(_by_kind(size=people.size_share)),
        _shared(people.stoutness_share * STANDARD_MM + _by_kind(palm=people.stout_palm_mm)),
        _shared(people.breadth_share * IS_PLACE * AT_MM.real * ALONG.real)
        + _shared(_by_kind(reach=people.finger_length_mm)),
        _shared(people.taper_mm * _TAPER)
        + _smooth(_by_kind(width=people.width_mm) * thumb, _BUILD_MM),
        _separate(_by_kind(curve=people.curve_mm)),
        _separate(_by_kind(reach=people.reach_mm) * thumb),
        _separate(_by_kind(knuckle=people.knuckle_mm, valley=people.valley_mm))
        + _smooth(_by_kind(palm=people.palm_mm), _FLESH_MM),
    ]


def _by_kind(**values: float) -> np.ndarray:
    """A value for each feature, by its kind. Kinds that are not named get zero."""
    return np.array([values.get(kind, 0.0) for kind in KIND])


def _thumb(spreads: WithinHand | BetweenPeople) -> np.ndarray:
    """A factor for each feature, which is 1 for all but the thumb's."""
    factors = _by_kind(width=spreads.thumb_width_factor, reach=spreads.thumb_reach_factor)
    return np.where(DIGIT == 0, factors, 1.0)


def _shared(effects: np.ndarray) -> np.ndarray:
    """The covariance from one cause that moves every feature at once, each by its effect."""
    return np.outer(effects, effects)


def _smooth(spreads_mm: np.ndarray, over_mm: float) -> np.ndarray:
    """The covariance of features of one kind on one digit, which falls with their distance."""
    related = (KIND[:, None] == KIND) & (DIGIT[:, None] == DIGIT)
    closeness = np.exp(-np.abs(AT_MM[:, None] - AT_MM) / over_mm)
    return np.asarray(_shared(spreads_mm) * related * closeness)


def _separate(spreads_mm: np.ndarray) -> np.ndarray:
    """The covariance of independent errors."""
    return np.diag(spreads_mm**2)


def _distorted(move: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """What each feature gains when every point of the hand moves as `move` says."""
    widening = move(AT_MM + ALONG / 2) - move(AT_MM - ALONG / 2)
    return np.asarray(((IS_PLACE * move(AT_MM) + STANDARD_MM * widening) * ALONG.conj()).real)


# A slant stretches a hand across, shears it, and enlarges the end that is nearer the camera.
_TILTS = [
    _distorted(move)
    for move in (np.real, lambda at: 1j * at.conj(), lambda at: at * at.imag / _HALF_HAND_MM)
]
# What each feature gains when the whole edge moves out by a millimetre.
SWELLING = _by_kind(width=2, reach=1, valley=2, palm=1)
# A width's place along its digit, from -1 at the lowest station to 1 at the highest.
_TAPER = IS_WIDTH * (np.abs(AT_MM - KNUCKLES_MM[DIGIT]) / LENGTHS_MM[DIGIT] - 0.64) / 0.26
# And its share of a flare, from 1 at a finger's lowest station to 0 at its highest.
_FLARE = (IS_WIDTH & (DIGIT > 0)) * ((1 - _TAPER) / 2) ** 2
