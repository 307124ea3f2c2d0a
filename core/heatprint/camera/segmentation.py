"""What the outliner makes of a close-up: which pixels are skin, and which digit each is of."""

from dataclasses import dataclass

import cv2
import numpy as np

from heatprint.camera import networks
from heatprint.camera.closeup import Closeup


@dataclass(frozen=True)
class Segmentation:
    """The outliner's answer. Each map covers the close-up on a coarser grid, in log odds."""

    skin: np.ndarray
    digits: np.ndarray  # a map for each, thumb first
    hidden: np.ndarray  # where a ring, an overlay or a border hides the edge, which is then a guess
    hand_log_odds: float  # that this is an open right hand, about upright
    hand_probability: float  # of the same
    print_probability: float  # that it is the print of one

    @property
    def finger_probability(self) -> float:
        """The mean probability over the fingers' maps, weighted by itself: 1 if all are crisp."""
        probabilities = networks.probability(self.digits[1:])
        return float((probabilities**2).sum() / max(probabilities.sum(), 1e-9))


def segment(closeup: Closeup) -> Segmentation:
    size = (networks.WINDOW_PX, networks.WINDOW_PX)
    views = networks.network_input(cv2.resize(closeup.image, size, interpolation=cv2.INTER_AREA))
    maps, verdicts = networks.run("outliner", views * closeup.seen[::2, ::2])
    # The first four maps are the four pixels of each 2 x 2 square of the skin's.
    skin = maps[:4].reshape(2, 2, *maps.shape[1:]).transpose(2, 0, 3, 1).reshape(size)
    of_hand, of_print = networks.probability(verdicts).ravel().tolist()
    return Segmentation(skin, maps[4:9], maps[9], float(verdicts.flat[0]), of_hand, of_print)
