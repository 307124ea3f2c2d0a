"""Looking at one place: take a close-up, segment it, outline the hand and trace its digits."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from heatprint.camera.assignment import Assignment, assign_fingers
from heatprint.camera.closeup import UPRIGHT, Closeup, close_up
from heatprint.camera.digits import trace_digits
from heatprint.camera.fading import without_surface
from heatprint.camera.frame import Frame
from heatprint.camera.hand import Hand
from heatprint.camera.outline import outline_of
from heatprint.camera.parameters import DEFAULTS, CameraParameters, Finding
from heatprint.camera.segmentation import Segmentation, segment
from heatprint.camera.sharpening import sharpened


class Look(NamedTuple):
    """What the outliner made of a place, before the image itself has been asked."""

    closeup: Closeup
    segmentation: Segmentation
    assignment: Assignment

    @property
    def frame(self) -> Frame:
        """Where it puts the standard hand in the scene."""
        return self.closeup.in_scene(self.assignment.frame)


def hand_at(
    image: np.ndarray, frame: Frame, parameters: CameraParameters = DEFAULTS
) -> Hand | None:
    """The hand that lies about where `frame` says, if one does. The image must be finite float32.

    To follow a hand through a film, give each image the `frame` of the hand in the one before.
    """
    look = look_at(close_up(image, frame), parameters.finding)
    return hand_in(image, look, parameters) if look else None


def look_at(closeup: Closeup, finding: Finding) -> Look | None:
    """Run the outliner on a close-up. None if it sees neither a hand nor a part of a print."""
    segmentation = segment(closeup)
    may_be_part = segmentation.print_probability > finding.part_print_probability
    if segmentation.hand_probability < finding.least_probability and not may_be_part:
        return None
    assignment = assign_fingers(segmentation)
    return Look(closeup, segmentation, assignment) if assignment else None


def hand_in(image: np.ndarray, look: Look, parameters: CameraParameters) -> Hand | None:
    """The hand that a first look suggests, if the image bears it out."""
    for most_mm in parameters.finding.most_misplaced_mm:
        if look.assignment.frame.distance_mm(UPRIGHT) > most_mm:
            # The outliner does best on an upright hand, and now it is known how this one lies.
            if not (better := look_at(close_up(image, look.frame), parameters.finding)):
                return None
            look = better
    return _hand(look, parameters)


def without_its_surface(hand: Hand, ends: list[np.ndarray], parameters: CameraParameters) -> Hand:
    """A print traced again, without what is the same at both ends of its film."""
    early, late = (close_up(end, hand.closeup.in_scene(UPRIGHT)).image for end in ends)
    if (image := without_surface(early, late, hand.outline.field > 0, parameters.fading)) is None:
        return hand
    look = look_at(replace(hand.closeup, image=image), parameters.finding)
    clear = _hand(look, parameters) if look else None
    return clear if clear and clear.is_print and clear.clutter < hand.clutter else hand


def _hand(look: Look, parameters: CameraParameters) -> Hand | None:
    finding, segmentation = parameters.finding, look.segmentation
    if not (hand := _traced(look, parameters)):
        return None
    is_part = _is_part_of_print(hand, segmentation, finding)
    if not is_part and hand.support < _least_support(segmentation, finding):
        return None
    if is_part or _is_print(hand, segmentation, finding):
        fresh = sharpened(hand, parameters.sharpening)
        if hand.blur_mm > parameters.sharpening.second_look_mm:
            again = look_at(replace(look.closeup, image=fresh), finding)
            look = again._replace(closeup=look.closeup) if again else look
        return _traced(look, parameters, fresh)
    return hand


def _traced(
    look: Look, parameters: CameraParameters, print_image: np.ndarray | None = None
) -> Hand | None:
    """The hand with its edge placed and its digits traced, unless the image shows too little."""
    closeup, segmentation, assignment = look
    outline = outline_of(closeup, segmentation, parameters.outlining, print_image)
    if not outline or outline.clear_share < parameters.finding.least_clear_share:
        return None
    digits = trace_digits(outline, assignment, parameters.tracing)
    is_print = print_image is not None
    return Hand(closeup, outline, assignment, digits, is_print, segmentation.hand_log_odds)


def _least_support(segmentation: Segmentation, finding: Finding) -> float:
    """The less sure the outliner is of a hand, the more of its fingers the image must show."""
    if segmentation.hand_probability < finding.least_probability:
        return np.inf
    of_print = segmentation.print_probability > 0.5  # whose fingers may lie off the surface
    crisp = of_print or segmentation.finger_probability >= finding.crisp_fingers
    sure_from = finding.sure_if_crisp if crisp else finding.sure_probability
    if segmentation.hand_probability >= sure_from:
        return finding.least_support
    return finding.least_unsure_print_support if of_print else finding.least_unsure_support


def _is_print(hand: Hand, segmentation: Segmentation, finding: Finding) -> bool:
    """A hand pressed on glass has a print's pads too, but a sharp edge and a filled palm."""
    return (
        segmentation.print_probability > 0.5
        and hand.blur_mm > finding.least_print_blur_mm
        and hand.hollowness > finding.least_print_hollowness
    )


def _is_part_of_print(hand: Hand, segmentation: Segmentation, finding: Finding) -> bool:
    """Two soft fingers are a print if they lie on a plain surface, but not among other things."""
    return (
        segmentation.print_probability > finding.part_print_probability
        and hand.support >= finding.least_part_support
        and _is_print(hand, segmentation, finding)
        and hand.clutter < finding.plain_share * hand.contrast
    )
