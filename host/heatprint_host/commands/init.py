import json
import re
import socket
from contextlib import closing
from pathlib import Path

import click
import msgspec

from heatprint.cli.output import json_option
from heatprint.errors import BadInput, Conflict
from heatprint.support.disk import write_private
from heatprint_host.access import configuration
from heatprint_host.commands import Output, actor, settings, settings_path
from heatprint_host.settings import Settings
from heatprint_host.site import Site


@click.command()
@click.option("--listen", metavar="tcp://IP:PORT", help="For a new settings file: where to listen.")
@click.option("--state", type=Path, help="For a new settings file: the folder for the database.")
@click.option(
    "--address",
    "addresses",
    multiple=True,
    metavar="tcp://NAME:PORT",
    help="Where terminals find a host, once for each. By default, this machine.",
)
@click.option("--time-zone", default="UTC", show_default=True, help="For schedules and holidays.")
@json_option
def init(
    listen: str | None,
    state: Path | None,
    addresses: tuple[str, ...],
    time_zone: str,
    as_json: bool,
) -> None:
    """Make a site's keys and database, and its settings file unless there is one."""
    configuration.checked_time_zone(time_zone)
    configuration.checked_addresses(addresses)
    if not settings_path().exists():
        _write_settings(settings_path(), listen, state)
    elif listen or state:
        raise Conflict(f"{settings_path()} exists: set `listen` and `state` there")
    chosen = settings()
    everywhere = re.compile(r"(?<=//)(0\.0\.0\.0|\*|\[::\])(?=:)")
    found_at = configuration.checked_addresses(
        addresses or [everywhere.sub(socket.gethostname(), chosen.listen)]
    )
    with closing(Site.create(chosen, actor())) as site:
        configuration.configure(site, time_zone, found_at)
    Output(as_json).done(
        f"Made a site in time zone {time_zone}. Terminals find it at {', '.join(found_at)}.\n"
        f"Nothing can be read without {chosen.key_file}: save it with `keys backup`.",
        addresses=found_at,
        key_file=str(chosen.key_file),
    )


def _write_settings(path: Path, listen: str | None, state: Path | None) -> None:
    values = {"state": str(state.absolute()) if state else "state", "key_file": "host.key"}
    values |= {"listen": listen} if listen else {}
    try:
        msgspec.convert(values, Settings, dec_hook=lambda _, text: Path(text))
    except msgspec.ValidationError as error:
        raise BadInput(
            f"cannot listen on {listen}: write tcp://IP:PORT, with a port up to 65535"
        ) from error
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in values.items())
    write_private(path, "".join(lines).encode())
