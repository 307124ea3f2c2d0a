"""The default camera method: HEMD between posed outlines, and the geometry of the fingers."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Self

import numpy as np

from heatprint.camera.comparison import Comparison
from heatprint.camera.evidence import Pairs, SiteVariation
from heatprint.camera.fitting import fit_site_variation
from heatprint.camera.hands import poses_of_largest_hand
from heatprint.camera.measures import measure, softness
from heatprint.camera.parameters import DEFAULTS, CameraParameters
from heatprint.camera.quality import refusal
from heatprint.camera.shapes import (
    Agreements,
    Shape,
    Shapes,
    as_rows,
    merged,
    merged_poses,
    without_remeasured,
)
from heatprint.camera.shortlist import Shortlist
from heatprint.recognition.captures import Footage, Unsuitable
from heatprint.recognition.methods.base import Method, Searcher
from heatprint.recognition.scores import NonMatedQuantiles

__all__ = ["PosedHemd", "Shape", "Shapes"]

_EVIDENCE_PER_E = 20.0  # the distance falls by a factor of e for this much evidence
_LISTED_A_PLACE = 10  # or more, so that the shapes of a few people cannot fill a shortlist


class PosedHemd(Method[Footage, Shape, SiteVariation, Shapes]):
    name = "posed-hemd"
    kind = "camera"
    features_type = Shape
    basis_type = SiteVariation
    template_type = Shapes
    parameters: CameraParameters = DEFAULTS
    prior = NonMatedQuantiles((0.95, 0.8, 0.687, 0.606))  # evidence of 1, 4.5, 7.5 and 10
    # A site shows how strangers compare in clear captures of one kind, which is far worse than in
    # faint or partial ones. This holds for any kind: evidence of -10, -5.5, -0.4 and 4.
    loosest = NonMatedQuantiles((1.65, 1.32, 1.02, 0.819))

    def __init__(self) -> None:
        self._agreements: Callable[[SiteVariation, CameraParameters], Agreements] = Agreements

    def for_refitting(self) -> Self:
        """Leaving one capture out after another merges nearly the same shapes again and again."""
        method = self.with_parameters(self.parameters)
        method._agreements = cache(Agreements)
        return method

    def extract(self, capture: Footage) -> Shape | Unsuitable:
        """From footage to features: find the largest hand, measure each pose, and merge them."""
        parameters = self.parameters
        poses = poses_of_largest_hand(capture, parameters)
        if isinstance(poses, Unsuitable):
            return poses
        shapes, refusals = [], []
        for hand in poses:
            values, extra_variances = measure(hand, capture.mm_per_pixel, parameters)
            if unsuitable := refusal(hand, extra_variances, parameters.quality):
                refusals.append(unsuitable)
            else:
                left = hand.side == "left"
                shapes.append(
                    Shape.of(left, softness(hand), values, extra_variances, hand.spread_deg)
                )
        return merged_poses(shapes, parameters) if shapes else refusals[0]

    def fit(self, people: Sequence[Sequence[Shape]]) -> SiteVariation:
        people = [without_remeasured(shapes, self.parameters) for shapes in people]
        return fit_site_variation(people, self.parameters)

    def template(self, basis: SiteVariation, references: Sequence[Shape]) -> Shapes:
        shapes = without_remeasured(references, self.parameters)
        return Shapes(merged(shapes, self._agreements(basis, self.parameters)))

    def enrollment_advice(self, references: Sequence[Shape]) -> str | None:
        """One pose cannot show how a hand's features change as its fingers spread."""
        spreads_deg = [shape.spread_deg for shape in references if shape.spread_deg]
        alike = len(spreads_deg) == len(references) and (
            np.ptp(spreads_deg, axis=0).max() < self.parameters.quality.least_pose_change_deg
        )
        return (
            "these captures show one pose; add some with the fingers spread differently"
            if alike
            else None
        )

    def distances(
        self, basis: SiteVariation, probe: Shape, templates: Sequence[Shapes]
    ) -> np.ndarray:
        """The evidence of the features plus that of the outlines. A person's best shape counts."""
        return _distance(self._evidence(basis, probe, templates)[0])

    def compare(
        self, basis: SiteVariation, probe: Shape, templates: Sequence[Shapes]
    ) -> tuple[np.ndarray, int]:
        if sum(len(each.shapes) for each in templates) > self.parameters.weighing.shortlisted:
            return super().compare(basis, probe, templates)
        as_shown, either_way = self._evidence(basis, probe, templates)
        return _distance(as_shown), int(either_way.argmax())

    def _evidence(
        self, basis: SiteVariation, probe: Shape, templates: Sequence[Shapes]
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each template: if the probe is taken as it is, and if it may be mirrored."""
        owners, shapes = _flattened(templates)
        comparison = Comparison(probe, shapes, as_rows(shapes), basis, self.parameters)
        evidence = np.array([comparison.evidence(k) for k in range(len(shapes))])
        of_other_hand = np.minimum(evidence, self.parameters.weighing.other_hand_evidence)
        same_hand = [shape.left == probe.left for shape in shapes]
        as_shown, either_way = np.full((2, len(templates)), -np.inf)
        np.maximum.at(as_shown, owners, np.where(same_hand, evidence, of_other_hand))
        np.maximum.at(either_way, owners, evidence)
        return as_shown, either_way

    def searcher(self, basis: SiteVariation, templates: Sequence[Shapes]) -> Searcher[Shape]:
        """A large gallery is cut to a shortlist first. From there on the search is exact."""
        owners, shapes = _flattened(templates)
        rows, weighing = as_rows(shapes), self.parameters.weighing
        listed_a_place = max([_LISTED_A_PLACE, *(len(each.shapes) for each in templates)])
        shortlist = cache(lambda: Shortlist(rows, basis, self.parameters))

        def search(probe: Shape, top: int) -> list[tuple[int, float]]:
            """Shapes are tried by the most evidence that they could have, while any may place."""
            listed, count = np.arange(len(shapes)), weighing.shortlisted + listed_a_place * top
            if len(listed) > count:
                listed = np.sort(shortlist().likeliest(as_rows([probe]), count))
            near = [shapes[i] for i in listed], Pairs(*(column[listed] for column in rows))
            comparison = Comparison(probe, *near, basis, self.parameters)
            best: dict[int, float] = {}
            for k in np.argsort(-comparison.ceilings, kind="stable"):
                if len(best) >= top and comparison.ceilings[k] < sorted(best.values())[-top]:
                    break
                owner = owners[listed[k]]
                best[owner] = max(comparison.evidence(k), best.get(owner, -np.inf))
            ranked = sorted(best, key=lambda owner: (-best[owner], owner))[:top]
            return [(owner, float(_distance(best[owner]))) for owner in ranked]

        return search


def _flattened(templates: Sequence[Shapes]) -> tuple[list[int], list[Shape]]:
    owners = [i for i, template in enumerate(templates) for _ in template.shapes]
    return owners, [shape for template in templates for shape in template.shapes]


def _distance(evidence: np.ndarray | float) -> np.ndarray:
    return np.asarray(np.exp(-np.maximum(evidence, -1000) / _EVIDENCE_PER_E))
