"""A finding on the command line, for a script and for a person."""

from heatprint_edge.kit.examination import REASONS, Candidate, Finding
from heatprint_edge.kit.fading import Age


def summarise(finding: Finding, needed_score: float) -> tuple[dict[str, object], str]:
    record: dict[str, object] = {
        "file": finding.exhibit.file,
        "origin": finding.exhibit.origin,
        "outcome": finding.outcome,
        "reason": finding.reason,
        "candidates": finding.candidates,
        "quality": finding.quality,
        "age": finding.age if isinstance(finding.age, Age) else None,
    }
    return record, "\n".join(_lines(finding, needed_score))


def _lines(finding: Finding, needed_score: float) -> list[str]:
    exhibit, quality, age = finding.exhibit, finding.quality, finding.age
    title = f"{exhibit.file}{' (simulated)' * (exhibit.origin == 'simulated')}: {finding.outcome}"
    if not quality:
        return [f"{title}: {REASONS.get(str(finding.reason), finding.reason)}"]
    return [
        f"{title} (a candidate needs {needed_score:.1f})",
        *(_ranked(rank, candidate) for rank, candidate in enumerate(finding.candidates, 1)),
        f"  Quality: {', '.join([quality.grade, *quality.remarks])}",
        f"  Age: {age.low_s} to {age.high_s} s" if isinstance(age, Age) else f"  No age: {age}",
    ]


def _ranked(rank: int, candidate: Candidate) -> str:
    ratio = candidate.likelihood_ratio
    line = f"  {rank}. {candidate.score:5.1f}  {candidate.person}"
    return f"{line} (likelihood ratio {ratio:g})" if ratio else line
