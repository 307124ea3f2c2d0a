"""Whether a hand's temperatures rule out living skin.

They can never show that it is alive, because a stencil over skin or a heated replica can give any.
So the limits are wide, and catch only what no hand, camera or room would explain.
"""

from itertools import groupby

import cv2
import numpy as np

from heatprint.camera.closeup import values_at
from heatprint.camera.frame import Frame
from heatprint.camera.hand import PALM_GRID_MM, HandSummary
from heatprint.camera.hands import SearchedFootage, largest_hand
from heatprint.camera.stack import still_frames
from heatprint.recognition.captures import Footage, Unsuitable

_SKIN_C = (12.0, 44.0)  # from cold water to a fever, with a small camera's error of 5 °C
_LEAST_UNEVENNESS_C, _LEAST_UNHEATED_UNEVENNESS_C = 0.08, 0.035
_HEATED_C = 2.0  # over the background; a chilled hand may have less of a pattern
_SMOOTHING_MM = 2.0  # takes out the camera's noise, and leaves the pattern of the blood
_PRINT_HOLLOWNESS = 0.5
_CLIPPED_C = 0.005  # this near the picture's highest or lowest value is beyond the camera's range
_DEVIATIONS_PER_MEDIAN = 1.48

_LEAST_FRAMES = 4  # fewer are judged as a still picture
_USUAL_FRAME_S = 1 / 9
_LEAST_STILL_S = 0.4  # to measure cooling
_MOST_COOLING_PER_S = 0.008  # a print of half a minute loses twice this, and blood keeps skin warm
_PAPER_COOLING_PER_S = 0.04  # warmed paper loses four times this
_SURE_ERRORS = 4.0  # the standard errors by which a palm must be seen to cool
_ROOM_PERCENTILE = 10
_BEYOND_TIPS_MM = 9.0
_SHEET_SHARE = 0.6  # of the palm's rise over the room: paper radiates 0.7 times as much as ink
_SHEET_C = 3.0  # the least rise that counts as a warm sheet


def failed_skin_checks(footage: Footage, moved: bool = False) -> list[str]:
    """The names of the checks that the largest hand fails. Without temperatures there are none.

    The checks for a print, a warmed picture and a frozen frame need a film, and are left out if the
    fingers have `moved`. A print has its surface's temperature, so it is not held to that of skin.
    """
    footage = SearchedFootage.of(footage)
    if not (hand := hand_to_check(footage)):
        return []
    failed = _palm_checks(footage, hand) if moved or not _may_be_print(hand) else {}
    if not moved and len(footage.frames) >= _LEAST_FRAMES:
        failed |= {
            "frozen": _repeats(footage.frames),
            "print": hand.is_print and hand.hollowness > _PRINT_HOLLOWNESS,
            "warm_sheet": _lies_on_a_warm_sheet(footage.search().image, hand),
            "cooling": hand.is_warm and _cooling_per_s(footage, hand) > _MOST_COOLING_PER_S,
        }
    return [name for name in failed if failed[name]]


def unfit_to_enroll(footage: Footage) -> bool:
    """Whether it is plainly a fake. A print may be enrolled, though it cools."""
    footage = SearchedFootage.of(footage)
    hand = hand_to_check(footage)
    if not hand or _may_be_print(hand):
        return False
    is_paper = _is_heated(hand) and _cooling_per_s(footage, hand) > _PAPER_COOLING_PER_S
    return is_paper or any(_palm_checks(footage, hand).values())


def hand_to_check(footage: SearchedFootage) -> HandSummary | None:
    """The largest hand, if there is one and the footage has temperatures."""
    if footage.largest or not footage.radiometric:
        return footage.largest
    hand = largest_hand(footage)
    return None if isinstance(hand, Unsuitable) else hand.summary()


def _may_be_print(hand: HandSummary) -> bool:
    return hand.is_print or hand.hollowness > _PRINT_HOLLOWNESS


def _is_heated(hand: HandSummary) -> bool:
    return hand.is_warm and hand.contrast > _HEATED_C


def _palm_checks(footage: SearchedFootage, hand: HandSummary) -> dict[str, bool]:
    image_c = footage.search().image
    palm_c = _palm_c(image_c, hand)
    clipped = not (
        np.nanmin(footage.frames) + _CLIPPED_C < palm_c < np.nanmax(footage.frames) - _CLIPPED_C
    )
    least_c = _LEAST_UNEVENNESS_C if _is_heated(hand) else _LEAST_UNHEATED_UNEVENNESS_C
    departures_c = heat_pattern(image_c, hand.frame, PALM_GRID_MM, _SMOOTHING_MM)
    unevenness_c = _DEVIATIONS_PER_MEDIAN * np.median(np.abs(departures_c))  # a ring does not count
    return {
        "temperature": not _SKIN_C[0] < palm_c < _SKIN_C[1],
        "unevenness": not clipped and bool(unevenness_c < least_c),
    }


def heat_pattern(
    image_c: np.ndarray, frame: Frame, places_mm: np.ndarray, smoothing_mm: float
) -> np.ndarray:
    """How far each of these places on the hand departs from an even slope through them all."""
    smooth_c = cv2.GaussianBlur(image_c, (0, 0), smoothing_mm * abs(frame.axis))
    places_c = values_at(smooth_c, frame.to_picture(places_mm))
    plane = np.column_stack([np.ones(len(places_c)), places_mm.real, places_mm.imag])
    return np.asarray(places_c - plane @ np.linalg.lstsq(plane, places_c)[0])


def _palm_c(image_c: np.ndarray, hand: HandSummary) -> float:
    return float(np.median(values_at(image_c, hand.frame.to_picture(PALM_GRID_MM))))


def _repeats(frames: np.ndarray) -> bool:
    """Noise makes every real frame new. A shutter may hold one for a while, but none comes back."""
    keys = [hash(frame.tobytes()) for frame in frames]
    runs = sum(1 for _ in groupby(keys))
    return runs == 1 or len(set(keys)) < runs


def _lies_on_a_warm_sheet(image_c: np.ndarray, hand: HandSummary) -> bool:
    """Whether what lies past every fingertip is nearly as warm as the palm, unlike the room."""
    beyond_mm = hand.tips_mm + _BEYOND_TIPS_MM * hand.directions
    room_c = np.percentile(image_c, _ROOM_PERCENTILE)
    sheet_c = np.percentile(values_at(image_c, hand.frame.to_picture(beyond_mm)), 25) - room_c
    least_c = max(_SHEET_C, _SHEET_SHARE * (_palm_c(image_c, hand) - room_c))
    return hand.is_warm and bool(sheet_c > least_c)


def _cooling_per_s(footage: Footage, hand: HandSummary) -> float:
    """The share of its rise over the room that a resting palm loses, or 0 if that is not sure."""
    if len(footage.frames) < _LEAST_FRAMES:
        return 0.0
    indices, frames_c = still_frames(footage.frames)
    seconds = indices * _USUAL_FRAME_S if footage.seconds is None else footage.seconds[indices]
    if len(indices) < _LEAST_FRAMES or not _LEAST_STILL_S <= np.ptp(seconds) < np.inf:
        return 0.0
    places = hand.frame.to_picture(PALM_GRID_MM)
    rises_c = [values_at(c, places).mean() - np.percentile(c, _ROOM_PERCENTILE) for c in frames_c]
    (slope, _), covariance = np.polyfit(seconds - seconds[0], rises_c, 1, cov=True)
    is_sure = -slope > _SURE_ERRORS * np.sqrt(covariance[0, 0])
    return float(-slope / np.mean(rises_c)) if is_sure else 0.0
