"""Each digit followed along its own axis, in the frame of the standard hand."""

from dataclasses import dataclass

import cv2
import numpy as np

from heatprint.camera.anatomy import LENGTHS_MM, WIDTHS_MM, unit
from heatprint.camera.assignment import Assignment
from heatprint.camera.closeup import values_at
from heatprint.camera.frame import Frame
from heatprint.camera.outline import Outline
from heatprint.camera.parameters import Tracing

# How far back from the tip each digit stands free of the palm.
FREE_MM = np.array([0.45, 0.68, 0.7, 0.7, 0.66]) * LENGTHS_MM

DEPTHS_MM = np.arange(FREE_MM.max())  # back from a tip
# Right and left, digit, depth, and step outward from the axis.
_RUNGS_MM = np.multiply.outer([[[1j]], [[-1j]]], np.arange(18)) - DEPTHS_MM[:, None]
_PASSES = 2
_LEAST_SUPPORT = 0.1
_END = slice(5, 24, 2)  # the depths of a digit's last pad


@dataclass(frozen=True)
class Digit:
    """A finger or a thumb. Each array has a value for each of `DEPTHS_MM`, or NaN if unseen."""

    tip_mm: complex
    direction: complex
    tip_error_mm: float  # beyond the usual; infinite if the tip is hidden or out of the picture
    widths_mm: np.ndarray
    centres_mm: np.ndarray  # to the side of the axis
    errors_mm: np.ndarray  # of each width, beyond the usual
    support: float  # the share of its length that is seen to be about as wide as a finger

    @property
    def shows(self) -> bool:
        """Whether the image holds any of it. If not, it is only where the outliner expects one."""
        return self.support > _LEAST_SUPPORT or bool(np.isfinite(self.tip_error_mm))

    def end_mm(self) -> np.ndarray:
        """Points on the edge around the tip, and the way out at each, as two rows."""
        depths_mm = DEPTHS_MM[_END][:, None]
        across_mm = self.centres_mm[_END, None] + self.widths_mm[_END, None] * [0.5, -0.5]
        sides_mm = self.tip_mm + self.direction * (1j * across_mm - depths_mm)
        outward = np.broadcast_to(self.direction * np.array([1j, -1j]), sides_mm.shape)
        seen = np.isfinite(sides_mm)
        return np.array([[self.tip_mm, *sides_mm[seen]], [self.direction, *outward[seen]]])


def trace_digits(outline: Outline, assignment: Assignment, tracing: Tracing) -> dict[int, Digit]:
    """Find each digit's axis, its tip on that axis, and its two sides at every millimetre.

    The axis starts from the assignment's guess, and moves onto the line that best fits the middles
    between the sides. All digits go at once, a row each, since numpy's cost here is by the call.
    """
    numbers, frame, field = list(assignment.tips), assignment.frame, outline.field
    ends = np.array([[tip.point, tip.point + tip.direction] for tip in assignment.tips.values()])
    tips_mm, ahead_mm = np.hsplit(frame.to_hand(ends), 2)
    directions, usual_mm = unit(ahead_mm - tips_mm), WIDTHS_MM[numbers, None]
    free = FREE_MM[numbers, None] > DEPTHS_MM
    for _ in range(_PASSES):
        sides_mm = _sides(field, frame, tips_mm, directions, free)
        aside_mm, slopes = _midlines(sides_mm, usual_mm, tracing)
        tips_mm += 1j * directions * aside_mm
        directions = unit(directions * (1 - 1j * slopes))
    overshoot_mm = _overshoots(field, frame, tips_mm, directions)
    tips_mm += directions * known(overshoot_mm)
    tip_errors_mm = np.where(np.isfinite(overshoot_mm), errors_at(outline, frame, tips_mm), np.inf)
    right_mm, left_mm = _sides(field, frame, tips_mm, directions, free)
    edges_mm = tips_mm + directions * (1j * known(np.array([right_mm, -left_mm])) - DEPTHS_MM)
    errors_mm = np.hypot(*errors_at(outline, frame, edges_mm))
    seen = _plausible(right_mm + left_mm, usual_mm, tracing) & np.isfinite(errors_mm)
    widths_mm, errors_mm = np.where(seen, [right_mm + left_mm, errors_mm], np.nan)
    centres_mm, support = right_mm - widths_mm / 2, _support(widths_mm / usual_mm, free, tracing)
    tips = tips_mm.flat, directions.flat, tip_errors_mm.flat
    digits = map(Digit, *tips, widths_mm, centres_mm, errors_mm, support.tolist())
    return dict(zip(numbers, digits, strict=True))


