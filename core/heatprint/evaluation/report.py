"""An evaluation on disk: every score, every try at the door, the figures, and the page."""

import codecs
import csv
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np

from heatprint.evaluation import door_report
from heatprint.evaluation.page import report_page
from heatprint.evaluation.run import Evaluation, Result
from heatprint.evaluation.summary import lines
from heatprint.support.disk import check_replaceable, replacing, write_private
from heatprint.support.tables import as_text

_MARKS = {  # near the start of each file, and of no other that is likely to have its name
    "scores.csv": b"protocol,method,draw,",
    "door.csv": b"role,file,person,claimed,",
    "figures.jsonl": b'{"protocol":',
    "report.html": b"<title>Evaluation of ",
}


def check_folder(folder: Path) -> None:
    """Refuse a folder in which the report would replace anything but an earlier evaluation."""
    for name, mark in _MARKS.items():
        check_replaceable(folder / name, "an evaluation's", partial(_holds, mark))


def _holds(mark: bytes, head: bytes) -> bool:
    return mark in head


def write_report(folder: Path, evaluation: Evaluation, title: str) -> None:
    """Write scores.csv, door.csv, figures.jsonl and report.html into the folder."""
    check_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / "scores.csv") as file:
        _write_scores(file, evaluation)
    with replacing(folder / "door.csv") as file:
        tries = door_report.try_rows(evaluation.door) if evaluation.door else ()
        _table(file, door_report.TRY_COLUMNS).writerows(tries)
    write_private(folder / "figures.jsonl", msgspec.json.Encoder().encode_lines(lines(evaluation)))
    write_private(folder / "report.html", report_page(evaluation, title).encode("utf-8", "replace"))


def _table(file: BinaryIO, titles: list[str]) -> Any:
    table = csv.writer(codecs.getwriter("utf-8")(file, "replace"))
    table.writerow(titles)
    return table


def _write_scores(file: BinaryIO, evaluation: Evaluation) -> None:
    titles = ["protocol", "method", "draw", "file", "person", "claimed", "distance", "named"]
    table = _table(file, titles)
    people = [*map(as_text, evaluation.people), ""]
    names = [as_text(entry.file) for entry in evaluation.entries]
    for result in evaluation.results:
        table.writerows(_score_rows(result, names, people))


def _score_rows(result: Result, names: list[str], people: list[str]) -> Iterator[list[object]]:
    for draw, probe, owner, named, distances in zip(*result.scores, strict=True):
        start = result.protocol.name, result.method.name, int(draw), names[probe], people[owner]
        claims = np.flatnonzero(~np.isnan(distances))
        for claimed, distance in zip(claims.tolist(), distances[claims].tolist(), strict=True):
            shown = "" if distance == np.inf else f"{distance:.9g}"
            yield [*start, people[claimed], shown, people[named]]
