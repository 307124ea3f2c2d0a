"""A plate's temperatures as text."""

import numpy as np
from rich.color import Color
from rich.style import Style
from rich.text import Text

from heatprint.plate.geometry import COLUMNS

_COLD_TO_HOT = np.array([[8, 4, 30], [90, 16, 110], [190, 55, 85], [250, 140, 10], [252, 250, 170]])
_SHADES = " .:-=+*#%@"


def heat_map(celsius: np.ndarray, in_colour: bool) -> Text:
    """A character is twice as tall as it is wide, so each shows two rows of sensors."""
    low_c, high_c = np.percentile(celsius, [5, 99.5])
    warmth = np.clip((celsius - low_c) / max(high_c - low_c, 1.0), 0, 1)
    text = Text(no_wrap=True)
    for upper, lower in warmth.reshape(-1, 2, COLUMNS):
        for above, below in zip(upper, lower, strict=True):
            if in_colour:
                text.append("▀", Style(color=_colour(above), bgcolor=_colour(below)))
            else:
                text.append(_SHADES[round((above + below) / 2 * (len(_SHADES) - 1))])
        text.append("\n")
    text.append(f"{low_c:.1f} to {high_c:.1f} °C", "dim")
    return text


def _colour(warmth: float) -> Color:
    stops = np.linspace(0, 1, len(_COLD_TO_HOT))
    return Color.from_rgb(*(float(np.interp(warmth, stops, part)) for part in _COLD_TO_HOT.T))
