"""Finding, in a film, a hand whose fingers move."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import cv2
import msgspec
import numpy as np

from heatprint.camera.hand import Hand
from heatprint.camera.hands import largest_hand
from heatprint.camera.stack import stack
from heatprint.camera.tracking import STILL_OPEN, HandTracker, Sighting
from heatprint.recognition.captures import Footage, Unsuitable

LEAST_MOVED_MM2 = 200.0  # as when one finger shifts by a third of its width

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
            ways = (frames[start:], frames[start::-1])
            found = [_movement_along(way, hand, footage) for way in ways]
            return next((each for each in found if each.moved_mm2 >= LEAST_MOVED_MM2), found[0])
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
    tracker, seen = HandTracker(frames[0], hand), dict[int, Sighting]()
    for index, frame in enumerate(frames):
        if sighting := tracker.follow(frame):
            seen[index] = sighting
        elif index - max(seen, default=0) > _LONGEST_GAP:
            break
    pairs = (pair for both in pairwise(seen.values()) for pair in (both, both[::-1]))
    moved_mm2 = max((_moved_mm2(*pair) for pair in pairs), default=0.0)
    before = _before_movement(seen)
    place = seen[before[-1]].surroundings(frames.shape[1:]) if seen else ()
    shown = frames[before][(slice(None), *place)]
    return Movement(moved_mm2, msgspec.structs.replace(footage, frames=shown, seconds=None))


def _moved_mm2(one: Sighting, neighbour: Sighting) -> float:
    """A quick fist fills the gaps in one frame, and has left the fingers' places by the next.

    Both frames must differ from the open hand, so that one damaged frame counts for nothing.
    """
    return min(one.filled_mm2, neighbour.vacated_mm2)


def _before_movement(seen: dict[int, Sighting]) -> Sequence[int]:
    """The last few frames in which the hand was as open as at first."""
    first = min((i for i in seen if seen[i].filled_mm2 >= LEAST_MOVED_MM2), default=len(seen))
    still = [i for i in seen if i < first and seen[i].spread > STILL_OPEN]
    return still[-_FRAMES_BEFORE:] or [min(seen, default=0)]
