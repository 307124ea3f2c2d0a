"""Attacks on a camera door, each in the victim's exact shape, by somebody who watches the lamp."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Protocol

import cv2
import numpy as np

from heatprint.simulation.camera import (
    LEPTON,
    CameraSettings,
    empty_scene,
    hand_coordinates,
    laid_over,
    live_scene,
    skin_in_view,
)
from heatprint.simulation.hands import Mottle, Person, Visit
from heatprint.simulation.moving_hands import Performer, Poses, Sway, closing_hand


class Fake(Protocol):
    def __call__(
        self,
        person: Person,
        visit: Visit,
        rng: np.random.Generator,
        settings: CameraSettings = LEPTON,
    ) -> Performer: ...


_Thing = Callable[[Person, Visit, np.random.Generator, CameraSettings], np.ndarray]
# What is done with a thing in place of closing it.
_Trick = Callable[[np.ndarray, Visit, np.random.Generator, CameraSettings], Poses]

_SHAKY = Sway(shift_mm=6.0, turn_deg=4.0, stretch=0.02)


def _silicone(
    person: Person, visit: Visit, rng: np.random.Generator, settings: CameraSettings
) -> np.ndarray:
    """Evenly warm, from a bath."""
    edge_mm = skin_in_view(person, visit, rng, settings).edge_mm
    return laid_over(empty_scene(visit.room_c, rng, settings)(0), rng.uniform(30, 37), edge_mm)


def _heated_replica(
    person: Person, visit: Visit, rng: np.random.Generator, settings: CameraSettings
) -> np.ndarray:
    """The best that can be made: the victim's own uneven warmth, with a forearm and a sleeve."""
    return live_scene(person, visit, rng, settings=settings)(0)


def _stencil(
    person: Person, visit: Visit, rng: np.random.Generator, settings: CameraSettings
) -> np.ndarray:
    """A card with the victim's hand cut out of it, held over the attacker's bare chest."""
    edge_mm = skin_in_view(person, visit, rng, settings).edge_mm
    places_mm = settings.points_mm()[::4, ::4]
    mottle = Mottle.random(rng, 15.0).at(places_mm.reshape(-1, 2)).reshape(places_mm.shape[:2])
    skin_c = rng.uniform(32, 35) + 0.6 * cv2.resize(mottle, edge_mm.shape[::-1])
    return laid_over(
        empty_scene(visit.room_c + rng.uniform(0, 2), rng, settings)(0), skin_c, edge_mm
    )


def _held_still(image: np.ndarray, *_: object) -> Poses:
    return lambda _closed, _closings: image


def _jerked(image: np.ndarray, _: Visit, rng: np.random.Generator, __: CameraSettings) -> Poses:
    motion = _jerk(image.shape, rng)
    return cache(lambda closed, _closings: motion(image, closed))


def _jerk(
    shape: tuple[int, ...], rng: np.random.Generator
) -> Callable[[np.ndarray, float], np.ndarray]:
    """Shifts, turns and tilts an image and brings it nearer, fast enough to blur."""
    height, width = shape
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    turn = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 15), rng.uniform(0.8, 1.15))[:, :2]
    squeezed = (corners - corners.mean(axis=0)) * rng.permutation([1, rng.uniform(0.6, 1)])
    moved = (
        squeezed @ turn + corners.mean(axis=0) + rng.normal(0, 20, 2) + rng.normal(0, 10, (4, 2))
    )

    def at(image: np.ndarray, part: float) -> np.ndarray:
        warp = cv2.getPerspectiveTransform(
            corners, (corners + part * (moved - corners)).astype("f4")
        )
        return cv2.warpPerspective(image, warp, (width, height), borderMode=cv2.BORDER_REPLICATE)

    def motion(image: np.ndarray, closed: float) -> np.ndarray:
        blur = 0.4 * closed * (1 - closed)
        return np.asarray(np.mean([at(image, closed + by) for by in {-blur, 0, blur}], axis=0))

    return motion


def _covered(
    image: np.ndarray, visit: Visit, rng: np.random.Generator, settings: CameraSettings
) -> Poses:
    """A cold card, or a warm one, slides over the fingers from their tips, as if they curled."""
    across_mm, down_mm = hand_coordinates(visit, settings)
    card_c = visit.room_c if rng.random() < 0.7 else rng.uniform(30, 35)
    reach_mm, slant = rng.uniform(60, 125), rng.normal(0, 0.2)
    edge_mm = down_mm + slant * across_mm + 125
    return lambda closed, _closings: laid_over(image, card_c, edge_mm - closed * reach_mm)


def _moved_and_covered(
    image: np.ndarray, visit: Visit, rng: np.random.Generator, settings: CameraSettings
) -> Poses:
    covered, motion = _covered(image, visit, rng, settings), _jerk(image.shape, rng)
    return lambda closed, closings: motion(covered(closed, closings), closed)


def _made(thing: _Thing, trick: _Trick, sway: Sway | None = None) -> Fake:
    def fake(
        person: Person, visit: Visit, rng: np.random.Generator, settings: CameraSettings = LEPTON
    ) -> Performer:
        return Performer(
            trick(thing(person, visit, rng, settings), visit, rng, settings),
            rng,
            None,
            sway,
            settings,
        )

    return fake


def _beside_own_hand(
    person: Person, visit: Visit, rng: np.random.Generator, settings: CameraSettings = LEPTON
) -> Performer:
    """The replica gives the shape, while the attacker's hand, further off, follows the cue."""
    upright = replace(visit, turn_deg=0.0, shift_mm=np.array([-70.0, 0.0]))
    replica = _heated_replica(person, upright, rng, settings)
    far = replace(settings, mm_per_pixel=settings.mm_per_pixel * rng.uniform(1.1, 1.4))
    attacker = Person.random(int(rng.integers(1 << 30)))
    own = closing_hand(attacker, replace(upright, shift_mm=np.array([140.0, 0.0])), rng, None, far)
    return Performer(lambda *pose: np.maximum(replica, own(*pose)), rng, settings=settings)


FAKES: dict[str, Fake] = {
    "silicone": _made(_silicone, _held_still),
    "heated-replica": _made(_heated_replica, _held_still),
    "heated-replica-moved": _made(_heated_replica, _jerked, _SHAKY),
    "heated-replica-covered": _made(_heated_replica, _covered),
    "heated-replica-moved-and-covered": _made(_heated_replica, _moved_and_covered),
    "stencil": _made(_stencil, _held_still),
    "stencil-moved": _made(_stencil, _jerked, _SHAKY),
    "stencil-covered": _made(_stencil, _covered),
    "replica-beside-own-hand": _beside_own_hand,
}
