"""The limits on a file's size, and the errors for a file that is too large or damaged.

Each reader checks the size that a file declares before it decodes it.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from heatprint.errors import HeatprintError

MAX_FILE_BYTES = 1 << 30
MAX_FRAME_PIXELS = 25_000_000
MAX_PIXELS = 1 << 28  # over all frames: 1 GiB as float32
MAX_NUMBER = np.float64(1e10)  # above any temperature, count, or date in seconds
LEAST_SCALE, MOST_SCALE = 1e-6, 1000  # millimetres to a pixel, or kelvin to a count
MAX_SCANS = 10_000
MAX_PULSE_SAMPLES = 2_000_000  # over an hour, at the fastest rate
MAX_TABLE_BYTES = 128 << 20  # text, or a workbook once unpacked


def check_size(frames: int, rows: int, columns: int) -> None:
    """Refuse an empty image, or footage with too many pixels to hold in memory."""
    if min(frames, rows, columns) < 1:
        raise HeatprintError("the file holds no pixels")
    if rows * columns > MAX_FRAME_PIXELS:
        raise HeatprintError(
            f"too large: {columns} x {rows} pixels, and the limit is {MAX_FRAME_PIXELS:,} a frame"
        )
    if frames * rows * columns > MAX_PIXELS:
        raise HeatprintError(
            f"too long: the limit is {MAX_PIXELS // (rows * columns):,} frames "
            f"of {columns} x {rows} pixels"
        )


def check_pixels(frames: np.ndarray) -> None:
    """Refuse pixels that are NaN, or too large to be a temperature or a sensor's count."""
    if not -MAX_NUMBER <= frames.min() <= frames.max() <= MAX_NUMBER:  # NaN fails too
        raise HeatprintError(f"the image has pixels that are not numbers within ±{MAX_NUMBER:.0e}")


@contextmanager
def damaged(what: str) -> Iterator[None]:
    """Turn any exception from a decoder into an error that says that the `what` is damaged.

    Decoders have no common exception: a bad byte surfaces as almost any type.
    """
    try:
        yield
    except HeatprintError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:120]
        raise HeatprintError(f"a damaged or cut {what}: {cause}") from error
