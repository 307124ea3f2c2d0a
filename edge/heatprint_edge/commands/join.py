"""`heatprint edge join`."""

from typing import TextIO

import click

from heatprint.cli.output import emit, json_option
from heatprint_edge.cli import settings_option
from heatprint_edge.store.sole_use import sole_use
from heatprint_edge.sync import identity
from heatprint_edge.terminal.settings import Settings

_MOST_CHARACTERS = 8192


@click.command()
@settings_option
@click.option("--token-file", type=click.File(), default="-", help="Read the token from here.")
@json_option
def join(settings: Settings, token_file: TextIO, as_json: bool) -> None:
    """Join a site with a token from `heatprint host terminals invite`.

    The token is read from standard input, since every user can see a command line.
    """
    with sole_use(settings.state):
        if token_file.isatty():
            token = click.prompt("Token", hide_input=True, err=True)
        else:
            token = token_file.read(_MOST_CHARACTERS)
        joined = identity.join(settings.state, settings.keys, token)
    record = {"terminal": joined.terminal, "door": joined.door}
    emit(as_json, record, f"Joined as a terminal of the door {joined.door}.")
