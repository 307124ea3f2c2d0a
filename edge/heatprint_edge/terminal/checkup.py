"""The checks behind `heatprint edge doctor`. None of them changes anything."""

import shutil
import stat
from collections.abc import Callable, Iterator
from typing import Literal

import msgspec

from heatprint.errors import HeatprintError
from heatprint_edge.drivers.door_board import DoorBoard
from heatprint_edge.drivers.link import Unpaired, load_key
from heatprint_edge.store.panel_link import load_panel_key
from heatprint_edge.sync.identity import Identity
from heatprint_edge.terminal.sensors import sensor_device
from heatprint_edge.terminal.settings import Settings
from heatprint_edge.terminal.status import Status, ask_status

_LEAST_FREE_MIB = 20
_WARNINGS = ("host", "clock", "gallery_age")  # the door still decides in spite of these

_FIXES = {
    "keys": "Run `chmod -R go-rwx` on the folder.",
    "joined": "Give a token from `heatprint host terminals invite` to `heatprint edge join`.",
    "disk": "Free some space, and check that the disk is not read-only.",
    "storage": "Free some space, and check that the daemon's user may write its state folder.",
    "daemon": "Run `systemctl restart heatprint-door`, then read `journalctl -u heatprint-door`.",
    "sensor": "Check the sensor's cable, its table in the settings, and its door on the host.",
    "calibration": "Run `heatprint edge calibrate` with the daemon stopped and the sensor clear.",
    "door_board": "Check the board's power and cable, and `port` under [door].",
    "panel": "Check the RS-485 pair, and that the panel has the same address, speed and key.",
    "gallery": "Restore the link to the host. The door works again as soon as the host answers.",
    "gallery_age": "Restore the link to the host, or end its hold with `heatprint host review`.",
    "events": "The network is sound. Run the same release of Heatprint here and on the host.",
    "time_zone": "Upgrade the `tzdata` package, or give the site an older name for its zone.",
    "hand_only": "Allow fewer people at this door, or set `hand_only = false`.",
    "host": "Check the network, and that the host runs and still lists this terminal.",
    "clock": "Restore the link to the host. Compare `date` here and there, and set the wrong one.",
}


class Finding(msgspec.Struct, frozen=True):
    """The result of one check, with what to do about it if it is not ok."""

    check: str
    state: Literal["ok", "warning", "fault"]
    detail: str | None = None
    fix: str | None = None

    def __str__(self) -> str:
        line = f"{self.state:8}{self.check}" + (f": {self.detail}" if self.detail else "")
        return f"{line}\n{'':8}{self.fix}" if self.fix else line


def examine(settings: Settings) -> Iterator[Finding]:
    """Run each check of the terminal, and yield its finding as soon as it is known."""
    yield _try("keys", _check_keys, settings)
    yield (joined := _try("joined", lambda _: Identity.load(settings.keys), settings))
    yield _try("disk", _check_disk, settings)
    try:
        status = ask_status(settings.state)
    except (HeatprintError, OSError) as error:
        yield _finding("daemon", f"does not answer: {error}")
        return
    yield _finding("daemon", None if status else "is not running")
    if status:
        yield from _from_daemon(status, settings)
        return
    yield from _from_hardware(settings)
    if joined.state == "ok":
        yield _try("host", lambda _: Identity.load(settings.keys).ping(), settings)


def _from_daemon(status: Status, settings: Settings) -> Iterator[Finding]:
    """Findings from the daemon's own status, since it holds the ports while it runs."""
    parts = ["sensor", "door_board", "storage", "gallery", "host", "clock"]
    if settings.door.output == "osdp":
        parts.append("panel")
    for part in dict.fromkeys([*parts, *status.faults]):
        yield _finding(part, status.faults.get(part))


def _from_hardware(settings: Settings) -> Iterator[Finding]:
    sensor = sensor_device(settings)
    yield _try("sensor", lambda _: sensor.check(), settings)
    yield _try("calibration", lambda _: sensor.check_calibration(), settings)
    yield _try("door_board", _check_door_board, settings)
    if settings.door.output == "osdp":
        yield _try("panel", lambda _: load_panel_key(settings.key_file("osdp")), settings)


def _check_keys(settings: Settings) -> None:
    for path in settings.keys.glob("*.key"):
        if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
            raise HeatprintError(f"other users have access to {path}")


def _check_disk(settings: Settings) -> None:
    folder = next(each for each in (settings.state, *settings.state.parents) if each.exists())
    if (free_mib := shutil.disk_usage(folder).free >> 20) < _LEAST_FREE_MIB:
        raise HeatprintError(f"only {free_mib} MiB are free for {settings.state}")


def _check_door_board(settings: Settings) -> None:
    with DoorBoard(settings.door.port, load_key(settings.key_file("door"))) as board:
        board.connect()


def _try(name: str, check: Callable[[Settings], object], settings: Settings) -> Finding:
    try:
        check(settings)
    except Unpaired as error:
        return Finding(name, "fault", str(error), "Pair the board, with the daemon stopped.")
    except (HeatprintError, OSError) as error:
        return _finding(name, str(error))
    return _finding(name, None)


def _finding(name: str, problem: str | None) -> Finding:
    if problem is None:
        return Finding(name, "ok")
    return Finding(name, "warning" if name in _WARNINGS else "fault", problem, _FIXES.get(name))
