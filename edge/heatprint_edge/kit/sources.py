"""What the kit can look at: a camera, a recorded file played at its own pace, or a simulation."""

import time
from collections.abc import Callable, Generator, Iterable
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from heatprint.camera.calibration import FlatField
from heatprint.camera.surfaces import SURFACES
from heatprint.errors import HeatprintError
from heatprint.readers import read_capture
from heatprint.recognition.captures import Footage
from heatprint.wire.video import CameraFault
from heatprint_edge.drivers.camera import Camera, CameraFrame
from heatprint_edge.drivers.video import is_relay
from heatprint_edge.kit.paperwork import Particulars
from heatprint_edge.store.calibrations import load_flat_field

_FRAME_S = 1 / 9

# Between frames comes None, or a fault's text, so that whoever is reading never waits long.
Frames = Generator[CameraFrame | str | None, None, None]


class Source(NamedTuple):
    """A stream of frames, and what a recording's header says about them."""

    origin: str
    frames: Frames
    radiometric: bool = True
    mm_per_pixel: float | None = None


def open_source(name: str | None, particulars: Particulars, flat_field: Path | None) -> Source:
    """Open what `--source` names: a device, a file or "simulated". None finds the camera."""
    if name is None or is_relay(name) or Path(name).is_char_device():
        field = load_flat_field(flat_field) if flat_field else None
        return Source("relay" if is_relay(name) else "camera", _live(name, field))
    if flat_field:  # the custody log would claim a correction that was never made
        raise HeatprintError("--flat-field applies only to a live camera")
    if name == "simulated":
        return _simulated(particulars.surface if particulars.surface in SURFACES else "plastic")
    try:
        return replay(read_footage(Path(name), particulars))
    except HeatprintError as error:
        raise HeatprintError(f"{name}: {error}") from error


def read_footage(path: Path, particulars: Particulars) -> Footage:
    """Read a camera's file, with the scale and units that the examiner stated."""
    footage = read_capture(
        path, particulars.mm_per_pixel, particulars.kelvin_per_count, particulars.unit
    )
    if not isinstance(footage, Footage):
        raise HeatprintError("a plate recording, and the kit works with cameras")
    return footage


def origin_of(footage: Footage) -> str:
    return "simulated" if footage.simulated else "file"


def replay(footage: Footage) -> Source:
    """Play footage once, at the pace at which it was recorded."""
    count = len(footage.frames)
    seconds = np.arange(count) * _FRAME_S if footage.seconds is None else footage.seconds
    frames = _paced(seconds - seconds[0], lambda index, _: footage.frames[index])
    return Source(origin_of(footage), frames, footage.radiometric, footage.mm_per_pixel)


def _live(device: str | None, flat_field: FlatField | None) -> Frames:
    with Camera(device, flat_field) as camera:
        yield camera.read()  # with no camera at the start, say so at once
        while True:
            try:
                yield camera.poll(0.2)
            except CameraFault as fault:
                yield str(fault)
                time.sleep(0.2)


def _simulated(surface: str) -> Source:
    """A print left ten seconds ago, by the same person every time."""
    from heatprint.simulation.camera import LEPTON, SimulatedCamera, trace_scene
    from heatprint.simulation.hands import Person, Visit

    rng = np.random.default_rng(0)
    scene = trace_scene(Person.random(0), Visit.random(rng, pegged=False), rng, surface, age_s=10)
    camera = SimulatedCamera(rng)
    frames = _paced(count(0.0, _FRAME_S), lambda _, at_s: camera.frame(scene, at_s))
    return Source("simulated", frames, mm_per_pixel=LEPTON.mm_per_pixel)


def _paced(seconds: Iterable[float], frame: Callable[[int, float], np.ndarray]) -> Frames:
    started_s = time.monotonic()
    for index, at_s in enumerate(seconds):
        while (wait_s := started_s + at_s - time.monotonic()) > 0:
            time.sleep(min(wait_s, 0.2))
            yield None
        yield CameraFrame(frame(index, at_s), started_s + float(at_s))
