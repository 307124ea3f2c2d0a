import click

from heatprint_host.access import configuration
from heatprint_host.commands import Output, on_site, wait_option
from heatprint_host.site import Site


@click.command()
@click.option("--time-zone", help="Such as Europe/Paris.")
@click.option("--address", "addresses", multiple=True, help="tcp://NAME:PORT, once for each host.")
@wait_option
@on_site
def configure(site: Site, out: Output, time_zone: str | None, addresses: tuple[str, ...]) -> None:
    """Show or set the site's time zone, and where terminals find its hosts."""
    if time_zone or addresses:
        configuration.configure(site, time_zone, addresses)
    with site.reading() as tx:
        zone, found_at = tx.head.time_zone, tx.head.addresses
    out.done(
        f"Time zone {zone}; hosts at {', '.join(found_at)}.", time_zone=zone, addresses=found_at
    )
