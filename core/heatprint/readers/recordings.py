"""Plate recordings and camera footage as NumPy .npz files, which any researcher can open."""

import io
from pathlib import Path
from typing import Any

import numpy as np

from heatprint.captures import Capture, Footage, Recording
from heatprint.disk import write_private
from heatprint.errors import HeatprintError
from heatprint.plate.geometry import SHAPE
from heatprint.readers.limits import MAX_SCANS, check_size, damaged

VERSION = 1
_LARGEST = np.float64(1e10)  # above any temperature, and any date in seconds
_NAMES = ("version", "celsius", "seconds", "frames", "radiometric", "mm_per_pixel", "simulated")


def save_recording(path: Path, recording: Recording) -> None:
    _save(path, celsius=recording.celsius, seconds=recording.seconds)


def save_footage(path: Path, footage: Footage) -> None:
    _save(
        path,
        frames=footage.frames,
        radiometric=footage.radiometric,
        seconds=footage.seconds,
        mm_per_pixel=footage.mm_per_pixel,
        simulated=footage.simulated,
    )


def _save(path: Path, **arrays: Any) -> None:
    known = {name: array for name, array in arrays.items() if array is not None}
    file = io.BytesIO()
    np.savez(file, version=VERSION, **known)
    write_private(path, file.getvalue())


def read_arrays(data: bytes) -> Capture:
    arrays = _load(data)
    version = arrays.get("version", np.array(VERSION))
    if version.ravel().tolist() != [VERSION]:
        raise HeatprintError(
            f"recording format {str(version)[:20]} is not known to this Heatprint, "
            f"which reads format {VERSION}: upgrade it"
        )
    if {"celsius", "seconds"} <= arrays.keys():
        return _recording(arrays["celsius"], arrays["seconds"])
    if {"frames", "radiometric"} <= arrays.keys():
        return _footage(arrays)
    raise HeatprintError("not a plate recording, which needs the arrays 'celsius' and 'seconds'")


def _load(data: bytes) -> dict[str, np.ndarray]:
    with damaged(".npz file"), np.load(io.BytesIO(data), allow_pickle=False) as file:
        arrays = {name: np.asarray(file[name]) for name in _NAMES if name in file}
    for name, array in arrays.items():
        if array.dtype.kind not in "biuf" or (np.abs(array) > _LARGEST).any():
            raise HeatprintError(
                f"the array {name!r} must hold finite numbers, up to {_LARGEST:.0e}"
            )
    return arrays


def _recording(celsius: np.ndarray, seconds: np.ndarray) -> Recording:
    if celsius.shape[1:] != SHAPE or seconds.shape != celsius.shape:
        raise HeatprintError(
            f"'celsius' and 'seconds' must both be (scans, {SHAPE[0]}, {SHAPE[1]}), "
            f"not {celsius.shape} and {seconds.shape}"
        )
    if not 0 < len(celsius) <= MAX_SCANS:
        raise HeatprintError(f"a recording holds 1 to {MAX_SCANS:,} scans, not {len(celsius):,}")
    untimed = np.isnan(seconds)
    return Recording(np.where(untimed, np.nan, celsius).astype(float), seconds.astype(float))


def _footage(arrays: dict[str, np.ndarray]) -> Footage:
    frames, seconds, scale = arrays["frames"], arrays.get("seconds"), arrays.get("mm_per_pixel")
    if frames.ndim != 3 or np.isnan(frames).any():
        raise HeatprintError("'frames' must be (frames, rows, columns), without NaN")
    check_size(*frames.shape)
    if seconds is not None and (seconds.shape != frames.shape[:1] or np.isnan(seconds).any()):
        raise HeatprintError("'seconds' must hold one time a frame")
    if scale is not None and not (scale.size == 1 and scale.item() >= 1e-6):
        raise HeatprintError("'mm_per_pixel' must be one positive number")
    return Footage(
        frames.astype(np.float32, copy=False),
        bool(arrays["radiometric"].all()),
        None if seconds is None else seconds.astype(float),
        None if scale is None else float(scale.item()),
        bool(np.any(arrays.get("simulated", False))),
    )
