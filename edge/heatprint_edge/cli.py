"""`heatprint edge`. A subcommand's code loads only when it is called."""

from pathlib import Path

import click

from heatprint.cli.lazy import LazyGroup
from heatprint.support.settings import load_settings
from heatprint_edge.terminal.settings import Settings

_SUMMARIES = {
    "flash": "Install the firmware on a Pico.",
    "pair": "Share a key with the plate or the door board.",
    "selftest": "Test the sensor and the wiring with you, and write a report.",
    "aim": "Show the camera's picture in a browser, and measure its scale.",
    "calibrate": "Measure each sensor's offset, with nothing on the sensor.",
    "join": "Join a site with a one-time token.",
    "run": "Run the door.",
    "doctor": "Check this terminal and name the fix for each fault.",
    "end-lockouts": "End every wait after repeated failures at this door.",
    "commission": "Let an OSDP panel set this reader's key.",
    "collect": "Collect a study from volunteers, through a page.",
    "record": "Save a recording from the plate.",
    "emulate": "Serve emulated hardware, for trials without any.",
}

settings_option = click.option(
    "--settings",
    type=click.Path(dir_okay=False, path_type=Path),
    default="/etc/heatprint/door.toml",
    envvar="HEATPRINT_DOOR_SETTINGS",
    show_default=True,
    help="The terminal's settings file.",
    callback=lambda _context, _option, path: load_settings(path, Settings),
)

page_port_option = click.option(
    "--port",
    type=click.IntRange(0, 65_535),
    default=8571,
    show_default=True,
    help="The page's port.",
)


@click.group(cls=LazyGroup, package="heatprint_edge.commands", summaries=_SUMMARIES)
def edge() -> None:
    """Run and look after a door terminal."""
