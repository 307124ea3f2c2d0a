"""The default plate method: rise maps, registered within a hand's own play."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from heatprint.captures import Recording, Unsuitable
from heatprint.methods.base import PlateMethod
from heatprint.plate.discriminant import NEUTRAL, Discriminant, fit_discriminant
from heatprint.plate.geometry import smoothed
from heatprint.plate.merging import merged
from heatprint.plate.registration import MISFIT, misfit, register
from heatprint.plate.rise import RiseMap, rise_map
from heatprint.plate.shortlist import shortlist
from heatprint.plate.surface import Surface
from heatprint.scale import Curve

_FITTED_PEOPLE = 60
_EDGE_MM = 10.0
_USUAL_OWN_DISTANCE = 0.07  # between two captures of one hand, where the prior was set
_SHORTLIST_SPARE, _SHORTLIST_SHARE = 20, 0.005
_REMEMBERED = 12_000  # templates and comparisons, of 8 and 4 KiB


class Rise(PlateMethod[RiseMap, Discriminant, Surface]):
    name = "rise"
    features_type = RiseMap
    basis_type = Discriminant
    template_type = Surface
    # As for simulated people who differ half as much as the simulator's usual ones.
    prior = Curve((0.123, 0.096, 0.081, 0.073))

    def __init__(self) -> None:
        self._merged, self._compared = merged, _compared

    def for_refitting(self) -> Self:
        method, remembered = type(self)(), lru_cache(_REMEMBERED)
        method._merged, method._compared = remembered(merged), remembered(_compared)
        return method

    def extract(self, capture: Recording) -> RiseMap | Unsuitable:
        return rise_map(capture)

    def prior_for(self, people: Sequence[Sequence[RiseMap]]) -> Curve:
        """A stranger's distance includes what parts any two touches. Where that is little, as
        under a soft cover, strangers come nearer too.
        """
        own = [one.distance(NEUTRAL) for one in self._with_first_references(people, 0)]
        steadiness = float(np.median(own)) / _USUAL_OWN_DISTANCE if own else 1.0
        return self.prior.scaled(min(max(steadiness**0.6, 0.75), 1.0))

    def fit(self, people: Sequence[Sequence[RiseMap]]) -> Discriminant:
        owners, strangers = (
            np.array([one.residual for one in self._with_first_references(people, behind)])
            for behind in (0, 1)
        )
        return fit_discriminant(owners, strangers)

    def template(self, basis: Discriminant, references: Sequence[RiseMap]) -> Surface:
        return self._merged(*references)

    def distances(
        self, basis: Discriminant, probe: RiseMap, templates: Sequence[Surface]
    ) -> np.ndarray:
        return np.array([self._compared(probe, template).distance(basis) for template in templates])

    def nearest(
        self, basis: Discriminant, probe: RiseMap, templates: Sequence[Surface], top: int
    ) -> list[tuple[int, float]]:
        """In a large gallery, only a shortlist is compared in full."""
        count = 2 * top + _SHORTLIST_SPARE + int(_SHORTLIST_SHARE * len(templates))
        if len(templates) <= 4 * count:
            return super().nearest(basis, probe, templates, top)
        kept = shortlist(probe, templates, count).tolist()
        found = super().nearest(basis, probe, [templates[index] for index in kept], top)
        return [(kept[index], distance) for index, distance in found]

    def skins(self, probe: RiseMap, template: Surface) -> tuple[RiseMap, Surface]:
        return probe, template

    def _with_first_references(
        self, people: Sequence[Sequence[RiseMap]], behind: int
    ) -> Iterator["_Comparison"]:
        """Each first reference against later ones: its owner's, or those of someone `behind`."""
        people = [references for references in people if len(references) > 1][:_FITTED_PEOPLE]
        for index, (first, *_) in enumerate(people):
            template = self._merged(first)
            yield from (self._compared(later, template) for later in people[index - behind][1:3])


class _Comparison(NamedTuple):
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


def _compared(probe: RiseMap, template: Surface) -> _Comparison:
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
    return _Comparison(*misfit(laid), float(noise), float(size))


def _coverage(weights: np.ndarray, outline: np.ndarray) -> float:
    """The share of the hand's outline near which the probe has good readings.

    Part of a hand fits more strangers than the whole does, so it must fit that much better.
    """
    near = np.minimum(smoothed(weights * MISFIT**2, 2) / 0.33, 1)
    return max(float(near @ outline / outline.sum()), 0.01)
