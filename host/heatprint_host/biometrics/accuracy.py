"""This site's error rates: refusals at its doors, and false matches among its enrolled hands."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median
from typing import Any

import msgspec
import numpy as np

from heatprint.errors import Conflict
from heatprint.recognition.methods.base import Method
from heatprint.recognition.model import Features, Model
from heatprint_host.biometrics import hands, tunings
from heatprint_host.site import Site
from heatprint_host.store import log
from heatprint_host.support import names

DECISIONS = 5000
RETRY_WITHIN_S = 120.0
MAX_HANDS = 100
THRESHOLDS = (10, 20, 30, 40)
BIN_POINTS = 2.5
_BINS = 32  # the last one holds every higher score too


class AtDoors(msgspec.Struct, frozen=True):
    """A visit is one person's tries at one door, each within two minutes of the one before."""

    decisions: int
    reasons: dict[str, int]  # of the refusals, commonest first
    accepted_scores: list[int]  # counts, in bins of BIN_POINTS from 0
    rejected_scores: list[int]
    visits: int  # in which a hand was compared
    retried: int  # refused and then let in: nearly always a false rejection
    gave_up: int  # never let in: the card's owner, or somebody else
    median_held_s: float | None


class Strangers(msgspec.Struct, frozen=True):
    method: str
    hands: int
    comparisons: int
    scores: list[int]  # counts, in bins of BIN_POINTS from 0
    false_matches: dict[int, int]  # at each threshold

    def allowed(self, threshold: float) -> float:
        """How many false matches these comparisons should give if the scores are calibrated."""
        return self.comparisons / 10 ** (threshold / 10)


class _Decision(msgspec.Struct):
    reason: str | None = None
    score: float | None = None
    held_s: float | None = None


def at_doors(site: Site, door: str | None = None) -> AtDoors:
    """From the newest decisions in the log."""
    wanted = log.Filter(kind="decision", door=door and names.label(door, "door"))
    with site.reading() as tx:
        rows = log.newest(tx, wanted, None, DECISIONS)
    decode = msgspec.json.Decoder(_Decision).decode
    reasons: Counter[str] = Counter()
    scores: dict[bool, list[float]] = {True: [], False: []}
    tries, held_s = [], []
    for _, utc, _, outcome, at, _, person, detail, _ in rows:
        decision, accepted = decode(detail), outcome == "accept"
        if not accepted:
            reasons[decision.reason or "unknown"] += 1
        if decision.score is not None:
            scores[accepted].append(decision.score)
            tries += [((person, at), utc, accepted)] if person else []
            held_s += [decision.held_s] if accepted and decision.held_s else []
    visits = Counter(_visits(sorted(tries)))
    return AtDoors(
        decisions=len(rows),
        reasons=dict(reasons.most_common()),
        accepted_scores=_binned(scores[True]),
        rejected_scores=_binned(scores[False]),
        visits=visits.total(),
        retried=visits["retried"],
        gave_up=visits["gave_up"],
        median_held_s=median(held_s) if held_s else None,
    )


def strangers(site: Site, method_name: str) -> Strangers:
    """Try enrolled hands against other people's templates.

    A model flatters the hands that it was fitted on. So each half of the people is scored under a
    model of the other half.
    """
    with site.reading() as tx:
        method = tunings.method_in(tx, method_name)
        sample = hands.sample(tx, method.kind, MAX_HANDS)
    one_each = {hand.person: hand for hand in sample}.values()
    people = [references for hand in one_each if (references := hand.references(method))]
    if len(people) < (needed := 2 * max(method.min_people, 2)):
        raise Conflict(f"a trial of {method.name} needs {needed} enrolled people")
    even, odd = people[::2], people[1::2]
    points = [*_crossed(method, even, odd), *_crossed(method, odd, even)]
    false_matches = {least: sum(score >= least for score in points) for least in THRESHOLDS}
    return Strangers(method.name, len(people), len(points), _binned(points), false_matches)


def _visits(tries: Sequence[tuple[object, float, bool]]) -> Iterator[str]:
    """How each visit ended. The tries are in order of who and where, and then of time."""
    refused = False
    for (who, utc, accepted), following in zip(tries, [*tries[1:], None], strict=False):
        goes_on = following and following[0] == who and following[1] - utc <= RETRY_WITHIN_S
        if accepted:
            yield "retried" if refused else "at_once"
        elif not goes_on:
            yield "gave_up"
        refused = bool(goes_on) and not accepted


def _crossed(
    method: Method[Any, Any, Any, Any], fitted: list[list[Features]], tried: list[list[Features]]
) -> Iterator[float]:
    model = Model.fit(method, fitted)
    templates = [model.template(references) for references in tried]
    for own, references in enumerate(tried):
        others = templates[:own] + templates[own + 1 :]
        yield from (score.points for score in model.scores(references[-1], others))


def _binned(points: Sequence[float]) -> list[int]:
    bins = np.clip(np.divide(points, BIN_POINTS), 0, _BINS - 1).astype(int)
    return list(map(int, np.bincount(bins, minlength=_BINS)))
