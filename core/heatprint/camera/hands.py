"""Finding hands in footage: stack the frames, detect places, and look at each in turn."""

from collections.abc import Iterator
from functools import cached_property
from itertools import tee

import cv2
import msgspec
import numpy as np

from heatprint.camera.anatomy import as_xy
from heatprint.camera.closeup import close_up
from heatprint.camera.detection import Proposal, propose_hands
from heatprint.camera.frame import Frame
from heatprint.camera.hand import Hand, HandSummary
from heatprint.camera.looking import Look, hand_at, hand_in, look_at, without_its_surface
from heatprint.camera.parameters import DEFAULTS, CameraParameters
from heatprint.camera.stack import film_ends, noise_of, pose_images
from heatprint.camera.stages import Recorder, Stage
from heatprint.recognition.captures import Footage, Unsuitable

__all__ = ["Hand", "find_hands", "hand_at", "largest_hand"]

_SUPPORT_PER_LOG_ODDS, _SURE_LOG_ODDS = 0.4, 4.0  # what the outliner's doubt costs, and from where


class Search:
    """The search for hands in some footage, which goes only as far as it is asked to."""

    def __init__(self, footage: Footage, parameters: CameraParameters) -> None:
        self.image, *self.other_poses = pose_images(footage, parameters.stacking)
        self._hands = _hands_in(self.image, parameters)

    def hands(self) -> Iterator[Hand]:
        """From the first hand on. Those that were found before cost nothing."""
        self._hands, hands = tee(self._hands)
        return hands


class SearchedFootage(Footage, frozen=True, eq=False, dict=True):
    """Footage that keeps its search, for the matcher, the liveness check and a report to share.

    Every function that takes footage takes this too. Its frames must not be changed.
    """

    largest: HandSummary | None = None  # if another process has found that hand already

    @classmethod
    def of(cls, footage: Footage, largest: HandSummary | None = None) -> "SearchedFootage":
        if isinstance(footage, cls):
            return footage
        return cls(**msgspec.structs.asdict(footage), largest=largest)

    def search(self, parameters: CameraParameters = DEFAULTS) -> Search:
        if (key := parameters.of_the_finder()) not in self._searches:
            self._searches[key] = Search(self, parameters)
        return self._searches[key]

    @cached_property
    def _searches(self) -> dict[object, Search]:
        return {}


def find_hands(
    footage: Footage, recorder: Recorder | None = None, parameters: CameraParameters = DEFAULTS
) -> list[Hand]:
    """Every open hand that is large enough to measure.

    The first is the largest of those that show clearly, and is the one that a method takes.
    """
    search = SearchedFootage.of(footage).search(parameters)
    hands = [
        each for each in search.hands() if each.length_px >= parameters.finding.least_length_px
    ]
    if recorder:
        for stage in _stages(search.image, hands):
            recorder(stage)
    return hands


def largest_hand(footage: Footage, parameters: CameraParameters = DEFAULTS) -> Hand | Unsuitable:
    return _largest_in(SearchedFootage.of(footage).search(parameters), parameters)


def poses_of_largest_hand(
    footage: Footage, parameters: CameraParameters
) -> list[Hand] | Unsuitable:
    """The hand at rest, and then the same hand in a few of the frames in which it moved.

    A print cannot move. Its later frames show how it fades, which makes the first ones clearer.
    """
    search = SearchedFootage.of(footage).search(parameters)
    hand = _largest_in(search, parameters)
    if isinstance(hand, Unsuitable):
        return hand
    if hand.is_print:
        ends = film_ends(footage, search.image, parameters.stacking)
        return [without_its_surface(hand, ends, parameters) if ends else hand]
    others = (hand_at(image, hand.frame, parameters) for image in search.other_poses)
    return [hand, *filter(None, others)]


def _largest_in(search: Search, parameters: CameraParameters) -> Hand | Unsuitable:
    finding, image = parameters.finding, search.image
    hand = next(search.hands(), None)
    if hand and hand.length_px >= finding.least_length_px:
        return hand
    if hand or max(image.shape) < finding.least_length_px:
        return Unsuitable("too_small")
    low, high = np.percentile(cv2.blur(image, (3, 3))[::2, ::2], [2, 98])
    stands_out = min(image.shape) > 1 and high - low > finding.stands_out_to_noise * noise_of(image)
    return Unsuitable("no_fingers" if stands_out else "no_hand")


def _hands_in(image: np.ndarray, parameters: CameraParameters) -> Iterator[Hand]:
    """The hands, with the largest of each round of proposals first, each traced when asked for."""
    finding, failures = parameters.finding, 0
    tried: list[Frame] = []
    hands: list[Hand] = []
    for proposals in propose_hands(image, finding):
        fresh = [
            each
            for each in proposals
            if each.frame not in tried and not any(hand.frame.covers(each.frame) for hand in hands)
        ][: max(finding.most_failures - failures, 0) + len(hands)]
        tried += [each.frame for each in fresh]
        looks = [(each, look_at(close_up(image, each.frame), finding)) for each in fresh]
        for proposal, look in sorted(looks, key=lambda each: -_size(*each)):
            if any(hand.frame.covers(proposal.frame) for hand in hands):
                continue
            hand = look and hand_in(image, look, parameters)
            failures += not hand
            doubtful = not hand or _worth(hand) < finding.whole_support
            mirror = proposal.confidence > finding.least_to_mirror
            if doubtful and mirror and failures < finding.most_failures:
                other = hand_at(image, proposal.frame.flipped(), parameters)
                failures += not (hand or other)
                hand = max(filter(None, (hand, other)), key=_worth, default=None)
            if not hand and proposal.confidence >= finding.least_conclusive:
                further = proposal.frame.moved(-1j * finding.hidden_knuckles_mm, 1)
                hand = hand_at(image, further, parameters)
            if hand and not any(other.frame.covers(hand.frame) for other in hands):
                hands.append(hand)
                yield hand


def _size(proposal: Proposal, look: Look | None) -> float:
    return abs((look.frame if look else proposal.frame).axis)


def _worth(hand: Hand) -> float:
    """How well the image and the outliner together bear out one reading of a place."""
    return hand.support + _SUPPORT_PER_LOG_ODDS * min(hand.log_odds - _SURE_LOG_ODDS, 0)


def _stages(image: np.ndarray, hands: list[Hand]) -> Iterator[Stage]:
    yield Stage("scene", image, [curve for hand in hands for curve in hand.curves])
    for hand in hands[:1]:
        yield Stage("warmth", hand.closeup.image)
        yield Stage("outline", hand.outline.field > 0, list(map(as_xy, hand.outline.edges)))
        yield Stage("fingers", image, hand.curves, hand.fingers)
