"""From a probe and a template to their distance."""

import math
from typing import NamedTuple

import numpy as np

from heatprint.plate.discriminant import Discriminant
from heatprint.plate.geometry import smoothed
from heatprint.plate.registration import MISFIT, misfit, register
from heatprint.plate.rise import RiseMap
from heatprint.plate.surface import Surface

_EDGE_MM = 10.0


class Comparison(NamedTuple):
    """All of a distance that is the same under every basis."""

    residual: np.ndarray
    price: float
    noise: float  # the energy that noise alone should leave
    size: float  # the energy that a distance of 1 stands for

    def distance(self, basis: Discriminant) -> float:
        """The misfit as a share of the map."""
        unexplained = float(basis.energy(self.residual)) + self.price
        # Only half of the noise, so that overrating it lets nobody in.
        unexplained -= min(self.noise, unexplained) / 2
        return math.sqrt((unexplained + 1e-3) / self.size)


def compared(probe: RiseMap, template: Surface) -> Comparison:
    laid = register(probe, template)
    weights = laid.weights(MISFIT)
    # Against the fainter of the two, so that nothing is gained by fading one of them out.
    energy = weights @ laid.expected**2 + 1e-3
    fainter = min(energy, weights @ (laid.expected + laid.difference) ** 2 + 1e-3)
    # A blurred map, from a leaky plate or a long touch, makes all hands look alike.
    outline = (_EDGE_MM**2 * laid.slopes**2).sum(axis=0) + 1e-6
    sharpness = weights @ outline / energy + 1e-3
    size = fainter * sharpness**0.85 * _coverage(weights, outline) ** 2
    noise = np.sum(weights / (laid.precision**2 + 1e-6))
    return Comparison(*misfit(laid), float(noise), float(size))


def _coverage(weights: np.ndarray, outline: np.ndarray) -> float:
    """The share of the hand's outline near which the probe has good readings.

    Part of a hand fits more strangers than the whole does, so it must fit that much better.
    """
    near = np.minimum(smoothed(weights * MISFIT**2, 2) / 0.33, 1)
    return max(float(near @ outline / outline.sum()), 0.01)
