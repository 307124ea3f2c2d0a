"""Whether footage shows a living hand: one whose fingers move, and at a door, move on cue.

Temperatures can only rule a hand out, because a stencil or a heated replica can give any.
"""

import math
from collections.abc import Sequence

from heatprint.camera.articulation import LEAST_MOVED_MM2
from heatprint.camera.challenge import cue_margin
from heatprint.camera.movement import Movement
from heatprint.recognition.captures import CueRecord, Liveness
from heatprint.recognition.sensor import LivenessResult

# The hand that moved is seen in only a few frames, so it may score somewhat less than the match.
_SAME_HAND_POINTS, _FEW_FRAMES_POINTS = 20.0, 10.0
_RULED_OUT = -10.0


def signs_of_life(
    movement: Movement | None,
    cues: CueRecord | None,
    not_skin: Sequence[str] = (),
    points: tuple[float, float] | None = None,
) -> LivenessResult:
    """Each check gives a margin, which is 0 where it is just met, and all must hold.

    `not_skin` names the checks of temperature that failed, which reject even a motionless hand.
    `points` are the scores of the whole footage, if it matched, and of the hand that moved.
    Without them, a replica could give the shape and somebody else's hand the movement.
    """
    moved_mm2 = movement.moved_mm2 if movement else 0.0
    checks = {"movement": math.log(max(moved_mm2, 1.0) / LEAST_MOVED_MM2)}
    checks |= dict.fromkeys(not_skin, _RULED_OUT)
    if cues:
        checks["on_cue"] = cue_margin(cues.delays_s)
        checks |= {"unseen": _RULED_OUT} if cues.seen_before else {}
    if points:
        needed = min(_SAME_HAND_POINTS, points[0] - _FEW_FRAMES_POINTS)
        checks["same_hand"] = (points[1] - needed) * math.log(10) / 10
    margin = min(checks.values())
    liveness: Liveness = "passed" if margin >= 0 else "failed"
    checked = checks["movement"] >= 0 or not_skin
    return LivenessResult(
        liveness if checked else "not_checked", margin=margin, checks=checks, was_asked=bool(cues)
    )
