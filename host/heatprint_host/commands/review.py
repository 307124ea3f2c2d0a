import click

from heatprint_host.audit import exporting
from heatprint_host.backup import approval
from heatprint_host.commands import Output, on_site
from heatprint_host.commands.events import line
from heatprint_host.site import Site
from heatprint_host.support.names import some

_ADVICE = """A withdrawal that no terminal had heard of is not listed, nor a change of method.
Check the site, make those again, and run `review --approve`."""
_UNLISTED = """Added since the backup, and let in until you approve. To stop one now, give `people
revoke` their id or card:NUMBER."""


@click.command()
@click.option("--approve", is_flag=True, help="Give the doors the site as it now stands.")
@click.option("--force", is_flag=True, help="Even though some terminals have not been heard from.")
@on_site
def review(site: Site, out: Output, approve: bool, force: bool) -> None:
    """Show what has been withdrawn again since a restore, or end the hold that follows one."""
    found = approval.review(site)
    if not found.held:
        out(found, "The site is not on hold.")
    elif approve:
        approval.approve(site, force)
        out.done("Approved. Terminals take the gallery, and the console and the feed are open.")
    else:
        out(found, _describe(site, found))


def _describe(site: Site, found: approval.Review) -> str:
    zone = site.time_zone()
    withdrawn = [line(entry, zone) for entry in exporting.with_names(site, found.withdrawn)]
    lists = {
        "Terminals heard from": found.heard,
        "Terminals not yet heard from": found.unheard,
        "Console accounts": found.accounts,
        "Feed subscribers": found.subscribers,
    }
    lines = ["Withdrawn again:" + " nothing" * (not withdrawn), *withdrawn]
    lines += [_UNLISTED] if found.unlisted else []
    lines += [
        f"  {one.id}  cards: {some(list(map(str, one.cards))) or 'none'}  at: {some(one.terminals)}"
        for one in found.unlisted
    ]
    lines += [f"{title}: {some(names, 50) or 'none'}" for title, names in lists.items()]
    return "\n".join([*lines, _ADVICE])
