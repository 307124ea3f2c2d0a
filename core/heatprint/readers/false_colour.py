"""From a grey or false-colour picture back to levels of warmth, without what was drawn on it."""

import cv2
import numpy as np

from heatprint.errors import HeatprintError
from heatprint.readers.palettes import palettes
from heatprint.recognition.captures import Footage

_SAMPLE = 1500  # pixels that choose the palette
_FITS = 14.0  # the mean colour distance within which a picture follows a palette
_STRAYS = 30.0  # the colour distance past which a pixel belongs to an overlay
_SMALLEST_WITH_TEXT = 200  # pixels along the longer side
_INVERTED = "it was taken as black-hot and inverted: if white is hot, warm and cold are swapped"
# To luma and two colour differences. Colour counts for less, because JPEG blurs it.
_PERCEIVED = np.array([[0.30, -0.10, 0.30], [0.59, -0.20, -0.25], [0.11, 0.30, -0.05]], np.float32)


def from_colours(rgb: np.ndarray) -> Footage:
    """Turn a picture's colours into levels from 0 to 255, higher where warmer."""
    if (rgb[..., :2] == rgb[..., 1:]).all():
        name, levels, strays = "grey", rgb[..., 0], np.zeros(rgb.shape[:2], bool)
    else:
        name, palette = _palette(rgb)
        levels, strays = _invert(rgb, palette)
    if max(levels.shape) >= _SMALLEST_WITH_TEXT:
        levels = _fill(levels, _overlays(rgb, strays))
    levels = levels.astype(np.float32)
    # Grey is drawn white-hot or black-hot, and OpenCV's rainbow runs from red to violet.
    reversible = name in ("grey", "opencv-rainbow")
    if not (reversible and _subject_is_low(levels)):
        return Footage(levels[None], radiometric=False)
    return Footage(255 - levels[None], radiometric=False, warnings=(_INVERTED,) * (name == "grey"))


def _palette(rgb: np.ndarray) -> tuple[str, np.ndarray]:
    pixels = rgb.reshape(-1, 3)
    places = np.linspace(1, len(pixels) - 1, _SAMPLE).astype(int)
    pairs = pixels[places], pixels[places - 1]
    name, palette = min(palettes().items(), key=lambda item: _misfit(item[1], *pairs))
    misfit, own = _misfit(palette, *pairs), _by_brightness(pairs[0])
    # A palette made from the picture itself always fits well, so it must fit far better.
    if 3 * _misfit(own, *pairs) < misfit:
        return "own", own
    if misfit < _FITS:
        return name, palette
    raise HeatprintError("the colours follow no thermal palette: save the picture in grey or iron")


def _misfit(palette: np.ndarray, colours: np.ndarray, neighbours: np.ndarray) -> float:
    """How badly a palette explains a picture's colours.

    A wrong palette may hold all of them, but it then gives very different levels to neighbouring
    pixels of nearly the same colour. Such jumps count against it.
    """
    levels, distances = _nearest(colours, palette)
    jumps = np.abs(levels.astype(int) - _nearest(neighbours, palette)[0])
    torn = jumps > 30 + 2 * np.linalg.norm((colours.astype(int) - neighbours) @ _PERCEIVED, axis=1)
    return float(distances.clip(max=_STRAYS).mean() + 200 * torn.mean())


def _by_brightness(sample: np.ndarray) -> np.ndarray:
    """The picture's own palette, if it is one of the many that only grow brighter."""
    luma = sample @ _PERCEIVED[:, 0]
    bands = [luma // 8 == band for band in np.unique(luma // 8)]
    stops = np.array([np.median(sample[band], axis=0) for band in bands])
    places = stops @ _PERCEIVED[:, 0]
    return np.column_stack([np.interp(np.arange(256), places, channel) for channel in stops.T])


def _nearest(colours: np.ndarray, palette: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each colour's nearest level, and how far from it the colour is."""
    points, stops = colours @ _PERCEIVED, (palette @ _PERCEIVED).astype(np.float32)
    levels = ((stops**2).sum(axis=1) - 2 * points @ stops.T).argmin(axis=1)
    return levels.astype(np.uint8), np.linalg.norm(points - stops[levels], axis=1)


def _invert(rgb: np.ndarray, palette: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The levels, and which pixels are off the palette. Each distinct colour is looked up once."""
    codes = rgb.astype(np.uint32) @ np.array([1, 1 << 8, 1 << 16], np.uint32)
    distinct, where = np.unique(codes, return_inverse=True)
    colours = distinct.astype("<u4").view(np.uint8).reshape(-1, 4)[:, :3]
    chunks = np.array_split(colours, len(colours) // 4096 + 1)
    levels, distances = np.concatenate([_nearest(chunk, palette) for chunk in chunks], axis=1)
    return levels.astype(np.uint8)[where], (distances > _STRAYS)[where]


def _overlays(rgb: np.ndarray, strays: np.ndarray) -> np.ndarray:
    """The pixels that were drawn over the scene, such as lettering and cross-hairs.

    They are those off the palette, thin white or black marks, and the gaps and fringes of both.
    """
    stroke = np.ones((max(strays.shape) // 160 * 2 + 3,) * 2, np.uint8)
    red, green, blue = cv2.split(rgb)
    white, black = cv2.min(cv2.min(red, green), blue), 255 - cv2.max(cv2.max(red, green), blue)
    drawn = (strays | _lettering(white, stroke) | _lettering(black, stroke)).astype(np.uint8)
    return cv2.dilate(cv2.morphologyEx(drawn, cv2.MORPH_CLOSE, stroke), np.ones((3, 3))) > 0


def _lettering(ink: np.ndarray, stroke: np.ndarray) -> np.ndarray:
    """Marks that are sharp and thin throughout. A finger is joined to a palm, so it stays."""
    inked = (ink > 180).astype(np.uint8)
    blobs: np.ndarray = cv2.connectedComponents(inked)[1]
    thin = np.arange(blobs.max() + 1) > 0
    thin[blobs[cv2.erode(inked, stroke) > 0]] = False
    sharp = cv2.morphologyEx(ink, cv2.MORPH_TOPHAT, stroke) > 90
    return np.asarray(thin[blobs] & sharp)


def _fill(levels: np.ndarray, hidden: np.ndarray) -> np.ndarray:
    """Give each hidden pixel the level of the nearest one that shows."""
    if not hidden.any() or hidden.all():
        return levels
    _, nearest = cv2.distanceTransformWithLabels(
        hidden.astype(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return np.asarray(levels[~hidden][nearest - 1])


def _subject_is_low(levels: np.ndarray) -> bool:
    """A hand is warmer than its surroundings, which are what the picture's rim mostly shows."""
    rim = np.median(np.concatenate([levels[0], levels[-1], levels[:, 0], levels[:, -1]]))
    low, high = np.percentile(levels[::2, ::2], [1, 99])
    return bool(rim - low > high - rim)
