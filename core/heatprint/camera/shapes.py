"""A hand's shape as it is stored and compared, and the merging of several captures into one."""

from collections.abc import Sequence

import msgspec
import numpy as np

from heatprint.camera.evidence import Pairs, SiteVariation, feature_evidence, misfit, paired
from heatprint.camera.features import KIND
from heatprint.camera.parameters import CameraParameters
from heatprint.camera.pose import posed_outline
from heatprint.transport import bound_vector

_EXTRACTION = 2


class Shape(msgspec.Struct, frozen=True, eq=False, array_like=True):
    """One hand, from one capture or merged from several. A left one is held as its mirror image."""

    left: bool
    softness: int  # 0 for a hand itself; for a print, 1 and up as it blurs
    values: np.ndarray  # one for each feature definition
    extra_variances: np.ndarray  # of the features that were seen poorly; infinite if not at all
    points: np.ndarray  # the posed outline
    bounds: np.ndarray  # from which a search bounds the EMD between two outlines
    spread_deg: tuple[int, ...] = ()  # between neighbouring digits, where all five were seen
    extraction: int = 1  # which way of measuring gave it: 1 is that of release 0.2.0

    @classmethod
    def of(
        cls,
        left: bool,
        softness: int,
        values: np.ndarray,
        extra_variances: np.ndarray,
        spread_deg: tuple[int, ...] = (),
    ) -> "Shape":
        points = posed_outline(values)
        features = values.astype(np.float32), extra_variances.astype(np.float32)
        return cls(left, softness, *features, points, bound_vector(points), spread_deg, _EXTRACTION)


class Shapes(msgspec.Struct, frozen=True, array_like=True):
    """A template: usually one shape. References that disagree stay apart, and spoil no other."""

    shapes: list[Shape]


def as_rows(shapes: Sequence[Shape]) -> Pairs:
    """Each shape as its difference from the standard hand."""
    size = (len(shapes), len(KIND))
    values = np.array([shape.values for shape in shapes], float).reshape(size)
    extra_variances = np.array([shape.extra_variances for shape in shapes], float).reshape(size)
    softness = np.array([shape.softness for shape in shapes], int)
    return Pairs(values, extra_variances, softness, np.sign(softness))


class Agreements:
    """Tells which shapes could be of one hand, and remembers each pair that it has compared."""

    def __init__(self, site: SiteVariation, parameters: CameraParameters) -> None:
        self.site, self.parameters = site, parameters
        self._known: dict[Shape, dict[Shape, bool]] = {}

    def of(self, shape: Shape, others: Sequence[Shape]) -> list[bool]:
        """Whether each of the others is the same kind of capture, and could be of the same hand."""
        known, kind = self._known.setdefault(shape, {}), (shape.left, shape.softness)
        if new := [o for o in others if o not in known and (o.left, o.softness) == kind]:
            pairs = paired(as_rows([shape]), as_rows(new), self.parameters)
            evidence = feature_evidence(pairs, self.site, self.parameters)
            known.update(zip(new, evidence > self.parameters.weighing.least_agreement, strict=True))
        return [known.get(other, False) for other in others]


def merged(shapes: Sequence[Shape], agreements: Agreements) -> list[Shape]:
    """One shape for each group that agrees, in the order of the groups' first members."""
    groups: list[list[Shape]] = []
    # Most agree with the very first, and asking that of all at once is much quicker.
    for shape, like_first in zip(shapes, agreements.of(shapes[0], shapes), strict=True):
        near = (each for each in groups if any(agreements.of(shape, each)))
        if group := (groups[0] if groups and like_first else next(near, None)):
            group.append(shape)
        else:
            groups.append([shape])
    return [_mean(group, agreements.parameters.weighing.usual_error_mm) for group in groups]


def merged_poses(shapes: Sequence[Shape], parameters: CameraParameters) -> Shape:
    """The first of one film's shapes, averaged with those of the others that agree closely."""
    first, weighing = shapes[0], parameters.weighing
    alike = [
        shape for shape in shapes if (shape.left, shape.softness) == (first.left, first.softness)
    ]
    if len(alike) == 1:
        return first
    pairs = paired(as_rows([first]), as_rows(alike), parameters)
    perfect, *others = feature_evidence(pairs, SiteVariation(), parameters)
    least = weighing.least_pose_agreement * perfect
    close = [shape for shape, evidence in zip(alike[1:], others, strict=True) if evidence > least]
    return _mean([first, *close], weighing.usual_error_mm)


def without_remeasured(shapes: Sequence[Shape], parameters: CameraParameters) -> list[Shape]:
    """One person's shapes, so that a capture which two releases have measured counts only once.

    A gallery keeps no pictures, so an older shape is taken for the capture of a newer one that is
    very like it. That is only a guess, which is why the gallery itself keeps both.
    """
    older = [shape for shape in shapes if shape.extraction < _EXTRACTION]
    misfits = {
        (old, new): misfit(paired(as_rows([new]), as_rows([old]), parameters), parameters)[0]
        for old in older
        for new in shapes
        if old.extraction < new.extraction and old.left == new.left
    }
    newer: dict[Shape, Shape] = {}
    for (old, new), each in sorted(misfits.items(), key=lambda item: item[1]):
        if each < parameters.weighing.same_capture_misfit and new not in newer.values():
            newer.setdefault(old, new)
    return [shape for shape in shapes if shape not in newer]


def _mean(group: list[Shape], usual_error_mm: float) -> Shape:
    """Each feature's mean, with every capture weighted by the inverse of its variance."""
    if len(group) == 1:
        return group[0]
    first, (values, extra_variances, *_) = group[0], as_rows(group)
    weights = 1 / (usual_error_mm**2 + extra_variances)
    mean = (weights * values).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-9)
    return Shape.of(first.left, first.softness, mean, extra_variances.min(axis=0), first.spread_deg)
