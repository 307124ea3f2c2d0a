"""Where a print runs off its surface: a straight line, beyond which the hand left no mark."""

import cv2
import numpy as np

from heatprint.camera.anatomy import WRIST_MM, unit
from heatprint.camera.closeup import MM_PER_PX, SIDE_PX, UPRIGHT
from heatprint.camera.parameters import Outlining

_POINTS = np.add.outer(1j * np.arange(SIDE_PX), np.arange(SIDE_PX)).astype(np.complex64)
_ABOVE_WRIST = UPRIGHT.to_hand(_POINTS).imag < WRIST_MM - 15  # every print ends at its heel
_AHEAD_COSINE = 0.6  # between the fingers and the way out of a cut that crosses them
_ON_LINE_PX = 1.5
_SURFACE_CELLS = 6.0  # of four pixels each
_MARK_SHARE = 0.35  # of the way from the surface to the print's warmer parts


def cut_away(image: np.ndarray, skin: np.ndarray, outlining: Outlining) -> np.ndarray | None:
    """Which pixels of a close-up lie at the cut or beyond it, or None if the print is whole.

    `skin` is where the outliner expects the hand. The cut is the side of the mark's convex hull
    that has most of that beyond it, among the sides that the mark's own edge runs along.
    """
    if skin[::3, ::3].all() or not skin[::3, ::3].any():
        return None
    rise = (image - _surface(image, skin)) * skin
    rise *= np.sign(rise.sum())
    mark = rise > _MARK_SHARE * np.percentile(rise[::3, ::3][skin[::3, ::3]], 85)
    pieces, _ = cv2.findContours(mark.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    if not pieces:
        return None
    edge = np.concatenate(pieces)[:, 0]
    corners = cv2.convexHull(edge)[:, 0] @ [1, 1j]
    outward = unit(-1j * (np.roll(corners, -1) - corners))[:, None]

    def beyond_px(points: np.ndarray) -> np.ndarray:
        return np.asarray(((points - corners[:, None]) * outward.conj()).real)

    along_mm = MM_PER_PX * (beyond_px(edge @ [1, 1j]) > -_ON_LINE_PX).sum(axis=1)
    unmarked = _POINTS[::2, ::2][(skin & ~mark & _ABOVE_WRIST)[::2, ::2]]
    lost_mm2 = (2 * MM_PER_PX) ** 2 * (beyond_px(unmarked) > 2 * _ON_LINE_PX).sum(axis=1)
    lost_mm2 *= along_mm >= outlining.least_cut_mm
    # The outliner takes fingers that lack only their tips for short ones, but their ends are flat.
    flat_ends = (outward[:, 0].imag < -_AHEAD_COSINE) & (along_mm >= outlining.least_flat_ends_mm)
    lost_mm2 += flat_ends * outlining.least_lost_mm2
    if lost_mm2[side := lost_mm2.argmax()] < outlining.least_lost_mm2:
        return None
    beyond_mm = MM_PER_PX * ((_POINTS - corners[side]) * outward[side].conj()).real
    return np.asarray(beyond_mm > -outlining.cut_margin_mm)


def _surface(image: np.ndarray, skin: np.ndarray) -> np.ndarray:
    """The surface's own warmth, carried smoothly under the hand from around it."""
    bare = (~skin[::4, ::4]).astype(np.float32)
    total, weight = (
        cv2.GaussianBlur(x, (0, 0), _SURFACE_CELLS) for x in (image[::4, ::4] * bare, bare)
    )
    return cv2.resize(total / np.maximum(weight, 1e-12), skin.shape)
