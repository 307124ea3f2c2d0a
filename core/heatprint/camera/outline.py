"""The edges of what is warm around a palm, placed to a fraction of a pixel."""

from dataclasses import dataclass

import cv2
import numpy as np

from heatprint.camera.anatomy import PALM_RADIUS_MM, unit
from heatprint.camera.palms import Palm, over_background
from heatprint.camera.stack import noise_of

_REACH = 4.8  # in palm radii: the longest fingers, from a poorly guessed palm
_RADIUS_PX = (27.0, 42.0)  # closer is slow, and further loses the gaps between fingers
_LEAST_PIECE_MM = 45.0  # around a fingertip's pad


@dataclass(frozen=True)
class Closeup:
    """The scene around a palm, at a convenient scale, as warmth over the local background."""

    rise: np.ndarray
    corner: complex  # where its first pixel lies in the scene
    zoom: float
    palm: Palm  # as proposed, in the close-up's own pixels
    contrast: float
    noise: float

    @property
    def px_per_mm(self) -> float:
        return self.palm.radius_px / PALM_RADIUS_MM

    def to_scene(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(self.corner + points / self.zoom)

    def odd_px(self, length_mm: float) -> int:
        return 2 * round(length_mm * self.px_per_mm / 2) + 1


@dataclass(frozen=True)
class Look:
    """How boldly to tell the hand from the rest."""

    floor: float  # the faintest skin, as a share of the palm's contrast
    bridge_mm: float  # the widest crease, ring or gap in a print to close
    parting: float = 0.0  # how strongly a faint line between touching fingers parts them


def close_up(image: np.ndarray, palm: Palm) -> Closeup:
    reach_px = _REACH * palm.radius_px
    x, y = palm.centre.real, palm.centre.imag
    left, top = max(0, int(x - reach_px)), max(0, int(y - reach_px))
    crop = image[top : int(y + reach_px), left : int(x + reach_px)]
    zoom = float(np.clip(palm.radius_px, *_RADIUS_PX)) / palm.radius_px
    resized = cv2.resize(
        crop, None, None, zoom, zoom, cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_AREA
    )
    corner = complex(left, top) + (0.5 / zoom - 0.5) * (1 + 1j)
    centre, radius_px = (palm.centre - corner) * zoom, palm.radius_px * zoom
    rise = over_background(resized, 4 * radius_px)
    around = cv2.getRectSubPix(rise, (round(2 * radius_px),) * 2, (centre.real, centre.imag))
    contrast = float(np.percentile(around[::2, ::2], 85))
    # Averaging costs sharpness, so use only as much as a faint print needs.
    blur_px = float(np.clip(16 * noise_of(crop) * zoom / max(contrast, 1e-9), 0.6, 2.2))
    rise = cv2.GaussianBlur(rise, (0, 0), blur_px)
    level, noise = _background_spread(rise[::3, ::3], contrast)
    return Closeup(rise - level, corner, zoom, Palm(centre, radius_px), contrast - level, noise)


def inside(closeup: Closeup, look: Look) -> np.ndarray:
    """A field that is positive on the hand and crosses zero at its edge.

    Blur leaves an edge where the warmth is half that of the skin beside it. A single threshold
    would fatten warm fingers and lose cold ones.
    """
    along = _finger_direction(closeup)
    rise = _bridged(closeup.rise, along * look.bridge_mm * closeup.px_per_mm / 2)
    skin = np.maximum(_peak(rise, closeup.odd_px(9)), 0.4 * _peak(rise, closeup.odd_px(19)))
    floor = max(3 * closeup.noise, look.floor * closeup.contrast)
    field = rise - np.maximum(cv2.blur(skin, (3, 3)) / 2, floor)
    if look.parting:
        flanks = np.minimum(*_either_side(rise, 3j * closeup.px_per_mm * along))
        field -= look.parting * np.maximum(flanks - rise - 2 * closeup.noise, 0)
    return np.asarray(field, np.float32)


def edges(closeup: Closeup, field: np.ndarray) -> list[np.ndarray]:
    """Each piece's outer edge, clockwise on the screen, with a point every millimetre."""
    mask = (field > 0).astype(np.uint8)
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    least_px = 0.8 * _LEAST_PIECE_MM * closeup.px_per_mm
    pixels = [c[::-1, 0] @ np.array([1, 1j]) for c in contours if len(c) > least_px]
    return [_evenly(_on_zero(piece, field), closeup.px_per_mm) for piece in pixels]


def smoothed(loop: np.ndarray, sigma: float) -> np.ndarray:
    """A closed curve, or any values around one, under a Gaussian of `sigma` points."""
    reach = int(3 * sigma) + 1
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    wrapped = loop.take(np.arange(-reach, len(loop) + reach), mode="wrap")
    return np.convolve(wrapped, weights / weights.sum(), "valid")


def values_at(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The image between its pixels, and beyond them as at its border."""
    rows = points.reshape(-1, points.shape[-1])
    x, y = rows.real.astype(np.float32), rows.imag.astype(np.float32)
    values = cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return values.reshape(points.shape)


def _background_spread(rise: np.ndarray, contrast: float) -> tuple[float, float]:
    """Level and noise, from the cool side of the background, where no warm thing can reach."""
    background = rise[rise <= max(0.4 * contrast, rise.min())]
    low, middle = np.percentile(background, [16, 50])
    return float(middle), float(middle - low)


def _peak(image: np.ndarray, side_px: int) -> np.ndarray:
    return cv2.dilate(image, np.ones((side_px, side_px), np.uint8))


def _finger_direction(closeup: Closeup) -> np.ndarray:
    """At each pixel, the way that most edges nearby run: on a finger, its length."""
    coarse = cv2.pyrDown(np.sqrt(np.clip(closeup.rise, 0, None)))
    slope = cv2.Sobel(coarse, -1, 1, 0) + 1j * cv2.Sobel(coarse, -1, 0, 1)
    # Squaring a slope doubles its angle, so that a finger's two sides add up instead of cancelling.
    doubled = (slope**2)[..., None].view(np.float32)
    for _ in range(2):
        doubled = cv2.blur(doubled, (closeup.odd_px(13),) * 2)
    doubled = cv2.resize(doubled, closeup.rise.shape[::-1])
    angle = np.arctan2(doubled[..., 1], doubled[..., 0]) / 2
    return np.asarray(1j * np.cos(angle) - np.sin(angle))


def _either_side(image: np.ndarray, step: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = (np.arange(count, dtype=np.float32) for count in image.shape)
    pixels = columns + 1j * rows[:, None]
    return values_at(image, pixels + step), values_at(image, pixels - step)


def _bridged(rise: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Close gaps along the fingers only, which joins their pieces and keeps them apart."""
    grown = np.maximum(rise, np.maximum(*_either_side(rise, step)))
    shrunk = np.minimum(grown, np.minimum(*_either_side(grown, step)))
    return np.asarray(np.maximum(rise, shrunk))


def _on_zero(pixels: np.ndarray, field: np.ndarray) -> np.ndarray:
    """Move a chain of edge pixels outward to where the field crosses zero."""
    points = smoothed(pixels, 1.0)
    outward = -1j * unit(np.roll(points, -1) - np.roll(points, 1))
    here, beyond = values_at(field, np.array([points, points + outward]))
    share = np.clip(here / np.maximum(here - beyond, 1e-12), -0.3, 1.2)
    return smoothed(points + share * outward, 0.8)


def _evenly(loop: np.ndarray, step_px: float) -> np.ndarray:
    loop = np.append(loop, loop[0])
    arc_px = np.append(0, np.cumsum(np.abs(np.diff(loop))))
    return np.asarray(np.interp(np.arange(0, arc_px[-1], step_px), arc_px, loop))
