"""The standard hand: round figures for an adult, against which real hands are measured.

Points are complex numbers, x + iy, so that turning is multiplying. The hand is a right one seen
from the back, in millimetres: the origin is the middle finger's knuckle, x runs toward the little
finger and y toward the wrist. Lengths named `_mm` in this package are on that hand, whatever the
size of the real one. Digits are ordered thumb first.
"""

import numpy as np

DIGITS = ("thumb", "index", "middle", "ring", "little")

KNUCKLES_MM = np.array([-18 + 62j, -22 + 2j, 0, 20 + 4j, 37 + 14j])  # what each digit turns about
LENGTHS_MM = np.array([100.0, 93.0, 101.0, 96.0, 77.0])
WIDTHS_MM = np.array([21.0, 17.5, 18.0, 17.0, 15.5])
DIRECTIONS = -1j * np.exp(1j * np.radians([-48.0, -11.0, 0.0, 9.0, 24.0]))
VALLEYS_MM = np.array([-34 + 30j, -12.5 - 19j, 11.5 - 18j, 32 - 7j])  # between neighbouring digits

PALM_CENTRE_MM = 6 + 34j
PALM_RADIUS_MM = 42.0
WRIST_MM = 84.0
HAND_LENGTH_MM = 185.0


def unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(np.exp(1j * np.angle(vectors)))


def as_xy(points: np.ndarray) -> np.ndarray:
    return np.stack([points.real, points.imag], axis=-1)
