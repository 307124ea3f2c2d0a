"""From a hand's references to its template."""

from collections.abc import Sequence

import msgspec
import numpy as np

from heatprint.kernels.plate.spline import sample
from heatprint.plate.deformation import HOME_MM
from heatprint.plate.geometry import SENSORS, smoothed
from heatprint.plate.mottling import mottling_c
from heatprint.plate.parameters import PlateParameters
from heatprint.plate.registration import register, skin_contrast_c
from heatprint.plate.rise import RiseMap
from heatprint.plate.skin import skin_pattern
from heatprint.plate.template import PlateTemplate, fit_knots
from heatprint.plate.touch import MOSTLY_TIED

_READ_PRECISION, _AMPLE_PRECISION = 5, 20  # a reading counts from the first, fully from the second
_UNDER_HAND_RISE, _GROWTH_PRECISION = 0.6, 10  # about 37 after two scans, and 0 after one
_COOL_LEFTOVER = 0.4  # of a full rise: a board is seldom without some
_SKIN_WEIGHT = 300  # that of a good reading


def merge(references: Sequence[RiseMap], parameters: PlateParameters) -> PlateTemplate:
    """One smooth template through all the references.

    It starts as the best-read reference. Each round aligns every reference with it, and fits it
    anew to all their readings. The references fall between each other's sensors, so the template
    is finer than any one of them.
    """
    best = max(references, key=lambda r: np.minimum(r.precision, _AMPLE_PRECISION).sum(dtype=float))
    template = _fitted([best], HOME_MM[None], np.ones((1, SENSORS)), parameters)
    for _ in range(parameters.template.rounds if len(references) > 1 else 0):
        alignments = [register(reference, template, parameters) for reference in references]
        points_mm = np.array([alignment.points_mm for alignment in alignments])
        gains = np.array([alignment.gain for alignment in alignments])
        # The template takes the references' mean pose and mean warmth.
        points_mm += HOME_MM - points_mm.mean(axis=0)
        gains /= np.sqrt((gains**2).mean(axis=0))
        template = _fitted(references, points_mm, gains, parameters)
    return msgspec.structs.replace(template, mottling_c=_mottling_c(references, parameters))


def is_whole_touch(probe: RiseMap) -> bool:
    """Whether the plate was cool, and the hand stayed until its growth could be measured.

    Only the growth parts warm skin from good contact. A template that learnt from shorter touches
    would take a change of contact for one of the skin's pattern, and a cast copies contact.
    """
    under_hand = probe.rise > _UNDER_HAND_RISE
    measured = probe.growth_precision[under_hand] > _GROWTH_PRECISION
    cool = probe.leftover is None or probe.leftover[under_hand].mean() < _COOL_LEFTOVER
    return bool(cool and 2 * measured.sum() > len(measured))


def _fitted(
    references: Sequence[RiseMap],
    points_mm: np.ndarray,
    gains: np.ndarray,
    parameters: PlateParameters,
) -> PlateTemplate:
    """The growth is fitted first, so that it can carry every reading of the rise to one age."""
    fields = [(r.rise, r.precision, r.age, r.growth, r.growth_precision) for r in references]
    rise, precision, age, growth, growth_precision = np.hstack(fields).astype(float)
    points_mm, gain, tuning = np.hstack(list(points_mm)), gains.ravel(), parameters.template

    def weights(precision: np.ndarray, misfit: float) -> np.ndarray:
        return np.asarray((gain * precision) ** 2 / (1 + (misfit * gain * precision) ** 2))

    growth_weights = weights(growth_precision, tuning.growth_misfit)
    growth_knots = fit_knots(points_mm, growth / gain, growth_weights, tuning.growth_stiffness)
    at_age_zero = rise / gain - age * sample(growth_knots[None], points_mm)[0]
    rise_weights = weights(precision, parameters.comparison.misfit)
    rise_knots = fit_knots(points_mm, at_age_zero, rise_weights, tuning.rise_stiffness)
    smooth_rise, *_, smooth_growth = sample(np.array([rise_knots, growth_knots]), HOME_MM)
    skin = skin_pattern(smooth_rise, smooth_growth, parameters)
    skin_knots = fit_knots(HOME_MM, skin, np.full(SENSORS, _SKIN_WEIGHT), tuning.skin_stiffness)
    read = (precision.reshape(len(references), -1) > _READ_PRECISION).any(axis=0)
    seen = smoothed(read.astype(float)) > 0.2  # it, or two of its neighbours
    room_c = float(np.mean([_felt_room_c(reference, parameters) for reference in references]))
    return PlateTemplate.of(
        [rise_knots, growth_knots, skin_knots],
        seen,
        room_c,
        pulse_sensor=any(reference.pulse_sensor for reference in references),
        on_a_board=all(one.free is not None and one.free < MOSTLY_TIED for one in references),
        knows_creep=all(reference.free is not None for reference in references),
    )


def _mottling_c(references: Sequence[RiseMap], parameters: PlateParameters) -> float | None:
    """The root mean square of what the references show. Only a board needs it."""
    on_boards = (one for one in references if one.free is not None and one.free < MOSTLY_TIED)
    found_c = [mottling_c(reference, parameters) for reference in on_boards]
    squares = [one**2 for one in found_c if one is not None]
    return float(np.sqrt(np.mean(squares))) if squares else None


def _felt_room_c(reference: RiseMap, parameters: PlateParameters) -> float:
    """The room in which a cool plate would have shown the skin's pattern as strongly as here."""
    if reference.amplification is None:
        return reference.room_c
    under_hand = reference.rise > parameters.rise.touched_rise
    times = reference.amplification[under_hand].mean(dtype=float)
    return float(reference.room_c + skin_contrast_c(reference.room_c, parameters) * (1 - 1 / times))
