"""Why a capture was accepted or refused: one picture and a few plain sentences."""

from collections.abc import Sequence
from typing import NamedTuple

from heatprint.explanation.picture import draw
from heatprint.explanation.wording import sentences
from heatprint.recognition.attempt import Probe, Verdict
from heatprint.recognition.captures import Capture, Unsuitable
from heatprint.recognition.differences import Differences
from heatprint.recognition.model import Model, Template
from heatprint.recognition.scores import DEFAULT_THRESHOLD
from heatprint.recognition.sensor import sensor_for


class Explanation(NamedTuple):
    """A verdict, with what decided it and what to do, in words and as a PNG."""

    verdict: Verdict
    sentences: list[str]
    png: bytes


def explain(
    model: Model,
    capture: Capture,
    templates: Sequence[Template],
    threshold: float = DEFAULT_THRESHOLD,
) -> Explanation:
    """Judge a whole capture against one person's templates, as `verify` does, and say why.

    It shows how to come nearer to the template, so it is for admins and never for the door.
    """
    probe, sensor = Probe(model, capture, threshold), sensor_for(capture.kind)
    verdict = probe.verdict({"": templates})
    if isinstance(probe.features, Unsuitable) or not templates:
        differences = Differences(sensor.scene(model.method, probe.capture))
    else:
        points = [score.points for score in model.scores(probe.features, templates)]
        best = templates[points.index(max(points))]
        differences = sensor.differences(model, probe.capture, probe.features, best)
    png = draw(verdict, differences, threshold, capture.simulated)
    return Explanation(verdict, sentences(verdict, differences, threshold), png)
