"""Deformation modes: the ways in which one hand differs from itself between visits.

A mode says what one standard deviation of some change, such as a turn or cold fingers, does at each
sensor. A comparison may use any mixture of modes to explain a probe, and pays for the amounts that
it uses. No mode lengthens a finger or widens the palm, so a stranger cannot be bent into the owner.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from heatprint.plate.geometry import POSITIONS_MM
from heatprint.plate.parameters import DeformationParameters

HOME_MM = np.ascontiguousarray(POSITIONS_MM.T, np.float32)  # (2, SENSORS), with no deformation

_X, _Y = POSITIONS_MM.T
_WIDTH_MM, _LENGTH_MM = POSITIONS_MM.max(axis=0)
_NONE = np.zeros_like(_X)
_KNUCKLES_MM, _FINGER_MM = 110, 90  # where the pegs put the knuckles, and a finger's length
_TO_TIPS = np.clip((_KNUCKLES_MM - _Y) / _FINGER_MM, 0, None)  # 0 at the knuckles, 1 at the tips
_GREATEST_LOG_GAIN = 3
_KNOWN_BEYOND_MM = 1.5  # how far past the outermost sensors a template can be trusted


class PoseModes(NamedTuple):
    """The modes that alignment solves for. A pose lists their amounts, the movements first."""

    movements_mm: np.ndarray  # (modes, 2, sensors)
    warmths: np.ndarray  # (modes, sensors): the logarithm of a gain
    home_mm: np.ndarray  # (2, sensors)

    @property
    def size(self) -> int:
        return len(self.movements_mm) + len(self.warmths)

    def points_mm(self, pose: np.ndarray) -> np.ndarray:
        """Where on the template each sensor lies, for one pose or for a row of poses."""
        count = len(self.movements_mm)
        moved_mm = pose[..., :count] @ self.movements_mm.reshape(count, -1)
        return np.asarray(self.home_mm + moved_mm.reshape(*pose.shape[:-1], 2, -1))

    def gain(self, pose: np.ndarray) -> np.ndarray:
        """How many times warmer than the template the hand is at each sensor."""
        logs = pose[..., len(self.movements_mm) :] @ self.warmths
        return np.asarray(np.exp(logs.clip(-_GREATEST_LOG_GAIN, _GREATEST_LOG_GAIN)))

    def at(self, sensors: np.ndarray) -> "PoseModes":
        return PoseModes(*(values.take(sensors, axis=-1) for values in self))


@lru_cache(maxsize=8)
def pose_modes(spreads: DeformationParameters) -> PoseModes:
    fingers = _tents(_X - 6, _WIDTH_MM - 12, 6)  # strips along the plate, about a finger wide
    movements_mm = [
        (_NONE + spreads.shift_mm, _NONE),
        (_NONE, _NONE + spreads.shift_mm),
        (spreads.turn_rad * (_LENGTH_MM / 2 - _Y), spreads.turn_rad * (_X - _WIDTH_MM / 2)),
        *((spreads.spread_mm * finger * _TO_TIPS, _NONE) for finger in fingers),
        _thumb_swing(_X, 1) * spreads.thumb_mm,
        _thumb_swing(_WIDTH_MM - _X, -1) * spreads.thumb_mm,  # of a left hand
    ]
    warmths = [
        _NONE + spreads.warmth,
        spreads.finger_warmth * _TO_TIPS,
        spreads.tip_warmth * _TO_TIPS**2,
    ]
    return PoseModes(np.array(movements_mm, np.float32), np.array(warmths, np.float32), HOME_MM)


def on_the_plate(points_mm: np.ndarray) -> np.ndarray:
    """1 for each point of a template that its references could see, falling to 0 past the edge.

    A thumb or a little finger often hangs over the edge, and comes into view on another day.
    """
    x, y = points_mm
    beyond_mm = np.maximum(np.maximum(-x, x - _WIDTH_MM), np.maximum(-y, y - _LENGTH_MM))
    return np.asarray((1 - beyond_mm / _KNOWN_BEYOND_MM).clip(0, 1), np.float32)


def _thumb_swing(inward_mm: np.ndarray, side: int) -> np.ndarray:
    """Toward the palm and forward, growing from the thumb's root. The lengths outline a thumb."""
    beside_palm = np.clip((24 + 0.3 * (_Y - _KNUCKLES_MM) - inward_mm) / 10 + 0.5, 0, 1)
    reach = beside_palm * np.clip((_Y - 50) / 15, 0, 1) * np.clip((180 - _Y) / 60, 0, 1.6)
    return np.array([side * reach, -reach / 2])


def _thumb_cleft(inward_mm: np.ndarray) -> np.ndarray:
    """A bump over the gap between thumb and palm. The lengths say where the pegs put that gap."""
    across, along = (inward_mm - 20 - 0.1 * (_Y - 120)) / 6, (_Y - 122) / 16
    return np.asarray(np.exp(-(across**2 + along**2) / 2))


def _tents(values_mm: np.ndarray, length_mm: float, count: int) -> np.ndarray:
    """Evenly spaced triangular bumps that add up to 1."""
    peaks_mm = np.linspace(0, length_mm, count)[:, None]
    return np.asarray(np.maximum(1 - np.abs(values_mm - peaks_mm) * (count - 1) / length_mm, 0))


def _patches(across: int, along: int) -> np.ndarray:
    tents = _tents(_Y, _LENGTH_MM, along)[:, None] * _tents(_X, _WIDTH_MM, across)
    return np.asarray(tents.reshape(across * along, -1), np.float32)


WARMTH_PATCHES = _patches(4, 7)  # where the skin is warmer or cooler today
FINE_PATCHES = _patches(7, 12)  # the same in more detail
PRESSURE_PATCHES = _patches(3, 5)  # where the weight falls today
ALONG_THE_HAND = _tents(_Y, _LENGTH_MM, 12)  # bands across the plate
# The gap beside either thumb opens and closes, which no bending of a template can show.
THUMB_CLEFTS = (_thumb_cleft(_X) + _thumb_cleft(_WIDTH_MM - _X)).astype(np.float32)
# The fingers as a whole, and either thumb. A cast cools there first, much as a hand does.
COOLED_PARTS = np.array(
    [np.minimum(4 * _TO_TIPS, 1), _thumb_swing(_X, 1)[0], _thumb_swing(_WIDTH_MM - _X, 1)[0]],
    np.float32,
)
