"""`heatprint enroll`."""

import re
from collections import Counter
from functools import cache
from pathlib import Path

import click

from heatprint.captures import Unsuitable
from heatprint.cli.output import emit, json_option, warn
from heatprint.cli.probing import Batch, gallery_option
from heatprint.cli.progress import progress
from heatprint.cli.reading import counts_option, scale_option
from heatprint.disk import locked, visible
from heatprint.errors import HeatprintError
from heatprint.gallery import Gallery
from heatprint.methods import BEST, METHODS, method_named
from heatprint.model import Features, extract
from heatprint.packing import pack
from heatprint.readers import read_capture


@click.command()
@gallery_option(exists=False)
@click.option(
    "--method",
    type=click.Choice(list(METHODS), case_sensitive=False),
    help="Without it, the gallery's own, or the best for the kind of capture.",
)
@scale_option
@counts_option
@json_option
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def enroll(
    path: Path,
    method: str | None,
    mm_per_pixel: float | None,
    kelvin_per_count: float | None,
    as_json: bool,
    folder: Path,
) -> None:
    """Create or extend a gallery. FOLDER/<person>/ holds each person's files."""
    people, owners = _contents(folder)
    batch, named = Batch(as_json), cache(method_named)
    with locked(path.parent):  # or one of two enrollments at once would be lost
        method, references = _existing(path, method)

        def read(file: str) -> tuple[str, Features | Unsuitable]:
            capture = read_capture(file, mm_per_pixel, kelvin_per_count)
            name = method or BEST[capture.kind]
            return name, extract(named(name), capture)

        found = dict(batch.each(progress(owners, "Reading", len(owners)), read))
        method = method or _commonest([name for name, _ in found.values()])
        for file, (name, features) in found.items():
            if name != method:
                batch.fail(file, f"not a {named(method).kind} capture, as the others are")
            else:
                _add(references, owners[file], file, features, as_json)
        if references:
            Gallery.from_references(named(method), references).save(path)
            warn(f"{path}: {len(references)} enrolled with {method}")
    if missing := [person for person in people if person not in references]:
        raise HeatprintError(f"no usable capture of {', '.join(missing)}")
    if batch.failed:
        raise SystemExit(2)


def _contents(folder: Path) -> tuple[list[str], dict[str, str]]:
    """The people, and whose each file is."""
    entries = sorted(entry for entry in folder.iterdir() if visible(entry, folder))
    if not (people := [entry for entry in entries if entry.is_dir()]):
        raise HeatprintError(f"{folder} has no folder for a person: use {folder}/<person>/FILE")
    if unnamed := [
        person for person in people if re.search("[\\x00-\\x1f\\ud800-\\udfff]", person.name)
    ]:
        raise HeatprintError(f"rename {str(unnamed[0])!r}: a person's name must be printable UTF-8")
    for stray in (entry for entry in entries if not entry.is_dir()):
        warn(f"{stray}: left out, since it is in nobody's folder")
    files = ((person, file) for person in people for file in sorted(person.rglob("*")))
    owners = {
        str(file): person.name
        for person, file in files
        if visible(file, folder) and not file.is_dir()
    }
    return [person.name for person in people], owners


def _existing(path: Path, method: str | None) -> tuple[str | None, dict[str, list[Features]]]:
    if not path.exists():
        return method, {}
    gallery = Gallery.load(path)
    if method not in (None, own := gallery.model.method.name):
        raise HeatprintError(f"{path} uses {own}, not {method}: a gallery has one method")
    return own, gallery.references()


def _commonest(methods: list[str]) -> str:
    return Counter(methods or BEST.values()).most_common(1)[0][0]


def _add(
    references: dict[str, list[Features]], person: str, file: str, features: Features, as_json: bool
) -> None:
    line = {"file": file, "person": person, "outcome": "enrolled", "reason": None}
    if isinstance(features, Unsuitable):
        line |= {"outcome": "unsuitable", "reason": features.reason}
        emit(as_json, line, f"{file}: unsuitable ({features.reason})")
        return
    own = references.setdefault(person, [])
    if pack(features) not in map(pack, own):  # enrolling a folder again adds only what is new
        own.append(features)
    if as_json:
        emit(as_json, line, "")
