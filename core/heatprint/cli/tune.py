"""`heatprint tune`."""

from pathlib import Path
from typing import Any

import click

from heatprint.cli.output import emit, json_option
from heatprint.cli.probing import threshold_option
from heatprint.cli.progress import progress
from heatprint.cli.reading import reading_options
from heatprint.errors import BadInput
from heatprint.evaluation.study import Study, list_study
from heatprint.recognition.tuning import is_tuning
from heatprint.support.disk import check_replaceable, write_private
from heatprint.tuning.report import tuning_keys, tuning_text
from heatprint.tuning.trial import tune_study

_FILES_FOR_ALL_CORES = 100


@click.command()
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Where to write the tuning.  [default: STUDY.tuning]",
)
@threshold_option
@reading_options
@json_option
@click.argument("study", type=click.Path(exists=True, file_okay=False, path_type=Path))
def tune(study: Path, out: Path | None, threshold: float, as_json: bool, **reading: Any) -> None:
    """Fit the default method to STUDY. Exits with 1, and writes nothing, if that does not help."""
    study = study.resolve()
    out = out or Path(f"{study}.tuning")
    if out.resolve().is_relative_to(study):
        raise BadInput(f"{out} is inside the study, where it would be taken for a capture")
    check_replaceable(out, "a tuning", is_tuning)
    out.parent.mkdir(parents=True, exist_ok=True)  # before the work, in case it cannot be made
    files = list_study(study)
    result = tune_study(
        Study(study, files, **reading), threshold, progress, len(files) >= _FILES_FOR_ALL_CORES
    )
    written = None if result.objections else str(out)
    if written:
        write_private(out, result.tuning.to_bytes())
    emit(as_json, tuning_keys(result, written), tuning_text(result, written))
    raise SystemExit(0 if written else 1)
