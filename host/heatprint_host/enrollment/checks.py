"""Whether a placement is good enough to enroll from. No I/O."""

from collections.abc import Sequence

from heatprint.attempt import judge

from heatprint.captures import Capture, Unsuitable
from heatprint.methods import BEST, method_named
from heatprint.model import Features, Model, extract
from heatprint_host.enrollment.states import PLACEMENTS, Judgement

# Each placement is scored against only the other two, so less is asked than at a door.
AGREEMENT = 15.0


def assess(model: Model | None, kept: Sequence[Capture], capture: Capture) -> Judgement:
    """What to keep after one more placement. Without a model, the hand itself is fitted."""
    method = method_named(BEST[capture.kind])
    captures = [*kept, capture]
    features = [extract(method, one) for one in captures]
    if isinstance(features[-1], Unsuitable):
        return Judgement(list(kept), features[-1].reason)
    references = features[:-1] or features
    model = model or Model.fit(method, [references])
    verdict = judge(model, capture, [model.template(references)])
    if verdict.liveness != "passed" or verdict.score is None:
        return Judgement(list(kept), "not_live" if verdict.score else verdict.reason)
    if len(kept) == PLACEMENTS:
        if verdict.accepted:
            return Judgement(captures, None, verdict.score.points)
        return Judgement(list(kept), "trial_failed", verdict.score.points)
    if len(captures) == PLACEMENTS and (odd := _odd_one_out(model, features)) is not None:
        return Judgement(captures[:odd] + captures[odd + 1 :], "placements_disagree")
    return Judgement(captures)


def _odd_one_out(model: Model, features: list[Features]) -> int | None:
    points = [
        model.scores(probe, [model.template(features[:i] + features[i + 1 :])])[0].points
        for i, probe in enumerate(features)
    ]
    return points.index(min(points)) if min(points) < AGREEMENT else None
