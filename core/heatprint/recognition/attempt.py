"""From a hand to a verdict: the comparison, the liveness check, and when to decide.

A door may look at one hand several times while it rests on the sensor. Every look is another chance
for a stranger, so each must score higher. But all of them see the same placement, so together they
are worth little more than one chance, and they are charged as two.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

import msgspec

from heatprint.recognition import refresh
from heatprint.recognition.captures import Capture, Liveness, Presentation, Unsuitable
from heatprint.recognition.model import Features, Model, Template, extract
from heatprint.recognition.scores import DEFAULT_THRESHOLD, Score, search_cost
from heatprint.recognition.sensor import (
    EARLY_REJECT_POINTS,
    BestMatch,
    LivenessCheck,
    LivenessResult,
    sensor_for,
)

_LOOK_SHARE = 0.5  # of an attempt's false-match rate; tests/benchmarks/door.py checks that it holds


class Verdict(msgspec.Struct, frozen=True):
    """What one look concluded. The reasons for a refusal are listed in docs/commands.md."""

    accepted: bool
    person: str | None
    reason: str | None
    score: Score | None  # None where no hand could be compared
    liveness: Liveness
    liveness_margin: float | None = None  # 0 or more passes
    liveness_checks: Mapping[str, float] = {}  # each one's evidence, as a log-likelihood ratio


class Probe:
    """A capture, to be compared with one person after another."""

    def __init__(
        self,
        model: Model,
        capture: Capture,
        threshold: float = DEFAULT_THRESHOLD,
        features: Features | Unsuitable | None = None,
    ) -> None:
        """`features` are the capture's under the model's method, if they are known already."""
        self.model, self.threshold = model, threshold
        self.capture: Capture = sensor_for(capture.kind).prepared(capture)
        self.features = extract(model.method, self.capture) if features is None else features

    def verdict(
        self, candidates: Mapping[str, Sequence[Template]], share: float = 1.0, early: bool = False
    ) -> Verdict:
        """Compare the capture with each candidate's templates, and check that it is live.

        The best template's score is lowered for the number of templates tried, and for the
        attempt's other looks, since each is another chance of a false match. `share` is this look's
        part of the false-match rate that the attempt is allowed. An `early` look sees only part of
        a touch.
        """
        tried = [(person, template) for person, hands in candidates.items() for template in hands]
        claimed = next(iter(candidates)) if len(candidates) == 1 else None
        if isinstance(self.features, Unsuitable):
            return Verdict(False, claimed, self.features.reason, None, "not_checked")
        if not tried:
            return Verdict(False, claimed, "not_enrolled", None, "not_checked")
        scores = self.model.scores(self.features, [template for _, template in tried])
        best = max(range(len(tried)), key=lambda index: scores[index].points)
        person, template = tried[best]
        cost = search_cost(len(tried) / share)
        points = scores[best].points - cost
        life = self._liveness_check(BestMatch(template, points, points >= self.threshold, early))
        if template.refreshed and (points < self.threshold or life.liveness == "failed"):
            points, life = self._second_opinion(template, points, cost, early) or (points, life)
        matched = points >= self.threshold
        liveness = life.liveness
        lifeless = liveness == "failed" or (matched and life.was_asked and liveness != "passed")
        reason = life.reason if lifeless else None if matched else "no_match"
        if reason and life.faint:  # too little was seen to call the hand a stranger's, or a fake
            reason, liveness = "low_contrast", "passed" if liveness == "passed" else "not_checked"
        return Verdict(
            accepted=reason is None,
            person=person if matched else claimed,
            reason=reason,
            score=Score(max(points, 0.0), scores[best].basis),
            liveness=liveness,
            liveness_margin=life.margin,
            liveness_checks=life.checks,
        )

    def _second_opinion(
        self, template: Template, enrolled_points: float, cost: float, early: bool
    ) -> tuple[float, LivenessResult] | None:
        """The refreshed template's points and liveness, if `refresh` lets it accept the hand."""
        if enrolled_points < self.threshold - refresh.NEAR_POINTS:
            return None
        enrolled_life = self._liveness_check(BestMatch(template, enrolled_points, True, early))
        doubted = enrolled_life.liveness == "failed"
        if doubted and enrolled_points < self.threshold:
            return None
        if (enrolled_life.margin or 0) < -refresh.NEAR_EVIDENCE:
            return None
        refreshed = refresh.latest(template)
        points = self.model.scores(self.features, [refreshed])[0].points - cost
        if points < self.threshold + refresh.SPARE_POINTS:
            return None
        life = self._liveness_check(BestMatch(refreshed, points, True, early))
        narrowly = life.margin is not None and life.margin < refresh.SPARE_EVIDENCE
        if life.liveness == "failed" or (narrowly and doubted):
            return None
        return max(points - refresh.SPARE_POINTS, enrolled_points), life

    @cached_property
    def _liveness_check(self) -> LivenessCheck:
        return sensor_for(self.capture.kind).liveness_check(self.model, self.capture, self.features)


