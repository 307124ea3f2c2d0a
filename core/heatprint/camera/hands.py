"""Finding hands in footage. The stages are in the files beside this one, in the order used here."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from heatprint.camera import anatomy
from heatprint.camera.anatomy import as_xy
from heatprint.camera.digits import Digit, trace_digits
from heatprint.camera.naming import Naming, name_tips
from heatprint.camera.outline import Closeup, Look, close_up, edges, inside, values_at
from heatprint.camera.palms import Palm, propose_palms
from heatprint.camera.stack import stack
from heatprint.camera.stages import Recorder, Stage
from heatprint.camera.tips import find_tips
from heatprint.captures import Footage, Unsuitable

LEAST_LENGTH_PX = 50.0

_LOOKS = (
    Look(floor=0.06, bridge_mm=8),
    Look(floor=0.25, bridge_mm=16),
    Look(floor=0.15, bridge_mm=8, parting=3.0),
)
_LEAST_MERIT = 20.0
_SURE_MERIT = 50.0
_STRIP_MERIT = 8.0
_LEAST_SUPPORT = 1.3


@dataclass(frozen=True)
class Hand:
    closeup: Closeup
    field: np.ndarray  # over the close-up, positive on the hand
    pieces: list[np.ndarray]
    naming: Naming
    digits: dict[int, Digit]

    @property
    def merit(self) -> float:
        """How surely this is a hand: its tips lie right, and finger-wide strips lead to them."""
        return self.naming.merit + _STRIP_MERIT * (self.support - 0.5 * len(self.digits))

    @property
    def support(self) -> float:
        """How many digits' worth of finger can be seen."""
        return sum(digit.support for digit in self.digits.values())

    @property
    def side(self) -> Literal["left", "right"]:
        """As seen from the back of the hand, which is also how its print lies."""
        return "left" if self.naming.frame.mirrored else "right"

    @property
    def px_per_mm(self) -> float:
        return abs(self.naming.frame.axis) / self.closeup.zoom

    @property
    def length_px(self) -> float:
        return anatomy.HAND_LENGTH_MM * self.px_per_mm

    @property
    def contrast(self) -> float:
        return self.closeup.contrast

    @property
    def noise(self) -> float:
        return self.closeup.noise

    @property
    def blur_mm(self) -> float:
        """The spread of the Gaussian that would make a sharp fingertip as soft as these are."""
        runs = np.array([tip.run(-30, 30) for tip in self.naming.tips.values()])
        step = -1j * anatomy.unit(np.gradient(runs, axis=1)) * abs(self.naming.frame.axis)
        inner, outer, edge = values_at(
            self.closeup.rise, np.vstack([runs - step, runs + step, runs])
        ).reshape(3, -1)
        slope_per_mm = np.median((inner - outer) / np.maximum(4 * edge, 1e-9))
        return float(0.4 / max(slope_per_mm, 0.01))

    @property
    def in_pieces(self) -> bool:
        return len({id(tip.edge) for tip in self.naming.tips.values()}) > 1

    @property
    def fingers(self) -> dict[str, tuple[float, float]]:
        """Where each digit that was found ends, in the scene."""
        points = self.closeup.to_scene(np.array([tip.point for tip in self.naming.tips.values()]))
        names = (anatomy.DIGITS[digit] for digit in self.naming.tips)
        return {name: (point.real, point.imag) for name, point in zip(names, points, strict=True)}

    @property
    def curves(self) -> list[np.ndarray]:
        """The edge of each piece in the scene, cut at the wrist, longest first."""
        edges = {id(tip.edge): tip.edge for tip in self.naming.tips.values()}.values()
        kept = [e[self.naming.frame.to_hand(e).imag < anatomy.WRIST_MM] for e in edges]
        return [as_xy(self.closeup.to_scene(e)) for e in sorted(kept, key=len, reverse=True)]

    @property
    def outline(self) -> np.ndarray:
        return np.concatenate(self.curves)

    @property
    def palm(self) -> Palm:
        centre = self.to_scene(np.array(anatomy.PALM_CENTRE_MM))
        return Palm(complex(centre), anatomy.PALM_RADIUS_MM * self.px_per_mm)

    def to_scene(self, points_mm: np.ndarray) -> np.ndarray:
        return self.closeup.to_scene(self.naming.frame.to_picture(points_mm))

    def covers(self, palm: Palm) -> bool:
        """Whether a place is part of this hand or its forearm."""
        point = (palm.centre - self.closeup.corner) * self.closeup.zoom
        at_mm = self.naming.frame.to_hand(np.array(point)) - anatomy.PALM_CENTRE_MM
        return bool(abs(at_mm) < 90 or abs(at_mm.real) < 0.5 * at_mm.imag < 130)


def find_hands(footage: Footage, recorder: Recorder | None = None) -> list[Hand]:
    """Every open hand, largest first."""
    image = stack(footage)
    hands = _search(image)
    if not hands and not footage.radiometric:
        hands = _search(-image)  # a black-hot picture
    hands = [hand for hand in hands if hand.length_px >= LEAST_LENGTH_PX]
    if recorder:
        for stage in _stages(image, hands):
            recorder(stage)
    return hands


def largest_hand(footage: Footage) -> Hand | Unsuitable:
    hands = find_hands(footage)
    return hands[0] if hands else Unsuitable("no_hand")


def _search(image: np.ndarray) -> list[Hand]:
    hands: list[Hand] = []
    tried: list[Palm] = []
    for palms in propose_palms(image):
        for palm in palms:
            settled = any(hand.covers(palm) for hand in hands if _is_sure(hand))
            if settled or any(palm.resembles(other) for other in tried):
                continue
            tried.append(palm)
            if hand := _hand_at(image, palm):
                hands.append(hand)
        if any(map(_is_sure, hands)):
            break
    return sorted(_distinct(hands), key=lambda hand: -hand.length_px)


def _is_sure(hand: Hand) -> bool:
    return hand.merit > _SURE_MERIT and not hand.in_pieces


def _distinct(hands: list[Hand]) -> list[Hand]:
    kept: list[Hand] = []
    for hand in sorted(hands, key=lambda hand: -hand.merit):
        if not any(other.covers(hand.palm) or hand.covers(other.palm) for other in kept):
            kept.append(hand)
    return kept


def _hand_at(image: np.ndarray, palm: Palm) -> Hand | None:
    closeup = close_up(image, palm)
    if closeup.contrast <= 4 * closeup.noise:
        return None
    hands = []
    for look in _LOOKS:
        field = inside(closeup, look)
        pieces = edges(closeup, field)
        tips = [tip for piece in pieces for tip in find_tips(piece)]
        naming = name_tips(tips, Palm(closeup.centre, palm.radius_px * closeup.zoom))
        if not naming or naming.merit < _LEAST_MERIT:
            continue
        hand = Hand(closeup, field, pieces, naming, trace_digits(field, naming))
        if _is_sure(hand):
            return hand
        if hand.merit > _LEAST_MERIT and hand.support > _LEAST_SUPPORT:
            hands.append(hand)
    return max(hands, key=lambda hand: hand.merit, default=None)


def _stages(image: np.ndarray, hands: list[Hand]) -> Iterator[Stage]:
    yield Stage("scene", image, [curve for hand in hands for curve in hand.curves])
    for hand in hands[:1]:
        yield Stage("warmth", hand.closeup.rise)
        yield Stage("outline", hand.field > 0, [as_xy(piece) for piece in hand.pieces])
        yield Stage("fingers", image, hand.curves, hand.fingers)
