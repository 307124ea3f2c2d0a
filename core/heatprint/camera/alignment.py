"""Laying one silhouette on another. Each motion is a 3 x 3 transform of (column, row, 1).

The work is done at half the resolution, which is four times as quick and still good to a cell.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import cv2
import numpy as np

_MOST_STRETCH = 2.5  # of a tilt or a change of distance
_SEARCH_CELLS = 16  # each way, at half the resolution
_ITERATIONS = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 5e-4)
_HALVED, _DOUBLED = np.diag([0.5, 0.5, 1]), np.diag([2.0, 2.0, 1])


class Fit(NamedTuple):
    """A motion, and how well it lays one silhouette on the other: 1 is perfectly."""

    correlation: float
    motion: np.ndarray


def searched(
    pattern: np.ndarray,
    silhouette: np.ndarray,
    turns_deg: Sequence[float],
    stretch: tuple[float, float] = (1.0, 1.0),
) -> np.ndarray:
    """Roughly, the turn and shift that best lay a pattern on a silhouette, however far it went.

    The pattern is first stretched by these factors, across and down.
    """
    coarse, small = np.pad(cv2.pyrDown(silhouette), _SEARCH_CELLS), cv2.pyrDown(pattern)
    middle, found = np.array(small.shape[::-1]) / 2, []
    for turn_deg in turns_deg:
        linear = cv2.getRotationMatrix2D((0, 0), turn_deg, 1)[:, :2] * stretch
        turn = np.column_stack([linear, middle - linear @ middle])
        turned = cv2.warpAffine(small, turn, small.shape[::-1])
        _, fit, _, at = cv2.minMaxLoc(cv2.matchTemplate(coarse, turned, cv2.TM_CCORR))
        turn[:, 2] += np.array(at) - _SEARCH_CELLS
        found.append((fit, np.vstack([turn, [0, 0, 1]])))
    return np.asarray(_DOUBLED @ max(found, key=lambda each: each[0])[1] @ _HALVED)


def refined(
    pattern: np.ndarray, silhouette: np.ndarray, part: np.ndarray, kind: int, start: np.ndarray
) -> Fit:
    """The motion near `start`, of one of OpenCV's kinds, that best fits one part of a pattern."""
    # OpenCV takes a mask only for the image that it moves, so it is asked for the way back.
    with suppress(cv2.error, np.linalg.LinAlgError):  # the two have nothing in common
        back = _HALVED @ np.linalg.inv(start) @ _DOUBLED
        back = (back / back[2, 2])[: 3 if kind == cv2.MOTION_HOMOGRAPHY else 2].astype(np.float32)
        mask = part[::2, ::2].astype(np.uint8)
        correlation, found = cv2.findTransformECC(
            cv2.pyrDown(silhouette), cv2.pyrDown(pattern), back, kind, _ITERATIONS, mask, 1
        )
        motion = np.linalg.inv(np.vstack([found, [0, 0, 1]])[:3])
        steps = np.array([np.eye(3)[:, :2] + np.divide(mask.shape[::-1], 2)])
        *axes, middle = cv2.perspectiveTransform(steps, motion)[0]
        most, least = np.linalg.svd(axes - middle, compute_uv=False)
        if 1 / _MOST_STRETCH < least <= most < _MOST_STRETCH:
            return Fit(correlation, _DOUBLED @ motion @ _HALVED)
    return Fit(0.0, start)
