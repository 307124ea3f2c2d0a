"""The default plate method: rise maps, registered within a hand's own play."""

from collections.abc import Sequence

import numpy as np

from heatprint.captures import Recording, Unsuitable
from heatprint.methods.base import PlateMethod
from heatprint.plate.discriminant import Discriminant, fit_discriminant
from heatprint.plate.geometry import smoothed
from heatprint.plate.merging import merged
from heatprint.plate.registration import MISFIT, Overlay, misfit, register
from heatprint.plate.rise import RiseMap, rise_map
from heatprint.plate.surface import Surface
from heatprint.scale import Curve

_FITTED_PEOPLE = 60
_EDGE_MM = 10.0


class Rise(PlateMethod[RiseMap, Discriminant, Surface]):
    name = "rise"
    features_type = RiseMap
    basis_type = Discriminant
    template_type = Surface
    # As for simulated people who differ half as much as the simulator's usual ones.
    prior = Curve((0.123, 0.096, 0.081, 0.073))

    def extract(self, capture: Recording) -> RiseMap | Unsuitable:
        return rise_map(capture)

    def fit(self, people: Sequence[Sequence[RiseMap]]) -> Discriminant:
        people = [references for references in people if len(references) > 1][:_FITTED_PEOPLE]
        owners, strangers = [], []
        for index, (first, *others) in enumerate(people):
            template, neighbours = merged([first]), people[index - 1]
            owners += [misfit(register(own, template)).residual for own in others[:2]]
            strangers += [misfit(register(other, template)).residual for other in neighbours[:2]]
        return fit_discriminant(np.array(owners), np.array(strangers))

    def template(self, basis: Discriminant, references: Sequence[RiseMap]) -> Surface:
        return merged(references)

    def distances(
        self, basis: Discriminant, probe: RiseMap, templates: Sequence[Surface]
    ) -> np.ndarray:
        return np.array([_distance(basis, register(probe, template)) for template in templates])

    def skins(self, probe: RiseMap, template: Surface) -> tuple[RiseMap, Surface]:
        return probe, template


def _distance(basis: Discriminant, laid: Overlay) -> float:
    """The misfit as a share of the map."""
    residual, price = misfit(laid)
    weights = laid.weights(MISFIT)
    unexplained = float(basis.energy(residual)) + price
    # Only half of what noise should add, so that overrating the noise lets nobody in.
    unexplained -= min(np.sum(weights / (laid.precision**2 + 1e-6)), unexplained) / 2
    # Against the fainter of the two, so that nothing is gained by fading one of them out.
    size = weights @ laid.expected**2 + 1e-3
    fainter = min(size, weights @ (laid.expected + laid.difference) ** 2 + 1e-3)
    # A blurred map, from a leaky plate or a long touch, makes all hands look alike.
    outline = (_EDGE_MM**2 * laid.slopes**2).sum(axis=0) + 1e-6
    sharpness = weights @ outline / size + 1e-3
    share = np.sqrt((unexplained + 1e-3) / (fainter * sharpness**0.85))
    return float(share / _coverage(weights, outline))


def _coverage(weights: np.ndarray, outline: np.ndarray) -> float:
    """The share of the hand's outline near which the probe has good readings.

    Part of a hand fits more strangers than the whole does, so it must fit that much better.
    """
    near = np.minimum(smoothed(weights * MISFIT**2, 2) / 0.33, 1)
    return max(float(near @ outline / outline.sum()), 0.01)
