"""`heatprint identify`."""

from pathlib import Path
from typing import Any

import click

from heatprint.cli.output import emit, json_option
from heatprint.cli.probing import FileBatch, files_argument, gallery_option, open_gallery
from heatprint.cli.reading import read_and_warn, reading_options
from heatprint.gallery import Identification
from heatprint.recognition.advice import advised


@click.command()
@gallery_option(exists=True)
@click.option("--top", type=click.IntRange(1), default=5, help="How many people to list (5).")
@reading_options
@json_option
@files_argument
def identify(path: Path, top: int, as_json: bool, files: tuple[str, ...], **reading: Any) -> None:
    """Rank the people whom each file may show."""
    gallery, batch = open_gallery(path), FileBatch(as_json)

    def search(file: str) -> Identification:
        return gallery.identify(read_and_warn(file, **reading), top)

    for file, found in batch.each(files, search):
        candidates = [
            {"person": person, "score": round(score.points, 4), "score_basis": score.basis}
            for person, score in found.candidates
        ]
        line = {"file": file, "outcome": found.outcome, "reason": found.reason}
        emit(as_json, line | {"candidates": candidates}, _text(file, found, gallery.needed_score))
    if batch.failed:
        raise SystemExit(2)


def _text(file: str, found: Identification, needed: float) -> str:
    if found.outcome == "unsuitable":
        return advised(f"{file}: unsuitable ({found.reason})", found.reason)
    rows = [f"  {score.points:5.1f}  {person}" for person, score in found.candidates]
    return "\n".join([f"{file}: {found.outcome} (a candidate scores {needed:.1f} or more)", *rows])
