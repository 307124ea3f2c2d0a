from typing import Any
from zoneinfo import ZoneInfo

import click

from heatprint.support.printable import printable
from heatprint_host.audit import chain, exporting, log_search, log_wording
from heatprint_host.commands import Output, on_site
from heatprint_host.site import Site

_SHOWN_APART = {
    *exporting.COLUMNS[:7],
    *("outcome", "alarm", "active", "recorded_utc", "outbox", "sequence"),
}


@click.command()
@click.option("--kind", type=click.Choice(chain.KINDS))
@click.option("--what", help="An outcome, alarm or action, such as reject or person_revoked.")
@click.option("--words", help='Any words that the console\'s rows show, such as "no match".')
@click.option("--door")
@click.option("--person", metavar="WHO", help="Also a surname, or another part of a name.")
@click.option("--since", help="A day or a time on the site's clock.")
@click.option("--until", help="The last day, or a time.")
@click.option("--after", type=click.IntRange(0, 1 << 62), default=0, help="An entry's number.")
@click.option("--last", type=click.IntRange(1, 100_000), help="Only the newest so many.")
@click.option("--follow", is_flag=True, help="Go on printing new entries.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV for a spreadsheet.")
@on_site
def events(
    site: Site, out: Output, after: int, last: int | None, follow: bool, as_csv: bool, **given: Any
) -> None:
    """Print decisions, alarms and admin actions, oldest first."""
    search, zone = log_search.parse(site, given), site.time_zone()
    if last and (more_before := search.newest(site, last).more_before):
        after = max(after, more_before - 1)
    pages = exporting.named(site, search.pages(site, after, follow))
    if as_csv:
        texts = exporting.as_csv(pages, zone)
    elif out.as_json:
        texts = exporting.as_json_lines(pages)
    else:
        texts = ("".join(f"{line(entry, zone)}\n" for entry in page) for page in pages)
    for text in texts:
        click.echo(text.encode(), nl=False)


def line(entry: chain.Entry, zone: ZoneInfo) -> str:
    subjects = (entry["door"], log_wording.event(entry), entry["name"] or entry["person"])
    details = (
        f"{key}={round(value, 1) if isinstance(value, float) else value}"
        for key, value in entry.items()
        if key not in _SHOWN_APART and value is not None
    )
    start = f"{entry['number']:>6}", exporting.local_time(entry, zone)
    return printable("  ".join([*start, *filter(None, subjects), *details]))
