"""What the operator is told of a capture, as soon as it has been taken."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from heatprint.errors import BadInput
from heatprint.gallery import Gallery
from heatprint.methods import BEST, method_named
from heatprint.plate.geometry import SHAPE
from heatprint.readers import read_capture
from heatprint.recognition.attempt import warm_up
from heatprint.recognition.captures import Capture, Footage, Kind, Recording, Unsuitable
from heatprint.recognition.model import Model, extract
from heatprint.recognition.sensor import sensor_for

_CAUSES = {  # by reason
    "no_hand": "No hand was seen.",
    "low_contrast": "The hand is too cold to show. Warm it first.",
    "too_few_sensors": "Too little of the plate was covered. Lay the hand flat.",
    "no_fingers": "No open hand was seen. Spread the fingers, with all of them in view.",
    "fingers_together": "The fingers lie too close together. Spread them.",
    "cut_off": "Part of the hand is outside the picture. Lay it in the middle.",
    "too_small": "The hand is too small in the picture. Move the camera nearer.",
    "no_match": "It did not match.",
    "not_live": "It was not passed as live.",
}
_EMPTY_FRAME = (1, 120, 160)


class Feedback(NamedTuple):
    """Whether a capture showed enough to be compared, and a sentence or two about it."""

    usable: bool
    welcome: bool  # whether it is the outcome that a site would want
    text: str


def on_reference(capture: Capture) -> Feedback:
    """For a first visit, which has nothing to be compared with."""
    method = method_named(BEST[capture.kind])
    if isinstance(features := extract(method, capture), Unsuitable):
        return Feedback(False, False, _cause(features.reason))
    if sensor_for(capture.kind).shows_a_fake(method, capture):  # a finding, so it is not retaken
        return Feedback(True, False, f"A door would not enroll it. {_cause('not_live')}")
    return Feedback(True, True, "Good.")


def on_try(capture: Capture, references: Sequence[Path], attack: str, threshold: float) -> Feedback:
    """What a door would decide with only this volunteer enrolled. No attack is retaken."""
    method = method_named(BEST[capture.kind])
    found = [extract(method, read_capture(path)) for path in references]
    if not (usable := [each for each in found if not isinstance(each, Unsuitable)]):
        raise BadInput("none of its captures shows a hand")
    gallery = Gallery.from_references(method, {"volunteer": usable})
    verdict = gallery.verify("volunteer", capture, threshold=threshold)
    score = f"Score {verdict.score.points:.1f} (threshold {threshold:g})." if verdict.score else ""
    if verdict.accepted and verdict.liveness == "passed":
        text = f"A door would let the {attack} fake in." if attack else "A door would open."
        return Feedback(True, not attack, f"{text} {score}")
    reason = verdict.reason or "not_live"
    if attack:
        return Feedback(True, True, f"A door would refuse the {attack} fake ({reason}). {score}")
    seen = verdict.score is not None and verdict.reason != "low_contrast"
    return Feedback(seen, False, f"A door would refuse. {_cause(reason)} {score}")


def nothing_seen(kind: Kind) -> Capture:
    """Stands for a try that the sensor did not notice, which is an outcome like any other."""
    if kind == "plate":
        return Recording(*np.full((2, 1, *SHAPE), np.nan, np.float32))
    return Footage(np.zeros(_EMPTY_FRAME, np.float32), radiometric=False)


def get_ready(kind: Kind) -> None:
    """Load the kernels, so that the first volunteer's feedback comes at once."""
    method = method_named(BEST[kind])
    warm_up(Model.fit(method, [[extract(method, sensor_for(kind).warm_up_capture())]]))


def _cause(reason: str) -> str:
    return _CAUSES.get(reason, f"The reason is {reason}.")
