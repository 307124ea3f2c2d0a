"""Recognition of people by the heat of their hand."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from heatprint.transport import EmdIndex, emd

__version__ = "0.2.0"
__all__ = ["EmdIndex", "emd"]


def __getattr__(name: str) -> object:
    # Loaded on first use: numba takes longer to import than most commands take to run.
    if name in __all__:
        return getattr(import_module("heatprint.transport"), name)
    raise AttributeError(f"module 'heatprint' has no attribute {name!r}")
