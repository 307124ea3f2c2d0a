"""Telling a print from the surface under it, by how it fades.

What limits the undoing of a print's spread is everything else in the picture: the surface's own
pattern, and the offsets of the camera's pixels. Those stay, while the print dims and spreads. So
if an early picture is dimmed and spread to match a late one, their difference holds no print, and
shows what to take away from the early one.
"""

import cv2
import numpy as np

from heatprint.camera.parameters import Fading
from heatprint.camera.sharpening import RADIANS_PER_MM, left_by_spread

_SPREADS_MM2 = (0.0, 1.0, 2.0, 4.0, 7.0, 11.0, 16.0, 24.0, 36.0)  # tried from early to late
_AROUND_PX = 21  # the fading is measured on the print, and in a square of this side around it
_RADIANS2_PER_MM2 = np.add.outer(RADIANS_PER_MM**2, RADIANS_PER_MM**2)
# Two pictures are compared by features of about a finger's width, of which the print has most.
_BAND = left_by_spread(4.0) - left_by_spread(200.0)
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 25, 1e-4)
_LANDMARKS_PX = np.array([[60, 200, 140], [110, 60, 220], [1, 1, 1]])  # about thumb, ring and heel
_STILL_PX = 1.0


def without_surface(
    early: np.ndarray, late: np.ndarray, skin: np.ndarray, fading: Fading
) -> np.ndarray | None:
    """A print's early close-up without what stays until a late one. None if it did not fade."""
    waves, late_waves = (cv2.dct(each - each.mean()) for each in (early, _laid_on(late, early)))
    around = cv2.dilate(skin.view(np.uint8), np.ones((_AROUND_PX,) * 2)) > 0
    likeness, kept, spread_mm2 = _fitted(waves, late_waves, around)
    if likeness < fading.least_likeness or kept > fading.most_kept_share:
        return None
    left = kept * left_by_spread(spread_mm2)
    surface = late_waves - left * waves  # each of its waves is multiplied by 1 - left
    # As in a Wiener filter. A surface's long waves stand further above the noise than its short.
    damping = fading.damping * _RADIANS2_PER_MM2 / (_RADIANS2_PER_MM2 + fading.grain_mm**-2)
    gains = (1 - left) / ((1 - left) ** 2 + damping)
    return np.asarray(cv2.idct(waves - (gains * surface).astype(np.float32)))


def _laid_on(late: np.ndarray, early: np.ndarray) -> np.ndarray:
    """Undo a hand-held camera's slow turn and drift. A still one's pixels are left in place."""
    pattern, moved = (cv2.idct(cv2.dct(each) * _BAND)[::2, ::2].copy() for each in (early, late))
    start = np.eye(2, 3, dtype=np.float32)
    try:
        _, warp = cv2.findTransformECC(pattern, moved, start, cv2.MOTION_AFFINE, _STOP)
    except cv2.error:  # how OpenCV says that the two have nothing in common
        return late
    warp = warp * [1, 1, 2]  # from the half-size copies
    moves_px = (warp - np.eye(2, 3)) @ _LANDMARKS_PX
    if np.abs(moves_px).max() < _STILL_PX:
        return late
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(late, warp, late.shape, None, flags, cv2.BORDER_REPLICATE)


def _fitted(
    waves: np.ndarray, late_waves: np.ndarray, around: np.ndarray
) -> tuple[float, float, float]:
    """The best correlation of the two pictures, and the share kept and the spread that give it."""
    late = cv2.idct(late_waves * _BAND)[around]
    fits = []
    for spread_mm2 in _SPREADS_MM2:
        early = cv2.idct(waves * _BAND * left_by_spread(spread_mm2))[around]
        shared, own = float(early @ late), float(early @ early)
        fits.append(
            (shared / max(own * float(late @ late), 1e-30) ** 0.5, shared / own, spread_mm2)
        )
    return max(fits)
