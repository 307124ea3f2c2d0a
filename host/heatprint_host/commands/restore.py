from pathlib import Path

import click

from heatprint_host import restoring
from heatprint_host.commands import Output, on_site
from heatprint_host.site import Site


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Even over a site, of which only the log is kept.")
@on_site
def restore(site: Site, out: Output, file: Path, replace: bool) -> None:
    """Put a backup in place. It needs the site's keys, and undoes no revocation that is known."""
    restoring.restore(site, file, replace)
    out.done(
        "Restored. Doors, schedules and console accounts are as in the backup: check them.\n"
        "As terminals connect, later revocations are applied again, and people who had lost "
        "any access are suspended: see `people list --status suspended`."
    )
