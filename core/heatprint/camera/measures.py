"""A hand's features, taken so that neither its placing nor its fingers' spread changes them."""

from itertools import product

import numpy as np

from heatprint.camera.anatomy import DIRECTIONS, KNUCKLES_MM, LENGTHS_MM, VALLEYS_MM, unit
from heatprint.camera.digits import DEPTHS_MM, Digit, errors_at, exits, known, sample
from heatprint.camera.features import (
    CURVES,
    DIGIT,
    IS_PLACE,
    KIND,
    MISPLACEMENT,
    PALM_EDGES_MM,
    STANDARD_MM,
    STATIONS_MM,
)
from heatprint.camera.hand import Hand
from heatprint.camera.parameters import CameraParameters, Measuring

_VALLEY_SEARCH_MM = np.arange(-30.0, 17.0)
_GAP_AT_MM = 7  # above a valley's floor, where the width of the gap shows how well it is resolved
_NEGLIGIBLE_MM2 = 0.02  # each extra variance slows every comparison, so a small one is dropped
_PALM_SEARCH_MM = np.arange(-12.0, 15.0)
_FEATURES = {  # their indices, by kind and digit
    (kind, digit): np.flatnonzero((kind == KIND) & (digit == DIGIT))
    for kind, digit in product(set(KIND), range(5))
}
_STATION_WEIGHTS = [np.clip(4.5 - abs(DEPTHS_MM - at[:, None]), 0, 1) for at in STATIONS_MM]


def measure(
    hand: Hand, mm_per_pixel: float | None, parameters: CameraParameters
) -> tuple[np.ndarray, np.ndarray]:
    """The value of each feature, and its extra variance, which is infinite if it was not seen."""
    measuring = parameters.measuring
    # The tips alone placed the standard hand. A first set of features places it far better.
    x_mm, y_mm, turn, growth = _misplacement(*_read_features(hand, measuring), measuring)
    frame = hand.assignment.frame.moved(x_mm + 1j * y_mm, np.exp(growth + 1j * turn))
    hand = hand.reframed(frame, parameters.tracing)
    values, extra_variances = _read_features(hand, measuring)
    if mm_per_pixel:
        values[-1], extra_variances[-1] = np.log(hand.px_per_mm * mm_per_pixel), 0
    values -= _misplacement(values, extra_variances, measuring) @ MISPLACEMENT
    cut_short = DIGIT[(KIND == "reach") & (values < -np.take(measuring.most_shortfall_mm, DIGIT))]
    extra_variances[np.isin(DIGIT, cut_short) & np.isin(KIND, ["width", "curve", "reach"])] = np.inf
    extra_variances[extra_variances < _NEGLIGIBLE_MM2 * np.where(KIND == "curve", 0.1, 1)] = 0
    return np.where(np.isfinite(extra_variances), values, 0), extra_variances


def softness(hand: Hand) -> int:
    """0 for a hand itself. For a print, 1 and up as it ages and blurs."""
    return int(np.clip(hand.blur_mm - 1.6, 1, 4)) if hand.is_print else 0


def _read_features(hand: Hand, measuring: Measuring) -> tuple[np.ndarray, np.ndarray]:
    values, extra_variances = np.full(len(KIND), np.nan), np.zeros(len(KIND))
    for number, digit in hand.digits.items():
        for kind, found in _digit_features(number, digit, measuring).items():
            values[_FEATURES[kind, number]] = found
        widths_mm2 = _at_stations(number, digit.errors_mm) ** 2
        extra_variances[_FEATURES["width", number]] = widths_mm2
        extra_variances[_FEATURES["curve", number]] = CURVES**2 @ widths_mm2 / 4 if number else 0
        extra_variances[_FEATURES["reach", number]] = digit.tip_error_mm**2
        # A knuckle lies on the axis far beyond the stations, so each poor one swings it.
        stations_mm2 = np.fmin(widths_mm2, measuring.unseen_station_mm2)
        extra_variances[_FEATURES["knuckle", number]] = stations_mm2.mean()
        if number > 0 and number + 1 in hand.digits:
            valley = _FEATURES["valley", number]
            values[valley], extra_variances[valley] = _valley(hand, number, measuring)
    values[KIND == "palm"], extra_variances[KIND == "palm"] = _palm_edges(hand, measuring)
    extra_variances[np.isnan(values)] = np.inf
    return known(values - STANDARD_MM), extra_variances


