"""Finger assignment: each digit's tip and direction, and where they put the standard hand."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from heatprint.camera.anatomy import KNUCKLES_MM, LENGTHS_MM, unit
from heatprint.camera.closeup import SIDE_PX, UPRIGHT
from heatprint.camera.frame import Frame
from heatprint.camera.segmentation import Segmentation

_LEAST_CELLS = 8  # of the outliner's map: about a fingertip's pad
_FREE_FROM = np.array([0.42, 0.24, 0.24, 0.24, 0.24])  # the share of a digit that its map omits
_ROUND_PATCH_PX2 = 300  # the second moment below which a patch has no direction of its own
_STRAY_MM = 6.0  # an end that lies this far off counts half
_WEIGHTS = np.array([0.08, 1.0, 1.0, 1.0, 0.8])  # a thumb may lie almost anywhere


class Tip(NamedTuple):
    point: complex
    direction: complex
    base: complex  # where the digit leaves the palm


@dataclass(frozen=True)
class Assignment:
    """Each digit that was seen, and where they put the standard hand, in a close-up's pixels."""

    tips: dict[int, Tip]  # by digit
    frame: Frame


def assign_fingers(segmentation: Segmentation) -> Assignment | None:
    """None unless at least two fingers show, which is the least that places a hand."""
    found = {digit: _tip(odds, digit) for digit, odds in enumerate(segmentation.digits)}
    tips = {digit: tip for digit, tip in found.items() if tip}
    return Assignment(tips, _fitted_frame(tips)) if len(tips.keys() - {0}) >= 2 else None


def _tip(odds: np.ndarray, digit: int) -> Tip | None:
    """The ends of the largest patch in a digit's map, along that patch's principal axis."""
    count, labels = cv2.connectedComponents((odds > 0).view(np.uint8))
    if count < 2:
        return None
    largest = 1 + np.bincount(labels.ravel())[1:].argmax() if count > 2 else 1
    rows, columns = np.divmod(np.flatnonzero(labels == largest), len(odds))
    if len(rows) < _LEAST_CELLS:
        return None
    cell_px = SIDE_PX / len(odds)
    points = (columns + 1j * rows + 0.5 + 0.5j) * cell_px - (0.5 + 0.5j)
    weights = np.tanh(odds[rows, columns] / 2)
    centre = weights @ points / weights.sum()
    outward = unit(centre - UPRIGHT.to_picture(KNUCKLES_MM[digit] + 20j))
    # Squaring doubles each angle, so that a patch's two ends add up. A round one points outward.
    direction = unit(np.sqrt(weights @ (points - centre) ** 2 + _ROUND_PATCH_PX2 * outward**2))
    direction *= np.sign((direction / outward).real) or 1
    along = ((points - centre) / direction).real
    base, point = centre + direction * np.array([along.min() - 1, along.max() + 1])
    return Tip(complex(point), complex(direction), complex(base))


def _fitted_frame(tips: dict[int, Tip]) -> Frame:
    """The shift, turn and scale that bring the standard digits' ends nearest to those seen.

    The standard digits are swung to the directions seen, so that spread does not move the frame.
    Each round weighs down the ends that the last one left far off, such as a bent finger's tip.
    """
    digits, frame = list(tips), UPRIGHT
    points, directions, bases = np.array(list(tips.values())).T
    seen, misses_mm = np.concatenate([points, bases]), np.zeros(2 * len(digits))
    for _ in range(3):
        bones_mm = LENGTHS_MM[digits] * directions / unit(np.array(frame.axis))
        model = (KNUCKLES_MM[digits] + [bones_mm, bones_mm * _FREE_FROM[digits]]).ravel()
        weights = np.tile(_WEIGHTS[digits], 2) / (1 + (misses_mm / _STRAY_MM) ** 2)
        seen_mean, model_mean = np.array([seen, model]) @ weights / weights.sum()
        centred = model - model_mean
        axis = weights @ ((seen - seen_mean) * centred.conj()) / (weights @ np.abs(centred) ** 2)
        frame = Frame(complex(seen_mean - axis * model_mean), complex(axis))
        misses_mm = np.abs(frame.to_hand(seen) - model)
    return frame
