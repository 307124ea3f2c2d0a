"""`heatprint kit`. A command loads only what it needs, because a print is fading meanwhile."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from heatprint.camera.surfaces import SURFACES
from heatprint.cli.output import emit, json_option, say, warn
from heatprint.cli.reading import counts_option, plausible, scale_option, unit_option
from heatprint.errors import HeatprintError
from heatprint.support.disk import check_replaceable
from heatprint_edge.kit.case import LOG, Case, sha256_of
from heatprint_edge.kit.custody import CustodyEntry
from heatprint_edge.kit.paperwork import Particulars

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_case = click.argument("folder", metavar="CASE", type=click.Path(file_okay=False, path_type=Path))


def _particulars(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that describe a case, and pass them on as `particulars`."""

    @click.option("--examiner", help="Who takes this step.")
    @click.option("--surface", type=click.Choice([*SURFACES, "other"], case_sensitive=False))
    @scale_option
    @counts_option
    @unit_option
    @functools.wraps(command)
    def gathering(**options: Any) -> None:
        given = Particulars(*(options.pop(name) for name in Particulars.__struct_fields__))
        command(particulars=given, **options)

    return gathering


def _open(folder: Path, examiner: str | None = None) -> Case:
    case = Case(folder, examiner)
    for file in case.recover():
        warn(f"{file} was interrupted. What reached the disk is now hashed and logged.")
    return case


def _open_or_create(folder: Path, examiner: str | None) -> Case:
    exists = (folder / LOG).exists()
    return _open(folder, examiner) if exists else Case.create(folder, Particulars(examiner))


def _saved(entry: CustodyEntry) -> str:
    return f"Saved {entry.file}, SHA-256 {entry.sha256}"


def _announce(entry: CustodyEntry) -> None:
    if entry.file:
        say(_saved(entry))
    if fault := entry.settings.get("camera_fault"):
        warn(f"Frames are missing from it: {fault}")
    say(f"Custody head {entry.hash}")


def _warn_if_outdated(case: Case) -> None:
    if case.entries("examine"):
        from heatprint_edge.kit.examination import standing

        for file in standing(case).outdated:
            warn(f"The result for {file} no longer holds: examine and report again.")


@click.group()
def kit() -> None:
    """Record and examine prints at a scene, offline. A case is a folder.

    Start with `capture`: it opens the case itself, and the paperwork can wait for `note`.
    """


@kit.command()
@_case
@_particulars
def new(folder: Path, particulars: Particulars) -> None:
    """Open an empty case."""
    _announce(Case.create(folder, particulars).entries()[-1])


@kit.command()
@_case
@click.argument("text", required=False)
@click.option("--exhibit", type=int, metavar="NUMBER", help="Of this exhibit, not the whole case.")
@_particulars
def note(folder: Path, text: str | None, exhibit: int | None, particulars: Particulars) -> None:
    """Log a remark, or set the examiner, surface or scale."""
    if not text and not particulars.given():
        raise click.UsageError("give a remark, or one of the options")
    case = _open(folder, particulars.examiner)
    about = {} if exhibit is None else {"exhibit": case.paperwork().exhibit_file(exhibit)}
    _announce(case.log("note", {"text": text, **about, **particulars.given()}))
    _warn_if_outdated(case)


@kit.command()
@_case
@click.argument("reason")
@click.option("--exhibit", type=int, metavar="NUMBER", required=True)
@click.option("--examiner", help="Who takes this step.")
def withdraw(folder: Path, reason: str, exhibit: int, examiner: str | None) -> None:
    """Leave an exhibit out of examinations and reports. Its file and its entries stay."""
    if not reason.strip():
        raise click.UsageError("give the reason, which the report will show")
    case = _open(folder, examiner)
    file = case.paperwork().exhibit_file(exhibit)
    _announce(case.log("withdraw", {"exhibit": file, "text": reason}))
    if case.entries("report"):
        warn("The latest report still shows it: run `heatprint kit report` again.")


@kit.command()
@_case
@click.option("--source", help='A camera\'s device, a file to replay, or "simulated".')
@click.option("--seconds", type=click.FloatRange(0.1, 180), help="Record this long, then end.")
@click.option("--flat-field", type=_FILE, help="From `heatprint kit calibrate`.")
@click.option("--port", type=click.IntRange(0, 65_535), default=0, help="The page's port.")
@_particulars
def capture(
    folder: Path,
    source: str | None,
    seconds: float | None,
    flat_field: Path | None,
    port: int,
    particulars: Particulars,
) -> None:
    """Record at once, and serve a page with the live view. Ctrl-C ends it."""
    from heatprint_edge.kit.capturing import capture_with_page
    from heatprint_edge.kit.recorder import Recorder
    from heatprint_edge.kit.sources import open_source

    frames = open_source(source, particulars, flat_field)
    flat_field_sha256 = sha256_of(flat_field) if flat_field else None
    settings = {"source": source, "flat_field_sha256": flat_field_sha256, **particulars.given()}
    case = _open_or_create(folder, particulars.examiner)
    recorder = Recorder(case, frames, settings, seconds, _announce)
    capture_with_page(recorder, port)


