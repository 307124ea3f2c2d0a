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
    default=calibration.STABLE_S,
    show_default=True,
    help="Seconds for which a plate's readings must stay the same.",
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
    """Measure each sensor's offset. Stop the daemon first.

    A plate must be clear. A camera must face something evenly warm, such as a card.
    """
    if settings.plate:
        with Plate(settings.plate.port, load_key(settings.key_file("plate"))) as plate:
            result = _settled(plate, stable_s, timeout_s)
        result.save(settings.calibration_file)
        _describe(result)
    elif settings.camera:
        from heatprint_edge.drivers.camera import calibrate_camera

        click.echo(calibrate_camera(settings.camera.device, settings.calibration_file))


def _settled(plate: Plate, stable_s: float, timeout_s: float) -> calibration.Calibration:
    warn("Keep the plate clear.")
    deadline_s = time.monotonic() + timeout_s
    while True:
        scans_c = [scan.celsius for scan in plate.scans(calibration.MIN_SCANS, stable_s)]
        if result := calibration.calibrate(np.array(scans_c)):
            return result
        if time.monotonic() > deadline_s:
            raise HeatprintError(f"the plate did not settle in {timeout_s:g} s")
        warn("The plate is still settling.")


def _describe(result: calibration.Calibration) -> None:
    click.echo(
        f"Calibrated {SENSORS - len(result.masked)} sensors, with offsets of up to "
        f"{np.nanmax(np.abs(result.offsets_c)):.2f} °C."
    )
    for row, column in zip(*np.divmod(result.masked, COLUMNS), strict=True):
        click.echo(f"Masked the dead or noisy sensor in row {row}, column {column}.")
