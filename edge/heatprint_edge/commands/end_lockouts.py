"""`heatprint edge end-lockouts`."""

import click

from heatprint.cli.output import say
from heatprint_edge.cli import settings_option
from heatprint_edge.terminal.settings import Settings
from heatprint_edge.terminal.status import tell_daemon


@click.command()
@settings_option
def end_lockouts(settings: Settings) -> None:
    """End every wait after repeated failures at this door. The host's log records each."""
    tell_daemon(settings.state, "end-lockouts")
    say("Nobody is locked out now.")
