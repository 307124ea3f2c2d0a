"""The plate as a kind of sensor."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from heatprint.plate.casts import has_pattern
from heatprint.plate.differences import differences, scene_of
from heatprint.plate.extraction import extract_rise_map
from heatprint.plate.geometry import POSITIONS_MM, SHAPE
from heatprint.plate.liveness import Checks, pattern_check, pulse_check, touch_checks, weigh
from heatprint.plate.merging import merge
from heatprint.plate.replay import replay
from heatprint.plate.rise import RiseMap
from heatprint.recognition.captures import Presentation, Recording, Unsuitable
from heatprint.recognition.differences import Differences
from heatprint.recognition.methods.base import PlateMethod
from heatprint.recognition.model import AnyMethod, Features, Model, Template
from heatprint.recognition.sensor import (
    EARLY_REJECT_POINTS,
    BestMatch,
    LivenessCheck,
    LivenessResult,
    Sensor,
)

_LIKENESS_POINTS = 23.0  # below this a hand is someone else's, and need not show the owner's skin


class PlateSensor(Sensor[Recording]):
    def well_formed(self, capture: Recording) -> bool:
        celsius, seconds = capture.celsius, capture.seconds
        floats = celsius.dtype.kind == seconds.dtype.kind == "f"
        scans = celsius.shape[1:] == SHAPE and celsius.size > 0
        maps = floats and scans and celsius.shape == seconds.shape
        counts, pulse_s = capture.pulse, capture.pulse_seconds
        if counts is None or pulse_s is None:
            return maps and counts is pulse_s
        numbers = counts.dtype.kind in "fiu" and pulse_s.dtype.kind == "f"
        return maps and numbers and pulse_s.ndim == 1 and counts.shape == (len(pulse_s), 2)

    def liveness_check(self, model: Model, capture: Recording, features: Features) -> LivenessCheck:
        """Weigh the touch's heat and, where the plate has the sensor, its pulse."""
        method, parameters = model.method, model.method.parameters
        assert isinstance(method, PlateMethod)

        @cache
        def of_any_hand(rise: RiseMap, early: bool) -> Checks:
            pulse = pulse_check(capture, rise, early, parameters)
            return touch_checks(rise, parameters) | pulse

        def check(best: BestMatch) -> LivenessResult:
            rise, template = method.liveness_inputs(features, *model.open([best.template]))
            checks = dict(of_any_hand(rise, best.early))
            if best.matched or best.points >= _LIKENESS_POINTS:
                checks |= pattern_check(rise, template, checks, best.early, parameters)
            if template.pulse_sensor and "pulse" not in checks:
                return LivenessResult("failed", checks=checks, reason="no_pulse_sensor")
            margin = weigh(checks, best.early, parameters.liveness)
            faint = rise.faint or (rise.cool_fingers and best.points >= EARLY_REJECT_POINTS)
            return LivenessResult("passed" if margin >= 0 else "failed", faint, margin, checks)

        return check

    def shows_a_fake(self, method: AnyMethod, capture: Recording) -> bool:
        """There is no owner's pattern to ask for yet. Ask for a pulse, or else any pattern."""
        parameters = method.parameters
        if isinstance(rise := extract_rise_map(capture, parameters), Unsuitable):
            return False
        checks = touch_checks(rise, parameters)
        del checks["warming"]  # a single scan cannot show it, and is still a good reference
        checks |= pulse_check(capture, rise, False, parameters)
        if "pulse" not in checks and not has_pattern(merge([rise], parameters), parameters):
            return True
        return weigh(checks, False, parameters.liveness) < 0

    def scene(self, method: AnyMethod, capture: Recording) -> np.ndarray:
        return scene_of(capture)

    def differences(
        self, model: Model, capture: Recording, features: Features, template: Template
    ) -> Differences:
        """Of the rise maps, which every plate method keeps for the liveness check."""
        assert isinstance(model.method, PlateMethod)
        maps = model.method.liveness_inputs(features, *model.open([template]))
        return differences(capture, *maps, model.method.parameters)

    def replay(self, capture: Recording) -> Iterator[Presentation]:
        return replay(capture)

    def warm_up_capture(self) -> Recording:
        x_mm, y_mm = POSITIONS_MM.T.reshape(2, *SHAPE)
        seconds = np.linspace(1, 9, 3)[:, None, None] + y_mm / 1000
        return Recording(22 - 10 * _comb_hand(x_mm, y_mm) * np.expm1(-seconds / 4), seconds)


def _comb_hand(x_mm: np.ndarray, y_mm: np.ndarray) -> np.ndarray:
    """Which points lie in a crude hand: five bars on a block, with the fingertips at low y."""
    inside = (x_mm > 6) & (x_mm < 106) & (y_mm > 20 + np.abs(x_mm - 56) / 2) & (y_mm < 200)
    hand: np.ndarray = inside & ((y_mm > 110) | ((x_mm - 6) % 21.5 < 14))
    return hand
