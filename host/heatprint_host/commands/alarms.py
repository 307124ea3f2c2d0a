import sys

import click

from heatprint.errors import NotFound
from heatprint_host.alarms import delivery, open_alarms
from heatprint_host.commands import Output, on_site
from heatprint_host.site import Site
from heatprint_host.support import dates


@click.group()
def alarms() -> None:
    """An alarm stays open until somebody acknowledges it."""


@alarms.command("list")
@on_site
def list_(site: Site, out: Output) -> None:
    """List the open alarms, the most severe first."""
    zone = site.time_zone()
    out.table(
        open_alarms.listing(site),
        lambda one: {
            "number": one.number,
            "severity": one.severity,
            "time": dates.time_text(one.utc, zone),
            "alarm": one.alarm,
            "door": one.door,
            "about": one.name or one.detail,
            "ended": one.ended,
        },
    )


@alarms.command()
@click.argument("numbers", nargs=-1, type=click.IntRange(1, 2**63 - 1))
@click.option("--all", "every", is_flag=True, help="Every alarm that is open.")
@on_site
def acknowledge(site: Site, out: Output, numbers: tuple[int, ...], every: bool) -> None:
    """Close alarms, by their numbers. The log records who did."""
    if bool(numbers) == every:
        raise click.UsageError("give the alarms' numbers, or --all")
    wanted = numbers or [one.number for one in open_alarms.listing(site)]
    closed = open_alarms.acknowledge(site, wanted)
    out.done(f"Alarms acknowledged: {closed:,}.", acknowledged=closed)


@alarms.command()
@on_site
def test(site: Site, out: Output) -> None:
    """Send a test message to each destination in the settings. Exits with 1 if one fails."""
    if not site.settings.notify:
        raise NotFound("the settings have no [notify.NAME] table")
    faults = delivery.send_test(site)
    for name, fault in faults.items():
        out({"destination": name, "fault": fault}, f"{name}: {fault or 'sent'}")
    if any(faults.values()):
        sys.exit(1)