def errors_at(outline: Outline, frame: Frame, points_mm: np.ndarray) -> np.ndarray:
    """How far the edge may be out at points of the standard hand that lie on it."""
    points = frame.to_picture(points_mm)
    return values_at(outline.errors_mm, points, interpolation=cv2.INTER_NEAREST).astype(float)


def sample(field: np.ndarray, frame: Frame, points_mm: np.ndarray) -> np.ndarray:
    """The field at points of the standard hand, or NaN outside the picture."""
    return values_at(field, frame.to_picture(points_mm), cv2.BORDER_CONSTANT)


def known(values: np.ndarray) -> np.ndarray:
    """Zero in place of NaN. `np.nan_to_num` takes five times as long."""
    return np.where(np.isnan(values), 0, values)


def exits(values: np.ndarray) -> np.ndarray:
    """How many steps each row stays positive. NaN if it does not start so, or never ends."""
    rows = values.reshape(-1, values.shape[-1])
    first = np.argmin(rows > 0, axis=1)
    last_in, first_out = rows[np.arange(len(rows)), [first - 1, first]]
    steps = first - 1 + last_in / np.where(first > 0, last_in - first_out, np.nan)
    return np.asarray(steps.reshape(values.shape[:-1]))


def _sides(
    field: np.ndarray, frame: Frame, tips_mm: np.ndarray, directions: np.ndarray, free: np.ndarray
) -> np.ndarray:
    """How far the edge is to the right of each axis, and to the left, where the digit is free."""
    points_mm = tips_mm[..., None] + directions[..., None] * _RUNGS_MM
    return np.where(free, exits(sample(field, frame, points_mm)), np.nan)


def _overshoots(
    field: np.ndarray, frame: Frame, tips_mm: np.ndarray, directions: np.ndarray
) -> np.ndarray:
    """How far ahead each digit really ends, or NaN if that is outside the picture."""
    ahead_mm = np.arange(-8, 9) + 1j * np.array([[-2], [0], [2]])
    points_mm = tips_mm[..., None] + directions[..., None] * ahead_mm
    return np.asarray(exits(sample(field, frame, points_mm)).mean(axis=1, keepdims=True) - 8)


def _plausible(widths_mm: np.ndarray, usual_mm: np.ndarray, tracing: Tracing) -> np.ndarray:
    """A digit widens slowly. Where it does so suddenly, it has run into a neighbour."""
    narrowest, widest = tracing.width_shares
    possible = (widths_mm > narrowest * usual_mm) & (widths_mm < widest * usual_mm)
    untapered_mm = widths_mm - tracing.taper * DEPTHS_MM
    seen_mm = np.sort(np.where(possible, untapered_mm, np.inf))
    median_mm = seen_mm[np.arange(len(seen_mm)), possible.sum(axis=1) // 2, None]
    return np.asarray(possible & (untapered_mm < median_mm + tracing.most_bulge_share * usual_mm))


def _midlines(sides_mm: np.ndarray, usual_mm: np.ndarray, tracing: Tracing) -> np.ndarray:
    """The offset and slope of the least-squares line through each digit's middles.

    Where only one side is free, the middle is taken to lie half a standard width from it.
    """
    right_mm, left_mm = sides_mm
    both = _plausible(right_mm + left_mm, usual_mm, tracing)
    half_mm = usual_mm * (0.4 + 0.002 * DEPTHS_MM)
    by_one = np.where(np.fmin(right_mm, left_mm) == right_mm, right_mm - half_mm, half_mm - left_mm)
    centres_mm = np.where(both, (right_mm - left_mm) / 2, by_one)
    weights = (
        np.where(both, 1.0, tracing.one_side_weight)
        * np.isfinite(centres_mm)
        * (tracing.cap_mm <= DEPTHS_MM)
    )
    design = DEPTHS_MM ** np.array([[0], [1]])
    weighted = weights[:, None] * design
    # With nothing to go by, a line stays where it is.
    normal = weighted @ design.T + np.diag([0.01, 30.0])
    return np.linalg.solve(normal, weighted @ known(centres_mm)[..., None]).swapaxes(0, 1)


def _support(relative_widths: np.ndarray, free: np.ndarray, tracing: Tracing) -> np.ndarray:
    """The share of each digit's free length over which it is about as wide as it should be."""
    excess = np.log(relative_widths[:, tracing.cap_mm :])
    likeness = np.exp(-((excess / np.where(excess < 0, 0.7, 0.5)) ** 4))  # a light touch is narrow
    return np.asarray(known(likeness).sum(axis=1) / free[:, tracing.cap_mm :].sum(axis=1))
