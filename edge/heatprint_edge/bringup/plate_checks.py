"""The self-test of a plate: its pace, its sensors, its multiplexers and its pulse sensor."""

import time
from collections.abc import Iterator
from statistics import median

import numpy as np

from heatprint.errors import HeatprintError
from heatprint.plate.calibration import MAX_MASKED
from heatprint.plate.geometry import COLUMNS, SENSORS
from heatprint.plate.order import SENTINELS
from heatprint_edge.bringup.builder import Builder
from heatprint_edge.drivers.link import BoardFault, load_key
from heatprint_edge.drivers.plate import Plate
from heatprint_edge.terminal.checkup import Finding
from heatprint_edge.terminal.sensors.pulse import PulseMonitor
from heatprint_edge.terminal.settings import Settings

_SCANS = 4
_SLOWEST_SCAN_S = 0.5  # twice the budget
_TILE = 4  # a multiplexer serves this many rows of this many columns
_ROWS, _COLUMNS = np.divmod(np.arange(SENSORS), COLUMNS)
_TILE_ROWS, _TILE_COLUMNS = _ROWS // _TILE, _COLUMNS // _TILE
_FIRST_TILE_CHIP, _FIRST_COLUMN_CHIP = 5, 71  # U5 and U71, as the board's back is marked
_ROW_STRIDE, _ADDRESS_LINES, _FIRST_ADDRESS_GPIO = 32, 11, 2  # as in the firmware's pins.py
_ADDRESSES = _ROWS * _ROW_STRIDE + _COLUMNS
_ALIKE = 0.4  # of the usual difference between two sensors: less is one sensor read twice
_MOST_LISTED = 12
_COVERED = 3.0  # times the bare pulse sensor's infrared level


def check_plate(settings: Settings, builder: Builder, patience_s: float) -> Iterator[Finding]:
    """Raises BoardFault if the plate does not answer."""
    assert settings.plate
    with Plate(settings.plate.port, load_key(settings.key_file("plate"))) as plate:
        plate.read(np.arange(SENSORS))  # from this the driver learns the plate's pace
        start_s = plate.busy_s
        scans_c = np.array([scan.celsius for scan in plate.scans(_SCANS)])
        yield _pace((plate.busy_s - start_s) / _SCANS)
        yield from _sensors(scans_c.mean(axis=0))
        yield _pulse(plate, PulseMonitor(settings), builder, patience_s)


def _pace(scan_s: float) -> Finding:
    detail = f"{1000 * scan_s:.0f} ms for all sensors"
    if scan_s <= _SLOWEST_SCAN_S:
        return Finding("scan", "ok", detail)
    return Finding("scan", "warning", detail, "Decisions will be slow. Flash the plate again.")


def _sensors(celsius: np.ndarray) -> Iterator[Finding]:
    dead = np.isnan(celsius)
    if dead.all():
        fix = "Check the plate's 12 V, which USB does not give, its ADC and its root multiplexer."
        yield Finding("sensors", "fault", "none gives a reading", fix)
        return
    for place, served in _multiplexers():
        if dead[served].all():
            dead = dead & ~served
            fix = "Check its supply, its output and its solder joints."
            yield Finding("multiplexer", "fault", f"{place} gives no reading", fix)
    yield _single_sensors(np.flatnonzero(dead))
    for line in _stuck_lines(celsius):
        detail = f"line {line}, on GP{_FIRST_ADDRESS_GPIO + line}, changes no reading"
        yield Finding("address", "fault", detail, "Look for a break or a short along it.")


def _multiplexers() -> Iterator[tuple[str, np.ndarray]]:
    """Each multiplexer's name, and the sensors that it serves. A column precedes its tiles."""
    for column in (tile_columns := np.unique(_TILE_COLUMNS)):
        strip = column == _TILE_COLUMNS
        columns = f"columns {_COLUMNS[strip].min()} to {_COLUMNS[strip].max()}"
        yield f"U{_FIRST_COLUMN_CHIP + column} (all of {columns})", strip
        for row in np.unique(_TILE_ROWS):
            rows = f"rows {_TILE * row} to {_TILE * (row + 1) - 1}"
            chip = _FIRST_TILE_CHIP + row * len(tile_columns) + column
            yield f"U{chip} ({rows}, {columns})", strip & (row == _TILE_ROWS)


def _single_sensors(dead: np.ndarray) -> Finding:
    if not len(dead):
        return Finding("sensors", "ok")
    places = ", ".join(f"({_ROWS[each]}, {_COLUMNS[each]})" for each in dead[:_MOST_LISTED])
    more = " and more" if len(dead) > _MOST_LISTED else ""
    detail = f"{len(dead)} open or shorted, at (row, column) {places}{more}"
    fix = f"Solder them again. Calibration can mask up to {MAX_MASKED}."
    return Finding("sensors", "fault" if len(dead) > MAX_MASKED else "warning", detail, fix)


def _stuck_lines(celsius: np.ndarray) -> list[int]:
    """The address lines that select nothing.

    Each sensor has an offset of its own. So if two addresses that differ in one line nearly always
    read alike, they reach the same sensor.
    """
    by_address = np.full(1 << _ADDRESS_LINES, np.nan)
    by_address[_ADDRESSES] = celsius
    usual_c = {}  # by line: the difference between two sensors whose addresses differ only there
    for line in range(_ADDRESS_LINES):
        steps_c = np.abs(celsius - by_address[_ADDRESSES ^ 1 << line])
        if np.isfinite(steps_c).any():
            usual_c[line] = float(np.nanmedian(steps_c))
    return [line for line in usual_c if usual_c[line] < _ALIKE * median(usual_c.values())]


def _pulse(plate: Plate, monitor: PulseMonitor, builder: Builder, patience_s: float) -> Finding:
    try:
        monitor.check(plate)
    except BoardFault:
        raise
    except HeatprintError as error:
        return Finding("pulse_sensor", "fault", str(error))
    if not monitor.expected:
        fix = "If the plate has one, check its 1.8 V supply and its two I2C lines."
        return Finding("pulse_sensor", "warning", "none is in use", fix)
    while (bare := _infrared(plate, monitor)) is None:
        pass
    builder.tell("Lay a hand on the plate, with its middle finger over the pulse sensor.")
    deadline_s = time.monotonic() + patience_s
    while time.monotonic() < deadline_s:
        if (_infrared(plate, monitor) or 0) > _COVERED * bare:
            return Finding("pulse_sensor", "ok")
    fix = "Check its LEDs' supply, and the window in the film above it."
    return Finding("pulse_sensor", "fault", "measures, but sees no finger", fix)


def _infrared(plate: Plate, monitor: PulseMonitor) -> float | None:
    plate.read(SENTINELS)
    samples = monitor.take(plate)
    return float(samples.counts[:, 0].mean()) if samples and len(samples.counts) else None
