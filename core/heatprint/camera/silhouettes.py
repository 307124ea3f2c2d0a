"""A hand redrawn on the standard hand's grid, where its frames can be compared cell by cell.

A placing is the 3 x 3 transform from that grid to a frame.
"""

import cv2
import numpy as np

from heatprint.camera.anatomy import PALM_CENTRE_MM, as_xy
from heatprint.camera.digits import FREE_MM
from heatprint.camera.hand import Hand
from heatprint.camera.stack import noise_of

CELL_MM = 2.5
GRID_SHAPE = (104, 100)
_CORNER_MM = -135 - 135j
_Y, _X = np.indices(GRID_SHAPE) * CELL_MM
_PLACES_MM = _CORNER_MM + _X + 1j * _Y
_FROM_PALM_MM = np.abs(_PLACES_MM - PALM_CENTRE_MM)
_PALM_MIDDLE = _FROM_PALM_MM < 22
PALM = _FROM_PALM_MM <= 50
_THUMB = (_PLACES_MM.real < -28) & (_PLACES_MM.imag < 72)
_PALM_AND_WRIST = (np.abs(_PLACES_MM - PALM_CENTRE_MM - 22j) < 66) & (_PLACES_MM.imag > 8) & ~_THUMB
HAND_ENDS_MM = np.array([[-100j, 80j]])  # the middle fingertip and the wrist
AHEAD_OF_THUMB = _PLACES_MM.imag < 10
_BEYOND_PALM = ~PALM & (_PLACES_MM.imag < 70)

SURELY = 0.7  # the change in a cell's silhouette that blur cannot make

_PAST_A_RIM = np.ones((2, 2), np.uint8)  # a change of contrast can widen fingers by one cell
_MARGIN_MM = 20.0  # around the open hand, within which its fingers are looked for
_FINGER_SHARES = (0.15, 3.0)  # of the palm's contrast: fingers are coldest, or warm up first
_FULL_SHARE = 0.8  # of the fingers' own contrast, from which a cell counts as wholly skin
_PAST_WEB_MM = 15.0
_MOST_HIDDEN_CELLS = 4
_MOST_CROSSED = 2  # digits, from which the hand is taken to be covered
_LEAST_SKIN_TO_NOISE = 6.0  # in fainter fingers, noise alone makes sure changes


