"""Registration: aligning a template with a probe, within the deformations of one hand.

The difference between the two is explained as a mixture of modes. Some are the pose (movement and
warmth). Others are extra variances: patterns that an error in our own estimates, such as the
moment of touch, would leave. Every mode is scaled to one standard deviation, so the most probable
mixture is a ridge regression with a penalty of 1. Movement is not linear, so the fit is repeated
from each new pose, which is the Gauss-Newton method.
"""

from typing import NamedTuple

import numpy as np

from heatprint.kernels.plate.spline import sample
from heatprint.plate.deformation import THUMB_CLEFTS, PoseModes, on_the_plate, pose_modes
from heatprint.plate.geometry import SENSORS
from heatprint.plate.parameters import PlateParameters
from heatprint.plate.ridge import Ridge
from heatprint.plate.rise import RiseMap
from heatprint.plate.template import PlateTemplate

# Across, along and turned, as shares of the search's reach. Fingers make the first the narrowest.
_SEARCH_GRID = np.stack(np.meshgrid(*(np.linspace(-1, 1, n) for n in (7, 5, 5))), -1).reshape(-1, 3)
_SEARCHED_SENSORS = np.arange(0, SENSORS, 5)
_LEAST_SKIN_CONTRAST_C = 4.0  # keeps a hot room from scaling the skin's pattern without limit


