"""Examining a case's exhibits. The result holds no time or path, so a rerun is identical."""

from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from heatprint import __version__
from heatprint.errors import HeatprintError
from heatprint.gallery import Gallery
from heatprint.recognition.captures import Unsuitable
from heatprint.recognition.scores import Score, ScoreBasis
from heatprint_edge.kit.case import Case
from heatprint_edge.kit.comparison import OutlineComparison, compare
from heatprint_edge.kit.custody import CustodyEntry, Setting
from heatprint_edge.kit.fading import AgeInterval
from heatprint_edge.kit.galleries import Provenance, open_gallery
from heatprint_edge.kit.likelihood import Ratios
from heatprint_edge.kit.observation import Observation, for_each_exhibit, observe
from heatprint_edge.kit.paperwork import Exhibit, Particulars
from heatprint_edge.kit.quality import Quality
from heatprint_edge.kit.validation import Validation, validate

REASONS = {
    "surface_holds_no_print": "this surface holds no print, and whatever shows on it is reflected",
    "no_hand": "no print stands out from the surface",
    "no_fingers": "something warm shows, but no open hand with enough fingers to compare",
    "fingers_together": "the fingers lie too close together to be measured",
    "cut_off": "too much of the hand lies outside the picture",
    "low_contrast": "too little of the edge stands out from the surface",
    "too_small": "the print covers too few pixels",
    "unreadable": "the file holds no frame that can be read",
}


class Candidate(msgspec.Struct, frozen=True):
    """One line of a ranking. Only the first can make the outcome `candidate`."""

    person: str
    score: float
    score_basis: ScoreBasis
    likelihood_ratio: float | None


class ExhibitFinding(msgspec.Struct, frozen=True):
    """What one exhibit showed, under the particulars that it had when it was examined."""

    exhibit: Exhibit
    outcome: Literal["candidate", "nobody", "unsuitable"]
    reason: str | None = None
    candidates: list[Candidate] = []
    prints: int = 0  # this and the rest, but for `comparison`, are as in `Observation`
    quality: Quality | None = None
    age: AgeInterval | str | None = None
    comparison: OutlineComparison | None = None
    damaged_frames: int = 0
    warnings: tuple[str, ...] = ()


class Examination(msgspec.Struct, frozen=True):
    """One run over all of a case's exhibits, as it is stored in results/."""

    format: Literal[1]
    version: str
    gallery: Provenance
    needed_score: float
    validation: Validation | None
    findings: list[ExhibitFinding]


class ExaminationRequest(msgspec.Struct, frozen=True):
    """The options of `kit examine`."""

    gallery: Path
    top: int = 5
    particulars: Particulars = Particulars()
    validation: Path | None = None
    validation_mm_per_pixel: float | None = None


def examine(case: Case, request: ExaminationRequest) -> tuple[Examination, CustodyEntry]:
    """Rank the gallery against each exhibit, and keep the result in the case."""
    case.require_intact()
    if not (exhibits := case.paperwork().exhibits(request.particulars)):
        raise HeatprintError("the case holds no exhibit: use `kit capture` or `kit add`")
    gallery, provenance = open_gallery(request.gallery)
    validation = None
    if request.validation:
        validation = validate(request.validation, gallery.model, request.validation_mm_per_pixel)
    work = partial(observe, gallery.model.method)
    observations = for_each_exhibit("Examining", work, case.folder, exhibits)
    findings = [
        _finding(exhibit, seen, gallery, request.top, validation)
        for exhibit, seen in zip(exhibits, observations, strict=True)
    ]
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


class StandingResults(NamedTuple):
    """What is left of the latest examination, given the notes and withdrawals that came after."""

    examination: Examination | None
    findings: dict[str, ExhibitFinding]  # those that still hold, by file
    outdated: dict[str, list[str]]  # the others, by file: the particulars that have changed


def standing(case: Case) -> StandingResults:
    """The only way to a stored result, so that nothing can rest on one that is outdated."""
    found, paperwork = StandingResults(_last_examination(case), {}, {}), case.paperwork()
    entries = case.entries("examine")
    for finding in found.examination.findings if found.examination else []:
        if (file := finding.exhibit.file) in paperwork.withdrawals:
            continue
        if changed := paperwork.outdated(finding.exhibit, entries[-1]):
            found.outdated[file] = changed
        else:
            found.findings[file] = finding
    return found


def _last_examination(case: Case) -> Examination | None:
    for entry in case.entries("examine")[-1:]:
        try:
            data = (case.folder / str(entry.file)).read_bytes()
            return msgspec.json.decode(data, type=Examination)
        except msgspec.DecodeError as error:
            raise HeatprintError(f"{entry.file} is in another format: examine again") from error
    return None


def _finding(
    exhibit: Exhibit, seen: Observation, gallery: Gallery, top: int, validation: Validation | None
) -> ExhibitFinding:
    # Frames from a socket cannot be told from an emulator's.
    real = exhibit.origin in ("camera", "file") and not gallery.simulated
    ratios = validation.ratios if validation and real else None
    found = gallery.search(seen.probe, top)
    comparison = None
    if not isinstance(seen.probe, Unsuitable):
        comparison = compare(seen.probe, gallery.templates[found.candidates[0][0]])
    return ExhibitFinding(
        exhibit,
        found.outcome,
        found.reason,
        candidates=[_candidate(person, score, ratios) for person, score in found.candidates],
        prints=seen.prints,
        quality=seen.quality,
        age=seen.age,
        comparison=comparison,
        damaged_frames=seen.damaged_frames,
        warnings=seen.warnings,
    )


def _candidate(person: str, score: Score, ratios: Ratios | None) -> Candidate:
    ratio = ratios.of(score.points) if ratios else None
    return Candidate(person, round(score.points, 2), score.basis, ratio)
