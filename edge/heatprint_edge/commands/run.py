"""`heatprint edge run`."""

from contextlib import ExitStack

import click

from heatprint.service import Service
from heatprint_edge.cli import settings_option
from heatprint_edge.daemon import Terminal
from heatprint_edge.settings import Settings
from heatprint_edge.status import sole_use


@click.command()
@settings_option
def run(settings: Settings) -> None:
    """Run the door until stopped. It decides by itself, with or without its host."""
    service = Service("heatprint-door")
    with sole_use(settings.state), ExitStack() as cleanup:
        Terminal(settings, service, cleanup).run()
