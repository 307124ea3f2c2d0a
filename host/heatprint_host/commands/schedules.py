import click

from heatprint_host.access import schedules as service
from heatprint_host.commands import Output, on_site, wait_option
from heatprint_host.site import Site


@click.group()
def schedules() -> None:
    """Weekly hours on the site's clock, for `doors allow GROUP:SCHEDULE`."""


@schedules.command("set")
@click.argument("name")
@click.argument("hours", nargs=-1, required=True)
@wait_option
@on_site
def set_(site: Site, out: Output, name: str, hours: tuple[str, ...]) -> None:
    """Make or replace one, such as: office "mon-fri 08:00-18:00" "sat,holidays 9:00-12:00"."""
    replaced = service.set_schedule(site, name, hours)
    out.done(f"{'Replaced the hours of' if replaced else 'Added'} schedule {name}.")


@schedules.command()
@click.argument("name")
@on_site
def remove(site: Site, out: Output, name: str) -> None:
    """Remove a schedule that no door uses."""
    service.remove_schedule(site, name)
    out.done(f"Removed schedule {name}.")


@schedules.command("list")
@on_site
def list_(site: Site, out: Output) -> None:
    """List the schedules."""
    out.table(
        ({"name": name, "hours": hours} for name, hours in service.schedules(site).items()),
        lambda one: {"name": one["name"], "hours": "; ".join(one["hours"])},
    )
