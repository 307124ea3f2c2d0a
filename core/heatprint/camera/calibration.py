"""A camera's flat field: each pixel's deviation in front of something evenly warm."""

import cv2
import msgspec
import numpy as np

from heatprint.errors import HeatprintError
from heatprint.support.packing import Format

FRAMES = 32
_MAX_BAD = 0.02  # of the pixels
_BAD_OFFSET_C = 1.0
_MAX_SPREAD_C = 3.0  # a lens shades its corners by a degree or two
_MAX_EDGE_C = 0.4


class FlatField(msgspec.Struct, frozen=True, eq=False):
    offsets_c: np.ndarray  # float32 (rows, columns)
    bad: np.ndarray  # the pixels that are stuck, noisy or far off

    def apply(self, frame_c: np.ndarray) -> np.ndarray:
        if frame_c.shape != self.offsets_c.shape:
            raise HeatprintError("the flat field is another camera's: calibrate again")
        even_c: np.ndarray = frame_c - self.offsets_c
        even_c[self.bad] = cv2.medianBlur(even_c, 3)[self.bad]
        return even_c

    def to_bytes(self) -> bytes:
        return _FORMAT.dump(self)

    @staticmethod
    def from_bytes(data: bytes) -> "FlatField":
        return _FORMAT.load(data)


_FORMAT = Format("flat field", 2, FlatField, earlier=(1,), checksummed=True)


def is_flat_field(head: bytes) -> bool:
    """Whether a file that begins with these bytes is a saved flat field."""
    return _FORMAT.begins(head)


def flat_field(frames_c: np.ndarray) -> FlatField:
    """Measure the flat field on FRAMES frames of a card, a wall or the lens cap."""
    stuck = np.ptp(frames_c, axis=0) == 0
    frames_c = frames_c - np.median(frames_c, axis=(1, 2), keepdims=True)  # the camera drifts
    offsets_c = frames_c.mean(axis=0, dtype=np.float32)
    local_c = cv2.medianBlur(offsets_c, 5)
    _check_flat(local_c)
    noise_c = frames_c.std(axis=0)
    bad = stuck | (noise_c > 4 * np.median(noise_c)) | (abs(offsets_c - local_c) > _BAD_OFFSET_C)
    if bad.mean() > _MAX_BAD:
        raise HeatprintError(f"{bad.sum()} pixels are bad, or something moved in the view")
    return FlatField(offsets_c, bad)


def _check_flat(local_c: np.ndarray) -> None:
    """Refuse an uneven view, which would be printed in negative on every later frame."""
    edges_c = cv2.GaussianBlur(local_c, (0, 0), 1.5) - cv2.GaussianBlur(local_c, (0, 0), 8)
    if np.ptp(local_c) > _MAX_SPREAD_C or np.ptp(edges_c[8:-8, 8:-8]) > _MAX_EDGE_C:
        raise HeatprintError(
            f"the view is not even ({np.ptp(local_c):.1f} °C between its warmest and coldest "
            "parts): clear it, or fill it with a card at room temperature"
        )
