"""The default plate method: rise maps, registered within a hand's own play."""

from collections.abc import Sequence

import numpy as np

from heatprint.captures import Recording, Unsuitable
from heatprint.kernels.plate.spline import sample
from heatprint.methods.base import PlateMethod
from heatprint.plate.geometry import POSITIONS_MM, smoothed
from heatprint.plate.liveness import skin_pattern
from heatprint.plate.registration import MISFIT, Overlay, misfit, register
from heatprint.plate.rise import RiseMap, rise_map
from heatprint.plate.surface import Surface, fit_knots
from heatprint.scale import Curve

_HOME_MM = np.ascontiguousarray(POSITIONS_MM.T, np.float32)


class Rise(PlateMethod[RiseMap, None, Surface]):
    name = "rise"
    features_type = RiseMap
    basis_type = type(None)
    template_type = Surface
    prior = Curve((0.16, 0.125, 0.107, 0.098))

    def extract(self, capture: Recording) -> RiseMap | Unsuitable:
        return rise_map(capture)

    def fit(self, people: Sequence[Sequence[RiseMap]]) -> None:
        return None

    def template(self, basis: None, references: Sequence[RiseMap]) -> Surface:
        return merged(references)

    def distances(self, basis: None, probe: RiseMap, templates: Sequence[Surface]) -> np.ndarray:
        overlays = (register(probe, template) for template in templates)
        return np.array([misfit(laid) / _coverage(laid) for laid in overlays])

    def skins(self, probe: RiseMap, template: Surface) -> tuple[RiseMap, Surface]:
        return probe, template


def _coverage(laid: Overlay) -> float:
    """The share of the hand's outline near which the probe has good readings.

    Part of a hand fits more strangers than the whole does, so it must fit that much better.
    """
    near = np.minimum(smoothed(laid.weights(MISFIT) * MISFIT**2, 2) / 0.33, 1)
    outline = (laid.slopes**2).sum(axis=0) + 1e-9
    return max(float(near @ outline / outline.sum()), 0.01)


def merged(references: Sequence[RiseMap]) -> Surface:
    """One surface through all the references, each laid where it lies on the others."""
    best = max(
        references, key=lambda reference: np.minimum(reference.precision, 20).sum(dtype=float)
    )
    surface = _surface([best], _HOME_MM[None], np.ones((1, _HOME_MM.shape[1])))
    for _ in range(2 if len(references) > 1 else 0):
        overlays = [register(reference, surface) for reference in references]
        points_mm = np.array([laid.points_mm for laid in overlays])
        gains = np.array([laid.gain for laid in overlays])
        # The template takes the references' mean pose, and their warmest fingers.
        points_mm += _HOME_MM - points_mm.mean(axis=0)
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
    skin = skin_pattern(*sample(np.array([rise_knots, growth_knots]), _HOME_MM)[[0, -1]])
    skin_knots = fit_knots(_HOME_MM, skin, np.full(len(skin), 300), 1.0)
    room_c = float(np.mean([reference.room_c for reference in references]))
    seen = smoothed(read.astype(float)) > 0.2
    return Surface.of([rise_knots, growth_knots, skin_knots], seen, room_c)
