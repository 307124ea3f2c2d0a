"""`heatprint edge aim`."""

from contextlib import suppress

import click

from heatprint.cli.output import say, warn
from heatprint.errors import BadInput
from heatprint_edge.cli import settings_option
from heatprint_edge.store.sole_use import sole_use
from heatprint_edge.terminal.settings import Settings


@click.command()
@settings_option
@click.option(
    "--port",
    type=click.IntRange(0, 65_535),
    default=8571,
    show_default=True,
    help="The page's port.",
)
def aim(settings: Settings, port: int) -> None:
    """Serve a page with the camera's picture, the hand's outline and the scale. Ctrl-C ends it.

    Stop the daemon first. The page is served to this computer alone: from another, go through
    `ssh -L 8571:127.0.0.1:8571`.
    """
    if not settings.camera:
        raise BadInput("this terminal's settings have no [camera] table")
    from heatprint_edge.bringup.aiming import Aimer
    from heatprint_edge.bringup.aiming_page import aiming_app
    from heatprint_edge.drivers.camera import Camera
    from heatprint_edge.pages.server import listen, serve

    def announce(address: str) -> None:
        warn(f"Open {address} and press Ctrl-C here when you are done.")

    with sole_use(settings.state), Camera(settings.camera.device) as camera:
        aimer = Aimer(camera)
        with suppress(KeyboardInterrupt):
            serve(aiming_app(aimer), listen(port), announce, is_over=lambda: False)
    if aimer.mm_per_pixel:
        say(f"Put this under [camera] in the settings:\nmm_per_pixel = {aimer.mm_per_pixel}")
    else:
        say("The scale was not measured.")
