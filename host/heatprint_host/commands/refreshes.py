from datetime import datetime

import click

from heatprint.errors import NotFound
from heatprint_host.biometrics import refreshing
from heatprint_host.commands import Output, on_site, wait_option
from heatprint_host.people import persons
from heatprint_host.site import Site


@click.group()
def refreshes() -> None:
    """Templates are refreshed only if `refresh_templates` is set in the settings' [attempts]."""


@refreshes.command("list")
@click.argument("who", required=False)
@on_site
def listing(site: Site, out: Output, who: str | None) -> None:
    """The hands whose templates have been refreshed."""
    found = refreshing.listing(site, None if who is None else persons.find(site, who).id)
    names = persons.names_of(site, [hand.person for hand in found])
    zone = site.time_zone()
    out.table(
        found,
        lambda hand: {
            "person": names.get(hand.person),
            "hand": f"{hand.side} {hand.sensor}",
            "entries": hand.entries,
            "latest": datetime.fromtimestamp(hand.latest_utc, zone).date(),
        },
    )


@refreshes.command()
@click.argument("who", required=False)
@click.option("--all", "everybody", is_flag=True, help="Undo everybody's.")
@wait_option
@on_site
def undo(site: Site, out: Output, who: str | None, everybody: bool) -> None:
    """Put a person's templates back as they were enrolled, and destroy the entries in them."""
    if (who is None) != everybody:
        raise click.UsageError("name one person, or give --all")
    found = refreshing.listing(site, None if who is None else persons.find(site, who).id)
    undone = 0
    for hand in found:
        try:
            refreshing.undo(site, hand.person, hand.hand)
        except NotFound:  # it was removed or undone meanwhile
            continue
        undone += 1
    out.done(f"Hands put back as they were enrolled: {undone}.", hands=undone)
