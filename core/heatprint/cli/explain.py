"""`heatprint explain`."""

from pathlib import Path
from typing import Any

import click

from heatprint.cli.output import emit, json_option
from heatprint.cli.probing import gallery_option, open_gallery, threshold_option
from heatprint.cli.reading import read_and_warn, reading_options
from heatprint.errors import HeatprintError
from heatprint.explanation import explain as explained
from heatprint.explanation.picture import is_explanation
from heatprint.support.disk import check_replaceable, write_private


@click.command()
@gallery_option(exists=True)
@click.option("--as", "person", required=True, metavar="PERSON", help="The claim.")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    default="explanation.png",
    show_default=True,
    help="Where to write the picture.",
)
@threshold_option
@reading_options
@json_option
@click.argument("file")
def explain(
    path: Path, person: str, out: Path, threshold: float, as_json: bool, file: str, **reading: Any
) -> None:
    """Show why FILE is accepted or refused as a person, and what to do about it."""
    gallery = open_gallery(path)
    template = gallery.template_of(person)
    check_replaceable(out, "an explanation", is_explanation)
    try:
        capture = read_and_warn(file, **reading)
        verdict, sentences, png = explained(gallery.model, capture, [template], threshold)
    except HeatprintError as error:
        raise HeatprintError(f"{file}: {error}") from error
    out.parent.mkdir(parents=True, exist_ok=True)
    write_private(out, png)
    line = {
        "file": file,
        "person": person,
        "outcome": "accept" if verdict.accepted else "reject",
        "reason": verdict.reason,
        "sentences": sentences,
        "picture": str(out),
    }
    emit(as_json, line, "\n".join([*sentences, f"Picture: {out}"]))
