"""The options of every command that reads captures. Pass both on to `read_capture`."""

import math

import click


def _positive(_: click.Context, __: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise click.BadParameter("must be a positive number")
    return value


scale_option = click.option(
    "--mm-per-pixel",
    type=float,
    callback=_positive,
    help="A camera image's scale. With it, a hand's size is evidence.",
)
counts_option = click.option(
    "--kelvin-per-count",
    type=float,
    callback=_positive,
    help="The step of a 16-bit image or a grid of counts, such as 0.01.",
)
