"""A hand that closes and opens before a camera, and the person who follows the door's cue."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from heatprint.recognition.captures import Footage
from heatprint.simulation.camera import LEPTON, CameraSettings, SimulatedCamera, live_scene
from heatprint.simulation.hands import Person, Visit

# A scene on the camera's fine grid, from how far the hand is closed (0 to 1) and how often it has
# closed before.
Poses = Callable[[float, int], np.ndarray]

_TOGETHER_DEG = np.array([-17.0, 0.0, 0.0, -1.0, -1.5])
_CURLED_AWAY = np.array([0.25, 0.62, 0.64, 0.62, 0.55])  # of each digit's length, in a fist
_DRAWN_STEPS = 5  # poses in between are blended, as a camera's own lag would
_SLOWEST_HZ, _QUICKEST_HZ = 0.15, 2.5  # of a sway


@dataclass(frozen=True)
class Reflexes:
    """How somebody follows a cue. Reactions are skewed toward the slow, as measured ones are."""

    reaction_s: float  # the median, to the start of the movement, with the camera's delay
    unevenness: float  # the standard deviation of a reaction's logarithm
    first_extra_s: float  # spent on working out what the first cue means
    lapse_share: float  # of cues, which are noticed up to a second late
    movement_s: float

    @classmethod
    def random(cls, rng: np.random.Generator, newcomer: bool = False) -> "Reflexes":
        return cls(
            reaction_s=float(0.32 * rng.lognormal(0, 0.2)),
            unevenness=rng.uniform(0.12, 0.25),
            first_extra_s=rng.uniform(0.2, 1.5) if newcomer else 0.0,
            lapse_share=0.03,
            movement_s=rng.uniform(0.18, 0.4) * (1.4 if newcomer else 1),
        )

    def delay_s(self, rng: np.random.Generator, first: bool) -> float:
        lapse_s = rng.uniform(0.2, 1.0) * (rng.random() < self.lapse_share)
        usual_s = self.reaction_s * rng.lognormal(0, self.unevenness)
        return float(usual_s + lapse_s + first * self.first_extra_s)


class Sway(NamedTuple):
    """How much something that is held in the air wanders, as standard deviations."""

    shift_mm: float = 1.0
    turn_deg: float = 0.6
    stretch: float = 0.002  # from tilting it, and from its distance


class Performer:
    """Holds something before a camera, and closes or opens it a moment after each cue."""

    def __init__(
        self,
        poses: Poses,
        rng: np.random.Generator,
        reflexes: Reflexes | None = None,
        sway: Sway | None = None,
        settings: CameraSettings = LEPTON,
    ) -> None:
        self._poses, self._rng, self._settings = poses, rng, settings
        self._reflexes = reflexes or Reflexes.random(rng)
        self._camera = SimulatedCamera(rng, settings)
        shift_mm, turn_deg, stretch = sway or Sway()
        self._sway_sizes = np.array([shift_mm, shift_mm, np.radians(turn_deg), *[stretch] * 3])
        self._sway_hz = np.exp(rng.uniform(np.log(_SLOWEST_HZ), np.log(_QUICKEST_HZ), (6, 5)))
        self._sway_phases = rng.uniform(0, 2 * np.pi, (6, 5))
        self._starts_s: list[float] = []  # of each movement: closing, opening, closing...

    def frame(self, seconds: float, told_to_close: bool) -> np.ndarray:
        """What the camera sees, in °C. Call it with rising times, from 0."""
        starts_s, reflexes = self._starts_s, self._reflexes
        if told_to_close != len(starts_s) % 2:
            free_s = starts_s[-1] + reflexes.movement_s if starts_s else 0.0
            starts_s.append(max(seconds + reflexes.delay_s(self._rng, not starts_s), free_s))
        begun = bisect_right(starts_s, seconds)
        part = min((seconds - starts_s[begun - 1]) / reflexes.movement_s, 1) if begun else 1
        eased = (1 - np.cos(np.pi * part)) / 2
        image = self._poses(eased if begun % 2 else 1 - eased, begun // 2)
        return self._camera.frame(lambda _: self._swayed(image, seconds), seconds)

    def film(self, seconds: float = 3.0, cues_s: Sequence[float] = (0.6, 1.7)) -> Footage:
        """Footage with no cue on record, in which the hand was told to close and to open."""
        times_s = np.arange(0, seconds, self._settings.frame_s)
        frames = [self.frame(at_s, bisect_right(cues_s, at_s) % 2 == 1) for at_s in times_s]
        return Footage(np.array(frames), True, times_s, self._settings.mm_per_pixel, True)

    def rehearse(self) -> None:
        """Draw every pose now, so that frames can then be made in real time."""
        for closings in (0, 1):
            for closed in np.linspace(0, 1, _DRAWN_STEPS + 1):
                self._poses(closed, closings)

    def _swayed(self, image: np.ndarray, seconds: float) -> np.ndarray:
        weights = self._sway_hz**-0.7  # quick movements are small ones
        waves = weights * np.sin(2 * np.pi * self._sway_hz * seconds + self._sway_phases)
        amounts = self._sway_sizes * waves.sum(axis=1) / np.sqrt((weights**2).sum(axis=1) / 2)
        x_mm, y_mm, turn, wider, taller, skew = amounts
        cos, sin = np.cos(turn), np.sin(turn)
        linear = np.array([[cos, -sin], [sin, cos]]) @ [[1 + wider, skew], [skew, 1 + taller]]
        middle = np.array(image.shape[::-1]) / 2
        mm_per_point = self._settings.mm_per_pixel * self._settings.rows / len(image)
        shift = middle - linear @ middle + np.array([x_mm, y_mm]) / mm_per_point
        warp = np.column_stack([linear, shift])
        return cv2.warpAffine(image, warp, image.shape[::-1], borderMode=cv2.BORDER_REPLICATE)


def closing_hand(
    person: Person,
    visit: Visit,
    rng: np.random.Generator,
    curl: float | None = None,
    settings: CameraSettings = LEPTON,
) -> Poses:
    """The fingers come together and curl: with `curl` 1 to a fist, and with 0 not at all.

    Once it has closed, the hand opens to a slightly different spread.
    """
    curl = rng.choice([0.0, rng.uniform(0.6, 1.0)], p=[0.2, 0.8]) if curl is None else curl
    spreads_deg = visit.digits_deg, visit.digits_deg * rng.uniform(0.8, 1.1) + rng.normal(0, 1, 5)
    seed = rng.integers(1 << 32)

    @cache
    def drawn(step: int, reopened: bool) -> np.ndarray:
        closed, spread_deg = step / _DRAWN_STEPS, spreads_deg[reopened]
        angles_deg = spread_deg + closed * (_TOGETHER_DEG - person.habit_deg / 2 - spread_deg)
        lengths_mm = person.lengths_mm * (1 - curl * closed**1.5 * _CURLED_AWAY)
        posed = replace(person, lengths_mm=lengths_mm), replace(visit, digits_deg=angles_deg)
        return live_scene(*posed, np.random.default_rng(seed), settings=settings)(0)

    def poses(closed: float, closings: int) -> np.ndarray:
        step, part = divmod(closed * _DRAWN_STEPS, 1)
        image = drawn(int(step), closings > 0)
        return image + part * (drawn(int(step) + 1, closings > 0) - image) if part else image

    return poses


def owner(
    person: Person,
    visit: Visit,
    rng: np.random.Generator,
    settings: CameraSettings = LEPTON,
    newcomer: bool = False,
) -> Performer:
    """Somebody who shows their own hand, and does as the lamp says."""
    poses = closing_hand(person, visit, rng, settings=settings)
    return Performer(poses, rng, Reflexes.random(rng, newcomer), settings=settings)
