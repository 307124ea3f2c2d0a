"""Two ways to keep unpredictable branches out of hot loops."""

from typing import Any

import numpy as np
from numba.extending import intrinsic

from heatprint.kernels.jit import leaf

INDEX = 2**15 - 1  # the bits of a key that hold its index
DOUBLING = 2**23  # what doubling a value adds to its key


@leaf
def key(value: Any, index: Any) -> Any:
    """An int32 that sorts like a positive value, to 2 digits, and carries an index along.

    One vectorised minimum then finds both. It works because such floats sort like their bits.
    """
    return np.int32(np.float32(value).view(np.int32) & ~INDEX | index)


@intrinsic  # type: ignore[untyped-decorator]
def choose(_: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """A conditional expression that the compiler will not turn into a branch."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        chosen = builder.select(*arguments)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return if_true(condition, if_true, if_true), build
