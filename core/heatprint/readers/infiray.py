"""InfiRay's two formats, which Topdon, Vevor, Autel and Thermal Master cameras also write."""

import struct

import numpy as np

from heatprint.readers.jpeg import app_segments
from heatprint.readers.layout import counts_at, smoothest
from heatprint.readers.limits import check_size, damaged
from heatprint.readers.units import ZERO_C_K, Stated, from_counts, with_warning
from heatprint.recognition.captures import Footage

_JPEG_STEP_K = 1 / 64
_JPEG_HEADER = struct.Struct("<32xQ8xQ2xH")  # the preview's bytes, the counts' bytes, their width
_P2_PRO_LAYOUT = (98_304, 98_304, 256)  # the same, for files that misstate them

_IRG_HEADER = struct.Struct("<2sHIHHB")  # magic, its own length, pixels, rows, columns, a flag
_IRG_SIXTEENTHS, _IRG_TENTHS = b"\xca\xac", (b"\xba\xab", b"\x04\xa0")
_IRG_STEPS_K = (1 / 16, 1 / 10)
_IRG_SHORTEST_HEADER = 32
_ORDINARY_SCENE_C = (-40, 95)  # narrow enough that only one of the steps can give it


def read_infiray_jpeg(data: bytes, stated: Stated) -> Footage | None:
    """APP2 describes the images that the APP3 segments hold: a preview, and then the counts."""
    header = next((part for part in app_segments(data, 2) if part[4:10] == b"IJPEG\0"), None)
    if header is None:
        return None
    images = b"".join(app_segments(data, 3))
    for offset, size, width in (_JPEG_HEADER.unpack_from(header), _P2_PRO_LAYOUT):
        if width and size and size % (2 * width) == 0 and offset + size <= len(images):
            height = size // (2 * width)  # the header's own is often wrong
            counts = _either_way_up(images, offset, height, width)
            if np.percentile(counts, 1) > 0:  # the app fills unused space with zeros
                return from_counts(counts[None], stated, _JPEG_STEP_K)
    raise ValueError("they are missing or cut short")


def is_irg(data: bytes) -> bool:
    """Whether this is an IRG file. An unlisted model is known by the sizes in its header."""
    if data.startswith((_IRG_SIXTEENTHS, *_IRG_TENTHS)) and b"\0" in data[: _IRG_HEADER.size]:
        return True
    if len(data) < _IRG_SHORTEST_HEADER:
        return False
    _, start, pixels, rows, columns, _ = _IRG_HEADER.unpack_from(data)
    return bool(start >= _IRG_SHORTEST_HEADER and 0 < pixels == rows * columns <= len(data) // 3)


def read_irg(data: bytes, stated: Stated) -> Footage:
    """A header, an 8-bit preview, the counts, and perhaps a photograph."""
    with damaged("IRG file"):
        magic, start, pixels, rows, columns, flag = _IRG_HEADER.unpack_from(data)
        if pixels != rows * columns or start < _IRG_SHORTEST_HEADER:
            raise ValueError("the sizes in its header disagree")
        counts = _either_way_up(data, start + pixels, rows, columns)
    usual_k = 1 / 16 if magic == _IRG_SIXTEENTHS and flag != 1 else 1 / 10
    coldest_c, hottest_c = _ORDINARY_SCENE_C
    median = np.median(counts)
    fitting = (step for step in _IRG_STEPS_K if coldest_c < median * step - ZERO_C_K < hottest_c)
    fitting_k = next(fitting, None)
    known = magic in (_IRG_SIXTEENTHS, *_IRG_TENTHS)
    if stated.kelvin_per_count or (known and fitting_k == usual_k):
        return from_counts(counts[None], stated, usual_k)
    if fitting_k is None and known and median * usual_k - ZERO_C_K > 0:
        return from_counts(counts[None], stated, usual_k)  # a hot scene
    how = f"taken as {fitting_k} K, which gives an ordinary scene" if fitting_k else "unknown"
    return with_warning(
        from_counts(counts[None], stated, fitting_k),
        f"the step of this IRG file's counts is {how}: --kelvin-per-count states it",
    )


def _either_way_up(data: bytes, offset: int, rows: int, columns: int) -> np.ndarray:
    """Models differ in which side they name first, and an app may turn the image."""
    check_size(1, rows, columns)
    counts = counts_at(data, offset, rows, columns)
    return smoothest(counts, counts.reshape(columns, rows)) if min(rows, columns) > 1 else counts
