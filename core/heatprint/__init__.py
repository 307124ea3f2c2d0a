"""Recognition of people by the heat of their hand."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from heatprint.errors import HeatprintError
    from heatprint.estimators import CameraClassifier, PlateClassifier
    from heatprint.gallery import Gallery
    from heatprint.transport import EmdIndex, emd

__version__ = "0.2.0"
__all__ = ["CameraClassifier", "EmdIndex", "Gallery", "HeatprintError", "PlateClassifier", "emd"]

_MODULES = {
    "CameraClassifier": "estimators",
    "EmdIndex": "transport",
    "Gallery": "gallery",
    "HeatprintError": "errors",
    "PlateClassifier": "estimators",
    "emd": "transport",
}


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def __getattr__(name: str) -> object:
    # Loaded on first use: numba takes longer to import than most commands take to run.
    if name in _MODULES:
        return getattr(import_module(f"heatprint.{_MODULES[name]}"), name)
    raise AttributeError(f"module 'heatprint' has no attribute {name!r}")
