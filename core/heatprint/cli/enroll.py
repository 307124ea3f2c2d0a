"""`heatprint enroll`."""

from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import mode
from typing import Any, NamedTuple

import click

from heatprint.cli.output import emit, json_option, warn
from heatprint.cli.probing import FileBatch, gallery_option
from heatprint.cli.progress import progress
from heatprint.cli.reading import read_and_warn, reading_options
from heatprint.errors import HeatprintError
from heatprint.evaluation.door_trials import plan_enrollment
from heatprint.evaluation.study import PAPERWORK, attacks_in, list_study
from heatprint.gallery import Gallery, check_name
from heatprint.methods import BEST, METHODS, method_named
from heatprint.recognition.advice import advised
from heatprint.recognition.captures import Unsuitable
from heatprint.recognition.model import Features
from heatprint.recognition.sensor import extract_reference
from heatprint.support.disk import files_under, locked, visible
from heatprint.support.processes import results_of

_MOST_NAMED = 10
_FILES_FOR_ALL_CORES = 300


class _Found(NamedTuple):
    method: str
    features: Features | Unsuitable
    simulated: bool


@click.command()
@gallery_option(exists=False)
@click.option(
    "--method",
    type=click.Choice(list(METHODS), case_sensitive=False),
    help="Without it, the gallery's own, or the best for the kind of capture.",
)
@click.option(
    "--first-visits",
    is_flag=True,
    help="Of a study, take only the visits that `evaluate` enrolls at its door.",
)
@reading_options
@json_option
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def enroll(
    path: Path, method: str | None, first_visits: bool, as_json: bool, folder: Path, **reading: Any
) -> None:
    """Create or extend a gallery. FOLDER/<person>/ holds each person's files."""
    people, owners = _first_visits(folder) if first_visits else _contents(folder)
    path.parent.mkdir(parents=True, exist_ok=True)
    batch = FileBatch(as_json)
    with locked(path.parent):  # or one of two enrollments at once would be lost
        gallery = Gallery.load(path) if path.exists() else Gallery()
        method = _own_method(gallery, method) if gallery.method else method
        jobs = [partial(_read, file, method, **reading) for file in owners]
        read = progress(results_of(jobs, len(jobs) >= _FILES_FOR_ALL_CORES), "Reading", len(jobs))
        method, found = _of_one_kind(dict(zip(owners, read, strict=True)), batch)
        if references := _by_person(found, owners):
            simulated = any(each.simulated for each in found.values())
            gallery.add_references(method_named(method), references, simulated)
            gallery.save(path)
            warn(
                f"{path}: {len(gallery)} enrolled with {method}" + ", simulated" * gallery.simulated
            )
            _advise(gallery, references)
    for file, each in found.items():
        _report(as_json, file, owners[file], each.features)
    if missing := [person for person in people if person not in gallery]:
        raise HeatprintError(f"no usable capture of {', '.join(missing)}")
    if batch.failed:
        raise SystemExit(2)


def _contents(folder: Path) -> tuple[list[str], dict[str, str]]:
    """The people, and whose each file is."""
    entries = sorted(entry for entry in folder.iterdir() if visible(entry, folder))
    if not (people := [entry for entry in entries if entry.is_dir()]):
        raise HeatprintError(f"{folder} has no folder for a person: use {folder}/<person>/FILE")
    for person in people:
        check_name(person.name)
    for stray in entries:
        if not stray.is_dir() and stray.name.lower() not in PAPERWORK:
            warn(f"{stray}: left out, since it is in nobody's folder")
    owners = {str(file): person.name for person in people for file in files_under(person)}
    for attack in sorted(map(str, attacks_in(folder))):
        warn(f"{attack}: left out, since the study marks it as an attack")
        del owners[attack]
    return [person.name for person in people], owners


def _first_visits(study: Path) -> tuple[list[str], dict[str, str]]:
    """`_contents` without the captures that `evaluate` tries, so that they can be tried again."""
    references = plan_enrollment(list_study(study)).references
    for person in references:
        check_name(person)
    owners = {str(study / one.file): person for person, own in references.items() for one in own}
    return list(references), owners


def _own_method(gallery: Gallery, asked: str | None) -> str:
    if asked not in (None, own := gallery.model.method.name):
        raise HeatprintError(f"the gallery uses {own}, not {asked}: a gallery has one method")
    return own


def _read(file: str, method: str | None, **reading: Any) -> _Found | HeatprintError:
    try:
        capture = read_and_warn(file, **reading)
        method = method or BEST[capture.kind]
        return _Found(method, extract_reference(method_named(method), capture), capture.simulated)
    except HeatprintError as error:
        return error


def _of_one_kind(
    results: dict[str, _Found | HeatprintError], batch: FileBatch
) -> tuple[str, dict[str, _Found]]:
    """The method that most files have, and those files. The others fail."""
    methods = [result.method for result in results.values() if isinstance(result, _Found)]
    method, found = mode(methods or BEST.values()), {}
    for file, result in results.items():
        if isinstance(result, HeatprintError):
            batch.fail(file, str(result))
        elif result.method != method:
            batch.fail(file, f"not a {method_named(method).kind} capture, as the others are")
        else:
            found[file] = result
    return method, found


def _by_person(found: dict[str, _Found], owners: dict[str, str]) -> dict[str, list[Features]]:
    references: dict[str, list[Features]] = {}
    for file, each in found.items():
        if not isinstance(each.features, Unsuitable):
            references.setdefault(owners[file], []).append(each.features)
    return references


def _advise(gallery: Gallery, references: dict[str, list[Features]]) -> None:
    """One line for each piece of advice, however many people it is for."""
    advised_people = defaultdict(list)
    for person, own in references.items():
        if advice := gallery.model.method.enrollment_advice(own):
            advised_people[advice].append(person)
    for advice, names in advised_people.items():
        more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
        warn(f"{', '.join(names[:_MOST_NAMED])}{more}: {advice}")


def _report(as_json: bool, file: str, person: str, features: Features | Unsuitable) -> None:
    reason = features.reason if isinstance(features, Unsuitable) else None
    outcome = "unsuitable" if reason else "enrolled"
    if reason or as_json:
        line = {"file": file, "person": person, "outcome": outcome, "reason": reason}
        emit(as_json, line, advised(f"{file}: {outcome} ({reason})", reason))
