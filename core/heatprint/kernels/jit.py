"""The decorator that compiles a kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on first call, cache on disk, and release the GIL while running."""
    return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
