"""Places that may be a palm: the widest discs that fit inside the scene's warm regions."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

_WORKING_PX = 320
_MOST_PALMS = 10  # in one mask
_LEAST_RADIUS_PX = 5.0


class Palm(NamedTuple):
    centre: complex
    radius_px: float

    def resembles(self, other: "Palm") -> bool:
        near = abs(self.centre - other.centre) < 0.6 * self.radius_px
        return near and 0.8 < self.radius_px / other.radius_px < 1.25


def propose_palms(image: np.ndarray) -> Iterator[list[Palm]]:
    """A few candidates for each level of warmth, the likeliest level first."""
    shrink = int(np.ceil(max(image.shape) / _WORKING_PX))
    small = cv2.blur(image, (shrink, shrink))[shrink // 2 :: shrink, shrink // 2 :: shrink]
    if not small.size:  # a strip, thinner than one working pixel
        return
    for mask in _warm_masks(cv2.GaussianBlur(small, (0, 0), 1.0)):
        whole, joined = (_discs(_filled(region), shrink) for region in (mask, closed(mask)))
        in_pieces = whole and joined and joined[0].radius_px > 1.4 * whole[0].radius_px
        yield joined + whole if in_pieces else whole + joined


def split_level(values: np.ndarray) -> float:
    """Otsu's threshold: the level that best parts the values into two groups."""
    ordered = np.sort(values, axis=None).astype(float)
    if len(ordered) < 2:
        return np.inf
    below = np.arange(1, len(ordered))
    excess = np.cumsum(ordered - ordered.mean())[:-1]
    split = np.argmax(excess**2 / (below * below[::-1]))
    return float(ordered[split : split + 2].mean())


def over_background(image: np.ndarray, width_px: float) -> np.ndarray:
    """The image less everything warm that is wider than `width_px` each way."""
    coarse = cv2.blur(image, (5, 5))[2::4, 2::4]
    side = int(width_px / 4) | 1
    background = cv2.morphologyEx(coarse, cv2.MORPH_OPEN, np.ones((side, side), np.uint8))
    return np.asarray(image - cv2.resize(background, image.shape[::-1]))


def _filled(mask: np.ndarray) -> np.ndarray:
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(np.zeros_like(mask), contours, -1, (1,), cv2.FILLED)


def closed(mask: np.ndarray) -> np.ndarray:
    """The mask with gaps as wide as a print's hollow palm closed, if it shows about one hand."""
    reach_px = 0.13 * np.sqrt(np.count_nonzero(mask))
    grown = _depth(1 - mask) <= reach_px
    return np.asarray(_depth(grown.astype(np.uint8)) > reach_px, np.uint8)


def _warm_masks(image: np.ndarray) -> Iterator[np.ndarray]:
    if min(image.shape) < 2 * _LEAST_RADIUS_PX:
        return
    sample = image[::2, ::2]
    level = split_level(sample)
    yield (image > level).astype(np.uint8)
    # A faint print may differ less from its surface than one corner of that does from another.
    rise = over_background(image, 0.6 * min(image.shape))
    yield (rise > split_level(rise[::2, ::2])).astype(np.uint8)
    # Something hotter than the hand draws the first level above it; a warm backdrop, below.
    for part in (sample[sample <= level], sample[sample > level]):
        yield (image > split_level(part)).astype(np.uint8)


def _depth(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform(mask, cv2.DIST_L2, cv2.DIST_MASK_5)


def _discs(mask: np.ndarray, shrink: int) -> list[Palm]:
    depth = _depth(np.pad(mask, 1))[1:-1, 1:-1].copy()
    least_px = max(_LEAST_RADIUS_PX, 0.3 * depth.max())
    depth[depth < 0.9 * cv2.dilate(depth, np.ones((7, 7), np.uint8))] = 0  # keep the ridges
    discs: list[Palm] = []
    while len(discs) < _MOST_PALMS:
        _, radius, _, at = cv2.minMaxLoc(depth)
        if radius < least_px:
            break
        discs.append(Palm(complex(*at) * shrink, radius * shrink))
        cv2.circle(depth, at, round(1.5 * radius), (0,), cv2.FILLED)
    return discs
