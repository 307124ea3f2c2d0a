"""Re-posed copies of a real silhouette: the nearest thing to a second capture of that hand.

The fingers swing about knuckles that are deliberately not quite where the product assumes them.
"""

import cv2
import numpy as np

from heatprint.camera import anatomy
from heatprint.camera.hands import find_hands
from heatprint.recognition.captures import Footage

SIDE_PX = 260
MM_PER_PIXEL = 1.3
_PAGE = np.s_[12:-20, 38:-38]  # about as large as a sheet of A4
_SWING_DEG = np.array([12.0, 4.0, 2.5, 3.5, 7.0])


def picture(image, mm_per_pixel=None):
    return Footage(np.asarray(image, np.float32)[None], False, None, mm_per_pixel)


def outlines(samples):
    paths = sorted((samples / "outlines").glob("*.png"))
    return [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths]


class Puppet:
    def __init__(self, image, rng):
        self._hand = hand = find_hands(picture(image))[0]
        self._size = rng.normal(1, 0.05)  # the photographs have no scale, so the hand is given one
        mask = cv2.resize(image, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC) > 127
        edge = max(cv2.findContours(mask.view("u1"), 0, cv2.CHAIN_APPROX_NONE)[0], key=len)
        scene = (edge[:, 0] @ [1, 1j] - 1 - 1j) / 3
        self._edge = hand.frame.to_hand(scene)
        self._knuckles = {
            k: digit.tip_mm - digit.direction * _depth_mm(k, digit) + _noise(rng, 3)
            for k, digit in hand.digits.items()
        }

    def pose(self, rng, roughness=1.0):
        """A silhouette at any angle, with other spreads, pressure, forearm, ring and crease."""
        return self._draw(*self._moved(rng, roughness), rng, roughness)

    def scan(self, rng):
        """The hand pressed on a flatbed scanner, as an 8-bit grey picture.

        Its fingers flare and swell as they are pressed, and now and then two lie together. Skin
        darkens as it curves away from the glass, and sooner on the side away from the lamp.
        """
        roughness = rng.choice([0.7, 1.2, 2.2], p=[0.5, 0.35, 0.15])
        edge, bones = self._moved(rng, roughness, flare_mm=0.45, together=rng.random() < 0.2)
        quarter = rng.choice([1, 1j, -1j], p=[0.8, 0.1, 0.1])
        turn = quarter * np.exp(1j * rng.normal(0, 0.2))
        mask = self._draw(edge, bones, rng, roughness, turn) / np.float32(255)
        inside_mm = MM_PER_PIXEL * cv2.distanceTransform((mask > 0.5).view("u1"), cv2.DIST_L2, 5)
        points = np.indices(mask.shape).T @ [1, 1j] - SIDE_PX * (0.5 + 0.5j)
        on_hand_mm = points * MM_PER_PIXEL / turn / self._size
        hollow = np.exp(-((abs(on_hand_mm - anatomy.PALM_CENTRE_MM) / 24) ** 2))
        off_glass_mm = 4 * np.exp(-inside_mm / 1.6) + rng.uniform(2, 8) * hollow
        off_glass_mm += 0.5 * np.maximum(on_hand_mm.imag - 75, 0)
        facing = np.gradient(cv2.GaussianBlur(off_glass_mm, (0, 0), 1), axis=0)
        skin = rng.uniform(150, 220) * np.exp(-off_glass_mm / 9) * (1 + 0.35 * np.tanh(facing))
        skin *= 1 + 0.3 * cv2.GaussianBlur(rng.normal(size=mask.shape), (0, 0), 1.5)
        room = rng.uniform(8, 45) * (1 + 0.4 * (points * _noise(rng, 1)).real / SIDE_PX)
        grey = room + mask * (skin - room) + rng.normal(0, 1.5, mask.shape)
        return np.uint8(grey.clip(0, 255))[_PAGE if quarter == 1 else ...]

    def _moved(self, rng, roughness, flare_mm=0.0, together=False):
        edge, knuckles = self._edge, self._knuckles
        digits = self._hand.digits
        nearness = np.array([_to_bone_mm(edge, knuckles[k], d.tip_mm) for k, d in digits.items()])
        shares = np.exp(-nearness / 1.5)
        shares /= shares.sum(axis=0)
        spread, moved, bones = rng.normal(0.3, 0.7), edge.copy(), {}
        leaning = rng.choice([1, 3]) if together else None
        flares_mm = flare_mm and roughness * (rng.normal(0, flare_mm) + rng.normal(0, flare_mm, 5))
        for share, (k, digit) in zip(shares, digits.items(), strict=True):
            swing = np.radians(_SWING_DEG[k] * (spread * np.sign(k - 2) + rng.normal(0, 0.6)))
            if k == leaning and 2 in digits:
                swing = 0.9 * np.angle(digits[2].direction / digit.direction)
            stretch = 1 + roughness * rng.normal(0, 0.025 if k == 0 else 0.006)
            along_mm = ((edge - knuckles[k]) / digit.direction).real
            grip = share * np.clip(along_mm / 28, 0, 1)
            moved += grip * (edge - knuckles[k]) * (stretch * np.exp(1j * swing) - 1)
            if flare_mm:
                side = 1j * digit.direction
                aside = np.tanh(((edge - knuckles[k]) / side).real / 4)
                moved += grip * side * aside * flares_mm[k] * np.clip(1 - along_mm / 80, 0, 1)
            bones[k] = knuckles[k], digit.direction * np.exp(1j * swing)
        moved += roughness * (_ripple(edge, rng, 40, 0.5) + _ripple(edge, rng, 9, 0.15))
        return moved, bones

    def _draw(self, edge, bones, rng, roughness, turn=None):
        turn = (turn or np.exp(2j * np.pi * rng.random())) * 4 * self._size / MM_PER_PIXEL
        centre = 2 * SIDE_PX * (1 + 1j) + _noise(rng, 20)
        canvas = np.zeros((4 * SIDE_PX,) * 2, np.uint8)

        def fill(points_mm, value):
            corners = anatomy.as_xy(centre + turn * points_mm)
            cv2.fillPoly(canvas, [np.round(corners * 16).astype(np.int32)], value, shift=4)

        fill(edge, 255)
        arm, long_mm = np.exp(1j * rng.normal(0, 0.2)), rng.uniform(10, 120)
        fill(6 + 75j + arm * np.array([-27, 27, 33 + 1j * long_mm, -33 + 1j * long_mm]), 255)
        if rng.random() < 0.3:
            fill(6 + 95j + arm * np.array([-42, 42, 50 + 150j, -50 + 150j]), 255)
        for depth_mm, gap_mm in ((33, 5), (rng.uniform(45, 70), 2)):
            if rng.random() < 0.25:
                knuckle, ahead = bones[rng.choice(list(bones)[1:])]
                band = np.array([-12j, 12j, gap_mm + 12j, gap_mm - 12j])
                fill(knuckle + ahead * (depth_mm + band), 0)
        level = 128 + np.clip(roughness * rng.normal(0, 25), -80, 80)  # pressure
        pressed = cv2.GaussianBlur(canvas, (0, 0), 3) > level
        return cv2.resize(255 * pressed.view("u1"), (SIDE_PX,) * 2, interpolation=cv2.INTER_AREA)


def _depth_mm(k, digit):
    return ((digit.tip_mm - anatomy.KNUCKLES_MM[k]) / digit.direction).real


def _noise(rng, spread):
    return complex(*rng.normal(0, spread, 2))


def _to_bone_mm(points, start, end):
    part = np.clip(((points - start) / (end - start)).real, 0, 1)
    return np.abs(points - start - part * (end - start))


def _ripple(points, rng, grain_mm, spread_mm):
    waves = anatomy.as_xy(points) @ rng.normal(0, 1 / grain_mm, (2, 16)) + rng.uniform(0, 7, 16)
    return np.cos(waves) @ (rng.normal(0, spread_mm / 8**0.5, (16, 2)) @ [1, 1j])
