"""Remembering presentations, so that a film of one is known when it is played again.

A hand is never spread twice in quite the same way with quite the same warmth. So a pose is known by
the angles between its digits and by the pattern of heat on its palm. Both are taken on the hand
itself, and the heat in its own units, so moving, turning, mirroring, scaling, cropping or warming
the picture changes neither, and nor does the speed of the film.

Of each measure only the remainder is kept, after division by a step that is about as large as its
change from visit to visit. The same film gives the same remainders. What tells one person from
another is in the quotients, which are thrown away. No length, time or name is kept either.
"""

import numpy as np

from heatprint.camera.anatomy import (
    DIGITS,
    DIRECTIONS,
    KNUCKLES_MM,
    LENGTHS_MM,
    PALM_CENTRE_MM,
    unit,
)
from heatprint.camera.hand import Hand
from heatprint.camera.skin import heat_pattern
from heatprint.support.packing import Format

REMEMBERED_POSES = 20_000
POSES: Format[np.ndarray] = Format("seen poses", 2, np.ndarray, checksummed=True)

_PLACES_MM = PALM_CENTRE_MM + (np.mgrid[-22:24:9, -28:27:9].T @ [1, 1j]).ravel()
_SMOOTHING_MM = 4.0
_ANGLES = len(DIGITS) - 1
_ANGLE_STEP_DEG = 16.0
_HEAT_STEP = 1.0  # in standard deviations of the pattern
_LEVELS = _UNKNOWN = 255  # a remainder is a byte

# Remainders are compared as points on a circle. Their agreement is the mean cosine between them:
# 1 for the same, and about 0 for another visit.
_UNKNOWN_AGREEMENT = 0.97
_ANGLE_AGREEMENTS = (0.88, 0.999)  # about 1.3° apart, and as near as two measurements can tell
# Two simulated visits of one person agree by `a` in their angles with the chance 0.3 (1 - a)², and
# by `h` in their heat with a chance below 10 to the power of -(h / 0.35)².
_ANGLE_CHANCE, _HEAT_SCALE = 0.3, 0.35
_NO_COINCIDENCE = 1e-7


class SeenPoses:
    """The latest poses in which open hands were held."""

    def __init__(self, poses: np.ndarray | None = None) -> None:
        empty = np.empty((0, _ANGLES + 2 * len(_PLACES_MM)), np.uint8)
        self.poses = empty if poses is None else poses
        self.added = 0

    def knows(self, pose: np.ndarray) -> bool:
        """Whether some pose is more like this one than two visits would ever be."""
        least, most = _ANGLE_AGREEMENTS
        angles = _cosines(self.poses[:, :_ANGLES], pose[:_ANGLES]).mean(axis=1).clip(max=most)
        heat = _cosines(self.poses[angles > least, _ANGLES:], pose[_ANGLES:])
        heat = heat.reshape(-1, 2, len(_PLACES_MM)).mean(axis=2).max(axis=1).clip(min=0)
        chances = _ANGLE_CHANCE * (1 - angles[angles > least]) ** 2
        return bool((chances * 0.1 ** ((heat / _HEAT_SCALE) ** 2) < _NO_COINCIDENCE).any())

    def add(self, pose: np.ndarray) -> None:
        self.poses = np.vstack([self.poses, pose])[-REMEMBERED_POSES:]
        self.added += 1


def pose_of(image_c: np.ndarray, hand: Hand) -> np.ndarray:
    """The remainders of the angles, and then of the heat.

    The heat is taken twice. The fingertips place it more exactly, but one may be cropped away.
    """
    directions_deg = np.full(len(DIGITS), np.nan)
    for number, digit in hand.digits.items():
        if np.isfinite(digit.tip_error_mm):
            directions_deg[number] = np.angle(1j * digit.direction, deg=True)
    steps = [np.diff(directions_deg) / _ANGLE_STEP_DEG]
    for places_mm in (_PLACES_MM, _placed_by_fingertips(hand)):
        pattern = heat_pattern(image_c, hand.frame, places_mm, _SMOOTHING_MM)
        steps.append(pattern / (_HEAT_STEP * pattern.std() + 1e-9))
    remainders = np.round(np.concatenate(steps) * _LEVELS) % _LEVELS
    return np.asarray(np.nan_to_num(remainders, nan=_UNKNOWN), np.uint8)


def _placed_by_fingertips(hand: Hand) -> np.ndarray:
    """The palm's places on a standard hand that is posed like this one, and laid on its tips."""
    fingers = [number for number in hand.digits if number]
    tips_mm, ways = np.transpose(
        [(hand.digits[n].tip_mm, hand.digits[n].direction) for n in fingers]
    )
    turn = unit(np.mean(ways / DIRECTIONS[fingers]))
    posed_mm = turn * KNUCKLES_MM[fingers] + LENGTHS_MM[fingers] * ways
    offsets_mm = posed_mm - posed_mm.mean()
    size = np.vdot(offsets_mm, tips_mm).real / np.vdot(offsets_mm, offsets_mm).real
    return np.asarray(tips_mm.mean() + size * (turn * _PLACES_MM - posed_mm.mean()))


def _cosines(poses: np.ndarray, pose: np.ndarray) -> np.ndarray:
    cosines = np.cos((poses.astype(np.float32) - pose) * np.float32(2 * np.pi / _LEVELS))
    return np.where((poses == _UNKNOWN) | (pose == _UNKNOWN), _UNKNOWN_AGREEMENT, cosines)
