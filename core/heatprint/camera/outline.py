"""The hand's edge, placed to a fraction of a pixel, and how far each part of it can be trusted.

The outliner knows what a hand looks like, but it works on coarse pixels and leans toward the usual
hand. So it only says where to look. The edge itself is where the image changes most steeply, which
holds whether the skin is warmer or colder than what lies beside it, and whatever halo it has.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from heatprint.camera.anatomy import as_xy
from heatprint.camera.closeup import MM_PER_PX, SIDE_PX, Closeup, values_at
from heatprint.camera.cut import cut_away
from heatprint.camera.networks import probability, steepness
from heatprint.camera.parameters import Outlining
from heatprint.camera.segmentation import Segmentation
from heatprint.camera.stack import robust_spread

_LEAST_PIECE_PX = 45  # around a fingertip's pad
_ACROSS_PX = np.arange(-6.375, 6.4, 0.75)  # where a profile is sampled, outward from the edge
_BETWEEN_PX = ((_ACROSS_PX[1:] + _ACROSS_PX[:-1]) / 2).astype(np.float32)
_FLANKS_PX = 31  # a faint stretch of edge is judged against this much around it
_PALM_FROM_PX = 0.55 * SIDE_PX  # the close-up's rows above this hold the fingers
_SEAM_PX = 0.9  # half the width of the cut between two digits
_MEETING_LOG_ODDS = (-4.0, -1.5)  # two digits meet where the less and the more likely pass these
_FINE = 4  # the edge is drawn on a grid this much finer, and then averaged


@dataclass(frozen=True)
class Outline:
    """A hand's edge, in the pixels of its close-up."""

    edges: list[np.ndarray]  # each piece's, clockwise on the screen, with a point every pixel
    field: np.ndarray  # positive on the hand, zero at its edge, and NaN outside the scene
    errors_mm: np.ndarray  # near the edge, how far it may be out beyond the usual; or infinity
    clear_share: float  # of the edge beyond the palm: how much of it the image itself shows


def outline_of(
    closeup: Closeup,
    segmentation: Segmentation,
    outlining: Outlining,
    print_image: np.ndarray | None = None,
) -> Outline | None:
    """The outline of a hand, or of a print if its sharpened image is given. None without skin."""
    image = closeup.image if print_image is None else print_image
    pull = 1.0 if print_image is None else outlining.print_pull
    skin = _parted(segmentation)
    contours, _ = cv2.findContours(
        (skin > 0).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
    )
    guesses = [_on_zero(c[::-1, 0] @ [1, 1j], skin) for c in contours if len(c) > _LEAST_PIECE_PX]
    if not guesses:
        return None
    hidden = probability(_enlarged(segmentation.hidden))
    hidden[cv2.erode(closeup.seen, np.ones((5, 5), np.uint8)) == 0] = 1
    if print_image is not None and (cut := cut_away(image, skin > 0, outlining)) is not None:
        hidden[cut] = 1
    noise = _slope_noise(image, (skin < 0) & (closeup.seen > 0))
    edges, errors_mm, clarities = zip(
        *(_refined(guess, image, skin, hidden, noise, outlining, pull) for guess in guesses),
        strict=True,
    )
    points, field = np.concatenate(edges), _drawn(edges)
    field[closeup.seen == 0] = np.nan
    clarity = np.concatenate(clarities)[points.imag < _PALM_FROM_PX]
    clear_share = float(clarity.sum() / max(len(clarity), 1))
    marked_mm = _marked(points, np.concatenate(errors_mm))
    marked_mm[hidden >= outlining.hidden_probability] = np.inf
    return Outline(list(edges), field, marked_mm, clear_share)


def _enlarged(coarse: np.ndarray) -> np.ndarray:
    return cv2.resize(coarse, (SIDE_PX, SIDE_PX))


def _parted(segmentation: Segmentation) -> np.ndarray:
    """The skin's log odds, with a seam cut wherever two digits meet with no gap between them."""
    odd, even = (_enlarged(segmentation.digits[first::2].max(axis=0)) for first in (1, 0))
    lead = odd - even
    from_seam_px = np.abs(lead) / (steepness(lead) + 1e-3)
    skin = _enlarged(segmentation.skin)
    lesser, greater = _MEETING_LOG_ODDS
    meeting = (np.minimum(odd, even) > lesser) & (np.maximum(odd, even) > greater)
    return np.where(meeting, np.minimum(skin, 2 * (from_seam_px - _SEAM_PX)), skin)


def _on_zero(pixels: np.ndarray, field: np.ndarray) -> np.ndarray:
    """A chain of edge pixels, moved outward to where the field crosses zero and spaced evenly."""
    points = _smoothed(pixels, 1.0)
    outward = _outward(points)
    here, beyond = values_at(field, np.array([points, points + outward]))
    loop = _smoothed(points + outward * np.clip(here / np.maximum(here - beyond, 1e-6), -0.3, 1), 1)
    loop = np.append(loop, loop[0])
    arc_px = np.append(0, np.cumsum(np.abs(np.diff(loop))))
    return np.asarray(np.interp(np.arange(arc_px[-1]), arc_px, loop))


