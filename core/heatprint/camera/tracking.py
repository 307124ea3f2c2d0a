"""Following one hand through a film by its palm, and noting how its fingers differ from at first.

This is quick enough for every frame, and believes what it sees. Whether a difference could be a
trick with something rigid is for `articulation` to say.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from heatprint.camera.alignment import refined, searched
from heatprint.camera.hand import Hand
from heatprint.camera.silhouettes import (
    GRID_SHAPE,
    HAND_ENDS_MM,
    OpenHand,
    in_cells,
    laid_back,
    moved,
    quantile,
    redrawn,
)

STILL_OPEN = 0.95  # the spread above which the fingers have not yet begun to close

_HAND_MIDDLE_MM = -10j
# The correlations from which the whole hand places it better than its palm, and may do so.
_SAME_SHAPE, _LIKE_SHAPE = 0.998, 0.985
_MISFIT_PER_CELL = 0.002  # what a motion must gain for each cell that it moves the hand
_WELL_PLACED = 0.06  # the misfit within which a palm is not looked for further away
_PALM_LOST = 0.3
_SEARCH_TURNS_DEG = (0, -14, 14, -30, 30)
_MOST_BACKGROUND_STEP = 0.3  # of the palm's contrast, from one frame to the next
_LEAST_CONTRAST_SHARE = 0.3  # of the palm's first contrast, below which it has gone
_MOST_FILLED_FRAMES = 2
_CURLS_MM2 = (2800.0, 3800.0, 1800.0)  # vacated: a curl shows best before it becomes a fist


class Sighting(NamedTuple):
    """The tracked hand in one frame. Areas are on the standard hand, whatever the real size."""

    frame: np.ndarray
    placing: np.ndarray
    spread: float  # the length of the fingers' edges: 1 as first seen, and about 0.4 for a fist
    vacated_mm2: float  # finger that has become background
    filled_mm2: float  # gap between fingers that has become skin

    @property
    def surroundings(self) -> tuple[slice, slice]:
        """The part of the frame that holds this hand, and has no room for another."""
        middle = (self.placing @ [*in_cells(np.array(_HAND_MIDDLE_MM)), 1])[1::-1]
        reach = GRID_SHAPE[0] / 2 * np.linalg.norm(self.placing[:2, :2], 2)
        low, high = ((middle + k * reach).clip(0, self.frame.shape).astype(int) for k in (-1, 1))
        return slice(low[0], high[0]), slice(low[1], high[1])


class HandTracker:
    """Follows the open hand that was found in one frame through the frames next to it, in order."""

    def __init__(self, frame: np.ndarray, hand: Hand) -> None:
        self.open = OpenHand(frame, hand)
        self._placing, self._background = self.open.placing, self.open.background
        self._open_edges = self._edges(self.open.silhouette)

    def follow(self, frame: np.ndarray) -> Sighting | None:
        """The hand in the next frame, or None if its palm is no longer to be found."""
        hand, image = self.open, redrawn(frame, self._placing)
        background, _ = hand.levels(image)
        warmest = quantile((image[::2, ::2] - background) / hand.contrast, 0.92)
        if warmest < _LEAST_CONTRAST_SHARE:
            return None
        motion = self._motion(
            hand.silhouette_of(image, background, hand.contrast * min(warmest, 1))
        )
        if motion is None:
            return None
        image = redrawn(frame, self._placing @ motion)
        background, contrast = hand.levels(image)
        hidden = abs((background - self._background) / hand.contrast) > _MOST_BACKGROUND_STEP
        if hidden or contrast / hand.contrast < _LEAST_CONTRAST_SHARE:
            return None
        self._placing, self._background = self._placing @ motion, background
        now = hand.silhouette_of(image, background, contrast)
        spread = self._edges(now) / self._open_edges
        return Sighting(frame, self._placing, spread, hand.vacated_mm2(now), hand.filled_mm2(now))

    def _motion(self, silhouette: np.ndarray) -> np.ndarray | None:
        """How the hand has gone since the last frame. Only an unchanged one may tilt or shrink."""
        hand = self.open
        fit = partial(refined, hand.silhouette, silhouette)
        fit_palm = partial(fit, hand.steady, cv2.MOTION_EUCLIDEAN)
        if (whole := fit(hand.around, cv2.MOTION_AFFINE, np.eye(3))).correlation > _SAME_SHAPE:
            return whole.motion

        def cost(motion: np.ndarray) -> float:
            """A palm fits nearly as well where it has not gone, so staying is preferred."""
            shifts = moved(HAND_ENDS_MM, motion) - in_cells(HAND_ENDS_MM)
            misfit = hand.palm_misfit(laid_back(silhouette, motion))
            return misfit + _MISFIT_PER_CELL * float(np.linalg.norm(shifts, axis=-1).mean())

        rigid = [whole.motion] if whole.correlation > _LIKE_SHAPE else []
        best = min(np.eye(3), fit_palm(np.eye(3)).motion, *rigid, key=cost)
        if cost(best) > _WELL_PLACED:
            far = searched((hand.silhouette - 0.5) * hand.steady, silhouette, _SEARCH_TURNS_DEG)
            best = min(best, fit_palm(far).motion, key=cost)
        return best if cost(best) < _PALM_LOST else None

    def _edges(self, silhouette: np.ndarray) -> float:
        return float(np.hypot(*np.gradient(silhouette))[self.open.fingers].sum()) + 1e-9


def most_telling(sightings: Sequence[Sighting]) -> list[int]:
    """Which few of these are likeliest to prove that the fingers moved, the likeliest first."""
    filled_mm2 = np.array([min(each.filled_mm2, each.vacated_mm2) for each in sightings])
    vacated_mm2 = np.array([each.vacated_mm2 for each in sightings])
    curled = [np.abs(vacated_mm2 - curl_mm2).argmin() for curl_mm2 in _CURLS_MM2]
    most_closed = np.argmin([each.spread for each in sightings])
    most, *next_most = np.argsort(-filled_mm2, kind="stable")[:_MOST_FILLED_FRAMES]
    return list(dict.fromkeys(map(int, [most, most_closed, *curled, *next_most])))
