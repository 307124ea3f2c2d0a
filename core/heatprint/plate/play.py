"""The ways in which one hand differs from itself between visits.

Each row is one way, at each sensor, scaled to a generous standard deviation. A comparison may use
any of them, and pays for what it uses. None lengthens a finger or widens the palm.
"""

import numpy as np

from heatprint.plate.geometry import POSITIONS_MM

_X, _Y = POSITIONS_MM.T
_WIDTH_MM, _LENGTH_MM = POSITIONS_MM.max(axis=0)
_NONE = np.zeros_like(_X)
_TO_TIPS = np.clip((110 - _Y) / 90, 0, None)  # 0 at the knuckles and 1 near the fingertips


def _tents(values_mm: np.ndarray, length_mm: float, count: int) -> np.ndarray:
    peaks_mm = np.linspace(0, length_mm, count)[:, None]
    return np.asarray(np.maximum(1 - np.abs(values_mm - peaks_mm) * (count - 1) / length_mm, 0))


def _patches(across: int, along: int) -> np.ndarray:
    tents = _tents(_Y, _LENGTH_MM, along)[:, None] * _tents(_X, _WIDTH_MM, across)
    return np.asarray(tents.reshape(across * along, -1), np.float32)


def _thumb(inward_mm: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    beside_palm = np.clip((24 + 0.3 * (_Y - 110) - inward_mm) / 10 + 0.5, 0, 1)
    reach = beside_palm * np.clip((_Y - 50) / 15, 0, 1) * np.clip((180 - _Y) / 60, 0, 1.6)
    return side * 5.4 * reach, -2.7 * reach


# (ways, 2, SENSORS), in millimetres
MOVES_MM = np.array(
    [
        (_NONE + 4, _NONE),
        (_NONE, _NONE + 4),
        (0.04 * (_LENGTH_MM / 2 - _Y), 0.04 * (_X - _WIDTH_MM / 2)),  # a turn
        *((3 * tent * _TO_TIPS, _NONE) for tent in _tents(_X - 6, _WIDTH_MM - 12, 6)),  # spread
        _thumb(_X, 1),
        _thumb(_WIDTH_MM - _X, -1),  # of a left hand
    ],
    np.float32,
)

# The logarithm of the gain: overall warmth, and fingers that are cold, most of all at the tips.
WARMTHS = np.array([_NONE + 0.5, 0.25 * _TO_TIPS, 0.15 * _TO_TIPS**2], np.float32)

FLUSHES = _patches(4, 7)  # warm and cool patches
LEANS = _patches(3, 5)  # where the weight falls
