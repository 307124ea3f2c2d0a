"""A camera door's watch and its attempt, on simulated time, with no daemon around them."""

import time
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from heatprint.camera.challenge import Challenge, cue_margin
from heatprint.camera.replays import SeenPoses
from heatprint.camera.watch import CameraWatch
from heatprint.recognition.attempt import Attempt, Verdict
from heatprint.recognition.captures import Presentation
from heatprint.recognition.scores import DEFAULT_THRESHOLD
from heatprint.simulation.camera import LEPTON
from heatprint.simulation.hands import Visit
from heatprint.simulation.moving_hands import Reflexes

DISGUISES = ("shifted", "turned", "mirrored", "scaled", "cropped", "warmed", "re-timed")


class Playback:
    """A film that is fed in place of the camera's frames, with fresh noise. It sees no lamp."""

    def __init__(self, frames, rng, noise_c=0.03):
        self._frames, self._rng, self._noise_c = frames, rng, noise_c

    def frame(self, seconds, _told_to_close):
        frame = self._frames[min(round(seconds / LEPTON.frame_s), len(self._frames) - 1)]
        return frame + self._rng.normal(0, self._noise_c, frame.shape)


def disguised(frames, rng, ways=DISGUISES):
    """The film, changed in each of these ways."""
    frames, (rows, columns) = np.array(frames, np.float32), frames[0].shape
    chosen = {way: way in ways for way in DISGUISES}
    turn_deg = chosen["turned"] * rng.uniform(-25, 25)
    size = 1 + chosen["scaled"] * rng.choice([-1, 1]) * rng.uniform(0.03, 0.12)
    warp = cv2.getRotationMatrix2D((columns / 2, rows / 2), turn_deg, size)
    warp[:, 2] += chosen["shifted"] * rng.uniform([-15, -4], [15, 8])
    room_c = float(np.median(frames[0]))
    frames = np.array(
        [cv2.warpAffine(f, warp, (columns, rows), borderValue=room_c) for f in frames]
    )
    if chosen["cropped"]:
        frames[:, -rows // 8 :] = frames[..., : columns // 10] = room_c
    if chosen["warmed"]:
        frames = room_c + (frames - room_c) * rng.uniform(0.8, 1.3) + rng.uniform(-2, 3)
    if chosen["re-timed"]:
        frames = frames[np.arange(0, len(frames), rng.uniform(0.6, 1.4)).astype(int)]
    return frames[..., ::-1] if chosen["mirrored"] else frames


class Outcome(NamedTuple):
    presentation: Presentation  # the first that was complete
    frames: list[np.ndarray]  # all that the camera saw
    last_step_s: float  # the CPU time that the watch took over the last of them

    def verdict(self, model, template) -> Verdict:
        return Attempt(model, {"claimed": [template]}, DEFAULT_THRESHOLD).look(self.presentation)


def arrival(rng, room_c=None):
    """People hold a hand out in much the same way each time: about upright, and in the middle."""
    visit = Visit.random(rng, pegged=False, room_c=room_c)
    return replace(visit, turn_deg=rng.normal(0, 6))


def present(shown, rng, seen=None, room_c=22.0, settings=LEPTON):
    """Hold something before an attended camera until its presentation is complete.

    A cue is noticed with the next frame, which stands for the delays of the daemon and the camera.
    """
    watch = CameraWatch(settings.mm_per_pixel, seen or SeenPoses(), rng.random)
    watch.step(np.full((settings.rows, settings.columns), room_c), -settings.frame_s)
    frames, asks_closed = [], False
    for seconds in np.arange(0, 30, settings.frame_s):
        frames.append(shown.frame(seconds, asks_closed))
        start_s = time.process_time()
        if presentation := watch.step(frames[-1], seconds):
            if presentation.complete or presentation.lifted:
                return Outcome(presentation, frames, time.process_time() - start_s)
            asks_closed = presentation.asks_closed
    raise AssertionError("the camera never noticed it")


def timed_person(rng, newcomer=False):
    """Whether somebody keeps time, and when they moved. No picture is drawn."""
    reflexes = Reflexes.random(rng, newcomer)
    noticed_s = LEPTON.frame_s + 0.14 * reflexes.movement_s  # as measured with `present`
    return _challenged(
        rng, lambda n, now_s, cued: cued and now_s + noticed_s + reflexes.delay_s(rng, n == 0)
    )


def timed_film(rng, moves_s):
    """Whether a film whose hand moves at these times is taken to follow the cues."""
    return _challenged(rng, lambda n, *_: n < len(moves_s) and moves_s[n])[0]


def _challenged(rng, next_move_s):
    challenge, moves_s, due_s = Challenge(0.0, rng.random), [], None
    for now_s in np.arange(0, 25, LEPTON.frame_s).tolist():
        if due_s and now_s >= due_s:
            moves_s.append(due_s)
            challenge.respond(due_s, len(moves_s) % 2 == 1, now_s)
            due_s = None
        challenge.step(now_s, LEPTON.frame_s)
        if challenge.over:
            break
        due_s = due_s or next_move_s(len(moves_s), now_s, challenge.asks_closed != len(moves_s) % 2)
    return cue_margin(challenge.delays_s) >= 0, moves_s
