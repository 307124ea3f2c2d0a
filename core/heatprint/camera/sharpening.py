"""Undoing the spread of an old print.

Heat spreads sideways through a surface as a Gaussian whose variance grows in step with time. An old
print is therefore a fresh one under a Gaussian of the difference, whatever the surface, and that
difference can be read from how soft the fingertips have become.
"""

import cv2
import numpy as np

from heatprint.camera.closeup import MM_PER_PX, SIDE_PX
from heatprint.camera.hand import Hand
from heatprint.camera.parameters import Sharpening

RADIANS_PER_MM = np.pi * np.arange(SIDE_PX, dtype=np.float32) / (SIDE_PX * MM_PER_PX)


def sharpened(hand: Hand, sharpening: Sharpening) -> np.ndarray:
    """The close-up as it was when fresh, as far as its noise allows.

    This is a Wiener filter: each cosine wave is divided by the share of it that the spread has
    left, but is damped where that share sinks toward the noise.
    """
    if (blur_mm := hand.blur_mm) <= sharpening.fresh_blur_mm:
        return hand.closeup.image
    variance_mm2 = min(blur_mm, sharpening.most_blur_mm) ** 2 - sharpening.fresh_blur_mm**2
    left = left_by_spread(variance_mm2)
    damping = (sharpening.noise_factor * hand.noise / max(hand.contrast, 1e-9)) ** 2 + 1e-4
    gains = (1 + damping) * left / (left**2 + damping)
    image = hand.closeup.image
    return np.asarray(cv2.idct(cv2.dct(image - image.mean()) * gains.astype(np.float32)))


def left_by_spread(variance_mm2: float) -> np.ndarray:
    """The share of each of a close-up's cosine waves that a Gaussian blur leaves."""
    along = np.exp(-0.5 * variance_mm2 * RADIANS_PER_MM**2)
    return np.outer(along, along)
