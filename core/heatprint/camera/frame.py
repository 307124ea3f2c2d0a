"""Where the standard hand lies in a picture: a shift, a turn, a scale and perhaps a mirroring."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Frame:
    """Converts between a picture's pixels and the standard hand's millimetres, as x + iy."""

    origin: complex  # the middle finger's knuckle
    axis: complex  # the hand's x, one millimetre long, before any mirroring
    mirrored: bool = False

    def to_hand(self, points: np.ndarray) -> np.ndarray:
        points = points - self.origin
        return np.asarray((points.conj() if self.mirrored else points) / self.axis)

    def to_picture(self, points_mm: np.ndarray) -> np.ndarray:
        points = points_mm * self.axis
        return np.asarray(self.origin + (points.conj() if self.mirrored else points))

    def moved(self, shift_mm: complex, factor: complex) -> "Frame":
        """This frame with its hand scaled and turned by `factor`, and then shifted."""
        origin = complex(self.to_picture(np.array(shift_mm)))
        return Frame(origin, self.axis * factor, self.mirrored)

    def flipped(self) -> "Frame":
        """The frame of the other hand, lying in the same place with its fingers the same way."""
        return Frame(self.origin, -self.axis.conjugate(), not self.mirrored)

    def covers(self, other: "Frame") -> bool:
        """Whether the other's middle knuckle lies on this hand's palm or fingers."""
        at_mm = complex(self.to_hand(np.array(other.origin)))
        return abs(at_mm.real) < 55 and abs(at_mm.imag) < 85

    def distance_mm(self, other: "Frame") -> float:
        """The farthest that the other puts a fingertip or the wrist from where this one does."""
        ends_mm = np.array([-100j, 80j])
        return float(np.abs(self.to_hand(other.to_picture(ends_mm)) - ends_mm).max())

    @property
    def matrix(self) -> np.ndarray:
        """`to_picture` as the 2 x 3 matrix that OpenCV takes."""
        columns = np.append(self.to_picture(np.array([1, 1j])) - self.origin, self.origin)
        return np.array([columns.real, columns.imag])
