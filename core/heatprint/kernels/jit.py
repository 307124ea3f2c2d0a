"""The decorators that compile kernels, and the cache on disk that keeps them."""

import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from heatprint import __version__
from heatprint.kernels.compiler import Callee, KernelCompiler
from heatprint.support.disk import write_private

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_CALLEE_OPTIONS = {**_OPTIONS, "nopython": True, "no_cpython_wrapper": True}


def kernel(function: F) -> F:
    """Compile on first call, cache on disk, and release the GIL while running.

    Whatever a kernel calls must live in its folder, since that is what the cache watches. It
    may use arrays, numbers, tuples and lists; dicts and sets need a part of numba left unloaded.
    """
    compiled = numba.njit(nogil=True, pipeline_class=KernelCompiler, **_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder is writable: compile anew in each process
        compiled._cache = _Cache(function)
    return cast(F, compiled)


def inner(function: F) -> F:
    """For a function that only kernels call. It compiles faster, having no Python entry."""
    return cast(F, Callee(function, targetoptions=_CALLEE_OPTIONS.copy()))


def leaf(function: F) -> F:
    """Like `inner`, for a hot function that makes no array and so need not count references."""
    options = {**_CALLEE_OPTIONS, "_nrt": False}
    return cast(F, Callee(function, targetoptions=options))


class _Cache(FunctionCache):  # type: ignore[misc]
    """numba's own cache misses edits to a callee in another file, and dies on a cut file."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stem = Path(self.cache_path, f"{function.__module__}.{function.__qualname__}")
        self._cache_file = _Files(stem, _fingerprint(Path(function.__code__.co_filename).parent))

    def load_overload(self, signature: object, context: object) -> object:
        """numba would first import its whole compiler, which takes longer than all the loading."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)


class _Files:
    """One file a signature. It starts with a digest of its contents and of their sources."""

    def __init__(self, stem: Path, fingerprint: bytes) -> None:
        self._stem = stem
        self._fingerprint = fingerprint

    def load(self, key: tuple[object, ...]) -> object:
        try:
            data = self._path(key).read_bytes()
        except OSError:
            return None
        digest, body = data[:32], data[32:]
        return pickle.loads(body) if digest == self._digest(body) else None

    def save(self, key: tuple[object, ...], compiled: object) -> None:
        body = dumps(compiled)
        with suppress(OSError):  # a full disk costs time at the next start, and nothing else
            write_private(self._path(key), self._digest(body) + body)

    def _path(self, key: tuple[object, ...]) -> Path:
        signature, processor, _ = key
        variant = repr((signature, processor, sys.implementation.cache_tag))
        return Path(f"{self._stem}.{hashlib.sha256(variant.encode()).hexdigest()[:16]}.nbc")

    def _digest(self, body: bytes) -> bytes:
        return hashlib.sha256(self._fingerprint + body).digest()


@cache
def _fingerprint(folder: Path) -> bytes:
    digest = hashlib.sha256(f"{__version__} {numba.__version__}".encode())
    for source in sorted({*Path(__file__).parent.glob("*.py"), *folder.glob("*.py")}):
        digest.update(source.read_bytes())
    return digest.digest()
