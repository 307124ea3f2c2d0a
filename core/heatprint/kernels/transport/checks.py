"""What can be wrong with a weighted set. One pass here is several times faster than numpy's."""

import numpy as np

from heatprint.kernels.jit import kernel

MAX_COORDINATE = 1e30  # bound vectors are float32

FAULTS = (
    "",
    f"points must be finite and within {MAX_COORDINATE:g} of zero",
    "weights must be numbers, and not negative",
    "weights must have a positive, finite sum",
)


@kernel
def first_fault(points: np.ndarray, weights: np.ndarray) -> int:
    """An index into `FAULTS`."""
    total = 0.0
    for k in range(len(points)):
        if not (abs(points[k, 0]) <= MAX_COORDINATE and abs(points[k, 1]) <= MAX_COORDINATE):
            return 1
        if not weights[k] >= 0:
            return 2
        total += weights[k]
    return 0 if 0 < total < 1e308 else 3
