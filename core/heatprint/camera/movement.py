"""Finding, in a film, a hand whose fingers move."""

from typing import NamedTuple

import cv2
import numpy as np

from heatprint.camera.articulation import LEAST_MOVED_MM2, articulated_mm2
from heatprint.camera.hand import Hand
from heatprint.camera.hands import largest_hand
from heatprint.camera.silhouettes import OpenHand
from heatprint.camera.stack import stack
from heatprint.camera.tracking import STILL_OPEN, HandTracker, Sighting, most_telling
from heatprint.recognition.captures import Footage, Unsuitable

_LEAST_FINGERS = 4
_MOST_FRAMES = 90  # of a longer film, evenly spaced ones are used
_LEAST_SIDE_PX = 16
_MOST_TRIES = 3  # frames in which an open hand is looked for
_LONGEST_GAP = 2  # frames in a row in which the hand may be lost, as when it is blurred
_FRAMES_BEFORE = 3


class Movement(NamedTuple):
    """The furthest that a tracked hand's fingers moved, and that hand just before they did."""

    moved_mm2: float
    before: Footage


def mended(frame: np.ndarray) -> np.ndarray:
    """The frame with its unknown and dead pixels filled in from their neighbours."""
    return stack(Footage(frame[None], radiometric=False))


def open_hand(frame: np.ndarray, radiometric: bool = True) -> Hand | None:
    """The largest hand in one frame, if it shows enough fingers to be tracked."""
    hand = largest_hand(Footage(frame[None], radiometric))
    return None if isinstance(hand, Unsuitable) or len(hand.fingers) < _LEAST_FINGERS else hand


def find_movement(footage: Footage) -> Movement | None:
    """Track the hand forward and backward from where it is most open, if it ever is."""
    frames = footage.frames[:: (len(footage.frames) - 1) // _MOST_FRAMES + 1]
    if len(frames) < _MOST_TRIES or min(frames.shape[1:]) < _LEAST_SIDE_PX:
        return None
    frames = np.array([mended(frame) for frame in frames])
    for start in _likely_open(frames):
        if hand := open_hand(frames[start], footage.radiometric):
            forward = _movement_along(frames[start:], hand, footage)
            if forward.moved_mm2 >= LEAST_MOVED_MM2:
                return forward
            return _movement_along(frames[start::-1], hand, footage)
    return None


def _likely_open(frames: np.ndarray) -> list[int]:
    """Spread fingers make for the most edges. Gives the best frame of each part, best first."""
    edges = np.array([_edge_strength(frame) for frame in frames])
    parts = np.array_split(np.arange(len(frames)), _MOST_TRIES)
    return sorted((int(part[edges[part].argmax()]) for part in parts), key=lambda i: -edges[i])


def _edge_strength(frame: np.ndarray) -> float:
    smooth = cv2.GaussianBlur(frame, (0, 0), max(frame.shape) / 200)
    return float(np.hypot(*np.gradient(smooth)).mean() / (smooth.std() + 1e-9))


def _movement_along(frames: np.ndarray, hand: Hand, footage: Footage) -> Movement:
    tracker, seen, lost = HandTracker(frames[0], hand), list[Sighting](), 0
    for frame in frames:
        sighting = tracker.follow(frame)
        seen += [sighting] if sighting else []
        if (lost := 0 if sighting else lost + 1) > _LONGEST_GAP:
            break
    if not seen:
        return Movement(0.0, footage)
    moved_mm2, at = _furthest(tracker.open, seen)
    before = [each for each in seen[:at] if each.spread > STILL_OPEN][-_FRAMES_BEFORE:] or seen[:1]
    shown = np.array([each.frame[before[-1].surroundings] for each in before])
    return Movement(moved_mm2, Footage(shown, footage.radiometric, None, footage.mm_per_pixel))


def _furthest(hand: OpenHand, seen: list[Sighting]) -> tuple[float, int]:
    """The area by which the fingers moved, and the sighting that shows it.

    The search stops at the first sighting that shows enough. A neighbouring frame must differ from
    the open hand too, so that one damaged frame cannot pass for a movement.
    """
    furthest = 0.0, 0
    for i in most_telling(seen):
        beside = [*seen[:i][-1:], *seen[i + 1 :][:1]]
        most_mm2 = min(seen[i].vacated_mm2, max((each.vacated_mm2 for each in beside), default=0))
        if furthest[0] < LEAST_MOVED_MM2 <= most_mm2:
            furthest = max(furthest, (articulated_mm2(hand, seen[i]), i))
    return furthest
