"""Everything on an edge that could be a fingertip: a tight turn between two straight runs."""

from dataclasses import dataclass

import numpy as np

from heatprint.camera.anatomy import unit
from heatprint.camera.outline import smoothed

_LEAST_BEND_PER_MM = 1 / 40
_LEAST_TURN = np.radians(35)  # all that shows of a finger which lies against a longer one
_CAP_MM = 13  # from the apex to where a finger's sides run straight
_SIDE_MM = 110


@dataclass(frozen=True)
class Tip:
    edge: np.ndarray  # the whole edge that it lies on, a point every millimetre
    apex: int
    direction: complex
    free_mm: tuple[int, int]  # how far the edge runs before and after it until it meets something
    turn: float  # half a circle, for a finger that stands free

    @property
    def point(self) -> complex:
        return complex(self.edge[self.apex])

    def run(self, start_mm: int, stop_mm: int) -> np.ndarray:
        return self.edge.take(self.apex + np.arange(start_mm, stop_mm + 1), mode="wrap")


def find_tips(edge: np.ndarray) -> list[Tip]:
    steps = np.diff(edge, append=edge[0])
    bend = smoothed(np.angle(steps * np.roll(steps, 1).conj()), 2.5)
    return [tip for apex in _apexes(bend) if (tip := _tip(edge, bend, apex))]


def _apexes(bend: np.ndarray) -> list[int]:
    """The middle of each convex turn. A blunt tip has two corners, with no dent between them."""
    start = int(bend.argmin())
    bend = np.roll(bend, -start)
    bounds = np.flatnonzero(np.diff(bend > _LEAST_BEND_PER_MM, prepend=False, append=False))
    turns: list[tuple[int, int]] = []
    for begin, end in bounds.reshape(-1, 2).tolist():
        if turns and _one_tip(bend, turns[-1], (begin, end)):
            begin = turns.pop()[0]
        turns.append((begin, end))
    return [
        (start + round(np.arange(begin, end) @ bend[begin:end] / turn)) % len(bend)
        for begin, end in turns
        if (turn := bend[begin:end].sum()) > _LEAST_TURN
    ]


def _one_tip(bend: np.ndarray, first: tuple[int, int], second: tuple[int, int]) -> bool:
    undented = bend[first[1] : second[0]].min() > -_LEAST_BEND_PER_MM / 2
    return bool(undented and second[1] - first[0] < 48)


def _tip(edge: np.ndarray, bend: np.ndarray, apex: int) -> Tip | None:
    reach = np.arange(1, min(_SIDE_MM, len(edge) // 2))
    (before_mm, turn_before), (after_mm, turn_after) = (
        _side(bend.take(apex + way * reach, mode="wrap")) for way in (-1, 1)
    )
    outward = -1j * unit(edge[(apex + 5) % len(edge)] - edge[apex - 5])
    chords = [
        edge[(apex + way * _CAP_MM) % len(edge)] - edge[(apex + way * min(mm, 55)) % len(edge)]
        for way, mm in ((-1, before_mm), (1, after_mm))
        if mm > _CAP_MM + 4
    ]
    is_corner = min(before_mm, after_mm) > 30 and abs(np.angle(chords[0] / chords[1])) > 1.05
    if is_corner:
        return None
    direction = complex(unit(sum(chords) + 3 * outward))
    return Tip(edge, apex, direction, (before_mm, after_mm), turn_before + turn_after)


def _side(bend: np.ndarray) -> tuple[int, float]:
    """How far a side runs before it turns into a valley or round a corner, and its turn so far."""
    turned = np.cumsum(bend)
    most = np.maximum.accumulate(turned)
    ends = (most - turned > 0.7) | (turned > 2.5)
    length_mm = int(ends.argmax()) if ends.any() else len(bend)
    return length_mm, float(most[min(length_mm, _CAP_MM + 6, len(bend) - 1)])
