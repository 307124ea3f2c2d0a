"""`heatprint tuning`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from heatprint.cli.output import say
from heatprint.cli.probing import gallery_option
from heatprint.gallery import Gallery, read_tuning
from heatprint.support.disk import locked

file_argument = click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))


@click.group()
def tuning() -> None:
    """A gallery keeps its people, and is refitted with or without what `tune` found."""


@tuning.command()
@gallery_option(exists=True)
@file_argument
def adopt(path: Path, file: Path) -> None:
    """Use the tuning in FILE from now on, in place of any earlier one."""
    adopted = read_tuning(file)
    with _changing(path) as gallery:
        gallery.adopt(adopted)
    say(f"{path} now has tuning {adopted.id}, from {adopted.people} people.")


@tuning.command()
@gallery_option(exists=True)
def drop(path: Path) -> None:
    """Go back to the defaults."""
    with _changing(path) as gallery:
        gallery.drop_tuning()
    say(f"{path} now has the defaults.")


@contextmanager
def _changing(path: Path) -> Iterator[Gallery]:
    with locked(path.parent):  # or an enrollment at the same time would be lost
        gallery = Gallery.load(path)
        yield gallery
        gallery.save(path)
