"""The Pi's CPU time on the serial links, with the real drivers against the emulators."""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import main

from heatprint.simulation.plate import PlateSettings
from heatprint_edge.drivers.door_board import DoorBoard
from heatprint_edge.drivers.plate import Plate
from heatprint_edge.emulators.door_board import DoorEmulator
from heatprint_edge.emulators.plate import PlateEmulator


def cpu_ms(call, repeats):
    """Of this thread alone: the emulator runs in another."""
    call()
    start_s = time.thread_time()
    for _ in range(repeats):
        call()
    return 1000 * (time.thread_time() - start_s) / repeats


def read_cpu_ms(port, sensors, sensor_s, repeats):
    key, settings = os.urandom(32), PlateSettings(sensor_s=sensor_s)
    with PlateEmulator(port, key, settings, realtime=False), Plate(str(port), key) as plate:
        return cpu_ms(lambda: plate.read(np.arange(sensors)), repeats)


def measure(quick):
    """The Pi's CPU time on the serial links (emulated boards)"""
    repeats, key = 100 if quick else 1000, os.urandom(32)
    with tempfile.TemporaryDirectory() as folder:
        port = Path(folder, "port")
        with DoorEmulator(port, key), DoorBoard(str(port), key) as door:
            poll_ms = cpu_ms(door.poll, repeats)
        return {
            "repeats": repeats,
            "door_poll_cpu_ms": poll_ms,
            "read_16_sensors_cpu_ms": read_cpu_ms(port, 16, 0.004, repeats),
            "scan_at_4_ms_cpu_ms": read_cpu_ms(port, 1012, 0.004, repeats),
            "fast_scan_cpu_ms": read_cpu_ms(port, 1012, 0.25 / 1012, repeats),
        }


if __name__ == "__main__":
    main(measure)