class OpenHand:
    """The hand as it was first seen, and the regions around it, each a mask of the grid."""

    def __init__(self, frame: np.ndarray, hand: Hand) -> None:
        origin, right, down = hand.to_scene(_CORNER_MM + CELL_MM * np.array([0, 1, 1j]))
        axes = as_xy(np.array([right - origin, down - origin, origin])).T
        self.frame, self.placing = frame, np.vstack([axes, [0, 0, 1]])
        self.digits = hand.digits
        tips_mm = np.array([digit.tip_mm for digit in hand.digits.values()])
        ways = np.array([digit.direction for digit in hand.digits.values()])
        hull = _hull(np.append(tips_mm, PALM_CENTRE_MM + np.array([-40, 40, 45j])))
        self.around = grown(hull, _MARGIN_MM)
        self.fingers = self.around & _BEYOND_PALM
        self.gaps = grown(hull, 5) & (_PLACES_MM.imag < 50)
        self.ring = grown(hull, 2 * _MARGIN_MM) & ~self.around & _BEYOND_PALM
        # What closing leaves alone. The empty ring keeps a fist from sliding along its arm.
        empty = grown(hull, 50) & ~grown(hull, 10) & _BEYOND_PALM
        self.steady = _PALM_AND_WRIST | empty
        image = redrawn(frame, self.placing)
        self.background, self.contrast = self.levels(image)
        fingers = _values_at(image, tips_mm - 20 * ways)
        finger_share = quantile((fingers - self.background) / self.contrast, 0.25)
        self._full_share = _FULL_SHARE * float(np.clip(finger_share, *_FINGER_SHARES))
        skin = abs(self.contrast) * self._full_share
        self.silhouette = self.silhouette_of(image, self.background, self.contrast)
        # Taking a cover away would look like a movement, and so would noise.
        is_faint = skin < _LEAST_SKIN_TO_NOISE * noise_of(frame)
        self.is_clear = not is_faint and sum(map(self._is_crossed, hand.digits)) < _MOST_CROSSED

    def levels(self, image: np.ndarray) -> tuple[float, float]:
        """The background, and the palm's contrast with it. A camera's gain may change both."""
        background = quantile(image[self.ring], 0.5)
        return background, quantile(image[_PALM_MIDDLE] - background, 0.5) or 1e-9

    def silhouette_of(self, image: np.ndarray, background: float, contrast: float) -> np.ndarray:
        """1 on skin and 0 on the background, whether the hand is the warmer or the colder."""
        shares = np.where(np.isnan(image), 0, image - background) / (contrast * self._full_share)
        return np.asarray(np.clip(1.25 * shares - 0.25, 0, 1), np.float32)

    def _is_crossed(self, number: int) -> bool:
        """Whether something wider than a ring hides a stretch of this digit."""
        digit = self.digits[number]
        depths_mm = np.arange(0, FREE_MM[number] + _PAST_WEB_MM, CELL_MM)
        is_skin = (
            _values_at(self.silhouette, digit.tip_mm - depths_mm * digit.direction) > 1 - SURELY
        )
        return int(np.count_nonzero(~is_skin[is_skin.argmax() :])) > _MOST_HIDDEN_CELLS

    def vacated_mm2(self, silhouette: np.ndarray) -> float:
        """The area of finger that has become background."""
        return _area_mm2((self.silhouette - silhouette > SURELY) & self.fingers)

    def filled_mm2(self, silhouette: np.ndarray) -> float:
        """The area of the gaps between the fingers that has become skin."""
        filled = (silhouette - self.silhouette > SURELY) & self.gaps
        return _area_mm2(cv2.morphologyEx(filled.view(np.uint8), cv2.MORPH_OPEN, _PAST_A_RIM))

    def palm_misfit(self, silhouette: np.ndarray) -> float:
        """The share of the palm, the wrist and their surroundings that has changed."""
        return float(np.abs(silhouette - self.silhouette)[_PALM_AND_WRIST].mean())


def redrawn(frame: np.ndarray, placing: np.ndarray) -> np.ndarray:
    """The frame on the grid, with NaN beyond its edges."""
    flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, GRID_SHAPE[::-1]
    return cv2.warpPerspective(frame, placing, size, None, flags, cv2.BORDER_CONSTANT, (np.nan,))


def laid_back(silhouette: np.ndarray, motion: np.ndarray) -> np.ndarray:
    """The silhouette with this motion undone."""
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(
        silhouette, motion, GRID_SHAPE[::-1], None, flags, cv2.BORDER_REPLICATE
    )


def moved(points_mm: np.ndarray, motion: np.ndarray) -> np.ndarray:
    """Where a motion or a placing takes rows of points on the standard hand, as (column, row)."""
    return cv2.perspectiveTransform(in_cells(points_mm), motion)


def in_cells(points_mm: np.ndarray) -> np.ndarray:
    """Points of the standard hand as the grid's (column, row)."""
    return as_xy((points_mm - _CORNER_MM) / CELL_MM)


def grown(cells: np.ndarray, by_mm: float) -> np.ndarray:
    return cv2.distanceTransform((~cells).astype(np.uint8), cv2.DIST_L2, 3) * CELL_MM <= by_mm


def quantile(values: np.ndarray, share: float) -> float:
    """That quantile of the finite values, or zero if there is none."""
    known = np.sort(values[np.isfinite(values)])
    return float(known[round(share * (known.size - 1))]) if known.size else 0.0


def _values_at(image: np.ndarray, points_mm: np.ndarray) -> np.ndarray:
    x, y = in_cells(points_mm).T.round().astype(int)
    return np.asarray(image[y.clip(0, GRID_SHAPE[0] - 1), x.clip(0, GRID_SHAPE[1] - 1)])


def _area_mm2(cells: np.ndarray) -> float:
    return np.count_nonzero(cells) * CELL_MM**2


def _hull(points_mm: np.ndarray) -> np.ndarray:
    cells = in_cells(points_mm).round().astype(np.int32)
    return cv2.fillConvexPoly(np.zeros(GRID_SHAPE, np.uint8), cv2.convexHull(cells), (1,)) > 0
