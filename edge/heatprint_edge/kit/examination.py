"""Examining a case's exhibits. The result holds no time or path, so a rerun is identical."""

from pathlib import Path
from typing import Literal

import msgspec

from heatprint import __version__
from heatprint.camera.hands import find_hands
from heatprint.camera.surfaces import SURFACES
from heatprint.captures import Unsuitable
from heatprint.errors import HeatprintError
from heatprint.gallery import Gallery
from heatprint.model import extract
from heatprint.scale import Score, ScoreBasis
from heatprint_edge.kit.case import Case, Exhibit, Particulars
from heatprint_edge.kit.comparison import Comparison, compare
from heatprint_edge.kit.custody import Entry, Setting
from heatprint_edge.kit.fading import Age, age_of
from heatprint_edge.kit.galleries import Provenance, open_gallery
from heatprint_edge.kit.likelihood import Ratios
from heatprint_edge.kit.quality import Quality, quality_of
from heatprint_edge.kit.sources import read_footage
from heatprint_edge.kit.validation import Validation, validate

REASONS = {
    "surface_holds_no_print": "this surface holds no print, and whatever shows on it is reflected",
    "no_hand": "no print stands out from the surface",
    "no_fingers": "something warm shows, but too few fingers of an open hand",
    "too_small": "the print covers too few pixels",
    "unreadable": "the file holds no frame that can be read",
}


class Candidate(msgspec.Struct, frozen=True):
    person: str
    score: float
    score_basis: ScoreBasis
    likelihood_ratio: float | None


class Finding(msgspec.Struct, frozen=True):
    exhibit: Exhibit
    outcome: Literal["candidate", "nobody", "unsuitable"]
    reason: str | None = None
    candidates: list[Candidate] = []
    prints: int = 0  # of several, the largest is examined
    quality: Quality | None = None
    age: Age | str | None = None  # a text says why there is no interval
    comparison: Comparison | None = None


class Examination(msgspec.Struct, frozen=True):
    format: Literal[1]
    version: str
    gallery: Provenance
    needed_score: float
    validation: Validation | None
    findings: list[Finding]


class Request(msgspec.Struct, frozen=True):
    gallery: Path
    top: int = 5
    particulars: Particulars = Particulars()
    validation: Path | None = None
    validation_mm_per_pixel: float | None = None


def examine(case: Case, request: Request) -> tuple[Examination, Entry]:
    case.require_intact()
    if not (exhibits := case.exhibits(request.particulars)):
        raise HeatprintError("the case holds nothing yet: use `kit capture` or `kit add`")
    gallery, provenance = open_gallery(request.gallery)
    validation = None
    if request.validation:
        validation = validate(request.validation, gallery.model, request.validation_mm_per_pixel)
    findings = [_finding(case, each, gallery, request.top, validation) for each in exhibits]
    needed = round(gallery.needed_score, 2)
    examination = Examination(1, __version__, provenance, needed, validation, findings)
    settings: dict[str, Setting] = {
        "gallery": str(request.gallery.resolve()),
        "gallery_sha256": provenance.sha256,
        "top": request.top,
        "validation": str(request.validation.resolve()) if request.validation else None,
        "validation_mm_per_pixel": request.validation_mm_per_pixel,
        **request.particulars.given(),
    }
    data = msgspec.json.encode(examination)
    return examination, case.keep("examine", settings, "results/examination.json", data)


def last_examination(case: Case) -> Examination | None:
    for entry in case.entries("examine")[-1:]:
        try:
            data = (case.folder / str(entry.file)).read_bytes()
            return msgspec.json.decode(data, type=Examination)
        except msgspec.DecodeError as error:
            raise HeatprintError(f"{entry.file} is in another format: examine again") from error
    return None


def _finding(
    case: Case, exhibit: Exhibit, gallery: Gallery, top: int, validation: Validation | None
) -> Finding:
    surface = exhibit.particulars.surface
    if surface in SURFACES and not SURFACES[surface].lifetime_s:
        return Finding(exhibit, "unsuitable", "surface_holds_no_print")
    try:
        footage = read_footage(case.folder / exhibit.file, exhibit.particulars)
    except HeatprintError:
        return Finding(exhibit, "unsuitable", "unreadable")
    if isinstance(probe := extract(gallery.model.method, footage), Unsuitable):
        return Finding(exhibit, "unsuitable", probe.reason)
    if not (hands := find_hands(footage)):  # the paper's method takes any warm shape for a hand
        return Finding(exhibit, "unsuitable", "no_fingers")
    # Frames from a socket cannot be told from an emulator's.
    real = exhibit.origin in ("camera", "file") and not gallery.simulated
    ratios = validation.ratios if validation and real else None
    found = gallery.search(probe, top)
    return Finding(
        exhibit,
        found.outcome,
        found.reason,
        candidates=[_candidate(person, score, ratios) for person, score in found.candidates],
        prints=len(hands),
        quality=quality_of(hands[0]),
        age=age_of(footage, surface),
        comparison=compare(probe, gallery.templates[found.candidates[0][0]]),
    )


def _candidate(person: str, score: Score, ratios: Ratios | None) -> Candidate:
    ratio = ratios.of(score.points) if ratios else None
    return Candidate(person, round(score.points, 2), score.basis, ratio)
