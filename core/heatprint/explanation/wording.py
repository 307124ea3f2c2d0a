"""An explanation's sentences: the outcome, the match, the liveness check, and what to do."""

import math
from collections import defaultdict
from collections.abc import Sequence

from heatprint.recognition.advice import CAUSES, FAILED_CHECKS, advice_for, is_near_miss, meaning_of
from heatprint.recognition.attempt import Verdict
from heatprint.recognition.differences import Differences, Spot

NOTABLE_DEVIATIONS = 2.0
_MOST_PARTS = 2
_SECOND_PART_SHARE = 0.4  # of the first one's difference, for it to be named too
_MOST_CAUSES = 2
_ONLY_RULE_OUT = ("warming", "unevenness", "mottling")


def sentences(verdict: Verdict, differences: Differences, threshold: float) -> list[str]:
    if verdict.score is None:
        return [f"Refused. {meaning_of(verdict.reason)}", *advice_for(verdict.reason)]
    points = verdict.score.points
    matched, outcome = points >= threshold, outcome_of(verdict)
    # Rounded down, so that a near miss never reads as the threshold itself.
    match = f"with a score of {math.floor(points)} where {threshold:g} is needed"
    lines = [f"{outcome}. The hand {'matched' if matched else 'did not match'}, {match}."]
    if not matched:
        lines += where_it_differed(differences.spots)
    if matched or verdict.liveness != "passed":  # some checks are made only of a hand that matches
        lines += about_liveness(verdict)
    if verdict.accepted:
        return lines
    causes = likely_causes(differences)
    if causes and verdict.reason == "low_contrast":
        return lines + causes
    if causes and verdict.reason == "no_match" and is_near_miss(points, threshold):
        return lines + causes
    return lines + causes * (not matched) + advice_for(verdict.reason, points, threshold)


def outcome_of(verdict: Verdict) -> str:
    return "Accepted" if verdict.accepted else "Refused"


def likely_causes(differences: Differences) -> list[str]:
    """What was odd about how the hand was presented, each with its remedy."""
    return [CAUSES[cause] for cause in differences.causes[:_MOST_CAUSES]]


def where_it_differed(spots: Sequence[Spot]) -> list[str]:
    """Name the parts that hold most of the difference, each with its own largest kind."""
    parts: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for spot in spots:
        if abs(spot.deviations) >= NOTABLE_DEVIATIONS:
            parts[spot.part][spot.how] += spot.deviations**2
    if not parts:
        return ["No one part of the hand stands out."] if spots else []
    totals = {part: sum(kinds.values()) for part, kinds in parts.items()}
    worst = sorted(totals, key=totals.__getitem__, reverse=True)[:_MOST_PARTS]
    named = [
        f"at {part} ({max(parts[part], key=parts[part].__getitem__)})"
        for part in worst
        if totals[part] >= _SECOND_PART_SHARE * totals[worst[0]]
    ]
    return [f"It differed most from the enrolled hand {' and '.join(named)}."]


def about_liveness(verdict: Verdict) -> list[str]:
    """How the liveness check went, and which of its parts decided a refusal."""
    checks = verdict.liveness_checks
    if verdict.reason == "no_pulse_sensor":
        return [meaning_of(verdict.reason)]
    if verdict.liveness == "passed":
        return ["It passed the liveness check."]
    if verdict.liveness == "not_checked":
        why = FAILED_CHECKS["movement"] if "movement" in checks else "too little was seen"
        return [f"Liveness, which a door always needs, could not be checked: {why}."]
    if not checks:
        return [meaning_of("not_live")]
    # A check that can only rule a hand out gives exactly 0 when it has nothing against it.
    spoken = [name for name in checks if checks[name] or name not in _ONLY_RULE_OUT]
    deciding = min(spoken or checks, key=checks.__getitem__)
    why = FAILED_CHECKS.get(deciding, "it found too little sign of life")
    return [f"The {deciding.replace('_', ' ')} check refused it as not live: {why}."]
