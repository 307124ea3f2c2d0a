"""The Heat-Earth Mover's Distance of Cho et al.: edges, turned rigidly by PCA, and 5-NN.

The paper leaves open the crop, the edge threshold, the number of points and the sign of the axis.
Here they are the largest warm region, Otsu's level, 128 clusters, and the direction of the skew.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np

from heatprint.camera.edges import clusters, edge_points, upright
from heatprint.camera.parameters import Stacking
from heatprint.camera.stack import stack
from heatprint.recognition.captures import Footage, Unsuitable
from heatprint.recognition.methods.base import Method, Searcher
from heatprint.recognition.scores import NonMatedQuantiles
from heatprint.transport import EmdIndex, Query, bound_vector

_LEAST_DISTANCE = 1e-6
_AS_SHOWN, _MIRRORED = (1, 1), (-1, 1)

_Flip = tuple[int, int]


class HemdParameters(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    stacking: Stacking = Stacking()
    # How many of the nearest prints vote (the paper).
    neighbours: int = 5
    # The edge is halved this often, into 128 clusters. More only slow the EMD (simulator).
    halvings: int = 7
    # The root mean square radius of the edge of a hand that is about 50 pixels long (anatomy).
    least_size_px: float = 14.0
    # How many times a pixel's noise an edge must reach, so that noise makes none (simulator).
    least_edge_to_noise: float = 8.0


class Print(msgspec.Struct, frozen=True, eq=False, array_like=True):
    """The clusters along the edge of one hand or print."""

    points: np.ndarray  # of equal weight, centred, with a root mean square radius of 1
    size_mm: float | None  # that radius
    bounds: np.ndarray


class _Probe:
    """A print that is being sought. It is prepared once for each scale and flip."""

    def __init__(self, sought: Print) -> None:
        self.size_mm, self._points = sought.size_mm, sought.points
        self._queries: dict[tuple[float, _Flip], Query] = {}

    def query(self, unit: float, flip: _Flip) -> Query:
        if (unit, flip) not in self._queries:
            self._queries[unit, flip] = Query(self._points * unit * flip)
        return self._queries[unit, flip]


class _Index(NamedTuple):
    numbers: list[int]  # of the references that it holds
    sets: EmdIndex
    in_mm: bool  # or else each is scaled to a size of 1


class Prints(msgspec.Struct, frozen=True, array_like=True, dict=True):
    """Prints to be searched. Two are compared at their real sizes if both sizes are known."""

    references: list[Print]

    def nearest(
        self, probe: _Probe, flips: Sequence[_Flip], count: int, within: float = np.inf
    ) -> list[tuple[int, float]]:
        """Indices and distances, nearest first, with the probe's own size as the unit of length."""
        least: dict[int, float] = {}
        for numbers, sets, in_mm in self._by_size if probe.size_mm else self._by_shape:
            unit = probe.size_mm if in_mm and probe.size_mm else 1.0
            for flip in flips:
                found = sets.nearest_to(probe.query(unit, flip), count, within * unit)
                for distance, i in zip(*found, strict=True):
                    least[numbers[i]] = min(float(distance) / unit, least.get(numbers[i], np.inf))
        return sorted(least.items(), key=lambda item: (item[1], item[0]))[:count]

    @cached_property
    def _by_shape(self) -> list[_Index]:
        return self._indexed(list(range(len(self.references))), in_mm=False)

    @cached_property
    def _by_size(self) -> list[_Index]:
        sized = [i for i, each in enumerate(self.references) if each.size_mm]
        others = [i for i, each in enumerate(self.references) if not each.size_mm]
        return self._indexed(sized, in_mm=True) + self._indexed(others, in_mm=False)

    def _indexed(self, numbers: list[int], in_mm: bool) -> list[_Index]:
        if not (prints := [self.references[i] for i in numbers]):
            return []
        scales = np.array([each.size_mm if in_mm else 1 for each in prints], np.float32)
        points = np.array([each.points for each in prints]) * scales[:, None, None]
        vectors = np.array([each.bounds for each in prints]) * scales[:, None]
        return [_Index(numbers, EmdIndex(points, vectors=vectors), in_mm)]


