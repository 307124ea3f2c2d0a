"""Gives the plate paper's methods what the liveness check needs, without changing their scores."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from heatprint.captures import Recording, Unsuitable
from heatprint.methods.base import Method, PlateMethod
from heatprint.plate.merging import merged
from heatprint.plate.rise import RiseMap, rise_map
from heatprint.plate.surface import Surface

Features = tuple[Any, RiseMap]
Template = tuple[Any, Surface]


class Guarded(PlateMethod[Features, Any, Template]):
    def __init__(self, method: Method[Recording, Any, Any, Any]) -> None:
        self.bare = method
        self.name, self.min_people, self.prior = method.name, method.min_people, method.prior
        self.basis_type = method.basis_type
        self.features_type = tuple[method.features_type, RiseMap]  # type: ignore[name-defined]
        self.template_type = tuple[method.template_type, Surface]  # type: ignore[name-defined]

    def extract(self, capture: Recording) -> Features | Unsuitable:
        if isinstance(rise := rise_map(capture), Unsuitable):
            return rise
        own = self.bare.extract(capture)
        return own if isinstance(own, Unsuitable) else (own, rise)

    def fit(self, people: Sequence[Sequence[Features]]) -> Any:
        return self.bare.fit([[own for own, _ in references] for references in people])

    def template(self, basis: Any, references: Sequence[Features]) -> Template:
        own, rises = zip(*references, strict=True)
        return self.bare.template(basis, own), merged(*rises)

    def distances(self, basis: Any, probe: Features, templates: Sequence[Template]) -> np.ndarray:
        return self.bare.distances(basis, probe[0], [own for own, _ in templates])

    def skins(self, probe: Features, template: Template) -> tuple[RiseMap, Surface]:
        return probe[1], template[1]