@kit.command()
@_case
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=Path)
@_particulars
def add(folder: Path, files: tuple[Path, ...], particulars: Particulars) -> None:
    """Copy files from another camera into the case, untouched."""
    if not (folder / LOG).exists():
        warn(f"Opening the new case {folder}")
    case, failed = _open_or_create(folder, particulars.examiner), False
    for file in files:
        try:
            say(_add(case, file, particulars))
        except HeatprintError as error:
            warn(f"{file}: {error}")
            failed = True
    say(f"Custody head {case.entries()[-1].hash}")
    _warn_if_outdated(case)
    if failed:
        raise SystemExit(2)


def _add(case: Case, file: Path, particulars: Particulars) -> str:
    from heatprint_edge.kit.adding import add_exhibit

    exhibit, entry, warnings = add_exhibit(case, file, particulars)
    for warning in warnings:
        warn(f"{file}: {warning}")
    if entry and entry.step == "add":
        return _saved(entry)
    return f"{file} is already {exhibit}{', and the new options are noted for it' if entry else ''}"


@kit.command()
@_case
@click.option("--gallery", type=_FILE, help="By default, the one that this case used last.")
@click.option("--top", type=click.IntRange(1, 100), default=5, show_default=True)
@click.option(
    "--validation",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Real captures, for likelihood ratios: <person>/reference/, and prints beside it.",
)
@click.option("--validation-mm-per-pixel", type=float, callback=plausible, help="Their scale.")
@_particulars
@json_option
def examine(folder: Path, gallery: Path | None, as_json: bool, **options: Any) -> None:
    """Rank the gallery's people against each exhibit."""
    from heatprint_edge.kit import examination
    from heatprint_edge.kit.summary import summarise

    case = _open(folder, options["particulars"].examiner)
    earlier = case.entries("examine")
    if not gallery and not earlier:
        raise click.UsageError("name the people to compare with: --gallery PATH")
    request = examination.ExaminationRequest(
        gallery or Path(str(earlier[-1].settings["gallery"])), **options
    )
    result, entry = examination.examine(case, request)
    if result.gallery.simulated:
        warn("The gallery holds simulated hands.")
    for finding in result.findings:
        emit(as_json, *summarise(finding, result.needed_score))
    same = [each.file for each in earlier if each.sha256 == entry.sha256]
    warn(f"Saved {entry.file}" + (f", the same as {same[-1]}" if same else ""))
    warn(f"Custody head {entry.hash}")


@kit.command()
@_case
@click.option("--examiner", help="Who takes this step.")
def report(folder: Path, examiner: str | None) -> None:
    """Write CASE/report.html, from the latest examination."""
    from heatprint_edge.kit.examination import standing
    from heatprint_edge.kit.report import write_report

    case = _open(folder, examiner)
    say(str(write_report(case, examiner)))
    _warn_if_outdated(case)
    if len(standing(case).findings) < len(case.paperwork().exhibits()):
        warn("Not every exhibit has been examined: run `heatprint kit examine`, and report again.")
    warn(f"Custody head {case.entries()[-1].hash}")


@kit.command()
@_case
@click.option("--head", help="A custody head noted earlier, or its first 16 digits or more.")
@json_option
def check(folder: Path, head: str | None, as_json: bool) -> None:
    """Check every file and the custody log. Exits with 1, naming what changed."""
    case = _open(folder)
    problems, hashes = case.problems(), [entry.hash for entry in case.entries()]
    if head is not None and len(head) < 16:
        raise click.UsageError("--head needs 16 digits or more")
    if head and not any(each.startswith(head.lower()) for each in hashes):
        problems.append(f"{LOG}: no entry has the head {head}, so the log was cut or rewritten")
    last = hashes[-1] if hashes else None
    text = "\n".join(problems) or f"Intact: {len(hashes)} entries. Custody head {last}"
    emit(as_json, {"intact": not problems, "problems": problems, "head": last}, text)
    if problems:
        raise SystemExit(1)


@kit.command("key")
@json_option
def show_key(as_json: bool) -> None:
    """Print this kit's public key, which a site needs to export a gallery for it."""
    from heatprint_edge.kit.galleries import own_key

    key = own_key()
    emit(as_json, {"kit_key": key}, key)


@kit.command()
@click.argument("key")
@click.option("--forget", is_flag=True, help="Stop trusting it.")
def trust(key: str, forget: bool) -> None:
    """Accept galleries signed by the host with this key."""
    from heatprint_edge.kit.galleries import set_trust

    set_trust(key, not forget)
    say(f"Galleries signed by this host are now {'refused' if forget else 'accepted'}.")


@kit.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--source", help="The camera's device, if there are several.")
def calibrate(file: Path, source: str | None) -> None:
    """Save the camera's flat field. Fill its view with a card at room temperature."""
    from heatprint.camera.calibration import is_flat_field
    from heatprint_edge.drivers.camera import calibrate_camera

    check_replaceable(file, "a flat field", is_flat_field)
    say(calibrate_camera(source, file))
