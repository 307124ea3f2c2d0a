"""The surfaces on which Cho et al. measured how a handprint shows and fades."""

from typing import NamedTuple


class Surface(NamedTuple):
    emissivity: float
    lifetime_s: float  # until the print of a 10 s press could no longer be seen


SURFACES = {
    "plastic": Surface(0.94, 284.0),
    "concrete": Surface(0.95, 151.0),
    "cardboard": Surface(0.81, 112.0),
    "paper": Surface(0.68, 104.0),
    "foil": Surface(0.05, 0.0),
}
