"""The report: one HTML file that needs nothing else, and prints."""

from base64 import b64encode
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from heatprint import __version__
from heatprint.camera.hands import find_hands
from heatprint.camera.stages import Stage
from heatprint.camera.surfaces import SURFACES
from heatprint.errors import HeatprintError
from heatprint.support.disk import check_replaceable, write_private
from heatprint_edge.kit.case import REPORT, Case
from heatprint_edge.kit.comparison import OutlineComparison
from heatprint_edge.kit.examination import REASONS, ExhibitFinding, standing
from heatprint_edge.kit.observation import for_each_exhibit
from heatprint_edge.kit.paperwork import Exhibit, Particulars
from heatprint_edge.kit.sources import read_footage
from heatprint_edge.pages.pictures import false_colour_png
from heatprint_edge.pages.rendering import render

_MARGIN_SHARE = 1 / 30  # of the outlines' size, on each side of their drawing


class _Source(NamedTuple):
    """What is told of an exhibit's frames, which are too large to keep for a whole case."""

    shape: tuple[int, ...]
    range_c: tuple[float, float] | None
    mm_per_pixel: float | None


class _Picture(NamedTuple):
    name: str
    png_base64: str
    shape: tuple[int, ...]
    curves: str  # as the data of an SVG path
    marks: Mapping[str, tuple[float, float]]


class _Drawing(NamedTuple):
    """A comparison of two outlines, as the data of SVG paths."""

    view_box: str
    moves: str
    probe: str
    reference: str


class _Section(NamedTuple):
    """One exhibit's sheet."""

    exhibit: Exhibit
    finding: ExhibitFinding | None  # None if it has not been examined as it now stands
    source: _Source | None
    pictures: list[_Picture]
    drawing: _Drawing | None


def write_report(case: Case, author: str | None = None) -> Path:
    """Each report is kept and logged. A copy of the latest has a name that is easy to find."""
    problems, paperwork = case.require_intact(), case.paperwork()
    if not case.entries("report"):  # after the first, the check above knows the file by its hash
        check_replaceable(case.folder / REPORT, "a report of this case", lambda _: False)
    examination, findings, outdated = standing(case)
    html = render(
        "heatprint_edge.kit",
        "report.html",
        case=case.name,
        paperwork=paperwork,
        examiner=paperwork.examiner_of(case.entries("examine")[-1]) if examination else None,
        author=author or paperwork.particulars().examiner,
        written_utc=datetime.now(UTC),
        version=__version__,
        examination=examination,
        outdated=outdated,
        problems=problems,
        sections=_sections(case, paperwork.exhibits(), findings),
        entries=case.entries(),
        notes=[each.settings for each in case.entries("note") if each.settings.get("text")],
        reasons=REASONS,
        surfaces=SURFACES,
    )
    (case.folder / REPORT).unlink(missing_ok=True)
    case.keep("report", {}, f"results/{REPORT}", html)
    write_private(case.folder / REPORT, html)
    return case.folder / REPORT


def _sections(
    case: Case, exhibits: list[Exhibit], findings: Mapping[str, ExhibitFinding]
) -> list[_Section]:
    """An exhibit that has a finding is shown with the particulars that it was examined under."""
    exhibits = [findings[each.file].exhibit if each.file in findings else each for each in exhibits]
    sections = []
    views = for_each_exhibit("Drawing", _view, case.folder, exhibits)
    for exhibit, (source, pictures) in zip(exhibits, views, strict=True):
        finding = findings.get(exhibit.file)
        drawing = _drawing(finding.comparison) if finding and finding.comparison else None
        sections.append(_Section(exhibit, finding, source, pictures, drawing))
    return sections


def _view(path: Path, particulars: Particulars) -> tuple[_Source | None, list[_Picture]]:
    try:
        footage = read_footage(path, particulars)
    except HeatprintError:
        return None, []
    first = footage.frames[0]
    range_c = (np.nanmin(first), np.nanmax(first)) if footage.radiometric else None
    stages = [Stage("original, first frame", first)]
    find_hands(footage, stages.append)
    return _Source(footage.frames.shape, range_c, footage.mm_per_pixel), list(map(_picture, stages))


def _picture(stage: Stage) -> _Picture:
    assert stage.image is not None
    png_base64 = b64encode(false_colour_png(stage.image)).decode()
    curves = _lines(curve.astype(float).round(1).tolist() for curve in stage.curves)
    return _Picture(stage.name, png_base64, stage.image.shape, curves, stage.marks)


def _drawing(comparison: OutlineComparison) -> _Drawing:
    probe, reference = comparison.probe, comparison.reference
    size = np.ptp(probe + reference, axis=0)
    corner = np.min(probe + reference, axis=0) - _MARGIN_SHARE * size
    view_box = " ".join(f"{value:.3f}" for value in (*corner, *size * (1 + 2 * _MARGIN_SHARE)))
    moves = _lines((probe[source], reference[sink]) for source, sink in comparison.moves)
    return _Drawing(view_box, moves, _lines([probe]), _lines([reference]))


def _lines(curves: Iterable[Iterable[tuple[float, float]]]) -> str:
    return "".join("M" + "L".join(f"{x},{y}" for x, y in curve) for curve in curves)
