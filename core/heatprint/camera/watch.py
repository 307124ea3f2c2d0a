"""Watching a camera door: from a stream of frames to presentations of a hand."""

from collections.abc import Callable
from random import SystemRandom

import numpy as np

from heatprint.camera.following import CuedHand
from heatprint.camera.movement import mended
from heatprint.camera.replays import SeenPoses
from heatprint.recognition.captures import CueRecord, Footage, Presentation

_WARM_C = 1.0  # over the background
_LEAST_AREA_PX = 600  # the smallest hand that can be measured covers about 900
_MOST_MOVEMENT = 0.15  # the share of its warmth that may shift in a frame while a hand is at rest
_LEFT_SHARE, _LEFT_SHARE_OF_FIST = 0.45, 0.25  # of its greatest warmth, below which it has gone
_SEARCH_EVERY_S = 0.2  # for an open hand, in whatever has come to rest
_SEARCH_FOR_S = 3.0
_SETTLE_S, _LAST_LOOKS = 0.3, 3  # for the pose that a hand takes after its cues
_REPORT_EVERY_S = 0.3
_LONGEST_S = 25.0  # whatever stays longer has become part of the scene
_FOLLOW_S = 5.0  # how slowly the background takes up warming
_UNPREDICTABLE = SystemRandom()


class CameraWatch:
    """Give it every frame. It notices a hand, sets it a challenge, and presents what it saw."""

    def __init__(
        self,
        mm_per_pixel: float | None = None,
        seen: SeenPoses | None = None,
        draw: Callable[[], float] = _UNPREDICTABLE.random,
    ) -> None:
        """`seen` is added to as hands move. `draw` picks the moments of the cues."""
        self._mm_per_pixel, self._seen, self._draw = mm_per_pixel, seen or SeenPoses(), draw
        self._background_c = np.empty(0)
        self._then_s = 0.0
        self._stay: _Stay | None = None
        self._stays = 0

    def step(self, frame_c: np.ndarray, now_s: float, attended: bool = True) -> Presentation | None:
        """None while there is no hand, or nothing new to say of it.

        Cues are given only while the door is `attended`: it shows them, and counts the outcome.
        """
        frame_c = mended(frame_c)
        if frame_c.shape != self._background_c.shape:
            self._background_c, self._stay = frame_c, None
        rise_c = self._rise_c(frame_c, now_s)
        if self._stay and (self._overdue(now_s) or self._stay.has_left(rise_c)):
            return self._end(frame_c, now_s)
        if not self._stay and np.count_nonzero(rise_c) >= _LEAST_AREA_PX:
            self._stays += 1
            hand = CuedHand(self._seen, self._draw)
            self._stay = _Stay(self._stays, now_s, hand, self._mm_per_pixel)
        return self._stay.add(frame_c, rise_c, now_s, attended) if self._stay else None

    def _rise_c(self, frame_c: np.ndarray, now_s: float) -> np.ndarray:
        """Warmth over the background, or zero where there is little."""
        change_c = frame_c - self._background_c
        drift_c = np.percentile(change_c[::4, ::4], 30)  # a shutter shifts every pixel at once
        change_c -= drift_c
        share = 0.0 if self._stay else min((now_s - self._then_s) / _FOLLOW_S, 1.0)
        # Whatever was warm and has gone must not hide the next hand.
        followed_c = np.where(
            change_c < -_WARM_C / 3, change_c, share * change_c * (change_c < _WARM_C)
        )
        self._background_c, self._then_s = self._background_c + drift_c + followed_c, now_s
        return np.where(change_c > _WARM_C, change_c, 0)

    def _overdue(self, now_s: float) -> bool:
        return self._stay is not None and now_s - self._stay.arrived_s > _LONGEST_S

    def _end(self, frame_c: np.ndarray, now_s: float) -> Presentation | None:
        stay, self._stay = self._stay, None
        self._background_c = frame_c  # with any print that the hand left
        return stay.presentation(now_s, lifted=True) if stay else None


class _Stay:
    """One hand, from when it comes into view."""

    def __init__(
        self, number: int, arrived_s: float, hand: CuedHand, mm_per_pixel: float | None
    ) -> None:
        self.arrived_s = arrived_s
        self._number, self._hand, self._mm_per_pixel = number, hand, mm_per_pixel
        self._latest_c, self._rise_c = np.zeros((1, 1), np.float32), np.zeros(1)
        self._most_warmth = 0.0
        self._searched_s = self._reported_s = -np.inf
        self._search_ends_s = np.inf
        self._complete, self._looked_s, self._last_looks = False, 0.0, _LAST_LOOKS

    def has_left(self, rise_c: np.ndarray) -> bool:
        share = _LEFT_SHARE_OF_FIST if self._hand.tracked else _LEFT_SHARE
        return bool(rise_c.sum() < share * self._most_warmth)

    def add(
        self, frame_c: np.ndarray, rise_c: np.ndarray, now_s: float, attended: bool
    ) -> Presentation | None:
        hand, said = self._hand, (self._hand.asks_closed, self._complete)
        at_rest = np.abs(rise_c - self._rise_c).sum() < _MOST_MOVEMENT * rise_c.sum()
        self._most_warmth, self._rise_c = max(self._most_warmth, rise_c.sum()), rise_c
        if not self._complete:
            self._latest_c = frame_c
            if not hand.tracked and at_rest and now_s >= self._searched_s + _SEARCH_EVERY_S:
                hand.look_for(frame_c)
                self._searched_s = now_s
            hand.step(frame_c, now_s - self.arrived_s, attended)
            searching = attended and not hand.tracked
            self._search_ends_s = (
                min(self._search_ends_s, now_s + _SEARCH_FOR_S) if searching else np.inf
            )
            self._complete = hand.finished or now_s > self._search_ends_s
            self._looked_s = now_s
        elif self._last_looks and at_rest and now_s > self._looked_s + _SETTLE_S:
            self._last_looks = 0 if hand.remember_last(frame_c) else self._last_looks - 1
            self._looked_s = now_s
        if (
            said == (hand.asks_closed, self._complete)
            and now_s < self._reported_s + _REPORT_EVERY_S
        ):
            return None
        self._reported_s = now_s
        return self.presentation(now_s, lifted=False)

    def presentation(self, now_s: float, lifted: bool) -> Presentation:
        """Until the end, only the cue matters, so the frames are not gathered."""
        hand, held_s = self._hand, now_s - self.arrived_s
        shown = []
        if self._complete or lifted:
            hand.remember()
            shown = hand.telling_frames()
        seconds, frames_c = map(np.array, zip(*shown or [(held_s, self._latest_c)], strict=True))
        cues = CueRecord(hand.delays_s, hand.seen_before)
        footage = Footage(frames_c, True, seconds, self._mm_per_pixel, cues=cues)
        asks_closed = hand.asks_closed and not (self._complete or lifted)
        return Presentation(
            self._number, footage, held_s, self._complete, lifted, asks_closed=asks_closed
        )
