"""Figures as PNG, and the stages of finding a hand as one. Importing this loads matplotlib."""

import io
import struct
import warnings
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from heatprint.camera.stages import Stage

_LINE = "#22d3ee"
_RIM = withStroke(linewidth=2, foreground="black")
_WIDTH_IN, _HEIGHT_IN = 3.2, 2.8  # of one stage
_DPI = 110
_INCHES_PER_METRE = 1 / 0.0254


def draw_stages(rows: Sequence[tuple[str, Sequence[Stage]]]) -> bytes:
    """A PNG with one row of stages for each title."""
    columns = max(len(stages) for _, stages in rows)
    figure = Figure((_WIDTH_IN * columns, _HEIGHT_IN * len(rows)), layout="constrained")
    strips = figure.subfigures(len(rows), squeeze=False)[:, 0]
    for strip, (title, stages) in zip(strips, rows, strict=True):
        if title:
            strip.suptitle(title, parse_math=False, x=0.01, ha="left", fontsize=10)
        for place, stage in enumerate(stages, 1):
            _draw(strip.add_subplot(1, columns, place), stage)
    return png(figure)


def is_drawing(head: bytes) -> bool:
    """Whether a file that begins with these bytes was drawn here, and is not a camera's PNG.

    A drawing has a transparency channel, and states our unusual resolution right after its size.
    """
    per_metre = round(_DPI * _INCHES_PER_METRE)
    resolution = b"pHYs" + struct.pack(">II", per_metre, per_metre)
    return head.startswith(b"\x89PNG") and head[25:26] == b"\6" and head[37:49] == resolution


def png(figure: Figure) -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a letter that the font lacks is drawn as a box
        figure.set_dpi(_DPI)  # `savefig` would do this too, but it draws everything twice
        FigureCanvasAgg(figure).print_png(file, metadata={"Software": None})  # type: ignore[no-untyped-call]
    return file.getvalue()


def _draw(axes: Axes, stage: Stage) -> None:
    axes.set_title(stage.name, fontsize=10)
    axes.set_axis_off()
    if stage.image is not None and np.isfinite(stage.image).any():
        low, high = np.nanpercentile(stage.image.astype(float), [0.2, 99.8])
        axes.imshow(stage.image, cmap="inferno", vmin=low, vmax=high)
        axes.autoscale(False)
    for curve in stage.curves:
        axes.plot(*curve.T, color=_LINE, linewidth=1)
    for label, point in stage.marks.items():
        _mark(axes, label, point, middle=np.mean(np.vstack([*stage.curves, point]), axis=0))


def _mark(axes: Axes, label: str, point: tuple[float, float], middle: np.ndarray) -> None:
    """The label points away from the middle, so that neighbouring fingers' names stay apart."""
    right, down = np.subtract(point, middle)
    turn = np.degrees(np.arctan2(-down, right)) + 180 * (right < 0)
    axes.plot(*point, "o", color="white", markersize=3)
    text = axes.text(*point, f"  {label}  ", color="white", size=7, path_effects=[_RIM])
    text.set(
        ha="right" if right < 0 else "left", va="center", rotation=turn, rotation_mode="anchor"
    )
