"""The options of every command that reads captures. Pass them on to `read_and_warn`."""

from collections.abc import Callable
from typing import Any

import click

from heatprint.cli.output import warn
from heatprint.readers import read_capture
from heatprint.readers.limits import LEAST_SCALE, MOST_SCALE
from heatprint.recognition.captures import Capture, Footage


def plausible(_: click.Context, __: click.Parameter, value: float | None) -> float | None:
    """Refuse a scale or a step that is zero, negative or absurd."""
    if value is not None and not LEAST_SCALE <= value <= MOST_SCALE:
        raise click.BadParameter("must be a positive number, from 0.000001 to 1000")
    return value


scale_option = click.option(
    "--mm-per-pixel",
    type=float,
    callback=plausible,
    help="A camera image's scale. With it, a hand's size is evidence.",
)
counts_option = click.option(
    "--kelvin-per-count",
    type=float,
    callback=plausible,
    help="The step of a 16-bit image or a grid of counts, such as 0.01.",
)
unit_option = click.option(
    "--unit",
    type=click.Choice(["C", "F", "K", "relative"], case_sensitive=False),
    metavar="[C|F|K|relative]",
    help="The unit of a grid, an array or a TIFF of degrees. It overrides the file's own.",
)


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """All three options."""
    return scale_option(counts_option(unit_option(command)))


def read_and_warn(file: str, **reading: Any) -> Capture:
    """Read a file, and tell the user what its reader had to assume or leave out."""
    capture = read_capture(file, **reading)
    for warning in capture.warnings if isinstance(capture, Footage) else ():
        warn(f"{file}: {warning}")
    return capture
