"""Whatever a Python program may pass as a capture: a path, an array, or a plate's two arrays."""

import io
import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from heatprint.errors import BadInput, HeatprintError
from heatprint.plate.geometry import SHAPE
from heatprint.readers import read_capture
from heatprint.readers.limits import LEAST_SCALE, MOST_SCALE
from heatprint.readers.recordings import ARRAY_NAMES, read_array, read_arrays
from heatprint.readers.units import Stated
from heatprint.recognition.captures import Capture, Footage, Recording
from heatprint.recognition.sensor import sensor_for

FilePath = str | os.PathLike[str]
Source = Capture | FilePath | np.ndarray | tuple[np.ndarray, np.ndarray] | Mapping[str, Any]


def as_capture(source: Source, mm_per_pixel: float | None = None) -> Capture:
    """The capture that `source` is, holds or names. What a reader had to assume is a warning."""
    if mm_per_pixel is not None and not LEAST_SCALE <= as_number(mm_per_pixel) <= MOST_SCALE:
        raise BadInput(f"mm_per_pixel must be a positive number, not {mm_per_pixel}")
    if isinstance(source, Footage | Recording):
        capture = _checked(source)
    else:
        capture = (
            _from_file(source) if isinstance(source, str | os.PathLike) else _from_arrays(source)
        )
        for warning in capture.warnings if isinstance(capture, Footage) else ():
            warnings.warn(warning, stacklevel=3)
    if isinstance(capture, Footage) and mm_per_pixel is not None:
        return msgspec.structs.replace(capture, mm_per_pixel=float(mm_per_pixel))
    return capture


def is_plate_pair(source: object) -> bool:
    """Whether this is one recording's `celsius` and `seconds`, and not two camera captures."""
    return (
        isinstance(source, tuple | list | np.ndarray)
        and np.iterable(source)
        and len(source) == 2
        and all(isinstance(part, np.ndarray) and part.shape[1:] == SHAPE for part in source)
    )


def as_path(path: FilePath) -> Path:
    """A string or a path as a Path. Anything else is a TypeError."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"a file is named by a string or a path, not by {type(path).__name__}")
    return Path(path)


def as_number(value: object) -> float:
    """A Python or NumPy number as a float. Text that spells a number is a TypeError."""
    if isinstance(value, bool) or not isinstance(value, int | float | np.integer | np.floating):
        raise TypeError(f"a number is needed, not the {type(value).__name__} {value!r:.40}")
    return float(value)


def _checked(capture: Capture) -> Capture:
    if not sensor_for(capture.kind).well_formed(capture):
        raise BadInput(f"the arrays of this {capture.kind} capture have the wrong shape or type")
    return capture


def _from_file(path: FilePath) -> Capture:
    try:
        return read_capture(Path(path))
    except HeatprintError as error:
        raise BadInput(f"{os.fspath(path)}: {error}") from error


def _from_arrays(source: Any) -> Capture:
    """Arrays go through the readers of NumPy's files, so that both meet the same checks."""
    file = io.BytesIO()
    if is_plate_pair(source):
        source = dict(zip(("celsius", "seconds"), source, strict=True))
    if isinstance(source, Mapping):
        arrays: dict[str, Any] = {
            name: _numbers(source[name]) for name in ARRAY_NAMES if source.get(name) is not None
        }
        np.savez(file, **arrays)
        return read_arrays(file.getvalue())
    if isinstance(source, tuple) and len(source) == 2:
        raise TypeError(
            f"a plate's (celsius, seconds) are two NumPy arrays of (scans, {SHAPE[0]}, {SHAPE[1]})"
        )
    if not isinstance(source, np.ndarray):
        raise TypeError(
            "a capture is a path, a NumPy array of camera frames, or a plate's "
            f"(celsius, seconds), not {type(source).__name__}"
        )
    if source.shape[-2:] == SHAPE:
        raise BadInput("a plate's readings need their times: pass (celsius, seconds)")
    np.save(file, _numbers(source))
    return read_array(file.getvalue(), Stated(None, None))


def _numbers(values: Any) -> np.ndarray:
    """A masked value was not read, which a capture says with NaN."""
    try:
        array = np.asanyarray(values)
    except ValueError as error:
        raise BadInput("the rows of a capture's array differ in length") from error
    if array.dtype.kind not in "biuf":
        raise TypeError(f"a capture's arrays hold numbers, not {array.dtype.name}")
    return np.asarray(
        np.ma.filled(array.astype(float), np.nan) if np.ma.is_masked(array) else array
    )
