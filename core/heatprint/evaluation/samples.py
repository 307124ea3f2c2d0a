"""A study's files, each read once and reduced to what every method needs of it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from heatprint.errors import HeatprintError
from heatprint.evaluation.door_trials import UNREADABLE
from heatprint.plate.touch import find_touch
from heatprint.recognition.captures import Capture, Footage, Kind, Recording, Unsuitable
from heatprint.recognition.methods.hemd import Hemd
from heatprint.recognition.methods.mrmr import MrmrKnn, MrmrSvm
from heatprint.recognition.methods.posed_hemd import PosedHemd
from heatprint.recognition.methods.raw_maps import SCAN_S, raw_map
from heatprint.recognition.methods.rise import Rise
from heatprint.recognition.methods.subspace import Pca, PcaLda
from heatprint.recognition.model import AnyMethod, Features
from heatprint.recognition.sensor import sensor_for

COMPARED: dict[Kind, tuple[AnyMethod, ...]] = {  # the default first
    "plate": (Rise(), PcaLda(), Pca(), MrmrKnn(), MrmrSvm()),
    "camera": (PosedHemd(), Hemd()),
}
_MOST_MAPS = 24


@dataclass(frozen=True)
class Sample:
    """What is kept of a file once it has been read: each method's features, or the error."""

    kind: Kind | None  # None if the file could not be read
    features: dict[str, Features | Unsuitable] = field(default_factory=dict)  # by method
    maps: np.ndarray | None = None  # the plate paper's, for as long as the recording lasts
    simulated: bool = False
    error: str = ""
    warnings: tuple[str, ...] = ()
    notes: Any = None  # the sensor's, for the liveness check at the door

    def under(self, method: AnyMethod) -> Features | Unsuitable:
        return self.features.get(method.name, Unsuitable(UNREADABLE))


def read_sample(read: Callable[[], Capture]) -> Sample:
    try:
        capture = read()
    except HeatprintError as error:
        return Sample(None, error=str(error))
    features = {method.name: method.extract(capture) for method in COMPARED[capture.kind]}
    if isinstance(capture, Footage):
        notes = sensor_for("camera").notes(capture)
        return Sample("camera", features, None, capture.simulated, "", capture.warnings, notes)
    return Sample("plate", features, _maps(capture), capture.simulated)


def _maps(recording: Recording) -> np.ndarray | None:
    touch = find_touch(recording)
    if isinstance(touch, Unsuitable):
        return None
    count = round((np.nanmax(recording.seconds) - touch.start_s) / SCAN_S)
    return np.array([raw_map(recording, touch, k) for k in range(np.clip(count, 1, _MOST_MAPS))])
