"""From a hand's references to its template."""

from collections.abc import Sequence

import numpy as np

from heatprint.kernels.plate.spline import sample
from heatprint.plate.geometry import smoothed
from heatprint.plate.liveness import skin_pattern
from heatprint.plate.registration import HOME_MM, MISFIT, register
from heatprint.plate.rise import RiseMap
from heatprint.plate.surface import Surface, fit_knots


def merged(*references: RiseMap) -> Surface:
    """One surface through all the references, each laid where it lies on the others."""
    best = max(
        references, key=lambda reference: np.minimum(reference.precision, 20).sum(dtype=float)
    )
    surface = _surface([best], HOME_MM[None], np.ones((1, HOME_MM.shape[1])))
    for _ in range(2 if len(references) > 1 else 0):
        overlays = [register(reference, surface) for reference in references]
        points_mm = np.array([laid.points_mm for laid in overlays])
        gains = np.array([laid.gain for laid in overlays])
        # The template takes the references' mean pose and mean warmth.
        points_mm += HOME_MM - points_mm.mean(axis=0)
        surface = _surface(references, points_mm, gains / np.sqrt((gains**2).mean(axis=0)))
    return surface


def _surface(references: Sequence[RiseMap], points_mm: np.ndarray, gains: np.ndarray) -> Surface:
    fields = [(r.rise, r.precision, r.age, r.growth, r.growth_precision) for r in references]
    rise, precision, age, growth, growth_precision = np.hstack(fields).astype(float)
    points_mm, gain = np.hstack(list(points_mm)), gains.ravel()

    def weights(precision: np.ndarray, floor: float) -> np.ndarray:
        return np.asarray((gain * precision) ** 2 / (1 + (floor * gain * precision) ** 2))

    growth_knots = fit_knots(points_mm, growth / gain, weights(growth_precision, 0.02), 4.0)
    at_reference = rise / gain - age * sample(growth_knots[None], points_mm)[0]
    rise_knots = fit_knots(points_mm, at_reference, weights(precision, MISFIT), 0.5)
    read = (precision.reshape(len(references), -1) > 5).any(axis=0)
    skin = skin_pattern(*sample(np.array([rise_knots, growth_knots]), HOME_MM)[[0, -1]])
    skin_knots = fit_knots(HOME_MM, skin, np.full(len(skin), 300), 1.0)
    room_c = float(np.mean([reference.room_c for reference in references]))
    seen = smoothed(read.astype(float)) > 0.2
    return Surface.of([rise_knots, growth_knots, skin_knots], seen, room_c)
