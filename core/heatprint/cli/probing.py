"""What the commands that compare files share."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import click

from heatprint.cli.output import emit, warn
from heatprint.errors import HeatprintError
from heatprint.gallery import Gallery, checked_threshold
from heatprint.recognition.scores import DEFAULT_THRESHOLD

T = TypeVar("T")

files_argument = click.argument("files", nargs=-1, required=True, metavar="FILE...")
threshold_option = click.option(
    "--threshold",
    type=float,
    default=DEFAULT_THRESHOLD,
    show_default=True,
    callback=lambda _context, _option, points: checked_threshold(points),
    help="The score that a match needs. Each 10 points admit a tenth as many strangers.",
)


def gallery_option(exists: bool) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """The --gallery option. With `exists`, the file must be there already."""
    kind = click.Path(exists=exists, dir_okay=False, path_type=Path)
    return click.option("--gallery", "path", type=kind, required=True, help="The gallery's file.")


def open_gallery(path: Path) -> Gallery:
    """Load the gallery, and say so if any of its hands are simulated."""
    gallery = Gallery.load(path)
    if gallery.simulated:
        warn(f"{path} holds simulated hands")
    return gallery


class FileBatch:
    """Works through files. One that fails gets a line of its own, and the rest go on."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self.failed = False

    def each(self, files: Iterable[str], work: Callable[[str], T]) -> Iterator[tuple[str, T]]:
        for file in files:
            try:
                result = work(file)
            except HeatprintError as error:
                self.fail(file, str(error))
            else:
                yield file, result

    def fail(self, file: str, error: str) -> None:
        emit(self._as_json, {"file": file, "error": error}, f"{file}: {error}")
        self.failed = True