def _slope_noise(image: np.ndarray, background: np.ndarray) -> float:
    """How steep the background usually is, for each pixel: noise and fine texture together."""
    spread = robust_spread((image[::3, 2::3] - image[::3, :-2:3])[background[::3, 1::3]] / 2)
    return max(spread, 1e-4 * float(np.ptp(image)), 1e-9)  # a silhouette has no noise at all


def _refined(
    guess: np.ndarray,
    image: np.ndarray,
    skin: np.ndarray,
    hidden: np.ndarray,
    noise: float,
    outlining: Outlining,
    pull: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One piece's edge, moved onto the steepest slope; each point's error; and its clarity."""
    outward = _outward(_smoothed(guess, 1.5))
    profiles = values_at(image, guess[:, None] + outward[:, None] * _ACROSS_PX)
    slopes = np.diff(profiles, axis=1) / (_ACROSS_PX[1] - _ACROSS_PX[0]) / np.float32(noise)
    offsets_px, peaks = _steepest(cv2.GaussianBlur(slopes, (1, 7), 0), outlining)
    shown = values_at(hidden, guess) < outlining.hidden_probability
    clarity = shown * peaks**2 / (peaks**2 + outlining.clear_slope_to_noise**2)
    # Where the image shows no edge, the guess moves as its clearer neighbours did, or not at all.
    weights = clarity**2
    moves_px = _smoothed(weights * offsets_px, 1.2) / (_smoothed(weights, 1.2) + 0.01)
    # A crease in a print, or a change from warm to cold, leaves a stretch of edge much fainter.
    flanks = cv2.morphologyEx(peaks[None], cv2.MORPH_CLOSE, np.ones((1, _FLANKS_PX), np.uint8))[0]
    dips = np.maximum(1 - peaks / (flanks + 1e-6) - outlining.free_dip_share, 0)
    crowded = values_at(skin, guess + outward * outlining.clear_gap_mm / MM_PER_PX) > 0
    errors_mm = np.sqrt(
        (outlining.faint_mm * (1 - clarity)) ** 2 / (clarity + 1e-3)
        + (outlining.dip_mm * dips) ** 2
        + outlining.crowded_mm**2 * crowded
    )
    return (
        guess + pull * outward * moves_px,
        np.where(shown & (errors_mm < outlining.most_error_mm), errors_mm, np.inf),
        clarity,
    )


def _steepest(slopes: np.ndarray, outlining: Outlining) -> tuple[np.ndarray, np.ndarray]:
    """For each row of slopes across the edge: where its peak nearest the guess is, and how high.

    Only slopes of the sign that prevails near the guess count, which leaves out the facing side of
    the next finger. Mean shift then climbs their squares under a Gaussian window.
    """
    spread_px = outlining.window_mm / MM_PER_PX
    signs = np.sign(_smoothed(slopes @ np.exp(-2 * (_BETWEEN_PX / spread_px) ** 2), 2.0))
    rising = np.maximum(slopes * signs[:, None].astype(np.float32), 0)
    offsets_px = np.zeros(len(slopes), np.float32)
    for _ in range(outlining.shifts):
        weights = rising**2 * np.exp(-0.5 * ((_BETWEEN_PX - offsets_px[:, None]) / spread_px) ** 2)
        totals = weights.sum(axis=1) + 1e-9
        offsets_px = weights @ _BETWEEN_PX / totals
    return offsets_px, (weights * rising).sum(axis=1) / totals


def _drawn(edges: tuple[np.ndarray, ...]) -> np.ndarray:
    """The share of each pixel that the edges enclose, less a half."""
    canvas = np.zeros((_FINE * SIDE_PX,) * 2, np.uint8)
    for edge in edges:
        # OpenCV fills every pixel that the line touches, which adds half of one all round.
        fine = (edge + 0.5 + 0.5j) * _FINE - (0.5 + 0.5j) - 0.45 * _outward(edge)
        cv2.fillPoly(canvas, [np.round(16 * as_xy(fine)).astype(np.int32)], (255,), shift=4)
    covered = cv2.resize(canvas, (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.GaussianBlur(covered / np.float32(255) - 0.5, (3, 3), 0.5))


def _marked(points: np.ndarray, values: np.ndarray) -> np.ndarray:
    """An image that holds each point's value around it, and zero elsewhere."""
    image = np.zeros((SIDE_PX, SIDE_PX), np.float32)
    columns, rows = np.clip(as_xy(points).round().astype(int), 0, SIDE_PX - 1).T
    image[rows, columns] = values
    return cv2.dilate(image, np.ones((3, 3), np.uint8))


def _outward(loop: np.ndarray) -> np.ndarray:
    wrapped = np.concatenate([loop[-1:], loop, loop[:1]])
    return np.asarray(np.sign(-1j * (wrapped[2:] - wrapped[:-2])))  # complex, and so of length 1


def _smoothed(loop: np.ndarray, sigma: float) -> np.ndarray:
    """A closed curve, or any values around one, under a Gaussian of `sigma` points."""
    reach = int(3 * sigma) + 1
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    wrapped = loop.take(np.arange(-reach, len(loop) + reach), mode="wrap")
    return np.convolve(wrapped, weights / weights.sum(), "valid")