def judge(model: Model, capture: Capture, templates: Sequence[Template]) -> Verdict:
    """The verdict on a whole capture, in a single look, against one person's templates."""
    return Probe(model, capture).verdict({"": templates})


def refreshing_points(probe: Probe, template: Template) -> float | None:
    """The probe's points against the enrolled template, if it may refresh that template."""
    verdict = probe.verdict({"": [template]})
    return (
        sure_points(probe, template) if verdict.accepted and verdict.liveness == "passed" else None
    )


def sure_points(probe: Probe, template: Template) -> float | None:
    """`refreshing_points` without the liveness check. The probe must show a hand."""
    both = [template, refresh.latest(template)]
    enrolled, refreshed = (score.points for score in probe.model.scores(probe.features, both))
    matches = enrolled >= probe.threshold + refresh.MATCH_SPARE_POINTS
    is_sure = matches and max(enrolled, refreshed) >= refresh.SURE_POINTS
    return enrolled if is_sure and probe.model.method.can_refresh(probe.features) else None


class Attempt:
    """One hand at a door, which is judged again as more of it is seen.

    It is accepted at the first look that matches and is live. It is rejected at the last look, or
    earlier if its score is too low to recover. Once it has matched, only signs of life are awaited.
    Further looks then give a stranger no further chance, so every presentation gets one.

    At a site that `refreshes` templates, a hand that the first look doubted is the one whose
    template needs it. Only a whole touch can serve, so its acceptance waits for the last look.
    """

    def __init__(
        self,
        model: Model,
        candidates: Mapping[str, Sequence[Template]],
        threshold: float,
        refreshes: bool = False,
    ) -> None:
        self._model, self._candidates, self._threshold = model, candidates, threshold
        self._decides_early = model.method.decides_early
        self._stage, self._matched = 0, False
        self._refreshes, self._doubted = refreshes, False
        self._accepted: Verdict | None = None  # and waiting for the whole touch

    def look(self, presentation: Presentation) -> Verdict | None:
        """The verdict, or None while the hand should stay. Call it with every presentation."""
        last = presentation.complete or presentation.lifted
        if self._accepted:
            return self._accepted if last else None
        due = self._matched or (self._decides_early and presentation.stage > self._stage)
        if not (last or due):
            return None
        self._stage = presentation.stage
        probe = Probe(self._model, presentation.capture, self._threshold)
        share = _LOOK_SHARE if self._decides_early else 1.0
        verdict = probe.verdict(self._candidates, share, not presentation.complete)
        self._matched |= verdict.score is not None and verdict.score.points >= self._threshold
        if verdict.accepted and verdict.liveness != "passed":
            verdict = msgspec.structs.replace(verdict, accepted=False, reason="not_live")
        if verdict.accepted and self._doubted and self._refreshes and not last:
            self._accepted = verdict
            return None
        awaits_pulse = self._matched and "pulse" in verdict.liveness_checks  # no template's fault
        self._doubted |= presentation.cool and not awaits_pulse
        # Earlier heat takes longer to fade, and a faint hand longer to show.
        conclusive = self._stage > 1 and presentation.cool and verdict.reason != "low_contrast"
        early_reject = conclusive and verdict.score and verdict.score.points < EARLY_REJECT_POINTS
        return verdict if last or early_reject or verdict.accepted else None


def warm_up(model: Model) -> None:
    """Load the kernels that a look needs, so that the first person does not wait for them."""
    probe = Probe(model, sensor_for(model.method.kind).warm_up_capture())
    if not isinstance(probe.features, Unsuitable):
        probe.verdict({"": [model.template([probe.features])]})
