"""A hand's measures, taken so that neither its placing nor its fingers' spread changes them."""

import numpy as np

from heatprint.camera.anatomy import DIRECTIONS, KNUCKLES_MM, LENGTHS_MM, VALLEYS_MM, unit
from heatprint.camera.digits import DEPTHS_MM, FREE_MM, Digit, exits, known, sample
from heatprint.camera.gauges import (
    CURVES,
    DIGIT,
    IS_PLACE,
    IS_WIDTH,
    KIND,
    MISPLACEMENT,
    PALM_EDGES_MM,
    STANDARD_MM,
    STATIONS_MM,
)
from heatprint.camera.hand import Hand

_VALLEY_SEARCH_MM = np.arange(-30.0, 17.0)
_GAP_AT_MM = 7  # above a valley's floor, where the width of the gap shows how well it is resolved
# A digit that falls further short than this is bent, or its tip left no mark.
_SHORTEST_MM = np.array([28.0, 11.0, 11.0, 11.0, 14.0])
_CREASE_MM = 6.0  # how far out a width may be, where nothing of the digit shows
_THUMB_CLEAR = np.radians(27)
_PALM_SEARCH_MM = np.arange(-12.0, 15.0)
_STATION_WEIGHTS = [np.clip(4.5 - abs(DEPTHS_MM - at[:, None]), 0, 1) for at in STATIONS_MM]


def measure(hand: Hand, mm_per_pixel: float | None) -> tuple[np.ndarray, np.ndarray]:
    """The value of each gauge, and its variance beyond the usual: infinite if it was not seen."""
    # The tips alone placed the standard hand. A first set of measures places it far better.
    x_mm, y_mm, turn, growth = _misplacement(*_read_gauges(hand))
    hand = hand.reframed(hand.naming.frame.moved(x_mm + 1j * y_mm, np.exp(growth + 1j * turn)))
    values, doubts = _read_gauges(hand)
    if mm_per_pixel:
        values[-1], doubts[-1] = np.log(hand.px_per_mm * mm_per_pixel), 0
    values -= _misplacement(values, doubts) @ MISPLACEMENT
    cut_short = DIGIT[(KIND == "reach") & (values < -_SHORTEST_MM[DIGIT])]
    doubts[np.isin(DIGIT, cut_short) & np.isin(KIND, ["width", "curve", "reach"])] = np.inf
    return np.where(np.isfinite(doubts), values, 0), doubts


def softness(hand: Hand) -> int:
    """0 for a hand itself. For a print, known by its blur and hollow palm, 1 and up as it ages."""
    blur_mm = hand.blur_mm
    is_print = (blur_mm - 1.5) * hand.hollowness > 0.33 or blur_mm > 4.5
    return int(np.clip(blur_mm - 1.6, 1, 4)) if is_print else 0


def _read_gauges(hand: Hand) -> tuple[np.ndarray, np.ndarray]:
    values, doubts = np.full(len(KIND), np.nan), np.zeros(len(KIND))
    for number, digit in hand.digits.items():
        for kind, found in _digit_measures(number, digit).items():
            values[(kind == KIND) & (number == DIGIT)] = found
        doubts[IS_WIDTH & (number == DIGIT)] = _crease_doubts(hand, number)
        if number > 0 and number + 1 in hand.digits:
            valley = (KIND == "valley") & (number == DIGIT)
            values[valley], doubts[valley] = _valley(hand, number)
    values[KIND == "palm"] = _palm_edges(hand)
    doubts[np.isnan(values)] = np.inf
    return known(values - STANDARD_MM), doubts


