"""Plate recordings and camera footage as NumPy files, which any researcher can open."""

import io
from pathlib import Path
from typing import Any

import numpy as np

from heatprint.errors import HeatprintError
from heatprint.plate.geometry import SHAPE
from heatprint.readers.limits import (
    LEAST_SCALE,
    MAX_NUMBER,
    check_pixels,
    check_size,
    damaged,
)
from heatprint.readers.plate_arrays import (
    FROM_THE_START,
    PULSE_NAMES,
    checked_pulse,
    checked_readings,
)
from heatprint.readers.units import Stated, from_grid
from heatprint.recognition.captures import (
    Capture,
    CueRecord,
    Footage,
    Recording,
    SimulatedRecording,
)
from heatprint.support.disk import write_private

VERSION = 1
_NAMES = ("version", "celsius", "seconds", "frames", "radiometric", "mm_per_pixel", "simulated")
_CUE_NAMES = ("cue_delays_s", "seen_before")
ARRAY_NAMES = _NAMES + PULSE_NAMES + _CUE_NAMES  # any other array in a file is passed over
_MOST_CUES = 100


def save_capture(path: Path, capture: Capture, simulated: bool = False) -> None:
    """Write either kind of capture as an .npz file. With `simulated`, the file says so."""
    write_private(path, as_npz(capture, simulated))


def as_npz(capture: Capture, simulated: bool = False) -> bytes:
    """The contents of an .npz file that holds the capture."""
    arrays: dict[str, Any] = {
        name: value
        for name in (*_NAMES, *PULSE_NAMES)
        if (value := getattr(capture, name, None)) is not None
    }
    arrays["simulated"] |= simulated
    if isinstance(capture, Footage) and capture.cues:
        arrays |= {"cue_delays_s": capture.cues.delays_s, "seen_before": capture.cues.seen_before}
    np.savez(file := io.BytesIO(), version=VERSION, **arrays)
    return file.getvalue()


def read_array(data: bytes, stated: Stated) -> Footage:
    """An .npy file, which gives what the same numbers would give as a grid in text."""
    with damaged(".npy file"):
        array = np.load(io.BytesIO(data), allow_pickle=False)
    if array.shape[-2:] == SHAPE:
        raise HeatprintError(
            "a plate's readings need their times: save 'celsius' and 'seconds' as .npz"
        )
    if array.dtype.kind not in "iuf" or array.ndim not in (2, 3) or array.shape[-1] <= 4:
        raise HeatprintError(
            "an array must hold numbers, as (rows, columns) or (frames, rows, columns), "
            f"not {array.dtype.name} as {array.shape}"
        )
    frames = array if array.ndim == 3 else array[None]
    check_size(*frames.shape)
    check_pixels(frames)
    return from_grid(frames.astype(np.float32, order="C"), [], stated)


def read_arrays(data: bytes) -> Capture:
    """The plate recording or the camera footage in an .npz file."""
    arrays = _load(data)
    version = arrays.get("version", np.array(VERSION))
    if version.ravel().tolist() != [VERSION]:
        raise HeatprintError(
            f"recording format {str(version)[:20]} is not known to this Heatprint, "
            f"which reads format {VERSION}: upgrade it"
        )
    simulated = bool(np.any(arrays.get("simulated", False)))
    if {"celsius", "seconds"} <= arrays.keys():
        celsius, seconds = checked_readings(arrays["celsius"], arrays["seconds"])
        pulse = checked_pulse(arrays, seconds) if arrays.keys() & PULSE_NAMES else ()
        return (SimulatedRecording if simulated else Recording)(celsius, seconds, *pulse)
    if {"frames", "radiometric"} <= arrays.keys():
        return _footage(arrays, simulated)
    raise HeatprintError(
        "a plate recording needs the arrays 'celsius' and 'seconds', "
        "and a camera's needs 'frames' and 'radiometric'"
    )


def _load(data: bytes) -> dict[str, np.ndarray]:
    with damaged(".npz file"), np.load(io.BytesIO(data), allow_pickle=False) as file:
        arrays = {name: np.asarray(file[name]) for name in ARRAY_NAMES if name in file}
    for name, array in arrays.items():
        if array.dtype.kind not in "biuf" or (np.abs(array) > MAX_NUMBER).any():
            hint = f": {FROM_THE_START}" if name.endswith("seconds") else ""
            raise HeatprintError(f"{name!r} must hold finite numbers, up to {MAX_NUMBER:.0e}{hint}")
    return arrays


def _footage(arrays: dict[str, np.ndarray], simulated: bool) -> Footage:
    frames, seconds, scale = arrays["frames"], arrays.get("seconds"), arrays.get("mm_per_pixel")
    if frames.ndim != 3 or np.isnan(frames).any():
        raise HeatprintError("'frames' must be (frames, rows, columns), without NaN")
    check_size(*frames.shape)
    if seconds is not None and (seconds.shape != frames.shape[:1] or np.isnan(seconds).any()):
        raise HeatprintError("'seconds' must hold one time a frame")
    if scale is not None and not (scale.size == 1 and scale.item() >= LEAST_SCALE):
        raise HeatprintError("'mm_per_pixel' must be one positive number")
    return Footage(
        frames.astype(np.float32, copy=False),
        bool(arrays["radiometric"].all()),
        None if seconds is None else seconds.astype(float),
        None if scale is None else float(scale.item()),
        simulated,
        cues=_cues(arrays),
    )


def _cues(arrays: dict[str, np.ndarray]) -> CueRecord | None:
    if (delays_s := arrays.get("cue_delays_s")) is None:
        return None
    if delays_s.ndim != 1 or len(delays_s) > _MOST_CUES or np.isnan(delays_s).any():
        raise HeatprintError(f"'cue_delays_s' must list at most {_MOST_CUES} times, without NaN")
    return CueRecord(tuple(map(float, delays_s)), bool(np.any(arrays.get("seen_before", False))))
