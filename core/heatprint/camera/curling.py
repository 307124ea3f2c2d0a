"""Telling fingers that have curled from fingers that are covered.

Both look shorter. But a curled finger still has a round end, and a cover cuts it off straight.
"""

from typing import NamedTuple

import cv2
import numpy as np

from heatprint.camera.anatomy import WIDTHS_MM
from heatprint.camera.digits import FREE_MM
from heatprint.camera.silhouettes import OpenHand, moved

_STEP_MM = 0.5
_ACROSS_MM = np.arange(-14, 14.1, _STEP_MM)
_MARGIN_MM = 8.0  # past the tip, and past the web
_SMOOTHING_MM = 0.75
_BEHIND_TIP_MM = (9.0, 12.0)  # where a fingertip has its full width
_SIDE_SHARE = 0.75  # of the way from a finger's axis to its edge, where its end is also found
_LEAST_CURL_MM = 6.0
_ROUND_SHARE = 0.55  # of the open fingertip's bulge, that a curled one keeps
_LEAST_BULGE_MM = 1.0
_STRAIGHT_SHARE = 0.25
_SEVERAL = 2  # fingers
_FINGER_WIDTH_MM = 17.0


class _End(NamedTuple):
    """Where and how a finger ends. A value is NaN if the picture does not show it."""

    depth_mm: float = np.nan  # back from the open finger's tip
    bulge_mm: float = np.nan  # how much further the axis reaches than the two sides do


class Shortening(NamedTuple):
    curled_mm2: float  # that round tips have drawn back over, or 0 unless several have
    is_cut: bool  # whether several fingers end in a straight edge


def shortening(hand: OpenHand, shares: np.ndarray, placing: np.ndarray) -> Shortening:
    """How the fingers that look shorter than at first now end.

    `shares` is a frame on a scale from 0 for the background to 1 for the palm.
    """
    curls_mm, cuts, first = [], 0, (hand.frame - hand.background) / hand.contrast
    for number in hand.digits.keys() - {0}:
        was, now = _end(hand, number, first, hand.placing), _end(hand, number, shares, placing)
        if (curl_mm := now.depth_mm - was.depth_mm) > _LEAST_CURL_MM:
            cuts += bool(abs(now.bulge_mm) < _STRAIGHT_SHARE * was.bulge_mm)
            if now.bulge_mm > max(_LEAST_BULGE_MM, _ROUND_SHARE * was.bulge_mm):
                curls_mm.append(curl_mm)
    curled_mm2 = _FINGER_WIDTH_MM * sum(curls_mm) if len(curls_mm) >= _SEVERAL else 0.0
    return Shortening(curled_mm2, cuts >= _SEVERAL)


def _end(hand: OpenHand, number: int, shares: np.ndarray, placing: np.ndarray) -> _End:
    """Measure a finger's end along its axis, and along a line to each side of that.

    Each line ends where it falls to half of its own level behind the tip. So a straight cut has no
    bulge, however blurred or slanted it is.
    """
    digit = hand.digits[number]
    depths_mm = np.arange(-_MARGIN_MM, FREE_MM[number] + _MARGIN_MM, _STEP_MM)
    places_mm = digit.tip_mm + digit.direction * (1j * _ACROSS_MM - depths_mm[:, None])
    columns, rows = cv2.split(moved(places_mm, placing).astype(np.float32))
    strip = cv2.remap(shares, columns, rows, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)
    strip, middle = cv2.GaussianBlur(strip, (0, 0), _SMOOTHING_MM / _STEP_MM), len(_ACROSS_MM) // 2
    end = int(np.argmax(hand.silhouette_of(strip[:, middle], 0, 1) > 0.5))
    first, last = (end + int(behind_mm / _STEP_MM) for behind_mm in _BEHIND_TIP_MM)
    if not end or last > len(strip):
        return _End()
    section = strip[first:last].mean(axis=0)
    edges = [middle + way * _reach(section[middle::way], section[middle] / 2) for way in (-1, 1)]
    if not np.isfinite(edges).all():  # so short that it runs into a neighbour
        edges = [middle + way * WIDTHS_MM[number] / 2 / _STEP_MM for way in (-1, 1)]
    lines = np.mean(edges) + _SIDE_SHARE * np.ptp(edges) / 2 * np.array([-1, 0, 1])
    left, axis, right = (_reach(strip[first::-1, i], section[i] / 2) for i in map(round, lines))
    return _End(depths_mm[end], (axis - (left + right) / 2) * _STEP_MM)


def _reach(values: np.ndarray, level: float) -> float:
    """The number of steps after which the values first fall to this level, or NaN."""
    below = int(np.argmax(values < level))
    return (
        float(np.interp(level, values[[below, below - 1]], [below, below - 1])) if below else np.nan
    )
