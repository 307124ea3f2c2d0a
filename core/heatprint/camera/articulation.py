"""Whether a hand's fingers moved by themselves, or the whole may be something rigid.

A stencil or a replica can be shifted, turned, tilted and partly covered. Some such motion then lays
what is left of it back inside its first silhouette, so that motion is sought from many starts. A
living hand cannot be laid back. Skin has left the fingers' places, and either it has entered the
gaps between them, or the fingers are shorter and still end in round tips, where a cover would cut
them off straight.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from heatprint.camera.alignment import refined, searched
from heatprint.camera.curling import shortening
from heatprint.camera.silhouettes import (
    AHEAD_OF_THUMB,
    HAND_ENDS_MM,
    PALM,
    SURELY,
    OpenHand,
    grown,
    laid_back,
    moved,
    redrawn,
)
from heatprint.camera.tracking import STILL_OPEN, Sighting

LEAST_MOVED_MM2 = 200.0  # as when one finger shifts by a third of its width

_TURNS_DEG = (0, -10, 10, -21, 21, -34, 34)
_STRETCHES = ((1.0, 1.0), (1.0, 0.72), (0.72, 1.0), (0.78, 0.78), (1.2, 1.2))
_POLISHES = 3  # a steep tilt is found slowly
_UNCOVERED_MM = 6.0  # around the skin that shows, where a cover is taken to hide nothing
_MOST_PALM_MISFIT = 0.08
_WORSE_PALM = 0.012  # the further misfit from which a motion explains the palm clearly worse
_MOST_TILT = 1.25  # the ratio of the palm's stretch one way to that the other way
_MOST_LENGTHENING = 1.12  # of a covered hand, beyond what its palm shows
_VACATED_WEIGHT = 2.0  # a warm cover vacates nothing at all, so less of that is needed
_MOST_UNSEEN = 0.03  # of the open hand, beyond the picture's edge
_MOST_INTRUDING = 0.12  # of the hand's surroundings, newly as warm as skin
_MOST_JOINED_CELLS = 8  # of those, that are warm and joined to the fingers


@dataclass(frozen=True, eq=False)
class _Explanation:
    """A motion of the whole hand, and what still differs from the open hand once it is undone."""

    motion: np.ndarray
    palm_misfit: float
    vacated_mm2: float
    filled_mm2: float

    @property
    def length(self) -> float:
        return float(np.linalg.norm(np.diff(moved(HAND_ENDS_MM, self.motion), axis=1)))


def articulated_mm2(hand: OpenHand, sighting: Sighting) -> float:
    """The area by which the fingers have moved, beyond what any trick could explain."""
    if not hand.is_clear or sighting.spread > STILL_OPEN:
        return 0.0
    background, contrast = hand.levels(redrawn(sighting.frame, sighting.placing))
    shares = (sighting.frame - background) / contrast

    def silhouette(motion: np.ndarray) -> np.ndarray:
        return hand.silhouette_of(redrawn(shares, sighting.placing @ motion), 0, 1)

    def explained(motion: np.ndarray) -> _Explanation:
        now = silhouette(motion)
        return _Explanation(
            motion, hand.palm_misfit(now), hand.vacated_mm2(now), hand.filled_mm2(now)
        )

    tracked = silhouette(np.eye(3))
    nearer = refined(hand.silhouette, tracked, hand.steady, cv2.MOTION_AFFINE, np.eye(3))
    motions = np.eye(3), nearer.motion
    upright = [explained(m) for m in motions if _tilt(sighting.placing @ m) < _MOST_TILT]
    if not upright:
        return 0.0
    palm = min(upright, key=lambda each: each.palm_misfit)
    skin = (hand.fingers | PALM) & (hand.silhouette > 0.5)
    if (
        palm.palm_misfit > _MOST_PALM_MISFIT
        or np.isnan(redrawn(shares, sighting.placing @ palm.motion)[skin]).mean() > _MOST_UNSEEN
        or _is_intruded_on(hand, tracked)
    ):
        return 0.0

    def if_covered_mm2(each: _Explanation) -> float:
        """The movement that is left if this motion was made and something covers the fingers.

        Fingers that end in a straight line are taken to be covered, however badly the palm fits.
        """
        fits = each.palm_misfit < palm.palm_misfit + _WORSE_PALM
        plausible = each in upright or (fits and each.length < _MOST_LENGTHENING * palm.length)
        uncut_mm2 = each.filled_mm2
        if uncut_mm2 < LEAST_MOVED_MM2:
            ends = shortening(hand, shares, sighting.placing @ each.motion)
            if ends.is_cut:
                return uncut_mm2
            uncut_mm2 = max(uncut_mm2, ends.curled_mm2)
        return min(_VACATED_WEIGHT * each.vacated_mm2, uncut_mm2) if plausible else np.inf

    if (moved_mm2 := min(map(if_covered_mm2, upright))) < LEAST_MOVED_MM2:
        return moved_mm2
    rigid = list(map(explained, _rigid_motions(hand, tracked)))
    # Closed fingers can be stretched over the open ones, but the palm then fits badly.
    most_misfit = 2 * min(each.palm_misfit for each in (palm, *rigid)) + _WORSE_PALM / 2
    bare_mm2 = [max(e.vacated_mm2, e.filled_mm2) for e in rigid if e.palm_misfit < most_misfit]
    return min([moved_mm2, *bare_mm2, *map(if_covered_mm2, rigid)])


def _tilt(placing: np.ndarray) -> float:
    return float(np.linalg.cond(placing[:2, :2]))


def _is_intruded_on(hand: OpenHand, silhouette: np.ndarray) -> bool:
    """Gaps also fill when something warm is brought in from outside."""
    new = hand.ring & (silhouette - hand.silhouette > SURELY / 2)
    warm = np.maximum(silhouette, hand.silhouette) > SURELY
    _, pieces = cv2.connectedComponents(warm.view(np.uint8))
    joined = warm & hand.ring & AHEAD_OF_THUMB & np.isin(pieces, pieces[hand.gaps])
    return bool(new.sum() > _MOST_INTRUDING * hand.ring.sum() or joined.sum() > _MOST_JOINED_CELLS)


def _rigid_motions(hand: OpenHand, silhouette: np.ndarray) -> Iterator[np.ndarray]:
    """The ways in which something rigid might have come to look like this."""
    fit = partial(refined, hand.silhouette, silhouette)
    pattern = (hand.silhouette - 0.4) * hand.around
    starts = (searched(pattern, silhouette, _TURNS_DEG, stretch) for stretch in _STRETCHES)
    wholes = []
    for start in (np.eye(3), *starts):
        wholes.append(fit(hand.around, cv2.MOTION_AFFINE, start))
        part = _uncovered(hand, silhouette, start)
        motion = fit(part, cv2.MOTION_AFFINE, start).motion
        yield motion
        yield fit(_uncovered(hand, silhouette, motion), cv2.MOTION_HOMOGRAPHY, motion).motion
    best = max(wholes, key=lambda each: each.correlation)
    for _ in range(_POLISHES):
        best = fit(hand.around, cv2.MOTION_HOMOGRAPHY, best.motion)
    yield best.motion


def _uncovered(hand: OpenHand, silhouette: np.ndarray, motion: np.ndarray) -> np.ndarray:
    return np.asarray(hand.around & grown(laid_back(silhouette, motion) > 0.5, _UNCOVERED_MM))
