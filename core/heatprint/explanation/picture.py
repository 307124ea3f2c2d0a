"""An explanation's picture: the capture, where it differed, and the figures that decided.

It is drawn with OpenCV, since a provisioned host has no plotting library.
"""

import math
import zlib

import cv2
import numpy as np

from heatprint.explanation.wording import NOTABLE_DEVIATIONS, outcome_of
from heatprint.recognition.attempt import Verdict
from heatprint.recognition.differences import Differences

_Colour = tuple[int, int, int]  # blue, green, red

_PAPER, _INK, _FAINT = (255, 255, 255), (40, 35, 30), (225, 222, 220)
_MORE, _LESS, _GOOD, _BAD = (20, 95, 225), (200, 115, 20), (70, 140, 30), (45, 45, 200)
_PANEL_PX, _MARGIN_PX, _LINE_PX, _BAR_PX = 440, 20, 30, 270
_MARK = b"tEXtTitle\0Heatprint explanation"  # a PNG chunk, which OpenCV cannot write
_PNG_HEADER_BYTES = 33
_FULL_DEVIATIONS = 5.0  # a spot is drawn at its largest from here up
_FULL_EVIDENCE = 10.0  # and a liveness check's bar
_AROUND_HAND = 0.75  # of the spots' extent is shown on each side of their middle


def draw(verdict: Verdict, differences: Differences, threshold: float, simulated: bool) -> bytes:
    """A PNG of up to three panels, side by side."""
    levels, places = _framed(differences)
    title = "Simulated capture" if simulated else "The capture"
    panels = [_titled(cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO), title)]
    if differences.spots:
        panels.append(_titled(_spots(levels, places, differences), "Where it differed"))
    if verdict.score:
        panels.append(_titled(_figures(verdict, differences, threshold), outcome_of(verdict)))
    png = cv2.imencode(".png", np.hstack(panels))[1].tobytes()
    chunk = (len(_MARK) - len("tEXt")).to_bytes(4) + _MARK + zlib.crc32(_MARK).to_bytes(4)
    return png[:_PNG_HEADER_BYTES] + chunk + png[_PNG_HEADER_BYTES:]


def is_explanation(head: bytes) -> bool:
    """Whether a file that begins with these bytes was drawn here, and is not a camera's PNG."""
    return _MARK in head


def _framed(differences: Differences) -> tuple[np.ndarray, np.ndarray]:
    """The part of the scene around the hand in 8 bits, to fit a panel, and the spots' places."""
    scene, places = differences.scene, np.array([spot.at for spot in differences.spots])
    if len(places):
        corners = np.array([[axis.min(), axis.max()] for axis in (places.real, places.imag)])
        reach = _AROUND_HAND * np.ptp(corners, axis=1).max() + 1
        (left, right), (top, bottom) = (
            (corners.mean(axis=1)[:, None] + [-reach, reach]).clip(0).astype(int)
        )
        scene, places = scene[top:bottom, left:right], places - complex(left, top)
    known = np.isfinite(scene)
    low, high = np.percentile(scene[known], [1, 99.5]) if known.any() else (0, 1)
    levels = np.where(known, (scene - low) / max(high - low, 1e-6), 0).clip(0, 1)
    zoom = _PANEL_PX / max(scene.shape)
    size = [max(round(side * zoom), 1) for side in reversed(scene.shape)]
    return cv2.resize((255 * levels).astype(np.uint8), size), (places + 0.5 + 0.5j) * zoom


def _spots(levels: np.ndarray, places: np.ndarray, differences: Differences) -> np.ndarray:
    """The hand in pale grey, with a dot wherever it differs more than one hand usually does."""
    panel: np.ndarray = cv2.cvtColor(248 - levels // 3, cv2.COLOR_GRAY2BGR)
    largest_px = np.clip(_PANEL_PX / 3 / math.sqrt(len(places)), 5, 10)
    for place, spot in zip(places, differences.spots, strict=True):
        if (size := min(abs(spot.deviations), _FULL_DEVIATIONS)) >= NOTABLE_DEVIATIONS:
            colour = _MORE if spot.deviations > 0 else _LESS
            _dot(panel, place.real, place.imag, largest_px * size / _FULL_DEVIATIONS, colour)
    return panel


def _figures(verdict: Verdict, differences: Differences, threshold: float) -> np.ndarray:
    assert verdict.score
    panel = np.full((_PANEL_PX, _BAR_PX, 3), _PAPER, np.uint8)
    points, y = verdict.score.points, _LINE_PX // 2
    _text(panel, f"Score {math.floor(points)}, needs {threshold:g}", 0, y)
    _bar(panel, y, 0, points / max(2 * threshold, 1), points >= threshold)
    y += 2 * _LINE_PX
    _text(panel, f"Liveness: {verdict.liveness.replace('_', ' ')}", 0, y)
    for name, evidence in verdict.liveness_checks.items():
        y += _LINE_PX * 3 // 2
        _text(panel, f"{name.replace('_', ' ')} {evidence:+.1f}", 0, y - _LINE_PX // 2)
        end = 0.5 + evidence / _FULL_EVIDENCE / 2
        _bar(panel, y - _LINE_PX // 2, 0.5, end, evidence >= 0)
    if differences.spots:
        for row, colour, word in zip((2, 1), (_MORE, _LESS), differences.legend, strict=True):
            y = _PANEL_PX - row * _LINE_PX + _LINE_PX // 2
            _dot(panel, 8, y - 5, 6, colour)
            _text(panel, f"{word} than enrolled", 22, y)
    return panel


def _bar(panel: np.ndarray, y: int, start: float, end: float, good: bool) -> None:
    """Under the text at `y`, between two shares of the width, with a tick at the middle."""
    left, right = sorted(round(min(max(share, 0), 1) * _BAR_PX) for share in (start, end))
    panel[y + 8 : y + 18] = _FAINT
    panel[y + 8 : y + 18, left:right] = _GOOD if good else _BAD
    panel[y + 5 : y + 21, _BAR_PX // 2 - 1 : _BAR_PX // 2 + 1] = _INK


def _titled(panel: np.ndarray, title: str) -> np.ndarray:
    top, side = _MARGIN_PX + _LINE_PX, _MARGIN_PX // 2
    bottom = _PANEL_PX - len(panel) + _MARGIN_PX
    framed = cv2.copyMakeBorder(panel, top, bottom, side, side, cv2.BORDER_CONSTANT, value=_PAPER)
    _text(framed, title, side, top - 14, size=0.65)
    return framed


def _dot(panel: np.ndarray, x: float, y: float, radius_px: float, colour: _Colour) -> None:
    cv2.circle(panel, (round(x), round(y)), round(radius_px), colour, cv2.FILLED, cv2.LINE_AA)


def _text(panel: np.ndarray, text: str, x: int, y: int, size: float = 0.5) -> None:
    cv2.putText(panel, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, size, _INK, 1, cv2.LINE_AA)
