"""`heatprint enroll`."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mode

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
from heatprint.readers import read_capture

_FILES_FOR_ALL_CORES = 300  # fewer are read before other processes have started

_Result = tuple[str, Features | Unsuitable] | HeatprintError  # a method's name, and what it found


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
    path.parent.mkdir(parents=True, exist_ok=True)
    batch = Batch(as_json)
    with locked(path.parent):  # or one of two enrollments at once would be lost
        gallery = Gallery.load(path) if path.exists() else None
        method = _own_method(gallery, method) if gallery else method
        read = partial(_read, method, mm_per_pixel, kelvin_per_count)
        method, found = _of_one_kind(_read_all(read, list(owners)), batch)
        if references := _by_person(found, owners):
            gallery = (
                gallery.extended(references)
                if gallery
                else Gallery.from_references(method_named(method), references)
            )
            gallery.save(path)
            warn(f"{path}: {len(gallery)} enrolled with {method}")
    for file, features in found.items():
        _report(as_json, file, owners[file], features)
    if missing := [person for person in people if not gallery or person not in gallery.templates]:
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


def _own_method(gallery: Gallery, asked: str | None) -> str:
    if asked not in (None, own := gallery.model.method.name):
        raise HeatprintError(f"the gallery uses {own}, not {asked}: a gallery has one method")
    return own


def _read(
    method: str | None, mm_per_pixel: float | None, kelvin_per_count: float | None, file: str
) -> _Result:
    try:
        capture = read_capture(file, mm_per_pixel, kelvin_per_count)
        method = method or BEST[capture.kind]
        return method, extract(method_named(method), capture)
    except HeatprintError as error:
        return error


def _read_all(read: Callable[[str], _Result], files: list[str]) -> dict[str, _Result]:
    results = map(read, files)
    if len(files) >= _FILES_FOR_ALL_CORES:
        from joblib import Parallel, delayed

        results = Parallel(-1, return_as="generator")(map(delayed(read), files))
    return dict(zip(files, progress(results, "Reading", len(files)), strict=True))


def _of_one_kind(results: dict[str, _Result], batch: Batch) -> tuple[str, dict[str, Features]]:
    """The method that most files have, and their features. The other files fail."""
    methods = [result[0] for result in results.values() if isinstance(result, tuple)]
    method, found = mode(methods or BEST.values()), {}
    for file, result in results.items():
        if isinstance(result, HeatprintError):
            batch.fail(file, str(result))
        elif result[0] != method:
            batch.fail(file, f"not a {method_named(method).kind} capture, as the others are")
        else:
            found[file] = result[1]
    return method, found


def _by_person(found: dict[str, Features], owners: dict[str, str]) -> dict[str, list[Features]]:
    references: dict[str, list[Features]] = {}
    for file, features in found.items():
        if not isinstance(features, Unsuitable):
            references.setdefault(owners[file], []).append(features)
    return references


def _report(as_json: bool, file: str, person: str, features: Features | Unsuitable) -> None:
    reason = features.reason if isinstance(features, Unsuitable) else None
    outcome = "unsuitable" if reason else "enrolled"
    if reason or as_json:
        line = {"file": file, "person": person, "outcome": outcome, "reason": reason}
        emit(as_json, line, f"{file}: {outcome} ({reason})")
