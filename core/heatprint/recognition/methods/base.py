"""What every recognition method provides."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

import msgspec
import numpy as np

from heatprint.recognition.captures import Kind, Recording, Unsuitable
from heatprint.recognition.scores import NonMatedQuantiles

if TYPE_CHECKING:
    from heatprint.plate.rise import RiseMap
    from heatprint.plate.template import PlateTemplate

C = TypeVar("C")
F = TypeVar("F")
B = TypeVar("B")
T = TypeVar("T")

Searcher = Callable[[F, int], list[tuple[int, float]]]


class NoParameters(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The parameters of a method that has nothing to tune."""


class Method(ABC, Generic[C, F, B, T]):
    """A capture (C) yields features (F). People's features fit a basis (B), under which one
    hand's references make a template (T). F, B and T are plain values that `packing` can store.

    A method keeps its tuning numbers in `parameters`, a frozen Struct whose fields all have
    defaults. The class holds the defaults. A model records the values that it was fitted with, and
    gives them back to its method when it is opened.
    """

    name: str
    kind: Kind
    min_people = 1
    decides_early = False  # whether it can score part of a presentation, while the hand stays
    features_type: type[F]
    basis_type: type[B]
    template_type: type[T]
    prior: NonMatedQuantiles  # distance to score until the site's own data says otherwise
    loosest: NonMatedQuantiles | None = None  # the furthest that the site's data may loosen it
    parameters: Any = NoParameters()
    is_tuned = False  # whether `parameters` and `prior` are a pilot's
    margin_points = 0.0  # off every score, where a pilot found strangers too near without it

    def with_parameters(self, parameters: Any) -> Self:
        """The same method with other tuning numbers. This one is left as it is."""
        method = copy.copy(self)
        method.parameters = parameters
        return method

    def tuned(self, parameters: Any, prior: NonMatedQuantiles, margin_points: float = 0.0) -> Self:
        """A copy with a pilot's parameters, and the prior that was measured under them."""
        method = self.with_parameters(parameters)
        method.prior, method.margin_points, method.is_tuned = prior, margin_points, True
        return method

    @abstractmethod
    def extract(self, capture: C) -> F | Unsuitable: ...

    @abstractmethod
    def fit(self, people: Sequence[Sequence[F]]) -> B: ...

    @abstractmethod
    def template(self, basis: B, references: Sequence[F]) -> T:
        """One hand's template. Its owner need not be among the people that fitted the basis."""

    @abstractmethod
    def distances(self, basis: B, probe: F, templates: Sequence[T]) -> np.ndarray:
        """One finite, positive distance a template, low for a match. Never mirrors the probe."""

    def prior_for(self, people: Sequence[Sequence[F]]) -> NonMatedQuantiles:
        """`prior`, or a stricter one if these references show that it is too kind."""
        return self.prior

    def enrollment_advice(self, references: Sequence[F]) -> str | None:
        """What would make one person's references better, if anything would."""
        return None

    def can_refresh(self, probe: F) -> bool:
        """Whether a probe from a door shows enough to stand beside the enrolled references."""
        return True

    def for_refitting(self) -> Self:
        """A copy that may cache its work, for many fits and templates from the same features."""
        return self

    def searcher(self, basis: B, templates: Sequence[T]) -> Searcher[F]:
        """Takes a probe and a count, and gives the best templates' indices and distances.

        A method overrides this to prepare an index. A camera's also tries the mirror image.
        """

        def search(probe: F, top: int) -> list[tuple[int, float]]:
            distances = self.distances(basis, probe, templates)
            return [(int(i), float(distances[i])) for i in distances.argsort(kind="stable")[:top]]

        return search

    def compare(self, basis: B, probe: F, templates: Sequence[T]) -> tuple[np.ndarray, int]:
        """`distances`, and the template that a search would put first, as an evaluation needs."""
        distances = self.distances(basis, probe, templates)
        if self.kind == "plate":  # whose search neither mirrors nor votes
            return distances, int(distances.argmin())
        return distances, self.searcher(basis, templates)(probe, 1)[0][0]


class PlateMethod(Method[Recording, F, B, T]):
    """A plate method that a door can use, because its templates serve the liveness check too."""

    kind: Kind = "plate"

    @abstractmethod
    def liveness_inputs(self, probe: F, template: T) -> "tuple[RiseMap, PlateTemplate]":
        """The probe and the template as the liveness check takes them."""
