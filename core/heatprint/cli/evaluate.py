"""`heatprint evaluate`."""

from pathlib import Path
from typing import Any

import click

from heatprint.cli.output import emit, json_option, say, warn
from heatprint.cli.probing import threshold_option
from heatprint.cli.progress import progress
from heatprint.cli.reading import reading_options
from heatprint.errors import HeatprintError


@click.command()
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the report and the scores.  [default: STUDY-report]",
)
@click.option(
    "--draws",
    type=click.IntRange(1, 1000),
    default=100,
    show_default=True,
    help="For the plate: how often to draw 25 people.",
)
@click.option("--seed", type=click.IntRange(0), default=0, help="Picks the draws.")
@threshold_option
@reading_options
@json_option
@click.argument("study", type=click.Path(exists=True, file_okay=False, path_type=Path))
def evaluate(study: Path, out: Path | None, as_json: bool, **options: Any) -> None:
    """Measure a door on STUDY/<person>/<visit>/FILE, and run the papers' protocols."""
    from heatprint.evaluation.door_report import door_text
    from heatprint.evaluation.report import check_folder, write_report
    from heatprint.evaluation.run import evaluate_study
    from heatprint.evaluation.summary import failures, left_out, lines

    study = study.resolve()
    out = out or Path(f"{study}-report")
    if out.resolve().is_relative_to(study):
        raise HeatprintError(f"{out} is inside the study, where it would be taken for a person")
    check_folder(out)
    is_new = not out.exists()
    out.mkdir(parents=True, exist_ok=True)  # before the work, in case it cannot be made
    try:
        evaluation = evaluate_study(study, progress=progress, **options)
        write_report(out, evaluation, study.name)
    finally:
        if is_new and not any(out.iterdir()):
            out.rmdir()
    for entry, sample in zip(evaluation.entries, evaluation.samples, strict=True):
        for warning in sample.warnings:
            warn(f"{entry.file}: {warning}")
    for file, reason in left_out(evaluation).items():
        warn(f"{file}: left out ({reason})")
    for (file, reason), methods in failures(evaluation).items():
        warn(f"{file}: {reason} ({', '.join(methods)})")
    width = max(len(result.protocol.name) for result in evaluation.results)
    for line in lines(evaluation):
        emit(as_json, line, _text(line, width))
    if not evaluation.door:
        warn("No door was measured, since no first visit shows a bare hand that may be enrolled.")
    elif not as_json:
        say("\n" + door_text(evaluation.door, evaluation.simulated))
    warn(f"Report: {out / 'report.html'}")


def _text(line: dict[str, Any], width: int) -> str:
    title = f"{line['protocol']:{width}}  {line['method']:10}"
    if line["not_run"]:
        return f"{title}  not run: {line['not_run']}"
    low, high = line["eer_interval"]
    return (
        f"{title}  accuracy {line['accuracy']:7.2%}"
        f"  rank 1 {line['rank_1']:7.2%}  EER {line['eer']:6.2%} ({low:.2%} to {high:.2%})"
        f"  failed {line['failed_tries']} of {line['tries']}"
        + ("  simulated" if line["simulated"] else "")
    )
