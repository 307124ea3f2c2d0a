"""Edges as Cho et al. take them: by Sobel, turned upright by PCA, and gathered into clusters."""

import cv2
import numpy as np

from heatprint.camera.stack import noise_of


def edge_points(image: np.ndarray, least_to_noise: float) -> tuple[np.ndarray, np.ndarray]:
    """Where the Sobel edges of the largest warm region lie, and how strong each is."""
    level = _split_level(image)
    # A margin of background closes the outline where the frame cuts the wrist.
    margin = np.median(image[image <= level])
    smooth = np.pad(cv2.medianBlur(image, 3), 2, constant_values=margin)
    warm = (smooth > level).astype(np.uint8)
    strength = np.hypot(cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1))
    _, regions = cv2.connectedComponents(cv2.dilate(_closed(warm), np.ones((5, 5), np.uint8)))
    crop = regions == np.bincount(regions[warm > 0], minlength=1).argmax()
    rows, columns = np.nonzero(
        crop & (strength > max(_split_level(strength), least_to_noise * noise_of(image)))
    )
    return np.column_stack([columns, rows]).astype(float), strength[rows, columns].astype(float)


def _split_level(values: np.ndarray) -> float:
    """Otsu's threshold: the level that best parts the values into two groups."""
    ordered = np.sort(values, axis=None).astype(float)
    if len(ordered) < 2:
        return np.inf
    below = np.arange(1, len(ordered))
    excess = np.cumsum(ordered - ordered.mean())[:-1]
    split = np.argmax(excess**2 / (below * below[::-1]))
    return float(ordered[split : split + 2].mean())


def _closed(mask: np.ndarray) -> np.ndarray:
    """The mask with gaps as wide as a print's hollow palm closed, if it shows about one hand."""
    reach_px = 0.13 * np.sqrt(np.count_nonzero(mask))
    grown = _depth(1 - mask) <= reach_px
    return np.asarray(_depth(grown.astype(np.uint8)) > reach_px, np.uint8)


def _depth(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform(mask, cv2.DIST_L2, cv2.DIST_MASK_5)


def upright(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Centre the points, and turn their principal axis onto y with the longer tail positive."""
    points = points - np.average(points, axis=0, weights=weights)
    x, y = np.linalg.eigh(np.cov(points.T, aweights=weights)).eigenvectors[:, 1]
    points = points @ np.array([[y, x], [-x, y]])
    return np.asarray(points if weights @ points[:, 1] ** 3 > 0 else -points)


def clusters(points: np.ndarray, weights: np.ndarray, halvings: int) -> np.ndarray:
    """Centres of equal weight, found by halving each group across its longer side."""
    count = 8 * 2**halvings
    picks = np.searchsorted(np.cumsum(weights), (np.arange(count) + 0.5) * weights.sum() / count)
    groups = points[None, picks]
    for _ in range(halvings):
        longer = groups.var(axis=1).argmax(axis=1)
        order = groups[np.arange(len(groups)), :, longer].argsort(axis=1)
        groups = np.take_along_axis(groups, order[..., None], axis=1)
        groups = groups.reshape(2 * len(groups), -1, 2)
    return np.asarray(groups.mean(axis=1))
