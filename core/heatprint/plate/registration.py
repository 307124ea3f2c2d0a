"""Laying a template over a probe as well as a hand's own play allows, and what is left over."""

from typing import NamedTuple

import numpy as np

from heatprint.kernels.plate.spline import sample
from heatprint.plate.geometry import POSITIONS_MM, smoothed
from heatprint.plate.play import FLUSHES, LEANS, MOVES_MM, WARMTHS
from heatprint.plate.rise import RiseMap
from heatprint.plate.surface import Surface

MISFIT = 0.06  # what separates two touches of one hand at a sensor, beyond its noise
_REDUNDANCY = 3.0  # neighbours share their misfit, so that it takes this many to say one thing
_SKIN_C = 34.0
_ROUNDS = 3
HOME_MM = np.ascontiguousarray(POSITIONS_MM.T, np.float32)
MOVES, POSES = len(MOVES_MM), len(MOVES_MM) + len(WARMTHS)


class Overlay(NamedTuple):
    """The template at each of the probe's sensors, and the probe in the template's warmth."""

    pose: np.ndarray  # how much of each move and warmth was used
    points_mm: np.ndarray  # (2, SENSORS): where on the template each sensor lies
    gain: np.ndarray
    era: float  # the probe's mean age, which `rise` is for and `age` counts from
    age: np.ndarray
    rise: np.ndarray
    slopes: np.ndarray  # (2, SENSORS), for each millimetre
    partial: np.ndarray  # greatest where the skin half touches, which is where pressure tells
    bend: np.ndarray
    growth: np.ndarray
    skin_scale: float  # the skin's pattern is a smaller part of the rise in a colder room
    skin: np.ndarray
    expected: np.ndarray  # the template's rise at each reading's own age
    difference: np.ndarray  # the probe less that
    precision: np.ndarray
    leftover: np.ndarray | None

    def weights(self, misfit: float | np.ndarray) -> np.ndarray:
        return np.asarray(self.precision**2 / (1 + (misfit * self.precision) ** 2))

    def timing_doubts(self) -> list[np.ndarray]:
        """What a wrong lag, leak, moment of touch or room temperature would add."""
        drifts = 0.2 * self.expected + 0.1 * self.partial, self.bend, 0.3 * self.growth
        steady = [2 * self.bend, self.growth, np.full_like(self.rise, 0.03)]
        return steady + [drift * self.age for drift in drifts]

    def leftover_doubts(self) -> list[np.ndarray]:
        """On a warm plate, every difference in the skin's own warmth counts for more."""
        if self.leftover is None:
            return []
        warmed = self.leftover * self.expected
        return [0.05 * self.leftover, *(0.5 * warmed * WARMTHS)]


class Misfit(NamedTuple):
    residual: np.ndarray  # at each sensor, in standard deviations
    price: float  # of the play that was used, as a sum of squares


class Ridge(NamedTuple):
    """A least-squares fit in which each amount's prior is the unit normal."""

    normal: np.ndarray
    target: np.ndarray

    def amounts(self) -> np.ndarray:
        prior = np.eye(len(self.normal), dtype=np.float32)
        return np.asarray(np.linalg.solve(self.normal + prior, self.target))


def register(probe: RiseMap, template: Surface) -> Overlay:
    """Gauss-Newton from the pegs' position."""
    rise, precision, age = np.array([probe.rise, probe.precision, probe.age], np.float32)
    precision *= template.seen
    leftover = None if probe.leftover is None else probe.leftover.astype(np.float32)
    telling = np.minimum(precision * MISFIT, 1) ** 2 * (rise > 0.4)
    era = float(telling @ age / (telling.sum() + 1e-6))
    scale = max(_SKIN_C - template.room_c, 4.0) / max(_SKIN_C - probe.room_c, 4.0)
    knots = template.knots
    knots[0] += era * knots[1]

    def overlay(pose: np.ndarray) -> Overlay:
        points_mm = HOME_MM + (pose[:MOVES] @ MOVES_MM.reshape(MOVES, -1)).reshape(2, -1)
        gain = np.exp((pose[MOVES:] @ WARMTHS).clip(-3, 3))
        height, *_, bend, growth, skin = found = sample(knots, points_mm)
        expected = (height + growth * (age - era)) * (1 + (scale - 1) * skin)
        return Overlay(
            pose=pose,
            points_mm=points_mm,
            gain=gain,
            era=era,
            age=age - era,
            rise=height,
            slopes=found[1:3],
            partial=np.maximum(height * (1 - height), 0),
            bend=bend,
            growth=growth,
            skin_scale=scale,
            skin=scale * skin,
            expected=expected,
            difference=rise / gain - expected,
            precision=precision * gain,
            leftover=leftover,
        )

    laid = overlay(np.zeros(POSES, np.float32))
    for _ in range(_ROUNDS):
        laid = overlay(_explain(laid, ways_of(laid))[0][:POSES])
    return laid


def misfit(laid: Overlay) -> Misfit:
    """What no play of the hand explains."""
    gains = [0.15 * max(laid.skin_scale, 1) * FLUSHES, 0.5 * laid.skin]
    if laid.leftover is not None:
        gains.append(laid.skin * laid.leftover)
    # Pressure fills hollows and creases, and moves their walls, far more than it moves the outline.
    around = smoothed(laid.rise, 4)
    hollows = 1.5 * np.maximum(around - laid.rise, 0)
    walls = 0.2 * laid.partial + around * around**2 * (
        laid.partial + 6 * np.linalg.norm(laid.slopes, axis=0)
    )
    patches = [laid.expected * np.vstack(gains), hollows * LEANS, walls * LEANS]
    amounts, residual = _explain(laid, ways_of(laid, *patches))
    weights = laid.weights(MISFIT)
    return Misfit(residual * np.sqrt(weights), 1.5 * float(amounts @ amounts))


def ridge(ways: np.ndarray, weights: np.ndarray, values: np.ndarray) -> Ridge:
    """The normal equations for the amounts of `ways` that explain `values`, less their prior."""
    roots = np.sqrt(weights / _REDUNDANCY)
    weighted = ways * roots
    return Ridge(weighted @ weighted.T, weighted @ (values * roots))


def ways_of(laid: Overlay, *more: np.ndarray) -> np.ndarray:
    """What one unit of each move, warmth and doubt would add to the difference."""
    moves = np.einsum("mds,ds->ms", MOVES_MM, laid.slopes)
    pressures = [0.4 * laid.partial, laid.partial * (laid.rise - 0.5)]
    doubts = np.array([*pressures, *laid.timing_doubts(), *laid.leftover_doubts()])
    return np.concatenate([moves, laid.expected * WARMTHS, doubts, *more])


def _explain(laid: Overlay, ways: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The amounts of each way that best explain the difference, and the residual."""
    difference = laid.difference + laid.pose @ ways[:POSES]
    amounts = ridge(ways, laid.weights(MISFIT), difference).amounts()
    return amounts, difference - amounts @ ways
