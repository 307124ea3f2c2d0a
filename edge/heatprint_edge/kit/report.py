"""The report: one HTML file that needs nothing else, and prints."""

from base64 import b64encode
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from heatprint import __version__
from heatprint.camera.hands import find_hands
from heatprint.camera.stages import Stage
from heatprint.camera.surfaces import SURFACES
from heatprint.captures import Footage
from heatprint.disk import write_private
from heatprint.drawing import draw_stages
from heatprint.errors import HeatprintError
from heatprint_edge.kit.case import REPORT, Case, Exhibit
from heatprint_edge.kit.comparison import Comparison
from heatprint_edge.kit.examination import REASONS, Finding, last_examination
from heatprint_edge.kit.rendering import render
from heatprint_edge.kit.sources import read_footage


class _Section(NamedTuple):
    exhibit: Exhibit
    finding: Finding | None  # None for what was added after the examination
    footage: Footage | None
    stages_png: str | None
    view_box: str | None


def write_report(case: Case) -> Path:
    """Each report is kept and logged. A copy of the latest has a name that is easy to find."""
    case.require_intact()
    examination = last_examination(case)
    findings = {each.exhibit.file: each for each in examination.findings} if examination else {}
    html = render(
        "report.html",
        case=case.name,
        examiner=case.particulars(*(e.settings for e in case.entries("examine")[-1:])).examiner,
        written_utc=datetime.now(UTC),
        version=__version__,
        examination=examination,
        sections=[_section(case, each, findings.get(each.file)) for each in case.exhibits()],
        entries=case.entries(),
        reasons=REASONS,
        surfaces=SURFACES,
    )
    (case.folder / REPORT).unlink(missing_ok=True)
    case.keep("report", {}, f"results/{REPORT}", html)
    write_private(case.folder / REPORT, html)
    return case.folder / REPORT


def _section(case: Case, exhibit: Exhibit, finding: Finding | None) -> _Section:
    exhibit = finding.exhibit if finding else exhibit
    try:
        footage = read_footage(case.folder / exhibit.file, exhibit.particulars)
    except HeatprintError:
        return _Section(exhibit, finding, None, None, None)
    stages = [Stage("original, first frame", footage.frames[0])]
    find_hands(footage, stages.append)
    png = draw_stages([("", stages[:3]), ("", stages[3:])] if stages[3:] else [("", stages)])
    view_box = _view_box(finding.comparison) if finding and finding.comparison else None
    return _Section(exhibit, finding, footage, b64encode(png).decode(), view_box)


def _view_box(comparison: Comparison) -> str:
    points = np.array(comparison.probe + comparison.reference)
    size = np.ptp(points, axis=0)
    return " ".join(f"{value:.3f}" for value in (*(points.min(axis=0) - size / 30), *size * 1.067))