def _digit_features(
    number: int, digit: Digit, measuring: Measuring
) -> dict[str, np.ndarray | float]:
    widths_mm, centres_mm = (_at_stations(number, mm) for mm in (digit.widths_mm, digit.centres_mm))
    # In the digit's standard frame: along it from the knuckle, and across.
    tip_mm = (digit.tip_mm - KNUCKLES_MM[number]) / DIRECTIONS[number]
    swing = digit.direction / DIRECTIONS[number]
    # Going back along its own axis to the level of the knuckle undoes the swing about that joint.
    reach_mm = tip_mm.real / max(swing.real, 0.5) if number else abs(tip_mm)
    whole = np.isfinite(digit.tip_error_mm)
    if not whole:
        widths_mm[0] = centres_mm[0] = np.nan  # these depend on just where the tip is
    tucked_in = number == 0 and digit.support < measuring.thumb_support
    has_axis = digit.support > measuring.knuckle_support
    return {
        "width": widths_mm,
        "curve": CURVES @ centres_mm if number else np.nan,
        "reach": reach_mm - LENGTHS_MM[number] if whole and not tucked_in else np.nan,
        "knuckle": (tip_mm - reach_mm * swing).imag if has_axis else np.nan,
    }


def _at_stations(number: int, profile_mm: np.ndarray) -> np.ndarray:
    """The mean around each station, or NaN if much of that stretch is hidden."""
    weights = _STATION_WEIGHTS[number]
    seen = weights @ np.isfinite(profile_mm)
    return np.asarray(weights @ known(profile_mm) / np.where(seen > 6, seen, np.nan))


def _valley(hand: Hand, number: int, measuring: Measuring) -> tuple[float, float]:
    """How high the web after a finger lies. A narrow gap closes up before it reaches the web."""
    pair = hand.digits[number], hand.digits[number + 1]
    ahead = unit(np.array(pair[0].direction + pair[1].direction))
    levels_mm = VALLEYS_MM[number] - ahead * _VALLEY_SEARCH_MM
    left_mm, right_mm = (
        d.tip_mm + d.direction * ((levels_mm - d.tip_mm) / ahead).real / (d.direction / ahead).real
        for d in pair
    )
    rungs_mm = left_mm[:, None] + np.outer(right_mm - left_mm, np.arange(25) / 24)
    field = sample(hand.outline.field, hand.assignment.frame, rungs_mm)
    lowest = field.min(axis=1)
    floors = np.flatnonzero((lowest[:-1] <= 0) & (lowest[1:] > 0))
    floors = floors[floors >= _GAP_AT_MM]
    if not len(floors):
        return np.nan, np.inf
    row = floors[np.abs(_VALLEY_SEARCH_MM[floors]).argmin()]
    floor_mm = (left_mm[row] + right_mm[row]) / 2
    floor_mm -= ahead * lowest[row] / (lowest[row] - lowest[row + 1])
    above = row - _GAP_AT_MM
    gap_mm = (field[above] <= 0).mean() * abs(right_mm[above] - left_mm[above])
    variance = max(measuring.clear_gap_mm - gap_mm, 0) ** 2 * measuring.narrow_gap_variance
    error_mm = errors_at(hand.outline, hand.assignment.frame, floor_mm)
    return (VALLEYS_MM[number] - floor_mm).imag, variance + float(error_mm) ** 2


def _palm_edges(hand: Hand, measuring: Measuring) -> tuple[np.ndarray, np.ndarray]:
    points_mm = PALM_EDGES_MM[:, None] + np.sign(PALM_EDGES_MM.real)[:, None] * _PALM_SEARCH_MM
    frame, is_thumb_side = hand.assignment.frame, PALM_EDGES_MM.real < 0
    edges_mm = exits(sample(hand.outline.field, frame, points_mm)) + _PALM_SEARCH_MM[0]
    # An edge may instead be that of a thumb lying alongside.
    thumb, least_sine = hand.digits.get(0), np.sin(np.radians(measuring.thumb_clear_deg))
    if thumb is None or -thumb.direction.real <= least_sine:
        edges_mm[is_thumb_side] = np.nan
    found_mm = PALM_EDGES_MM + np.sign(PALM_EDGES_MM.real) * known(edges_mm)
    return edges_mm, errors_at(hand.outline, frame, found_mm) ** 2


def _misplacement(
    values: np.ndarray, extra_variances: np.ndarray, measuring: Measuring
) -> np.ndarray:
    """How far off the standard hand lies: in x, in y, in angle, and in the log of its size.

    This is iteratively reweighted least squares. Each round adds to a feature's variance a share of
    its squared residual, so that a stray one has little say.
    """
    variances = measuring.landmark_variance_mm2, measuring.other_variance_mm2
    usual = np.where(IS_PLACE & (DIGIT > 0), *variances) + extra_variances
    strays = np.zeros(len(KIND))
    of_lengths, prior = MISPLACEMENT * (KIND != "size"), np.diag([0.01, 0.01, 20, 20])
    for _ in range(3):
        weighted = of_lengths / (usual + strays**2 / 3)
        normal = weighted @ MISPLACEMENT.T + prior
        misplacement = np.linalg.solve(normal, weighted @ values)
        strays = values - misplacement @ MISPLACEMENT
    return misplacement
