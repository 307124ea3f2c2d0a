"""One clean image from footage: the frames that show the same scene, aligned and averaged."""

from collections.abc import Iterator

import cv2
import numpy as np

from heatprint.camera.parameters import DEFAULTS, Stacking
from heatprint.recognition.captures import Footage

_MEDIAN_DEVIATIONS = 0.6745  # half of a normal distribution lies this near its mean


def stack(footage: Footage, stacking: Stacking = DEFAULTS.stacking) -> np.ndarray:
    """The mean of the frames that show the clearest scene, with no unknown pixel left in it."""
    return next(pose_images(footage, stacking))


def pose_images(footage: Footage, stacking: Stacking) -> Iterator[np.ndarray]:
    """The stacked image, and then a few frames that it left out, from all through the film."""
    if len(footage.frames) == 1:
        yield _finite(footage.frames[0])
        return
    indices, frames = still_frames(footage.frames, stacking)
    yield frames.mean(axis=0)
    rest = np.delete(np.arange(len(footage.frames)), indices)
    for part in np.array_split(rest, stacking.other_poses):
        if len(part):
            yield _finite(footage.frames[part[len(part) // 2]])


def film_ends(footage: Footage, image: np.ndarray, stacking: Stacking) -> list[np.ndarray]:
    """The means of a film's first frames and of its last, each laid over its stacked image.

    There are none if the film is too short, or if either end shows something else.
    """
    count = min(stacking.most_frames, len(footage.frames) // 2)
    if count < stacking.least_end_frames:
        return []
    shrink, ends = _shrink(image, stacking), []
    for frames in footage.frames[:count], footage.frames[-count:]:
        mean = still_frames(frames, stacking)[1].mean(axis=0)
        shift, misfit = _align(_thumbnail(mean, shrink), _thumbnail(image, shrink))
        if np.isinf(misfit):
            return []
        ends.append(_shifted(mean, shift * shrink))
    return ends


def still_frames(
    frames: np.ndarray, stacking: Stacking = DEFAULTS.stacking
) -> tuple[np.ndarray, np.ndarray]:
    """Which of two or more frames show the clearest scene, and those frames aligned."""
    shrink = _shrink(frames[0], stacking)
    thumbnails = [_thumbnail(frame, shrink) for frame in frames]
    key = _key_frame(thumbnails)
    nearby = np.sort(np.argsort(np.abs(np.arange(len(frames)) - key))[: stacking.most_frames])
    # A frame may differ by its noise, and by a tremor. More than that is a changed pose.
    allowed = (
        noise_of(_finite(frames[key])) ** 2 / shrink**2
        + stacking.tremor_share * thumbnails[key].var()
    )
    kept = {}
    for i in nearby:
        shift, misfit = (np.zeros(2), 0.0) if i == key else _align(thumbnails[i], thumbnails[key])
        if misfit <= allowed:
            kept[i] = _shifted(_finite(frames[i]), shift * shrink)
    return np.array(list(kept)), np.array(list(kept.values()))


def noise_of(image: np.ndarray) -> float:
    """The spread of a pixel's own noise, from differences that a smooth scene leaves at zero."""
    checker = image[1::2, 1::2] - image[1::2, :-1:2] - image[:-1:2, 1::2] + image[:-1:2, :-1:2]
    return robust_spread(checker) / 2


def robust_spread(departures: np.ndarray) -> float:
    """The standard deviation of noise about zero, by its median, so that outliers do not count."""
    return float(np.median(np.abs(departures))) / _MEDIAN_DEVIATIONS if departures.size else 0.0


def _finite(frame: np.ndarray) -> np.ndarray:
    """The frame with each unknown or dead pixel replaced by the median of those around it.

    A pixel is dead if it is further from that median than the whole scene's range.
    """
    known = np.isfinite(frame)
    if not known.all():
        frame = np.where(known, frame, np.median(frame[known]) if known.any() else 0)
    frame = np.ascontiguousarray(frame, np.float32)
    around = cv2.medianBlur(frame, 3)
    return np.where(known & (np.abs(frame - around) <= np.ptp(around)), frame, around)


def _shrink(frame: np.ndarray, stacking: Stacking) -> int:
    return max(1, round(max(frame.shape) / stacking.thumbnail_px))


def _thumbnail(frame: np.ndarray, shrink: int) -> np.ndarray:
    small = cv2.blur(_finite(frame), (shrink, shrink))[::shrink, ::shrink]
    return np.asarray(cv2.GaussianBlur(small - small.mean(), (0, 0), 1.0))


def _key_frame(thumbnails: list[np.ndarray]) -> int:
    """The frame with the most edge that its successor shares: clear, spread, and held still."""
    edges = np.array([small - cv2.blur(small, (7, 7)) for small in thumbnails])
    now, then = edges[:-1], edges[1:]
    return int(np.argmax((now * then - (now - then) ** 2).mean(axis=(1, 2))))


def _align(frame: np.ndarray, key: np.ndarray) -> tuple[np.ndarray, float]:
    """The shift that undoes a camera's shake, and what still differs after allowing for fading."""
    warp = np.eye(2, 3, dtype=np.float32)
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 1e-3)
    try:
        correlation, found = cv2.findTransformECC(key, frame, warp, cv2.MOTION_TRANSLATION, stop)
    except cv2.error:  # how OpenCV says that the two have nothing in common
        return np.zeros(2), np.inf
    return found[:, 2], float(key.var()) * (1 - correlation**2)


def _shifted(frame: np.ndarray, shift: np.ndarray) -> np.ndarray:
    warp = np.column_stack([np.eye(2), shift])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(frame, warp, frame.shape[::-1], None, flags, cv2.BORDER_REPLICATE)
