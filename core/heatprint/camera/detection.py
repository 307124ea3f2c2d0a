"""Where hands may lie in an image: the detector's proposals, at every size that it can hold."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from heatprint.camera import networks
from heatprint.camera.anatomy import HAND_LENGTH_MM
from heatprint.camera.frame import Frame
from heatprint.camera.parameters import Finding

# The longer side of each copy that is searched. The detector knows hands over a range of four to
# one, so these overlap. The last finds a hand that is a twentieth of the image long.
_SEARCHED_SIDES_PX = (128, 288, 640)
_SHORTEST_PX = 40.0  # of a hand that the detector finds reliably
_SAME_HAND_MM = 45.0


class Proposal(NamedTuple):
    frame: Frame
    confidence: float


def propose_hands(image: np.ndarray, finding: Finding) -> Iterator[list[Proposal]]:
    """The places to look at, in rounds, with the likeliest of each round first.

    The largest hands show in the coarsest copy. If it leaves no doubt of them, they are a round of
    their own, and the finer copies cost nothing unless another round is asked for.
    """
    found: list[Proposal] = []
    # The finest copy that is needed shows the smallest hand that can be measured.
    finest = min(_SHORTEST_PX / finding.least_length_px, 1)
    zooms = sorted({min(side_px / max(image.shape), finest) for side_px in _SEARCHED_SIDES_PX})
    for zoom in zooms:
        if found and max(each.confidence for each in found) >= finding.least_conclusive:
            yield _distinct([each for each in found if each.confidence > finding.least_rival])
        found += _proposals(image, zoom, finding.least_proposal)
    found = _distinct(found)[: finding.most_proposals]
    yield [each for each in found if each.confidence > finding.least_rival]
    yield from ([each] for each in found if each.confidence <= finding.least_rival)


def _distinct(found: list[Proposal]) -> list[Proposal]:
    """The likeliest first, and no two for one hand."""
    distinct: list[Proposal] = []
    for proposal in sorted(found, key=lambda each: -each.confidence):
        if all(proposal.frame.distance_mm(other.frame) > _SAME_HAND_MM for other in distinct):
            distinct.append(proposal)
    return distinct


def _proposals(image: np.ndarray, zoom: float, least: float) -> Iterator[Proposal]:
    """Each cell says how near it is to a middle knuckle, and how that hand lies. Peaks count."""
    if min(image.shape) * zoom < networks.CELL_PX:
        return
    views = networks.network_input(cv2.resize(image, None, None, zoom, zoom, cv2.INTER_AREA))
    padding = [(0, 0), *((0, -side % networks.SIDE_MULTIPLE_PX) for side in views.shape[1:])]
    (cells,) = networks.run("detector", np.pad(views, padding))
    nearness = networks.probability(cells[0])
    peaks = (nearness >= cv2.dilate(nearness, np.ones((3, 3), np.uint8))) & (nearness > least)
    for row, column in np.argwhere(peaks):
        pose = cells[3:, row, column].astype(float)
        to_knuckle, to_wrist, to_little = pose[0:6:2] + 1j * pose[1:6:2]
        length_px = networks.USUAL_LENGTH_PX * np.exp(pose[6] / 2)
        centre = (column + 1j * row + 0.5 + 0.5j) * networks.CELL_PX
        origin = (centre + to_knuckle * length_px / 4) / zoom - (0.5 + 0.5j)
        across = -1j * np.exp(1j * np.angle(to_wrist))
        frame = Frame(origin, across * length_px / zoom / HAND_LENGTH_MM)
        is_left = (to_little * across.conjugate()).real < 0
        yield Proposal(frame.flipped() if is_left else frame, float(nearness[row, column]))
