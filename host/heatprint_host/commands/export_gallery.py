from pathlib import Path

import click

from heatprint.disk import write_private
from heatprint_host import field_gallery
from heatprint_host.commands import Output, on_site
from heatprint_host.site import Site


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--group", help="Only this group's people.")
@on_site
def export_gallery(site: Site, out: Output, file: Path, group: str | None) -> None:
    """Write the camera enrollments, with names and not encrypted, as a signed gallery."""
    data, hands, key = field_gallery.export(site, group)
    write_private(file, data)
    text = f"Wrote {hands} hands to {file}. On the kit, run: heatprint kit trust {key}"
    out.done(text, hands=hands, host_key=key)
