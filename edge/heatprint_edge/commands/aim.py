"""`heatprint edge aim`."""

import click

from heatprint.cli.output import say
from heatprint.errors import BadInput
from heatprint_edge.cli import page_port_option, settings_option
from heatprint_edge.store.sole_use import sole_use
from heatprint_edge.terminal.settings import Settings


@click.command()
@settings_option
@page_port_option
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
    from heatprint_edge.pages.server import listen, serve_until_interrupted

    with sole_use(settings.state), Camera(settings.camera.device) as camera:
        aimer = Aimer(camera)
        serve_until_interrupted(aiming_app(aimer), listen(port))
    if aimer.mm_per_pixel:
        say(f"Put this under [camera] in the settings:\nmm_per_pixel = {aimer.mm_per_pixel}")
    else:
        say("The scale was not measured.")
