"""The thermal camera as a kind of sensor."""

import cv2
import numpy as np

from heatprint.camera.anatomy import (
    DIRECTIONS,
    KNUCKLES_MM,
    LENGTHS_MM,
    PALM_CENTRE_MM,
    PALM_RADIUS_MM,
    WIDTHS_MM,
    as_xy,
)
from heatprint.camera.articulation import LEAST_MOVED_MM2
from heatprint.camera.challenge import MOST_CUES
from heatprint.camera.differences import differences
from heatprint.camera.hand import HandSummary
from heatprint.camera.hands import SearchedFootage
from heatprint.camera.liveness import signs_of_life
from heatprint.camera.movement import find_movement
from heatprint.camera.shapes import Shape
from heatprint.camera.skin import failed_skin_checks, hand_to_check, unfit_to_enroll
from heatprint.recognition.captures import Footage, Unsuitable
from heatprint.recognition.differences import Differences
from heatprint.recognition.model import AnyMethod, Features, Model, Template, extract
from heatprint.recognition.sensor import BestMatch, LivenessCheck, LivenessResult, Sensor

_COARSEST_MM_PER_PIXEL = 10_000.0


class CameraSensor(Sensor[Footage]):
    def well_formed(self, capture: Footage) -> bool:
        frames, times = capture.frames, capture.seconds
        timed = times is None or (times.dtype.kind == "f" and times.shape == frames.shape[:1])
        delays_s = capture.cues.delays_s if capture.cues else ()
        cued = len(delays_s) <= MOST_CUES and bool(np.isfinite(delays_s).all())
        scaled = 0 < (capture.mm_per_pixel or 1) < _COARSEST_MM_PER_PIXEL
        pictures = frames.dtype.kind == "f" and frames.ndim == 3 and frames.size > 0
        return timed and cued and scaled and pictures

    def prepared(self, capture: Footage, notes: HandSummary | None = None) -> Footage:
        return SearchedFootage.of(capture, notes)

    def notes(self, capture: Footage) -> HandSummary | None:
        return hand_to_check(SearchedFootage.of(capture))

    def liveness_check(self, model: Model, capture: Footage, features: Features) -> LivenessCheck:
        """The movement is the same whoever is claimed, but the hand that made it must be theirs."""
        movement = find_movement(capture)
        moved = movement is not None and movement.moved_mm2 >= LEAST_MOVED_MM2
        signs = signs_of_life(movement, capture.cues, failed_skin_checks(capture, moved))
        if not movement or signs.liveness != "passed":
            return lambda _best: signs
        mover = extract(model.method, movement.before)

        def check(best: BestMatch) -> LivenessResult:
            if not best.matched:
                return signs
            unsuitable = isinstance(mover, Unsuitable)
            points = 0.0 if unsuitable else model.scores(mover, [best.template])[0].points
            return signs_of_life(movement, capture.cues, points=(best.points, points))

        return check

    def shows_a_fake(self, method: AnyMethod, capture: Footage) -> bool:
        """A still picture may be enrolled, so only its temperatures can tell."""
        return unfit_to_enroll(capture)

    def scene(self, method: AnyMethod, capture: Footage) -> np.ndarray:
        return SearchedFootage.of(capture).search().image

    def differences(
        self, model: Model, capture: Footage, features: Features, template: Template
    ) -> Differences:
        """Only the default method has features that belong to a place on the hand."""
        if not isinstance(features, Shape):
            return Differences(self.scene(model.method, capture))
        return differences(capture, features, model.open([template])[0], model.method.parameters)

    def warm_up_capture(self) -> Footage:
        """The standard hand, drawn as a disc and five bars with a pixel to the millimetre."""
        image = np.zeros((240, 240), np.uint8)
        bars_mm = [(PALM_CENTRE_MM - 10j, PALM_CENTRE_MM + 10j, 2 * PALM_RADIUS_MM)]
        bars_mm += zip(
            KNUCKLES_MM, KNUCKLES_MM + (LENGTHS_MM - 8) * DIRECTIONS, WIDTHS_MM, strict=True
        )
        for start_mm, end_mm, width_mm in bars_mm:
            ends = as_xy(np.array([start_mm, end_mm]) + 125 + 125j).astype(np.int32)
            cv2.polylines(image, [ends], False, (10,), round(width_mm))
        return Footage(22 + image[None].astype(np.float32), radiometric=True)
