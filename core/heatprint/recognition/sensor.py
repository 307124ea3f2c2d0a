"""What recognition needs from each kind of sensor, beyond a method that compares its captures.

The hardware side, which opens, calibrates and watches a sensor at a door, is the terminal's
`SensorDevice`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from pkgutil import resolve_name
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from heatprint.recognition.captures import (
    Capture,
    Footage,
    Kind,
    Liveness,
    Presentation,
    Unsuitable,
)
from heatprint.recognition.differences import Differences
from heatprint.recognition.model import AnyMethod, Features, Model, Template, extract

C = TypeVar("C", bound=Capture)

EARLY_REJECT_POINTS = 5.0  # no later look would lift a score from below this to a match

# Named as text, so that a plate door never loads the camera's libraries.
_SENSORS: dict[Kind, str] = {
    "plate": "heatprint.plate.sensor:PlateSensor",
    "camera": "heatprint.camera.sensor:CameraSensor",
}


class BestMatch(NamedTuple):
    """How a probe compared with its best template, as far as the liveness check needs to know."""

    template: Template
    points: float
    matched: bool
    early: bool  # whether the look saw only the first part of the presentation


class LivenessResult(NamedTuple):
    """Whether the probe is a living hand, as opposed to a cast, a picture or a replay."""

    liveness: Liveness
    faint: bool = False  # whether too little was seen for a refusal to mean much
    margin: float | None = None  # how far the evidence is above what is needed, if it is a number
    checks: Mapping[str, float] = {}  # each one's evidence, as a log-likelihood ratio
    reason: str = "not_live"  # for a failure
    was_asked: bool = False  # whether a door asked for a sign of life, so that none is a refusal


LivenessCheck = Callable[[BestMatch], LivenessResult]


class Sensor(ABC, Generic[C]):
    """One kind of sensor, whose captures have the type C."""

    @abstractmethod
    def well_formed(self, capture: C) -> bool:
        """Whether its arrays have the shapes and types that the kernels rely on unchecked."""

    def prepared(self, capture: C, notes: Any = None) -> C:
        """The capture in a form that keeps what is found in it, so that no step looks twice."""
        return capture

    def notes(self, capture: C) -> Any:
        """A small record of what was found, for `prepared` when the capture is read again."""
        return None

    @abstractmethod
    def liveness_check(self, model: Model, capture: C, features: Features) -> LivenessCheck:
        """The check for one probe. It may be called for one claimed person after another."""

    def shows_a_fake(self, method: AnyMethod, capture: C) -> bool:
        """Whether a file must not be enrolled. One that cannot show life at all may be."""
        return False

    @abstractmethod
    def scene(self, method: AnyMethod, capture: C) -> np.ndarray:
        """The capture as one image for a person to look at, whether or not it shows a hand."""

    @abstractmethod
    def differences(
        self, model: Model, capture: C, features: Features, template: Template
    ) -> Differences:
        """Where the probe departs from the template, and what in its presentation may be why."""

    def replay(self, capture: C) -> Iterator[Presentation]:
        """A stored capture as a door would have been shown it. By default that is once, whole."""
        if capture.seconds is not None:
            cued = isinstance(capture, Footage) and capture.cues  # a door counts from the arrival
            held_s = float(capture.seconds.max() if cued else np.ptp(capture.seconds))
            yield Presentation(0, capture, held_s, complete=True, lifted=True)

    @abstractmethod
    def warm_up_capture(self) -> C:
        """Just enough of a hand to be compared, for loading the kernels before anybody waits."""


def sensor_for(kind: Kind) -> Sensor[Any]:
    """The sensor of this kind. Its code is imported only now, so a door loads only its own."""
    sensor: Sensor[Any] = resolve_name(_SENSORS[kind])()
    return sensor


def extract_reference(method: AnyMethod, capture: Capture) -> Features | Unsuitable:
    """The features of a capture that is to be enrolled. A fake is unsuitable, as `not_live`."""
    sensor = sensor_for(capture.kind)
    capture = sensor.prepared(capture)
    features = extract(method, capture)
    if isinstance(features, Unsuitable):
        return features
    return Unsuitable("not_live") if sensor.shows_a_fake(method, capture) else features
