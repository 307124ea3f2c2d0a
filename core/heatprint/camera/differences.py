"""Which of a hand's features depart from a template's, and where in the image they were taken."""

import numpy as np

from heatprint.camera.anatomy import DIGITS, DIRECTIONS, KNUCKLES_MM, LENGTHS_MM
from heatprint.camera.evidence import UNSEEN_MM2, paired
from heatprint.camera.features import AT_MM, DIGIT, KIND
from heatprint.camera.hand import Hand
from heatprint.camera.hands import SearchedFootage, largest_hand
from heatprint.camera.parameters import CameraParameters
from heatprint.camera.shapes import Shape, Shapes, as_rows
from heatprint.camera.variation import covariances
from heatprint.recognition.captures import Footage, Unsuitable
from heatprint.recognition.differences import Differences, Spot

_HOW = {  # for a feature that is larger than the template's, and one that is smaller
    "width": ("wider", "narrower"),
    "curve": ("differently curved",) * 2,
    "reach": ("longer", "shorter"),
    "knuckle": ("differently placed",) * 2,
    "valley": ("more webbed", "less webbed"),
    "palm": ("wider", "narrower"),
}
_OTHER_SIZE_DEVIATIONS = 3.0
_LEAST_SEEN_SHARE = 0.75  # of the template's features
_FAINT_CLEAR_SHARE = 0.8  # of the edge


def differences(
    footage: Footage, probe: Shape, template: Shapes, parameters: CameraParameters
) -> Differences:
    """Where the probe differs from the nearest of the template's shapes, and what may be why."""
    footage = SearchedFootage.of(footage)
    scene, hand = footage.search(parameters).image, largest_hand(footage, parameters)
    if not (same_side := [shape for shape in template.shapes if shape.left == probe.left]):
        return Differences(scene, causes=["other_hand"])
    assert not isinstance(hand, Unsuitable)  # the probe was measured on it
    each = {shape: _deviations(probe, shape, parameters) for shape in same_side}
    shape, deviations = min(each.items(), key=lambda item: float(item[1] @ item[1]))
    seen, enrolled = np.isfinite(probe.extra_variances), np.isfinite(shape.extra_variances)
    spots = [
        Spot(_place(hand, k), deviations[k], _part(k), _HOW[KIND[k]][int(deviations[k] < 0)])
        for k in np.flatnonzero(seen & enrolled & (KIND != "size")).tolist()
    ]
    found = {
        "cold_hand": hand.outline.clear_share < _FAINT_CLEAR_SHARE,
        "partly_hidden": (seen & enrolled).sum() < _LEAST_SEEN_SHARE * enrolled.sum(),
        "other_size": abs(deviations[KIND == "size"].item()) > _OTHER_SIZE_DEVIATIONS,
    }
    causes = [cause for cause, holds in found.items() if holds]
    return Differences(scene, spots, ("larger", "smaller"), causes)


def _deviations(probe: Shape, shape: Shape, parameters: CameraParameters) -> np.ndarray:
    """Each feature's difference over its usual spread, less what placing and swelling explain."""
    pairs = paired(as_rows([probe]), as_rows([shape]), parameters)
    causes, is_size = covariances(parameters), KIND == "size"
    extra = np.diag(np.minimum(pairs.extra_variances[0], UNSEEN_MM2))
    within = causes.within if pairs.prints[0] else causes.within[:-1]  # the last is for prints
    usual = max(parameters.within_hand.conditions, key=lambda each: each.probability).factor
    of_distance = np.diag(is_size * parameters.within_hand.size_share**2)
    own = 2 * (usual**2 * within.sum(axis=0) + of_distance) + extra
    shared = 2 * (causes.always - of_distance)
    left = own @ np.linalg.solve(own + shared, pairs.differences[0])
    return np.asarray(left / np.sqrt(np.diag(own)))


def _place(hand: Hand, feature: int) -> complex:
    """Where a feature lies in the scene. Those of a digit swing with it."""
    at_mm, number = AT_MM[feature], DIGIT[feature]
    if KIND[feature] in ("width", "curve", "reach") and (digit := hand.digits.get(number)):
        standard_tip_mm = KNUCKLES_MM[number] + LENGTHS_MM[number] * DIRECTIONS[number]
        at_mm = digit.tip_mm + (at_mm - standard_tip_mm) * digit.direction / DIRECTIONS[number]
    return complex(hand.to_scene(np.array(at_mm)))


def _part(feature: int) -> str:
    if KIND[feature] == "palm":
        return "the palm"
    return f"the {DIGITS[DIGIT[feature]]}" + " finger" * int(DIGIT[feature] > 0)
