"""A method fitted to a site's people: it makes templates, and scores probes against them."""

import hashlib
from collections.abc import Sequence
from typing import Any

import msgspec

from heatprint.captures import Capture, Unsuitable
from heatprint.errors import HeatprintError
from heatprint.methods import method_named
from heatprint.methods.base import Method
from heatprint.packing import Format, pack, unpack
from heatprint.scale import Score

Features = Any  # each method's own type


class Template(msgspec.Struct, frozen=True, array_like=True):
    """One hand under one model."""

    model_hash: str
    body: bytes


class _Stored(msgspec.Struct):
    method: str
    basis: bytes


_FORMAT = Format("model", 1, _Stored)


def extract(method: Method[Any, Any, Any, Any], capture: Capture) -> Features | Unsuitable:
    if capture.kind != method.kind:
        raise HeatprintError(f"a {capture.kind} capture, but {method.name} needs {method.kind}")
    return method.extract(capture)


class Model:
    def __init__(self, data: bytes) -> None:
        stored = _FORMAT.load(data)
        self.data = data
        self.hash = hashlib.sha256(data).hexdigest()[:16]
        self.method = method_named(stored.method)
        self._basis = unpack(stored.basis, self.method.basis_type)

    @classmethod
    def fit(
        cls, method: Method[Any, Any, Any, Any], people: Sequence[Sequence[Features]]
    ) -> "Model":
        """Fit to each hand's references."""
        if len(people) < method.min_people:
            raise HeatprintError(
                f"{method.name} needs at least {method.min_people} people, not {len(people)}"
            )
        return cls(_FORMAT.dump(_Stored(method.name, pack(method.fit(people)))))

    def template(self, references: Sequence[Features]) -> Template:
        return Template(self.hash, pack(self.method.template(self._basis, references)))

    def scores(self, probe: Features, templates: Sequence[Template]) -> list[Score]:
        distances = self.method.distances(self._basis, probe, self._open(templates))
        return [self._score(distance) for distance in distances]

    def rank(
        self, probe: Features, templates: Sequence[Template], top: int
    ) -> list[tuple[int, Score]]:
        """The best templates' indices, best first. A camera probe is also tried mirrored."""
        nearest = self.method.nearest(self._basis, probe, self._open(templates), top)
        return [(index, self._score(distance)) for index, distance in nearest]

    def _score(self, distance: float) -> Score:
        return Score(self.method.prior.score(distance), "prior")

    def _open(self, templates: Sequence[Template]) -> list[Any]:
        if any(template.model_hash != self.hash for template in templates):
            raise HeatprintError("a template was made under another model")
        return [unpack(template.body, self.method.template_type) for template in templates]
