"""The options of every command that reads captures. Pass both on to `read_capture`."""

import click


def plausible(_: click.Context, __: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 1e-6 <= value <= 1000:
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
