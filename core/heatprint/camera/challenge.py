"""Asking a hand to close and open at random moments, until a film would hardly have kept time.

Two responses with the usual delays end the challenge. Slow or uneven ones only make it longer: all
the delays are then weighed by how much likelier they are from somebody who follows the cues than
from a film, which cannot know when they come.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

# The first two waits share this time: every pair that fits in it is equally likely. For a given
# length of challenge, no other way of drawing them is harder to guess.
_SHARED_WAIT_S = 1.65
_LATER_WAIT_S = 2.5  # each later cue comes at a uniformly random moment within this
_LONGEST_FRAME_S = 0.125
_PATIENCE_S = 3.0  # for a response
MOST_CUES = 9
# How far the mean of the first two delays may be from the usual, and so may their difference. Cues
# fall on frames, and at nine a second this lets a film fit only four of some 110 pairs of waits.
_TOLERANCE_S = 0.11
_CLOSING_LAG_S = 0.025  # a closing shows this much later than an opening
_ENOUGH, _HOPELESS = 25.0, 1e-4  # the likelihood ratios that end a longer challenge

# A delay runs from the cue to early in the movement, and includes the camera's own. Its logarithm
# is normal about the person's pace. The pace and the spread are learned as they respond.
_PACES_S = np.geomspace(0.25, 1.3, 40)
_USUAL_PACE_S = 0.47
_BETWEEN_PEOPLE = 0.14  # the standard deviation of a pace's logarithm
_UNUSUAL_SHARE = 0.15  # of people and cameras, whose pace may be any of those
_SPREADS, _SPREAD_SHARES = np.array([[0.125], [0.22]]), np.array([[0.75], [0.25]])
_LAPSE_SHARES = (0.25, 0.06)  # of first responses and of later ones, which may come at any time
_FALSE_START_DENSITY_PER_S = 0.02


def cue_margin(delays_s: Sequence[float]) -> float:
    """How well these delays keep time with the cues: 0 or more is enough."""
    if len(delays_s) != 2:
        return math.log(_likelihood_ratio(delays_s) / _ENOUGH)
    closing_s, opening_s = delays_s
    errors_s = (closing_s + opening_s) / 2 - _USUAL_PACE_S, closing_s - opening_s - _CLOSING_LAG_S
    return 1 - max(map(abs, errors_s)) / _TOLERANCE_S


def _likelihood_ratio(delays_s: Sequence[float]) -> float:
    """How much likelier these delays are from a person than from a film."""
    usual = _lognormal(_PACES_S, _USUAL_PACE_S, _BETWEEN_PEOPLE) * _PACES_S
    paces = (1 - _UNUSUAL_SHARE) * usual / usual.sum() + _UNUSUAL_SHARE / len(_PACES_S)
    ratios = _SPREAD_SHARES * paces
    for count, delay_s in enumerate(delays_s):
        ratios *= _SHARED_WAIT_S / math.sqrt(2) if count < 2 else _LATER_WAIT_S
        if delay_s > 0:
            lapses, attentive = _LAPSE_SHARES[count > 0], _lognormal(delay_s, _PACES_S, _SPREADS)
            ratios *= (1 - lapses) * attentive + lapses / _PATIENCE_S
        else:
            ratios *= _FALSE_START_DENSITY_PER_S
    return float(ratios.sum())


def _lognormal(
    value: np.ndarray | float, median: np.ndarray | float, spread: np.ndarray | float
) -> np.ndarray:
    """The density at `value`, where the logarithm has the standard deviation `spread`."""
    surprise = np.log(value / median) / spread
    return np.asarray(np.exp(-(surprise**2) / 2) / value / (spread * math.sqrt(2 * math.pi)))


class Challenge:
    """One hand's cues and responses. Times are on the camera's clock."""

    def __init__(self, now_s: float, draw: Callable[[], float]) -> None:
        """`draw` gives numbers from 0 to 1 that nobody at the door can predict."""
        self.delays_s: list[float] = []  # negative for a movement that came before its cue
        self.asks_closed = False
        self.over = False
        first, both = sorted([draw(), draw()])
        self._waits_s = [_SHARED_WAIT_S * first, _SHARED_WAIT_S * (both - first)]
        self._waits_s += [_LATER_WAIT_S * draw() for _ in range(MOST_CUES - 1)]
        self._cued_s: float | None = None  # when the cue that awaits a response was given
        self._wait(now_s)

    def step(self, now_s: float, frame_s: float) -> None:
        """Give the next cue if it is due before the next frame, or give up on a response."""
        if self._cued_s is not None:
            self.over |= now_s - self._cued_s > _PATIENCE_S
        elif now_s + min(frame_s, _LONGEST_FRAME_S) > self._due_s and not self.over:
            # Holding frames back delays a cue, and must not let a film choose its moment.
            self._cued_s, self.asks_closed = min(now_s, self._due_s), not self.asks_closed

    def respond(self, moved_s: float, closed: bool, now_s: float) -> None:
        """The hand has begun to close or to open, whether or not it was asked to."""
        early = self._cued_s is None
        delay_s = moved_s - (self._due_s if self._cued_s is None else self._cued_s)
        self.delays_s.append(float(min(delay_s, 0.0) if early else delay_s))
        undecided = cue_margin(self.delays_s) < 0 and _likelihood_ratio(self.delays_s) > _HOPELESS
        self.asks_closed, self.over = closed, not undecided or len(self.delays_s) == MOST_CUES
        self._wait(now_s)

    def _wait(self, now_s: float) -> None:
        self._due_s, self._cued_s = now_s + self._waits_s[len(self.delays_s)], None
