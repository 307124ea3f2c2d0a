"""What the stages of hand finding offer to anyone who wants to draw them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Stage:
    """A picture, with lines and named points to draw over it, as (x, y) in its own pixels."""

    name: str
    image: np.ndarray | None
    curves: Sequence[np.ndarray] = ()
    marks: Mapping[str, tuple[float, float]] = field(default_factory=dict)


Recorder = Callable[[Stage], None]