def _digit_measures(number: int, digit: Digit) -> dict[str, np.ndarray | float]:
    widths_mm, centres_mm = (_at_stations(number, mm) for mm in (digit.widths_mm, digit.centres_mm))
    # In the digit's standard frame: along it from the knuckle, and across.
    tip_mm = (digit.tip_mm - KNUCKLES_MM[number]) / DIRECTIONS[number]
    swing = digit.direction / DIRECTIONS[number]
    # Going back along its own axis to the level of the knuckle undoes the swing about that joint.
    reach_mm = tip_mm.real / max(swing.real, 0.5) if number else abs(tip_mm)
    if not digit.whole:
        widths_mm[0] = centres_mm[0] = np.nan  # these depend on just where the tip is
    tucked_in = number == 0 and digit.support < 0.6
    return {
        "width": widths_mm,
        "curve": CURVES @ centres_mm if number else np.nan,
        "reach": reach_mm - LENGTHS_MM[number] if digit.whole and not tucked_in else np.nan,
        "knuckle": (tip_mm - reach_mm * swing).imag if digit.support > 0.5 else np.nan,
    }


def _at_stations(number: int, profile_mm: np.ndarray) -> np.ndarray:
    """The mean around each station, or NaN if much of that stretch is hidden."""
    weights = _STATION_WEIGHTS[number]
    seen = weights @ np.isfinite(profile_mm)
    return np.asarray(weights @ known(profile_mm) / np.where(seen > 6, seen, np.nan))


def _crease_doubts(hand: Hand, number: int) -> np.ndarray:
    """Where a digit is much fainter than just before and after, its edge was only bridged."""
    digit = hand.digits[number]
    axis_mm = digit.tip_mm - DEPTHS_MM * digit.direction
    rise = known(sample(hand.closeup.rise, hand.naming.frame, axis_mm))
    rise[FREE_MM[number] <= DEPTHS_MM] = np.nan
    flanks = np.minimum(np.fmax.accumulate(rise), np.fmax.accumulate(rise[::-1])[::-1])
    dips = _at_stations(number, np.clip(1 - rise / np.maximum(flanks, 1e-9), 0, 1))
    return np.asarray(np.maximum(_CREASE_MM * (dips - 0.12), 0) ** 2)


def _valley(hand: Hand, number: int) -> tuple[float, float]:
    """How high the web after a finger lies. A narrow gap closes up before it reaches the web."""
    pair = hand.digits[number], hand.digits[number + 1]
    ahead = unit(np.array(pair[0].direction + pair[1].direction))
    levels_mm = VALLEYS_MM[number] - ahead * _VALLEY_SEARCH_MM
    left_mm, right_mm = (
        d.tip_mm + d.direction * ((levels_mm - d.tip_mm) / ahead).real / (d.direction / ahead).real
        for d in pair
    )
    rungs_mm = left_mm[:, None] + np.outer(right_mm - left_mm, np.arange(25) / 24)
    field = sample(hand.field, hand.naming.frame, rungs_mm)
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
    return (VALLEYS_MM[number] - floor_mm).imag, max(6.0 - gap_mm, 0) ** 2 * 1.5


def _palm_edges(hand: Hand) -> np.ndarray:
    points_mm = PALM_EDGES_MM[:, None] + np.sign(PALM_EDGES_MM.real)[:, None] * _PALM_SEARCH_MM
    edges_mm = exits(sample(hand.field, hand.naming.frame, points_mm)) + _PALM_SEARCH_MM[0]
    # An edge may instead be that of a thumb lying alongside, or where a print was cut off.
    thumb = hand.digits.get(0)
    thumb_clear = thumb is not None and -thumb.direction.real > np.sin(_THUMB_CLEAR)
    own = np.where(PALM_EDGES_MM.real < 0, thumb_clear, 4 in hand.digits)
    return np.where(own, edges_mm, np.nan)


def _misplacement(values: np.ndarray, doubts: np.ndarray) -> np.ndarray:
    """How far off the standard hand lies, by a fit that sets little store by stray measures."""
    usual = np.where(IS_PLACE & (DIGIT > 0), 4.0, 20.0) + doubts
    strays = np.zeros(len(KIND))
    for _ in range(3):
        weighted = MISPLACEMENT * (KIND != "size") / (usual + strays**2 / 3)
        normal = weighted @ MISPLACEMENT.T + np.diag([0.01, 0.01, 20, 20])
        misplacement = np.linalg.solve(normal, weighted @ values)
        strays = values - misplacement @ MISPLACEMENT
    return misplacement
