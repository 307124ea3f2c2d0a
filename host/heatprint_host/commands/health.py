import sys

import click
import msgspec

from heatprint_host.commands import Output, on_site, wait_for
from heatprint_host.daemon.health import check
from heatprint_host.keys import rotation
from heatprint_host.site import Site


@click.command()
@click.option(
    "--wait", "wait_s", default=0.0, metavar="SECONDS", help="Allow a host time to start."
)
@on_site
def health(site: Site, out: Output, wait_s: float) -> None:
    """Exit with 0 only if a host is serving with no fault and no hold. Terminals do not count."""
    found = wait_for(lambda: check(site), lambda found: found.healthy, wait_s)
    lines = [
        f"{name}: {'; '.join(map(' failed: '.join, faults.items())) or 'serving'}"
        for name, faults in found.hosts.items()
    ]
    fleet = (
        f"Terminals: {found.terminals} in service, {found.connected} connected, "
        f"{found.current} up to date, {found.faulty} with faults."
    )
    if not lines:  # a host that cannot write cannot say that it is running, either
        holders = site.database.write_lock_holders()
        lines = ["No host is serving.", *(f"The database is locked by {one}." for one in holders)]
    lines.append(fleet)
    if not (keys_backed_up := rotation.keys_backed_up(site)):
        lines.append(rotation.KEYS_NOT_BACKED_UP)
    out(msgspec.to_builtins(found) | {"keys_backed_up": keys_backed_up}, "\n".join(lines))
    sys.exit(0 if found.healthy else 1)
