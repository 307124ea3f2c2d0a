"""A door's figures as JSON, as lines of text, and as a table of every try."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from heatprint.evaluation.rates import Rate
from heatprint.evaluation.run import DoorResult
from heatprint.support.tables import as_text

MEANINGS = {  # of each rate, in the order shown
    "frr": "Owners refused, for any reason",
    "fta": "Owners' tries that showed too little of a hand",
    "fnmr": "Owners' hands that did not match",
    "bpcer": "Owners' hands not passed as live",
    "fte": "People who could not be enrolled",
    "fmr": "Strangers' hands that matched",
}
ATTACK_MEANINGS = {"apcer": "passed as live", "iapar": "let in"}
NO_DOOR_KEYS = dict.fromkeys([*MEANINGS, *ATTACK_MEANINGS])
TRY_COLUMNS = ["role", "file", "person", "claimed", "attack", "score", "liveness", "reason"]


def door_keys(door: DoorResult) -> dict[str, Any]:
    """The door's part of a line of JSON. Each rate comes with its interval and its counts."""
    keys: dict[str, Any] = {"threshold": door.figures.threshold}
    for name in MEANINGS:
        keys |= {
            name + suffix: part for suffix, part in _parts(getattr(door.figures, name)).items()
        }
    for name in ATTACK_MEANINGS:
        by_kind = {kind: _parts(rate) for kind, rate in getattr(door.figures, name).items()}
        for suffix in _parts(None):
            keys[name + suffix] = {kind: parts[suffix] for kind, parts in by_kind.items()}
    median_s, ninetieth_s = decision_quantiles_s(door) or (None, None)
    return keys | {
        "decision_s": median_s,
        "decision_90_s": ninetieth_s,
        "decision_counts": {
            "played": len(door.decision_times_s),
            "accepted": len(_accepts_s(door)),
        },
        "recommended_threshold": door.recommended.threshold,
        "same_visit": door.trial.enrollment.same_visit,
    }


def decision_quantiles_s(door: DoorResult) -> tuple[float, float] | None:
    """The times within which half, and nine in ten, of the accepted owners were let in."""
    if not (accepts_s := _accepts_s(door)):
        return None
    median_s, ninetieth_s = np.quantile(accepts_s, [0.5, 0.9]).round(1).tolist()
    return median_s, ninetieth_s


def door_text(door: DoorResult, simulated: bool) -> str:
    """The figures for a terminal, a rate a line."""
    figures, method = door.figures, door.trial.model.method.name
    rows = [(name, meaning, getattr(figures, name)) for name, meaning in MEANINGS.items()]
    rows += [
        (name, f"Attacks {meaning}: {kind}", rate)
        for name, meaning in ATTACK_MEANINGS.items()
        for kind, rate in getattr(figures, name).items()
    ]
    width = max(len(meaning) for _, meaning, _ in rows)
    lines = [f"A door with {method} at threshold {figures.threshold:g}" + ", simulated" * simulated]
    lines += [
        f"  {meaning:{width}}  {name.upper():5}  {_text(rate)}" for name, meaning, rate in rows
    ]
    return "\n".join(lines + [f"  {sentence}" for sentence in findings(door)])


def findings(door: DoorResult) -> list[str]:
    """What the figures mean for the site, in sentences."""
    figures, found = door.figures, []
    if played := len(door.decision_times_s):
        tally = f"{played} of the owners' {len(door.trial.owners)} tries"
        found.append(
            f"{tally} were also played to a door, which looks while the hand stays. "
            f"It accepted {len(_accepts_s(door))}."
        )
    if times_s := decision_quantiles_s(door):
        half_s, most_s = times_s
        found.append(f"Half of its accepts came within {half_s:g} s, and 90% within {most_s:g} s.")
    if admitted := [kind for kind, rate in figures.iapar.items() if rate and rate.errors]:
        found.append(f"These attacks got in: {', '.join(admitted)}.")
    if not figures.iapar:
        found.append("No attack was tried, so nothing here shows that fakes are refused.")
    if not figures.liveness_checked:
        found.append(
            "Only matching was measured: a door needs signs of life that these files lack."
        )
    if door.trial.enrollment.same_visit:
        found.append("Nobody came twice. Tries from the visit that enrolled flatter a door.")
    if figures.fmr:
        refused = door.recommended.frr
        found.append(
            f"The recommended threshold is {door.recommended.threshold:g}"
            + (f", which refuses {refused.share:.1%} of the owners' tries." if refused else ".")
        )
    return found


def try_rows(door: DoorResult) -> Iterator[list[object]]:
    """A row of TRY_COLUMNS for each try."""
    for role, tries in (("owner", door.trial.owners), ("attack", door.trial.attacks)):
        for file, points, liveness, reason in tries:
            names = map(as_text, (file.file, file.person, file.person, file.attack))
            yield [role, *names, "" if points is None else f"{points:.4f}", liveness, reason]
    for file, claimed, points in door.trial.strangers:
        names = map(as_text, (file.file, file.person, claimed, ""))
        yield ["stranger", *names, f"{points:.4f}", "", ""]


def _accepts_s(door: DoorResult) -> list[float]:
    return [held_s for held_s in door.decision_times_s if held_s is not None]


def _parts(rate: Rate | None) -> dict[str, Any]:
    """By the ending of their keys."""
    return {
        "": rate and rate.share,
        "_interval": rate and (rate.low, rate.high),
        "_counts": rate and {"errors": rate.errors, "tries": rate.tries, "people": rate.people},
    }


def _text(rate: Rate | None) -> str:
    if not rate:
        return "not measured"
    return f"{rate.share:7.2%} ({rate.low:.1%} to {rate.high:.1%})  {rate.errors} of {rate.tries}"
