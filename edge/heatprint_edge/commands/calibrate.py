"""`heatprint edge calibrate`."""

import time

import click
import numpy as np

from heatprint.cli.output import warn
from heatprint.errors import HeatprintError
from heatprint.plate import calibration
from heatprint.plate.geometry import COLUMNS, SENSORS
from heatprint_edge.cli import settings_option
from heatprint_edge.drivers.link import load_key
from heatprint_edge.drivers.plate import Plate
from heatprint_edge.settings import Settings


@click.command()
@settings_option
@click.option(
    "--stable-for",
    "stable_s",
    type=click.FloatRange(0, 600),
    default=30.0,
    show_default=True,
    help="Seconds for which the readings must stay the same.",
)
@click.option(
    "--timeout",
    "timeout_s",
    type=click.FloatRange(0),
    default=300.0,
    show_default=True,
    help="Seconds to wait for that.",
)
def calibrate(settings: Settings, stable_s: float, timeout_s: float) -> None:
    """Measure each sensor's offset, with nothing on the plate. Stop the daemon first.

    A camera must see something evenly warm, such as a card. It needs no time to settle.
    """
    if not settings.plate:
        from heatprint_edge.drivers.camera import calibrate_camera

        device = settings.camera.device if settings.camera else None
        click.echo(calibrate_camera(device, settings.calibration_file))
        return
    warn("Keep the plate clear.")
    deadline_s = time.monotonic() + timeout_s
    with Plate(settings.plate.port, load_key(settings.key_file("plate"))) as plate:
        while not (result := calibration.calibrate(_watch(plate, stable_s))):
            if time.monotonic() > deadline_s:
                raise HeatprintError(f"the plate did not settle in {timeout_s:g} s")
            warn("The plate is still settling.")
    result.save(settings.calibration_file)
    click.echo(
        f"Calibrated {SENSORS - len(result.masked)} sensors, with offsets of up to "
        f"{np.nanmax(np.abs(result.offsets_c)):.2f} °C."
    )
    for row, column in zip(*np.divmod(result.masked, COLUMNS), strict=True):
        click.echo(f"Masked the dead or noisy sensor in row {row}, column {column}.")


def _watch(plate: Plate, for_s: float) -> np.ndarray:
    scans = [plate.read(np.arange(SENSORS)) for _ in range(calibration.MIN_SCANS)]
    while scans[-1].seconds[-1] - scans[0].seconds[0] < for_s:
        scans.append(plate.read(np.arange(SENSORS)))
    return np.array([scan.celsius for scan in scans])
