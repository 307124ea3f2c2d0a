"""The default plate method: rise maps, compared within the deformations of one hand.

Its stages are in `heatprint.plate`, and docs/plate-method.md explains them.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Self

import numpy as np

from heatprint.plate.comparison import Comparison, compare
from heatprint.plate.discriminant import NEUTRAL, Discriminant, fit_discriminant
from heatprint.plate.extraction import extract_rise_map
from heatprint.plate.merging import is_whole_touch, merge
from heatprint.plate.parameters import PlateParameters
from heatprint.plate.rise import RiseMap
from heatprint.plate.shortlist import shortlist
from heatprint.plate.template import PlateTemplate
from heatprint.recognition.captures import Recording, Unsuitable
from heatprint.recognition.methods.base import PlateMethod, Searcher
from heatprint.recognition.scores import NonMatedQuantiles

# These bound the time and memory of a fit or a search.
_DISCRIMINANT_PEOPLE, _FLOOR_PEOPLE = 60, 15
_SHORTLIST_SPARE, _SHORTLIST_SHARE = 20, 0.005
_REMEMBERED = 12_000  # templates and comparisons, of 8 and 4 KiB


class Rise(PlateMethod[RiseMap, Discriminant, PlateTemplate]):
    """Aligns a template with the probe's rise map, and measures the difference that remains."""

    name = "rise"
    decides_early = True
    features_type = RiseMap
    basis_type = Discriminant
    template_type = PlateTemplate
    parameters: PlateParameters = PlateParameters()
    # As for simulated people who differ half as much as the simulator's usual ones.
    prior = NonMatedQuantiles((0.123, 0.096, 0.081, 0.073))

    def __init__(self) -> None:
        self._merge, self._compare = merge, compare

    def for_refitting(self) -> Self:
        method, remembered = self.with_parameters(self.parameters), lru_cache(_REMEMBERED)
        method._merge, method._compare = remembered(merge), remembered(compare)
        return method

    def extract(self, capture: Recording) -> RiseMap | Unsuitable:
        return extract_rise_map(capture, self.parameters)

    def prior_for(self, people: Sequence[Sequence[RiseMap]]) -> NonMatedQuantiles:
        """The prior, scaled by how well templates fit their own references.

        Every distance includes a floor: detail that no template catches even of its own references.
        Where the floor is low, as when hands leave smooth maps, strangers come nearer too. Where it
        is high they stay further off, but poor references raise it too, so that counts for less.
        """
        repeated = [references[:3] for references in people if len(references) > 1]
        floors = [
            min(self._comparison(one, template).distance(NEUTRAL) for one in references)
            for references in repeated[:_FLOOR_PEOPLE]
            for template in [self.template(NEUTRAL, references)]
        ]
        tuning = self.parameters.comparison
        share = float(np.median(floors)) / tuning.usual_floor if floors else 1.0
        if share > tuning.discordant_floor:
            return self.prior
        return self.prior.scaled(float(np.interp(share, tuning.floors, tuning.prior_factors)))

    def can_refresh(self, probe: RiseMap) -> bool:
        return is_whole_touch(probe)

    def fit(self, people: Sequence[Sequence[RiseMap]]) -> Discriminant:
        """Each person's first reference meets their other ones, and the previous person's."""
        people = [references for references in people if len(references) > 1][:_DISCRIMINANT_PEOPLE]
        owners, strangers = [], []
        for index, (first, *others) in enumerate(people):
            template, previous = self.template(NEUTRAL, [first]), people[index - 1]
            owners += [self._comparison(own, template).residual for own in others[:2]]
            strangers += [self._comparison(other, template).residual for other in previous[:2]]
        return fit_discriminant(np.array(owners), np.array(strangers), self.parameters.discriminant)

    def template(self, basis: Discriminant, references: Sequence[RiseMap]) -> PlateTemplate:
        return self._merge(tuple(references), self.parameters)

    def distances(
        self, basis: Discriminant, probe: RiseMap, templates: Sequence[PlateTemplate]
    ) -> np.ndarray:
        return np.array([self._comparison(probe, one).distance(basis) for one in templates])

    def searcher(
        self, basis: Discriminant, templates: Sequence[PlateTemplate]
    ) -> Searcher[RiseMap]:
        """In a large gallery, only a shortlist is compared in full."""
        in_full = super().searcher

        def search(probe: RiseMap, top: int) -> list[tuple[int, float]]:
            count = 2 * top + _SHORTLIST_SPARE + int(_SHORTLIST_SHARE * len(templates))
            if len(templates) <= 4 * count:
                return in_full(basis, templates)(probe, top)
            kept = shortlist(probe, templates, count, self.parameters).tolist()
            found = in_full(basis, [templates[index] for index in kept])(probe, top)
            return [(kept[index], distance) for index, distance in found]

        return search

    def liveness_inputs(
        self, probe: RiseMap, template: PlateTemplate
    ) -> tuple[RiseMap, PlateTemplate]:
        return probe, template

    def _comparison(self, probe: RiseMap, template: PlateTemplate) -> Comparison:
        return self._compare(probe, template, self.parameters)
