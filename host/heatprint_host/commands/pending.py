import click

from heatprint_host import removal
from heatprint_host.commands import Output, on_site
from heatprint_host.site import Site


@click.command()
@click.option("--limit", type=click.IntRange(1), default=1000, show_default=True)
@on_site
def pending(site: Site, out: Output, limit: int) -> None:
    """List the revocations and erasures that some terminal has yet to confirm."""
    out.table(
        removal.pending(site, limit),
        lambda one: {"subject": one.subject, "kind": one.kind, "state": one.summary},
    )
