"""`heatprint verify`."""

from pathlib import Path
from typing import Any

import click

from heatprint.cli.output import emit, json_option
from heatprint.cli.probing import (
    FileBatch,
    files_argument,
    gallery_option,
    open_gallery,
    threshold_option,
)
from heatprint.cli.reading import read_and_warn, reading_options
from heatprint.errors import HeatprintError
from heatprint.gallery import Verification
from heatprint.recognition.advice import advised
from heatprint.recognition.attempt import Verdict


@click.command()
@gallery_option(exists=True)
@click.option(
    "--as", "people", multiple=True, required=True, metavar="PERSON", help="A claim. May repeat."
)
@threshold_option
@reading_options
@json_option
@files_argument
def verify(
    path: Path,
    people: tuple[str, ...],
    threshold: float,
    as_json: bool,
    files: tuple[str, ...],
    **reading: Any,
) -> None:
    """Check each file against each claimed person. Exits with 1 if any is rejected."""
    gallery, batch, rejected = open_gallery(path), FileBatch(as_json), False
    if unknown := [person for person in people if person not in gallery]:
        raise HeatprintError(f"{path} has nobody named {', '.join(map(repr, unknown))}")

    def check(file: str) -> list[Verification]:
        return gallery.verify_each(people, read_and_warn(file, **reading), threshold)

    for file, verdicts in batch.each(files, check):
        for person, verdict in zip(people, verdicts, strict=True):
            _report(as_json, file, person, verdict)
            rejected |= not verdict.accepted
    raise SystemExit(2 if batch.failed else int(rejected))


def _report(as_json: bool, file: str, person: str, verdict: Verdict) -> None:
    outcome, score = "accept" if verdict.accepted else "reject", verdict.score
    margin = verdict.liveness_margin
    line = {
        "file": file,
        "person": person,
        "outcome": outcome,
        "reason": verdict.reason,
        "score": round(score.points, 4) if score else None,
        "score_basis": score.basis if score else "prior",
        "liveness": verdict.liveness,
        "liveness_margin": None if margin is None else round(margin, 4),
        "liveness_checks": {name: round(n, 4) for name, n in verdict.liveness_checks.items()},
    }
    details = [
        verdict.reason,
        f"score {score.points:.1f}" if score else None,
        f"liveness {verdict.liveness}",
    ]
    text = f"{file} as {person}: {outcome} ({', '.join(filter(None, details))})"
    emit(as_json, line, advised(text, verdict.reason))
