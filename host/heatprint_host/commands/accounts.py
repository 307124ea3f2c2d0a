import click

from heatprint_host.access import accounts as service
from heatprint_host.commands import Output, ask_secret, on_site
from heatprint_host.site import Site


@click.group()
def accounts() -> None:
    """A password is asked for, or is the first line of standard input."""


@accounts.command()
@click.argument("name")
@click.option("--role", type=click.Choice(service.ROLES), required=True)
@on_site
def add(site: Site, out: Output, name: str, role: str) -> None:
    """Add an account.

    A viewer changes nothing, and sees no heat map, score or card. A guard sees the same, and may
    acknowledge alarms, unlock a door and lock doors down.
    """
    service.add(site, name, role, ask_secret("Password", twice=True))
    out.done(f"Added {role} {name}.")


@accounts.command()
@click.argument("name")
@on_site
def password(site: Site, out: Output, name: str) -> None:
    """Set a new password, which signs the account out."""
    service.set_password(site, name, ask_secret("Password", twice=True))
    out.done(f"Changed the password of {name}.")


@accounts.command()
@click.argument("name")
@on_site
def remove(site: Site, out: Output, name: str) -> None:
    """Remove an account, which signs it out."""
    service.remove(site, name)
    out.done(f"Removed account {name}.")


@accounts.command("list")
@on_site
def list_(site: Site, out: Output) -> None:
    """List the accounts."""
    out.table(
        ({"name": one.name, "role": one.role} for one in service.listing(site).values()), dict
    )
