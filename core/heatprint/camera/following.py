"""One hand at a camera door: tracking it frame by frame, and timing its responses to the cues."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from heatprint.camera.challenge import Challenge
from heatprint.camera.movement import open_hand
from heatprint.camera.replays import SeenPoses, pose_of
from heatprint.camera.stack import stack
from heatprint.camera.tracking import STILL_OPEN, HandTracker, Sighting, most_telling
from heatprint.recognition.captures import Footage

_RESPONSE = 0.12  # the change of spread, from the furthest held, at which a movement has begun
_REOPENED_SHARE = 0.25  # of the way back from a fist, whose spread is less steady
_ONSET_SHARE = 0.4  # of that change, by which it is timed, since people move at different speeds
_LONGEST_ONSET_S = 0.2
_WIDER = 1.15  # the spread at which a hand that came half open is found anew
_LONGEST_LOST_S = 0.5
_OPEN_FRAMES = 6  # that are presented
_RECENT_FRAMES = 12
_POSE_FRAMES = 3  # that are averaged for a pose
_MOST_POSES = 10


class _View(NamedTuple):
    seconds: float
    sighting: Sighting

    @property
    def spread(self) -> float:
        return self.sighting.spread


def _pose_in(frames_c: np.ndarray) -> np.ndarray | None:
    image_c = stack(Footage(frames_c, radiometric=True))
    return pose_of(image_c, hand) if (hand := open_hand(image_c)) else None


class CuedHand:
    """Keeps a hand in sight, runs its challenge, and gathers the frames that show both."""

    def __init__(self, seen: SeenPoses, draw: Callable[[], float]) -> None:
        self.seen_before = False
        self._seen, self._draw = seen, draw
        self._before_closings: deque[np.ndarray] = deque(maxlen=_MOST_POSES)
        self._then_s = 0.0
        self._tracker: HandTracker | None = None
        self._challenge: Challenge | None = None
        self._views: deque[_View] = deque(maxlen=_RECENT_FRAMES)
        self._open: list[_View] = []  # from before it first closed
        self._closed: list[_View] = []  # those in which it had moved most
        self._is_closed, self._furthest, self._lost = False, 1.0, False

    @property
    def tracked(self) -> bool:
        return self._tracker is not None

    @property
    def asks_closed(self) -> bool:
        return bool(self._challenge and self._challenge.asks_closed)

    @property
    def delays_s(self) -> tuple[float, ...]:
        return tuple(self._challenge.delays_s) if self._challenge else ()

    @property
    def finished(self) -> bool:
        return self._lost or bool(self._challenge and self._challenge.over)

    def look_for(self, frame_c: np.ndarray) -> None:
        """Begin to track the open hand in this frame, if there is one."""
        if hand := open_hand(frame_c):
            self._tracker = HandTracker(frame_c, hand)
            self._views.clear()
            self._open, self._closed, self._is_closed, self._furthest = [], [], False, 1.0

    def step(self, frame_c: np.ndarray, now_s: float, attended: bool) -> None:
        frame_s, self._then_s = now_s - self._then_s, now_s
        if not self._tracker:
            return
        sighting = self._tracker.follow(frame_c)
        if sighting and sighting.spread > _WIDER and not self.delays_s:
            self.look_for(frame_c)
            sighting = self._tracker.follow(frame_c)
        if sighting:
            self._take(_View(now_s, sighting))
        elif not self._views or now_s - self._views[-1].seconds > _LONGEST_LOST_S:
            # Once there have been cues, starting again would be a further chance.
            self._tracker, self._lost = None, self._challenge is not None
        if not attended:
            self._challenge = None
        elif self._tracker and not (self._challenge or self._is_closed):
            self._challenge = Challenge(now_s, self._draw)
        if self._challenge:
            self._challenge.step(now_s, frame_s)

    def remember(self) -> None:
        """Look its poses up, and add them. This takes time, so it waits until the cues are over."""
        poses = [pose for pose in map(_pose_in, self._before_closings) if pose is not None]
        self.seen_before |= any(map(self._seen.knows, poses))
        for pose in poses:
            self._seen.add(pose)
        self._before_closings.clear()

    def remember_last(self, frame_c: np.ndarray) -> bool:
        """Add the pose after the cues, which a film played backward would start from, if any."""
        if (pose := _pose_in(frame_c[None])) is not None:
            self._seen.add(pose)
        return pose is not None

    def telling_frames(self) -> list[tuple[float, np.ndarray]]:
        """The open hand, which gives the shape, and then the frames in which it had moved most."""
        views = (self._open or list(self._views)[-_OPEN_FRAMES:]) + self._closed
        return [
            (view.seconds, view.sighting.frame)
            for view in sorted(views, key=lambda view: view.seconds)
        ]

    def _take(self, view: _View) -> None:
        way = 1 if self._is_closed else -1  # in which the spread changes at the next response
        change = max(_RESPONSE, self._is_closed * _REOPENED_SHARE * (1 - self._furthest))
        if way * (view.spread - self._furthest) > change and self._views:
            moved_s = self._onset_s(view, self._furthest + way * change * _ONSET_SHARE, way)
            self._is_closed, self._furthest = not self._is_closed, view.spread
            if self._is_closed:
                self._note_closing()
            if self._challenge:
                self._challenge.respond(moved_s, self._is_closed, view.seconds)
        self._furthest = (min if self._is_closed else max)(self._furthest, view.spread)
        self._views.append(view)
        if self._open and view.spread < STILL_OPEN:
            views = [*self._closed, view]
            self._closed = [views[i] for i in most_telling([each.sighting for each in views])]

    def _onset_s(self, view: _View, level: float, way: int) -> float:
        """When the spread passed this level, between two of the last few frames."""
        for earlier in reversed(self._views):
            if way * (earlier.spread - level) <= 0:
                part = (level - earlier.spread) / (view.spread - earlier.spread)
                return float(earlier.seconds + part * (view.seconds - earlier.seconds))
            if view.seconds < self._then_s - _LONGEST_ONSET_S:
                break
            view = earlier
        return view.seconds

    def _note_closing(self) -> None:
        """A film can be started anywhere, so the pose before every closing is remembered."""
        recent = self._views
        widest = max(view.spread for view in recent)
        still = [view for view in recent if view.spread > widest * STILL_OPEN]
        self._open = self._open or still[-_OPEN_FRAMES:]
        self._before_closings.append(np.array([v.sighting.frame for v in still[-_POSE_FRAMES:]]))
