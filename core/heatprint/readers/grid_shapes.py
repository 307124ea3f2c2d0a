"""Whether a grid of numbers has the shape of an image, or is a list, a log or cut short."""

import re

import numpy as np

from heatprint.errors import HeatprintError
from heatprint.readers.layout import frame_width
from heatprint.readers.limits import check_size

MIN_SIDE = 3
_DECLARED_SIZE = re.compile(r"^(\d{1,5}) (\d{1,5})$")  # by Optris
_DECLARED_SIDE = re.compile(r"^Image(Width|Height)\W+(\d{1,5})$")  # by InfraTec
CAMERA_SHAPES = {(24, 32), (60, 80), (62, 80), (120, 160), (192, 256), (240, 320), (288, 384)}
CAMERA_SHAPES |= {(288, 382), (480, 640), (512, 640), (768, 1024)}  # rows and columns
_SMALL_SENSOR_PIXELS = (64, 192, 576, 768, 1024)
_ASPECTS = (5 / 4, 4 / 3)
_WIDEST_IMAGE = 4  # the longer side over the shorter


def unfolded(frames: np.ndarray) -> tuple[np.ndarray, tuple[str, ...]]:
    """A small sensor's log has a whole frame on each line. Gives those frames, and a warning."""
    lines = frames.reshape(-1, frames.shape[2])
    if (width := frame_width(lines)) is None:
        return frames, ()
    height, extra = divmod(lines.shape[1], width)
    if extra:
        raise HeatprintError(
            f"each line seems to hold a whole frame {width} pixels wide, but its "
            f"{lines.shape[1]} numbers do not fill whole rows: remove any that are not pixels"
        )
    return lines.reshape(-1, height, width), (
        f"each line was read as a whole frame of {width} x {height}",
    )


def check_shape(frames: np.ndarray, notes: list[str]) -> None:
    """Refuse a list, and a grid that is smaller than the text around it declares."""
    _, rows, columns = frames.shape
    check_size(*frames.shape)
    if rows > 20 * columns or min(rows, columns) < MIN_SIDE:
        raise HeatprintError(f"{rows} rows of {columns} numbers are a list, not an image")
    declared = {side[1]: int(side[2]) for side in map(_DECLARED_SIDE.search, notes) if side}
    for size in filter(None, map(_DECLARED_SIZE.search, notes)):
        if columns == int(size[1]) or rows == int(size[2]):  # or they are some other two numbers
            declared = {"Width": int(size[1]), "Height": int(size[2])}
    for side, name, found in (("Height", "rows", rows), ("Width", "columns", columns)):
        if found < declared.get(side, 0):
            raise HeatprintError(
                f"the grid is cut short: {found} {name} of the {declared[side]} declared"
            )


def odd_shape(rows: int, columns: int) -> tuple[str, ...]:
    """A warning for a shape that a cropped image may have, but that more often is a mistake."""
    for usual_rows, usual_columns in CAMERA_SHAPES | {size[::-1] for size in CAMERA_SHAPES}:
        if abs(rows - usual_rows) + abs(columns - usual_columns) == 1:
            return (
                f"the grid is {columns} x {rows}, where a camera gives {usual_columns} x "
                f"{usual_rows}: a {'column' if rows == usual_rows else 'row'} may be lost or added",
            )
    aspect = max(rows, columns) / min(rows, columns)
    if aspect > _WIDEST_IMAGE or (columns in _SMALL_SENSOR_PIXELS and aspect not in _ASPECTS):
        return (f"read as one image of {columns} x {rows}, though each line may be a frame",)
    return ()
