"""`heatprint edge commission`."""

import click

from heatprint.cli.output import say
from heatprint.errors import HeatprintError
from heatprint_edge.cli import settings_option
from heatprint_edge.terminal.settings import Settings
from heatprint_edge.terminal.status import tell_daemon


@click.command()
@settings_option
def commission(settings: Settings) -> None:
    """Let an OSDP panel set this reader's key, once, within five minutes.

    Until then the reader answers to OSDP's public default key and passes on no card. Anybody on
    the bus could hear the new key or set their own, so do this only on a cable that you trust.
    """
    if settings.door.output != "osdp":
        raise HeatprintError('this door has no OSDP panel: set `output = "osdp"` under [door]')
    status = tell_daemon(settings.state, "commission")
    say(f"Now {status.faults.get('panel', 'the panel is connected')}.")
    say("Have the panel set its key. `heatprint edge doctor` then shows the panel as ok.")
