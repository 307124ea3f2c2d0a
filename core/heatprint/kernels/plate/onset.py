"""How well each moment of touch, and each sensor lag, explains a recording."""

import numpy as np

from heatprint.kernels.jit import kernel

_SURPRISE = 6.0  # the most that one reading can cost, so that outliers cannot steer the fit


@kernel
def onset_costs(
    bounds: np.ndarray,
    seconds: np.ndarray,
    excess: np.ndarray,
    starts_s: np.ndarray,
    lags_s: np.ndarray,
    leftover: bool,
) -> np.ndarray:
    """A cost for each (start, lag). Sensor k's readings are `bounds[k]:bounds[k + 1]`, in order.

    `excess` is the warmth above the room, in units of the misfit that is to be expected. Before
    the start no sensor gets warmer. After it each climbs along 1 - exp(-t / lag) to a height of
    its own: from the room's temperature or, with `leftover` heat in the plate, from its own.
    """
    costs = np.zeros((len(starts_s), len(lags_s)))
    for j, lag_s in enumerate(lags_s):
        decay = np.exp(-seconds / lag_s)
        for i, start_s in enumerate(starts_s):
            undo = np.exp(start_s / lag_s)
            for k in range(len(bounds) - 1):
                first, end, base, remaining = bounds[k], bounds[k + 1], 0.0, 1.0
                if leftover:
                    base, remaining = excess[first], min(decay[first] * undo, 1.0)
                    first += 1
                while first < end and seconds[first] <= start_s:
                    costs[i, j] += min(max(excess[first] - base, 0.0) ** 2, _SURPRISE)
                    base = min(base, excess[first]) if leftover else 0.0
                    first += 1
                shared, energy = 0.0, 1e-3
                for n in range(first, end):
                    curve = remaining - decay[n] * undo
                    shared += curve * (excess[n] - base)
                    energy += curve * curve
                height = shared / energy
                costs[i, j] += min(height * shared, _SURPRISE)
                # A climb that leads back to below the room is a late one, not leftover heat.
                costs[i, j] += min(min(base - height * (1 - remaining), 0.0) ** 2, _SURPRISE)
                for n in range(first, end):
                    misfit = excess[n] - base - height * (remaining - decay[n] * undo)
                    costs[i, j] += min(misfit * misfit, _SURPRISE)
    return costs
