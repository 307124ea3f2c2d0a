from pathlib import Path

import click
from msgspec.structs import asdict

from heatprint.cli.tuning import file_argument
from heatprint.gallery import read_tuning
from heatprint.methods import BEST
from heatprint_host.biometrics import models, tunings
from heatprint_host.commands import Output, on_site
from heatprint_host.site import Site

_REFIT = "A running host now refits, and doors keep their model until the new one is ready."


@click.group()
def tuning() -> None:
    """Have the site use what `heatprint tune` found in a pilot, or the defaults."""


@tuning.command("list")
@on_site
def list_(site: Site, out: Output) -> None:
    """List the adopted tunings."""
    out.table(tunings.listing(site), asdict)


@tuning.command()
@click.option("--simulated", is_flag=True, help="Allow one from simulated hands, to rehearse.")
@file_argument
@on_site
def adopt(site: Site, out: Output, file: Path, simulated: bool) -> None:
    """Use the tuning in FILE from now on, in place of any earlier one for its method."""
    adopted = read_tuning(file)
    models.adopt_tuning(site, adopted, simulated)
    out.done(f"Adopted tuning {adopted.id} for {adopted.method}. {_REFIT}")


@tuning.command()
@click.argument("method", type=click.Choice(list(BEST.values())))
@on_site
def drop(site: Site, out: Output, method: str) -> None:
    """Go back to the defaults for a method."""
    models.drop_tuning(site, method)
    out.done(f"Dropped the tuning for {method}. {_REFIT}")
