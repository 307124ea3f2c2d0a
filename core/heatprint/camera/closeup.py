"""The close-up: the part of a scene around one hand, turned upright and brought to one size."""

from dataclasses import dataclass

import cv2
import numpy as np

from heatprint.camera import networks
from heatprint.camera.frame import Frame

SIDE_PX = 2 * networks.WINDOW_PX
MM_PER_PX = networks.WINDOW_MM / SIDE_PX
_CORNER_MM = networks.WINDOW_CORNER_MM - MM_PER_PX * (0.5 + 0.5j)
UPRIGHT = Frame(-_CORNER_MM / MM_PER_PX, 1 / MM_PER_PX)  # where a close-up means its hand to lie

_MOST_SHRINK = 1.7  # beyond this, sampling would skip pixels, so the scene is halved first


@dataclass(frozen=True)
class Closeup:
    """A square picture of one hand. A left one is mirrored, so that each shows a right hand."""

    image: np.ndarray
    seen: np.ndarray  # bytes: 1 where it lies inside the scene
    placement: Frame  # from its own pixels to the scene's

    def to_scene(self, points: np.ndarray) -> np.ndarray:
        return self.placement.to_picture(points)

    def in_scene(self, frame: Frame) -> Frame:
        """A frame of the close-up as a frame of the scene."""
        return self.placement.moved(frame.origin, frame.axis)


def close_up(image: np.ndarray, frame: Frame) -> Closeup:
    """The close-up of the hand that `frame` places in this image."""
    placement = frame.moved(_CORNER_MM, MM_PER_PX)
    matrix, shrink = placement.matrix, abs(placement.axis)
    while shrink > _MOST_SHRINK:
        image, matrix, shrink = cv2.pyrDown(image), matrix / 2, shrink / 2
    size, inverse = (SIDE_PX, SIDE_PX), cv2.WARP_INVERSE_MAP
    pixels = cv2.warpAffine(
        image, matrix, size, None, inverse | cv2.INTER_CUBIC, cv2.BORDER_REPLICATE
    )
    seen = cv2.warpAffine(np.ones(image.shape, np.uint8), matrix, size, None, inverse)
    return Closeup(pixels, seen, placement)


def values_at(
    image: np.ndarray,
    points: np.ndarray,
    border: int = cv2.BORDER_REPLICATE,
    interpolation: int = cv2.INTER_LINEAR,
) -> np.ndarray:
    """The image at points that may lie between pixels. BORDER_CONSTANT gives NaN outside it."""
    rows = points.reshape(-1, points.shape[-1] if points.ndim else 1)
    xy = np.ascontiguousarray(rows, np.complex64)[..., None].view(np.float32)
    values = cv2.remap(image, xy, None, interpolation, None, border, (np.nan,))
    return values.reshape(points.shape)
