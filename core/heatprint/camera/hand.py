"""A hand that was found, and what can be read off it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import cv2
import numpy as np

from heatprint.camera import anatomy
from heatprint.camera.assignment import Assignment
from heatprint.camera.closeup import Closeup, values_at
from heatprint.camera.digits import Digit, trace_digits
from heatprint.camera.frame import Frame
from heatprint.camera.outline import Outline
from heatprint.camera.parameters import Tracing
from heatprint.camera.stack import robust_spread

# A grid over the middle of the palm, well clear of its edges.
PALM_GRID_MM = anatomy.PALM_CENTRE_MM + (np.mgrid[-21:22:3, -27:22:3].T @ [1, 1j]).ravel()
_WHOLE_PALM_MM = anatomy.PALM_CENTRE_MM + (np.mgrid[-42:43:3, -42:43:3].T @ [1, 1j]).ravel()


class HandSummary(NamedTuple):
    """What the checks of temperature need of a `Hand`, in little enough space to be kept."""

    frame: Frame
    tips_mm: np.ndarray
    directions: np.ndarray
    is_print: bool
    is_warm: bool
    contrast: float
    hollowness: float


@dataclass(frozen=True)
class Hand:
    """A hand or a print. Its outline and its assignment are in the pixels of its close-up."""

    closeup: Closeup
    outline: Outline
    assignment: Assignment
    digits: dict[int, Digit]
    is_print: bool
    log_odds: float  # the outliner's, that this is a hand

    @property
    def frame(self) -> Frame:
        """Where the standard hand lies in the scene."""
        return self.closeup.in_scene(self.assignment.frame)

    @property
    def side(self) -> Literal["left", "right"]:
        """As seen from the back of the hand, which is also how its print lies."""
        return "left" if self.frame.mirrored else "right"

    @property
    def px_per_mm(self) -> float:
        return abs(self.frame.axis)

    @property
    def length_px(self) -> float:
        return anatomy.HAND_LENGTH_MM * self.px_per_mm

    @property
    def is_warm(self) -> bool:
        """Whether the palm is warmer than its background."""
        return bool(self._rise_at(_WHOLE_PALM_MM).mean() > 0)

    @property
    def contrast(self) -> float:
        """How far the clearest parts of the palm differ from the background, either way."""
        return float(np.percentile(np.abs(self._rise_at(_WHOLE_PALM_MM)), 85))

    @property
    def noise(self) -> float:
        """The spread of the background's fine detail."""
        detail = self.closeup.image - cv2.blur(self.closeup.image, (15, 15))
        return robust_spread(detail[self._background])

    @property
    def clutter(self) -> float:
        """The range of the background, but for its extremes."""
        return float(np.ptp(np.percentile(self.closeup.image[self._background], [3, 90])))

    @property
    def support(self) -> float:
        """The shares of the digits' lengths along which both edges show, added up: 5 at most."""
        return sum(digit.support for digit in self.digits.values())

    @cached_property
    def blur_mm(self) -> float:
        """The spread of the Gaussian that would make a sharp fingertip as soft as these are.

        Such an edge lies at half the skin's rise, where its slope is that rise over √(2π) spreads.
        """
        ends_mm, outward = np.concatenate([digit.end_mm() for digit in self.digits.values()], 1)
        inner, edge, outer = (np.abs(self._rise_at(ends_mm + k * outward)) for k in (-1, 0, 1))
        slope_per_mm = np.median((inner - outer) / np.maximum(4 * edge, 1e-9))
        return float(1 / (np.sqrt(2 * np.pi) * max(slope_per_mm, 0.01)))

    @property
    def hollowness(self) -> float:
        """0 for an evenly warm palm, and 1 for a print whose middle never touched."""
        rise = self._rise_at(PALM_GRID_MM) * (1 if self.is_warm else -1)
        low, high = np.percentile(rise, [5, 90])
        return float(np.clip(1 - low / max(high, 1e-9), 0, 1))

    @property
    def fingers(self) -> dict[str, tuple[float, float]]:
        """Where each digit that shows ends, in the scene."""
        ends = {k: self.to_scene(np.array(d.tip_mm)) for k, d in self.digits.items() if d.shows}
        return {anatomy.DIGITS[k]: (float(end.real), float(end.imag)) for k, end in ends.items()}

    @property
    def spread_deg(self) -> tuple[int, ...]:
        """The angles between neighbouring digits, or none unless all five were found."""
        ways = np.array([digit.direction for digit in self.digits.values()])
        angles_deg = np.angle(ways[1:] / ways[:-1], deg=True)
        return tuple(map(round, angles_deg.tolist())) if len(ways) == len(anatomy.DIGITS) else ()

    @property
    def curves(self) -> list[np.ndarray]:
        """The edges in the scene, as (x, y), cut at the wrist."""
        edges_mm = map(self.assignment.frame.to_hand, self.outline.edges)
        kept_mm = [edge_mm[edge_mm.imag < anatomy.WRIST_MM] for edge_mm in edges_mm]
        return [anatomy.as_xy(self.to_scene(edge_mm)) for edge_mm in kept_mm if len(edge_mm)]

    def summary(self) -> HandSummary:
        tips_mm, directions = np.transpose([(d.tip_mm, d.direction) for d in self.digits.values()])
        looks = self.is_print, self.is_warm, self.contrast, self.hollowness
        return HandSummary(self.frame, tips_mm, directions, *looks)

    def to_scene(self, points_mm: np.ndarray) -> np.ndarray:
        return self.frame.to_picture(points_mm)

    def reframed(self, frame: Frame, tracing: Tracing) -> "Hand":
        """The same hand, traced again with the standard hand laid elsewhere in the close-up."""
        assignment = replace(self.assignment, frame=frame)
        digits = trace_digits(self.outline, assignment, tracing)
        return replace(self, assignment=assignment, digits=digits)

    def _rise_at(self, points_mm: np.ndarray) -> np.ndarray:
        points = self.assignment.frame.to_picture(points_mm)
        return np.asarray(values_at(self.closeup.image, points) - self._background_level)

    @cached_property
    def _background(self) -> np.ndarray:
        """A sample of the close-up's pixels that lie off the hand, or of all if none does."""
        sample = np.zeros(self.outline.field.shape, bool)
        sample[::4, ::4] = True
        beside = sample & (self.outline.field < 0)
        return np.asarray(beside if beside.any() else sample)

    @cached_property
    def _background_level(self) -> float:
        return float(np.median(self.closeup.image[self._background]))
