"""Each digit followed along its own axis, in the frame of the standard hand."""

from dataclasses import dataclass

import numpy as np

from heatprint.camera.anatomy import KNUCKLES_MM, LENGTHS_MM, WIDTHS_MM, unit
from heatprint.camera.naming import Frame, Naming
from heatprint.camera.outline import values_at

# How far back from the tip each digit stands free of the palm.
FREE_MM = np.array([0.45, 0.68, 0.7, 0.7, 0.66]) * LENGTHS_MM

_CAP_MM = 6  # nearer the tip than this, a digit is rounding off
_ACROSS_MM = np.arange(18.0)
_PASSES = 2
_TAPER = 0.065  # width gained for each millimetre back from the tip
_MOST_BULGE = 0.21  # as a share of the usual width


@dataclass(frozen=True)
class Digit:
    """The arrays have a value for each millimetre back from the tip, or NaN for none."""

    tip_mm: complex
    direction: complex
    whole: bool  # its tip is in the picture
    widths_mm: np.ndarray
    centres_mm: np.ndarray  # to the side of the axis
    support: float  # the share of its length that is seen to be about as wide as a finger


def trace_digits(field: np.ndarray, naming: Naming) -> dict[int, Digit]:
    digits = {}
    for digit, tip in naming.tips.items():
        point, ahead = naming.frame.to_hand(np.array([tip.point, tip.point + tip.direction]))
        digits[digit] = _trace(field, naming.frame, digit, point, unit(ahead - point))
    return digits


def sample(field: np.ndarray, frame: Frame, points_mm: np.ndarray) -> np.ndarray:
    """The field at points of the standard hand, or NaN outside the picture."""
    points = frame.to_picture(points_mm)
    rows, columns = field.shape
    seen = (abs(2 * points.real + 1 - columns) < columns) & (abs(2 * points.imag + 1 - rows) < rows)
    return np.where(seen, values_at(field, points), np.nan)


def exits(values: np.ndarray) -> np.ndarray:
    """How many steps each row stays positive. NaN if it does not start so, or never ends."""
    rows = values.reshape(-1, values.shape[-1])
    first = np.argmin(rows > 0, axis=1)
    last_in, first_out = rows[np.arange(len(rows)), [first - 1, first]]
    steps = first - 1 + last_in / np.where(first > 0, last_in - first_out, np.nan)
    return np.asarray(steps.reshape(values.shape[:-1]))


def _trace(
    field: np.ndarray, frame: Frame, digit: int, tip_mm: complex, direction: np.ndarray
) -> Digit:
    depths_mm = np.arange(FREE_MM[digit])
    for _ in range(_PASSES):
        sides_mm = _sides(field, frame, tip_mm - depths_mm * direction, direction)
        aside_mm, slope = _midline(sides_mm, WIDTHS_MM[digit])
        tip_mm, direction = tip_mm + 1j * direction * aside_mm, unit(direction * (1 - 1j * slope))
    ahead_mm = np.arange(-8, 9) + 1j * np.array([[-2], [0], [2]])
    overshoot_mm = exits(sample(field, frame, tip_mm + ahead_mm * direction)).mean() - 8
    whole = bool(np.isfinite(overshoot_mm))
    if not whole:  # then take it to be of the standard length
        overshoot_mm = max(LENGTHS_MM[digit] - abs(tip_mm - KNUCKLES_MM[digit]), 0)
    tip_mm += direction * overshoot_mm
    right_mm, left_mm = _sides(field, frame, tip_mm - depths_mm * direction, direction)
    widths_mm = right_mm + left_mm
    widths_mm[~_plausible(widths_mm, WIDTHS_MM[digit])] = np.nan
    excess = np.log(widths_mm[_CAP_MM:] / WIDTHS_MM[digit])
    likeness = np.exp(-((excess / np.where(excess < 0, 0.7, 0.5)) ** 4))  # a light touch is narrow
    support = float(np.nansum(likeness)) / len(likeness)
    return Digit(tip_mm, complex(direction), whole, widths_mm, right_mm - widths_mm / 2, support)


def _sides(
    field: np.ndarray, frame: Frame, axis_mm: np.ndarray, direction: np.ndarray
) -> np.ndarray:
    """How far the edge is to the right and to the left of each point of an axis."""
    across_mm = 1j * direction * np.concatenate([_ACROSS_MM, -_ACROSS_MM])
    values = sample(field, frame, axis_mm[:, None] + across_mm)
    return exits(values.reshape(len(axis_mm), 2, -1)).T


def _plausible(widths_mm: np.ndarray, usual_mm: float) -> np.ndarray:
    """A digit widens slowly. Where it does so suddenly, it has run into a neighbour."""
    possible = (widths_mm > 0.4 * usual_mm) & (widths_mm < 1.55 * usual_mm)
    untapered_mm = widths_mm - _TAPER * np.arange(len(widths_mm))
    seen_mm = np.sort(untapered_mm[possible])
    own_mm = seen_mm[len(seen_mm) // 2] if len(seen_mm) else 0.0
    return np.asarray(possible & (untapered_mm < own_mm + _MOST_BULGE * usual_mm))


def _midline(sides_mm: np.ndarray, usual_mm: float) -> tuple[float, float]:
    """The offset and slope of a line through the middle. One free side serves, at a pinch."""
    right_mm, left_mm = sides_mm
    depths_mm = np.arange(len(right_mm))
    both = _plausible(right_mm + left_mm, usual_mm)
    half_mm = usual_mm * (0.4 + 0.002 * depths_mm)
    by_one = np.where(np.fmin(right_mm, left_mm) == right_mm, right_mm - half_mm, half_mm - left_mm)
    centres_mm = np.where(both, (right_mm - left_mm) / 2, by_one)
    weights = np.where(both, 1.0, 0.1) * np.isfinite(centres_mm) * (depths_mm >= _CAP_MM)
    design = np.array([np.ones(len(depths_mm)), depths_mm])
    # With nothing to go by, the line stays where it is.
    normal = (design * weights) @ design.T + np.diag([0.01, 30.0])
    aside_mm, slope = np.linalg.solve(normal, (design * weights) @ np.nan_to_num(centres_mm))
    return aside_mm, slope