class Hemd(Method[Footage, Print, None, Prints]):
    name = "hemd"
    kind = "camera"
    features_type = Print
    basis_type = type(None)
    template_type = Prints
    parameters: HemdParameters = HemdParameters()
    prior = NonMatedQuantiles((0.095, 0.073, 0.06, 0.052))

    def extract(self, capture: Footage) -> Print | Unsuitable:
        """From footage to clusters: find the edges, turn them upright, and scale them alike."""
        parameters = self.parameters
        image = stack(capture, parameters.stacking)
        points, strengths = edge_points(image, parameters.least_edge_to_noise)
        if len(points) < 2**parameters.halvings:
            return Unsuitable("no_hand")
        points = upright(points, strengths)
        size_px = float(np.sqrt(np.average((points**2).sum(axis=1), weights=strengths)))
        if size_px < parameters.least_size_px:
            return Unsuitable("too_small")
        centres = clusters(points / size_px, strengths, parameters.halvings).astype(np.float32)
        size_mm = size_px * capture.mm_per_pixel if capture.mm_per_pixel else None
        return Print(centres, size_mm, bound_vector(centres))

    def fit(self, people: Sequence[Sequence[Print]]) -> None:
        """Nearest neighbours learn nothing."""

    def template(self, basis: None, references: Sequence[Print]) -> Prints:
        return Prints(list(references))

    def distances(self, basis: None, probe: Print, templates: Sequence[Prints]) -> np.ndarray:
        return _nearest_of_each(_Probe(probe), templates)

    def compare(
        self, basis: None, probe: Print, templates: Sequence[Prints]
    ) -> tuple[np.ndarray, int]:
        """The voters are sought person by person, so that no index of everyone has to be built."""
        sought, voters = _Probe(probe), self.parameters.neighbours
        distances = _nearest_of_each(sought, templates)
        found: list[tuple[int, float]] = []
        for owner in distances.argsort().tolist():
            within = found[-1][1] if len(found) == voters else np.inf
            flips = [_MIRRORED] if distances[owner] > within else [_AS_SHOWN, _MIRRORED]
            nearest = templates[owner].nearest(sought, flips, voters, within)
            found += [(owner, distance) for _, distance in nearest]
            found = sorted(found, key=lambda each: (each[1], each[0]))[:voters]
        return distances, _voted(found, 1, voters)[0][0]

    def searcher(self, basis: None, templates: Sequence[Prints]) -> Searcher[Print]:
        owners = [i for i, template in enumerate(templates) for _ in template.references]
        everyone = Prints([each for template in templates for each in template.references])
        most_each = max((len(template.references) for template in templates), default=0)

        def search(probe: Print, top: int) -> list[tuple[int, float]]:
            count = max(self.parameters.neighbours, (top - 1) * most_each + 1)
            found = everyone.nearest(_Probe(probe), [_AS_SHOWN, _MIRRORED], count)
            return _voted(
                [(owners[i], distance) for i, distance in found], top, self.parameters.neighbours
            )

        return search


def _nearest_of_each(probe: _Probe, templates: Sequence[Prints]) -> np.ndarray:
    nearest = [template.nearest(probe, [_AS_SHOWN], 1)[0][1] for template in templates]
    return np.maximum(nearest, _LEAST_DISTANCE)


def _voted(found: list[tuple[int, float]], top: int, voters: int) -> list[tuple[int, float]]:
    """The nearest prints vote. Ties, and everyone without a vote, go by distance."""
    votes = Counter(owner for owner, _ in found[:voters])
    least = dict(reversed(found))
    ranked = sorted(least, key=lambda owner: (-votes[owner], least[owner]))[:top]
    # Someone who was outvoted must not outscore the winner.
    distances = np.maximum.accumulate([max(least[owner], _LEAST_DISTANCE) for owner in ranked])
    return list(zip(ranked, distances.tolist(), strict=True))
