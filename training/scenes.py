"""Examples for the two networks: hands over clutter, as a poor camera and its app show them."""

from collections import deque
from itertools import chain
from typing import NamedTuple

import cv2
import numpy as np

from heatprint.camera import networks
from heatprint.camera.anatomy import HAND_LENGTH_MM
from heatprint.camera.closeup import close_up
from heatprint.camera.detection import propose_hands
from heatprint.camera.frame import Frame
from heatprint.camera.parameters import Finding
from training import clutter, hands
from training.drawing import Rng, any_direction, blurred, jitter, log_uniform, mottle, over, share

SIDE_PX = networks.WINDOW_PX
_SHAPE = (SIDE_PX, SIDE_PX)
_MIDDLE = SIDE_PX * (0.5 + 0.5j)
_CELLS = SIDE_PX // networks.CELL_PX
_CELL_CENTRES = (
    (np.mgrid[:_CELLS, :_CELLS].T @ [1, 1j] + 0.5 + 0.5j) * networks.CELL_PX - 0.5 - 0.5j
)
_POOL, _USES = 500, 16  # drawing is slow, so each drawing is used about this often
# One round of proposals, with more wrong ones than usual.
_MISTAKES = Finding(least_proposal=0.06, most_proposals=2, least_conclusive=2.0)


class DetectorExample(NamedTuple):
    views: np.ndarray
    maps: np.ndarray  # for each cell: nearness to a middle knuckle, and shares of hand and finger
    poses: np.ndarray  # the way to that knuckle, to the wrist and to the little finger; log length
    weights: np.ndarray  # how much each cell's pose counts


class OutlinerExample(NamedTuple):
    views: np.ndarray
    skin: np.ndarray
    maps: np.ndarray  # at half the size: the five digits, and what is hidden
    verdicts: np.ndarray  # whether it is an upright, open right hand, and whether a print


