"""Image files: 16-bit counts, and 8-bit pictures that show only what is warmer than what."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence, UnidentifiedImageError

from heatprint.errors import HeatprintError
from heatprint.readers import jpeg
from heatprint.readers.limits import MAX_FRAME_PIXELS, check_pixels, check_size, damaged
from heatprint.readers.units import Stated, from_counts, from_grid, named_unit, with_warning
from heatprint.recognition.captures import Footage

_FORMATS = ["PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP"]
_FILLER_BYTES = 64  # more than a JPEG's decoder reads ahead


def read_picture(data: bytes, stated: Stated) -> Footage:
    """The pixels themselves, whatever else the file may carry."""
    with _decoding():
        image = _open(data)
        deep, floating = image.mode.startswith(("I", "F")), image.mode == "F"
        description = str(image.getexif().get(ExifTags.Base.ImageDescription, "")) if deep else ""
        pages = _pages(image) if deep else _colours(data)
    if not deep:
        from heatprint.readers.false_colour import from_colours

        return from_colours(pages)
    if stated.unit or (floating and stated.kelvin_per_count is None):
        return _from_numbers(pages, description, stated)
    return from_counts(pages, stated)


def picture_shape(data: bytes) -> tuple[int, int]:
    """The rows and columns as stored, without decoding them."""
    with _decoding():
        return _open(data).size[::-1]


def camera_name(data: bytes) -> str:
    """The maker and model in a JPEG's EXIF data, if any."""
    with _decoding():
        exif = _open(data).getexif() if data.startswith(jpeg.MAGIC) else {}
        return f"{exif.get(ExifTags.Base.Make, '')} {exif.get(ExifTags.Base.Model, '')}"


def _from_numbers(pages: np.ndarray, description: str, stated: Stated) -> Footage:
    """Software that converts a camera's file to degrees saves them as floating-point pixels."""
    check_pixels(pages)
    footage = from_grid(pages, description.splitlines(), stated)
    if stated.unit or named_unit(description.splitlines()):
        return footage
    taken = "Celsius" if footage.radiometric else "relative"
    return with_warning(footage, f"it names no unit, and was taken as {taken}: --unit states it")


@contextmanager
def _decoding() -> Iterator[None]:
    with damaged("image"), warnings.catch_warnings(action="ignore"):  # about metadata
        yield


def _open(data: bytes) -> Image.Image:
    try:
        image = Image.open(io.BytesIO(data), formats=_FORMATS)
    except Image.DecompressionBombError as error:
        raise HeatprintError(f"too large: the limit is {MAX_FRAME_PIXELS:,} pixels") from error
    except UnidentifiedImageError as error:
        raise HeatprintError("a damaged or cut image, or a video") from error
    check_size(1, image.height, image.width)
    return image


def _pages(image: Image.Image) -> np.ndarray:
    """A TIFF's sequence of images, without any preview of another size."""
    size = image.size
    check_size(getattr(image, "n_frames", 1), image.height, image.width)
    return np.array([np.array(page) for page in ImageSequence.Iterator(image) if page.size == size])


def _colours(data: bytes) -> np.ndarray:
    """A JPEG that lacks only its end marker is whole if no pixel depends on what comes next."""
    try:
        return _decoded(data)
    except OSError:
        if not data.startswith(jpeg.MAGIC):
            raise
        one, other = (_decoded(data + byte * _FILLER_BYTES + jpeg.END) for byte in (b"\0", b"\xaa"))
        if not np.array_equal(one, other):
            raise
        return one


def _decoded(data: bytes) -> np.ndarray:
    return np.asarray(ImageOps.exif_transpose(_open(data)).convert("RGB"))