class Alignment(NamedTuple):
    """The template read at each of the probe's sensors, in one pose."""

    parameters: PlateParameters
    pose_modes: PoseModes
    pose: np.ndarray
    points_mm: np.ndarray  # (2, SENSORS): where on the template each sensor lies
    gain: np.ndarray  # the probe's warmth against the template's
    mean_age: float  # of the probe's readings
    age: np.ndarray  # of each reading, less the mean
    rise: np.ndarray  # the template's, at the mean age
    slopes: np.ndarray  # (2, SENSORS): of that rise, for each millimetre
    laplacian: np.ndarray  # of that rise: what heat leaking sideways would add
    partial_contact: np.ndarray  # greatest where the skin half touches, so where pressure tells
    growth: np.ndarray
    skin_contrast_c: float  # between skin and room, when the template was made
    amplification: np.ndarray  # of the skin's pattern since then, by a warmer room or plate
    skin: np.ndarray  # the template's pattern, as it was
    expected: np.ndarray  # the template's rise at each reading's own age
    difference: np.ndarray  # the probe, divided by the gain, less that
    precision: np.ndarray
    leftover: np.ndarray | None

    def weights(self, misfit: float | np.ndarray | None = None) -> np.ndarray:
        """1 / variance at each sensor, from its noise and from a misfit that no reading avoids."""
        if misfit is None:
            tuning = self.parameters.comparison
            misfit = tuning.misfit * (1 + tuning.cleft_misfit * THUMB_CLEFTS)
        return np.asarray(self.precision**2 / (1 + (misfit * self.precision) ** 2))

    def modes(self, *more: np.ndarray) -> np.ndarray:
        """What one unit of each mode would add to the difference. The pose's modes come first."""
        movements = np.einsum("mds,ds->ms", self.pose_modes.movements_mm, self.slopes)
        warmths = self.expected * self.pose_modes.warmths
        pressure = self.parameters.deformation.pressure * self.partial_contact
        sharpening = self.partial_contact * (self.rise - 0.5)
        extra = np.array([pressure, sharpening, *self.timing_modes(), *self.leftover_modes()])
        return np.concatenate([movements, warmths, extra, *more])

    def timing_modes(self) -> list[np.ndarray]:
        """What a wrong lag, leak, moment of touch or room temperature would add.

        Each may shift all readings alike, or grow with a reading's age.
        """
        room = np.full_like(self.rise, self.parameters.deformation.room)
        steady = [2 * self.laplacian, self.growth, room]
        drifts = 0.2 * self.expected + 0.1 * self.partial_contact, self.laplacian, 0.3 * self.growth
        return steady + [drift * self.age for drift in drifts]

    def leftover_modes(self) -> list[np.ndarray]:
        """On a warm plate, earlier heat may be misjudged, and the skin's warmth counts for more."""
        if self.leftover is None:
            return []
        warmed = self.leftover * self.expected
        return [0.05 * self.leftover, *(0.5 * warmed * self.pose_modes.warmths)]

    def explained_by(self, modes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The most probable amount of each mode, counted from the pegs' pose, and the residual."""
        difference = self.difference + self.pose @ modes[: len(self.pose)]
        weights = self.weights() / self.parameters.comparison.redundancy
        amounts = Ridge.of(modes, weights, difference).amounts()
        return amounts, difference - amounts @ modes


def skin_contrast_c(room_c: float, parameters: PlateParameters) -> float:
    """How much warmer than that room a palm is likely to be."""
    return max(parameters.comparison.skin_c - room_c, _LEAST_SKIN_CONTRAST_C)


def register(probe: RiseMap, template: PlateTemplate, parameters: PlateParameters) -> Alignment:
    """The template in the pose that fits the probe best, searched from where the pegs put it."""
    modes = pose_modes(parameters.deformation)
    rise, precision, age = np.array([probe.rise, probe.precision, probe.age], np.float32)
    precision *= template.seen
    leftover = None if probe.leftover is None else probe.leftover.astype(np.float32)
    well_read = np.minimum(precision * parameters.comparison.misfit, 1) ** 2
    well_read *= rise > parameters.rise.touched_rise
    mean_age = float(well_read @ age / (well_read.sum() + 1e-6))
    then_c, now_c = (skin_contrast_c(one.room_c, parameters) for one in (template, probe))
    amplification = np.full_like(rise, then_c / now_c)
    if probe.amplification is not None:
        amplification *= probe.amplification
    knots = template.knots
    knots[0] += mean_age * knots[1]

    def aligned(pose: np.ndarray) -> Alignment:
        points_mm, gain = modes.points_mm(pose), modes.gain(pose)
        height, *_, laplacian, growth, skin = sampled = sample(knots, points_mm)
        expected = (height + growth * (age - mean_age)) * np.exp((amplification - 1) * skin)
        return Alignment(
            parameters=parameters,
            pose_modes=modes,
            pose=pose,
            points_mm=points_mm,
            gain=gain,
            mean_age=mean_age,
            age=age - mean_age,
            rise=height,
            slopes=sampled[1:3],
            laplacian=laplacian,
            partial_contact=np.maximum(height * (1 - height), 0),
            growth=growth,
            skin_contrast_c=then_c,
            amplification=amplification,
            skin=skin,
            expected=expected,
            difference=rise / gain - expected,
            precision=precision * gain * on_the_plate(points_mm),
            leftover=leftover,
        )

    alignment = aligned(_first_pose(rise, precision, knots[0], modes, parameters))
    for _ in range(parameters.comparison.rounds):
        amounts, _ = alignment.explained_by(alignment.modes())
        alignment = aligned(amounts[: modes.size])
    return alignment


def _first_pose(
    rise: np.ndarray,
    precision: np.ndarray,
    rise_knots: np.ndarray,
    modes: PoseModes,
    parameters: PlateParameters,
) -> np.ndarray:
    """Where the pegs put a hand or, on a plate that lets it stray, the best place on a grid.

    From half a finger's width away, Gauss-Newton may lay each finger on its neighbour.
    """
    tuning = parameters.comparison
    if not tuning.search_sigmas:
        return np.zeros(modes.size, np.float32)
    poses = np.zeros((len(_SEARCH_GRID), modes.size), np.float32)
    poses[:, :3] = tuning.search_sigmas * _SEARCH_GRID
    points_mm = np.hstack(list(modes.at(_SEARCHED_SENSORS).points_mm(poses)))
    expected = sample(rise_knots[None], points_mm)[0].reshape(len(poses), -1)
    weights = np.minimum(precision[_SEARCHED_SENSORS] * tuning.misfit, 1) ** 2
    return np.asarray(poses[((expected - rise[_SEARCHED_SENSORS]) ** 2 @ weights).argmin()])