class Scenes:
    def __init__(self, rng: Rng, pool: int = _POOL) -> None:
        self._rng = rng
        self._hands = [hands.draw_hand(rng) for _ in range(pool)]
        self._clutter = [clutter.draw_clutter(rng) for _ in range(pool)]
        self._lures: deque[np.ndarray] = deque(maxlen=pool)

    def for_detector(self) -> DetectorExample:
        """Up to three hands, anywhere and at any angle."""
        rng = self._rng
        length_px = networks.USUAL_LENGTH_PX * log_uniform(rng, 0.48, 2.0)
        count = rng.choice(4, p=[0.12, 0.58, 0.25, 0.05]) if length_px < 95 else 1
        origin = _MIDDLE + complex(*rng.uniform(-1, 1, 2)) * max(60 - 0.4 * length_px, 16)
        frame = Frame(origin, length_px / HAND_LENGTH_MM * any_direction(rng), rng.random() < 0.5)
        frames = [frame, self._beside(frame), self._beside(frame)][:count]
        placed = [(self._hand(), frame) for frame in frames]
        views, _ = self._photographed(placed, self._background(centred=not placed))
        maps, poses = np.zeros((3, _CELLS, _CELLS)), np.zeros((7, _CELLS, _CELLS))
        weights = np.zeros((1, _CELLS, _CELLS))
        for hand, frame in placed[::-1]:
            layers = np.dstack([hand.parts[..., 3], cv2.transform(hand.digits, np.ones((1, 4)))])
            shares = share(
                cv2.resize(_warped(layers, frame), (_CELLS,) * 2, interpolation=cv2.INTER_AREA)
            )
            maps[1:] = np.maximum(maps[1:], shares.transpose(2, 0, 1))
            if hand.is_open:
                length_px = abs(frame.axis) * HAND_LENGTH_MM
                ways = (frame.origin - _CELL_CENTRES) / length_px
                nearness = np.exp(-0.5 * (np.abs(ways) / max(0.09, 6 / length_px)) ** 2)
                down, across = frame.to_picture(np.array([1j, 1])) - frame.origin
                vectors = np.broadcast_arrays(4 * ways, down / abs(down), across / abs(across))
                pose = [part for vector in vectors for part in (vector.real, vector.imag)]
                pose.append(
                    np.full_like(nearness, 2 * np.log(length_px / networks.USUAL_LENGTH_PX))
                )
                own = nearness > maps[0]
                maps[0, own], poses[:, own] = nearness[own], np.array(pose)[:, own]
                weights[0, own] = (nearness**0.5 / (nearness**0.5).sum().clip(1))[own]
        return DetectorExample(views, *(x.astype(np.float32) for x in (maps, poses, weights)))

    def for_outliner(self) -> OutlinerExample:
        """A hand that lies about where the detector would put it, or something that must fail."""
        rng = self._rng
        px_per_mm, error = SIDE_PX / networks.WINDOW_MM, rng.uniform(0.25, 1.4)
        origin = (jitter(rng, 8 * error)[0] - networks.WINDOW_CORNER_MM) * px_per_mm
        axis = px_per_mm * np.exp(error * complex(rng.normal(0, 0.09), rng.normal(0, 0.17)))
        kind = rng.choice(["hand", "mirrored", "turned", "none"], p=[0.76, 0.04, 0.02, 0.18])
        axis *= np.exp(1j * rng.uniform(1.2, 5.1)) if kind == "turned" else 1
        frame = (
            Frame(origin, -axis.conjugate(), True) if kind == "mirrored" else Frame(origin, axis)
        )
        hand = self._hand()
        placed = [] if kind == "none" else [(hand, frame)]
        if placed and rng.random() < 0.15:
            placed.append((self._hand(), self._beside(frame)))
        lured = not placed and rng.random() < 0.8
        background = self._lure() if lured else self._background(centred=not placed)
        views, covered = self._photographed(placed, background)
        if rng.random() < 0.45:  # the picture's border, at any angle
            way = any_direction(rng)
            rows, columns = np.indices(_SHAPE, np.float32) - SIDE_PX / 2
            unseen = columns * way.real + rows * way.imag > rng.uniform(30, 70)
            views[:, unseen], covered[unseen] = 0, 1
        parts, fingers = share(_warped(hand.parts, frame)), share(_warped(hand.digits, frame))
        maps = np.dstack([parts[..., 0], fingers, np.maximum(parts[..., 2], covered)])
        halved = cv2.blur(maps, (2, 2))[1::2, 1::2].transpose(2, 0, 1)
        verdicts = np.array([kind == "hand" and hand.is_open, hand.is_print], np.float32)
        return OutlinerExample(views, blurred(parts[..., 1], 0.5)[None], halved, verdicts)

    def _hand(self) -> hands.DrawnHand:
        at = self._rng.integers(len(self._hands))
        if self._rng.random() < 1 / _USES:
            self._hands[at] = hands.draw_hand(self._rng)
        return self._hands[at]

    def _beside(self, frame: Frame) -> Frame:
        """Where another hand lies: often the other of a pair, with their thumbs about to touch."""
        rng = self._rng
        if rng.random() < 0.6:
            shift_mm = complex(rng.choice([-rng.uniform(125, 230), 135], p=[0.8, 0.2]), 0)
            origin = complex(frame.to_picture(shift_mm + jitter(rng, 12))[0])
            axis = -frame.axis.conjugate() * np.exp(1j * rng.normal(0, 0.25))
            return Frame(origin, axis, not frame.mirrored)
        origin = complex(frame.to_picture(np.array(rng.uniform(190, 330) * any_direction(rng))))
        return Frame(origin, frame.axis * any_direction(rng), rng.random() < 0.5)

    def _background(self, centred: bool) -> np.ndarray:
        rng = self._rng
        at = rng.integers(len(self._clutter))
        if rng.random() < 0.5 / _USES:
            self._clutter[at] = clutter.draw_clutter(rng)
        centre = clutter.SIDE_PX / 2 + rng.normal(0, 4 if centred else 45, 2)
        warp = cv2.getRotationMatrix2D(centre, rng.uniform(0, 360), log_uniform(rng, 0.7, 1.8))
        warp[:, 2] += SIDE_PX / 2 - centre
        return cv2.warpAffine(self._clutter[at], warp, _SHAPE, borderMode=cv2.BORDER_REFLECT)

    def _lure(self) -> np.ndarray:
        """Clutter that the detector takes for a hand, lying as the outliner would be shown it."""
        rng = self._rng
        while not self._lures or rng.random() < 2 / _USES:
            image = clutter.draw_clutter(rng)
            for frame, _ in chain(*propose_hands(image, _MISTAKES)):
                self._lures.append(cv2.resize(close_up(image, frame).image, _SHAPE))
        lure = self._lures[rng.integers(len(self._lures))]
        warp = cv2.getRotationMatrix2D((SIDE_PX / 2,) * 2, rng.normal(0, 8), rng.normal(1.05, 0.08))
        lure = cv2.warpAffine(lure, warp, _SHAPE, borderMode=cv2.BORDER_REPLICATE)
        return lure / (lure.std() + 0.1)

    def _photographed(
        self, placed: list[tuple[hands.DrawnHand, Frame]], background: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """What a network is given, and where an overlay covers the scene."""
        rng = self._rng
        of_print = bool(placed) and placed[0][0].is_print
        busy = log_uniform(rng, 0.004, 0.12 if of_print else 0.35) if placed else 0.3
        image = busy * background
        image += log_uniform(rng, 0.005, 0.2) * mottle(rng, _SHAPE, 70)
        for hand, frame in placed[::-1]:
            cover, warmth = cv2.split(_warped(hand.paint, frame))
            if not hand.is_print and rng.random() < 0.55:  # a halo, or the mark of where it lay
                source = warmth if rng.random() < 0.5 else cover * rng.uniform(-0.6, 0.8)
                halo = blurred(source, abs(frame.axis) * log_uniform(rng, 4, 28))
                shift = rng.normal(0, 7 * abs(frame.axis), 2).astype(int)
                image += rng.uniform(0.1, 0.85) * np.roll(halo, shift, (0, 1))
            image = image * (1 - cover) + warmth
        image, covered = _with_overlays(rng, _through_camera(rng, image))
        polarity = -1 if rng.random() < (0.1 if of_print else 0.3) else 1
        return networks.network_input(polarity * image), covered


def _warped(layers: np.ndarray, frame: Frame) -> np.ndarray:
    """A drawn hand's layers, where the frame puts them in the picture."""
    if (shrink := round(1 / (abs(frame.axis) * hands.MM_PER_PX))) > 1:
        layers = cv2.blur(layers, (shrink | 1,) * 2)
    return cv2.warpAffine(layers, frame.moved(hands.CORNER_MM, hands.MM_PER_PX).matrix, _SHAPE)


def _through_camera(rng: Rng, image: np.ndarray) -> np.ndarray:
    """Blur and noise, and then whatever a camera does to make its picture look better."""
    sharp, image = image, blurred(image, log_uniform(rng, 0.3, 1.5))
    noise = rng.standard_normal(_SHAPE, np.float32)
    noise = 2.5 * blurred(noise, rng.uniform(0.6, 1.4)) if rng.random() < 0.4 else noise
    image += log_uniform(rng, 0.002, 0.07) * (noise + rng.uniform(0, 0.6) * noise[0])
    chances = (0.15, 0.08, 0.25, 0.1, 0.06, 0.12)
    sharpens, embosses, bends, saturates, posterises, outlines = rng.random(6) < chances
    if sharpens:
        image += rng.uniform(0.5, 2) * (image - blurred(image, rng.uniform(1, 2.5)))
    if embosses:  # edges from a second camera, which never quite line up
        edges = np.roll(sharp - blurred(sharp, 1.0), rng.integers(-3, 4, 2), (0, 1))
        image += rng.uniform(-1.2, 1.2) * edges
    if bends:
        image = np.tanh(rng.uniform(0.7, 2) * (image - rng.uniform(0, 1)))
    low, high = image.min(), image.max()
    if saturates:
        image = np.clip(image, *(low + (high - low) * rng.uniform([0, 0.65], [0.25, 1])))
    if posterises:
        image = np.round(image * (levels := rng.uniform(6, 25) / (high - low))) / levels
    if outlines and np.mean(sharp > 0.7) > 0.7 * np.mean(np.abs(sharp) > 0.2):
        image = blurred(np.float32(sharp + 0.1 * blurred(noise, 1) > 0.45), rng.uniform(0.3, 0.8))
    return np.asarray(image, np.float32)


def _with_overlays(rng: Rng, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lettering, cross hairs, boxes, a colour bar or a black strip."""
    mask = np.zeros(_SHAPE, np.uint8)
    if rng.random() > 0.35:
        return image, share(mask)
    for kind in rng.integers(4, size=rng.integers(1, 5)):
        x, y = rng.integers(SIDE_PX, size=2).tolist()
        if kind == 0:
            text = f"{rng.choice(['', 'Max ', 'Sp1 '])}{rng.uniform(0, 99):.1f} C"
            cv2.putText(mask, text, (x - 20, y), 0, rng.uniform(0.2, 0.45), (255,), 1, cv2.LINE_AA)
        elif kind == 1:
            cv2.drawMarker(mask, (x, y), (255,), cv2.MARKER_CROSS, int(rng.integers(5, 18)))
        elif kind == 2:
            cv2.rectangle(mask, (x, y), rng.integers(SIDE_PX, size=2).tolist(), (160,))
        else:
            mask[:, rng.integers(0, 6) : rng.integers(3, 12)] = 255
    covered = share(np.ascontiguousarray(np.rot90(mask, rng.integers(4))))
    low, high = image.min(), image.max()
    level = rng.choice([low, high]) + (high - low) * rng.normal(0, 0.3)
    return over(image, level, covered), covered
