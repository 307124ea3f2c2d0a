"""What a refusal means and what to do about it, for whoever can take another capture."""

import math

from heatprint.recognition.scores import DEFAULT_THRESHOLD

ADVICE = {  # by reason
    "no_fingers": "Show an open hand, flat and square to the camera.",
    "fingers_together": "Spread the fingers.",
    "cut_off": "Bring the whole hand into view.",
    "too_small": "Bring the hand closer to the camera.",
    "low_contrast": "Warm the hand.",
    "too_few_sensors": "Lay the whole hand flat on the plate.",
    "too_short": "Hold the hand still for longer.",
}
CAUSES = {  # of a poor match, as a sensor's `differences` finds them
    "warm_plate": "The plate still held an earlier hand's heat. Let it cool for half a minute.",
    "cold_hand": "The hand stood out too little from its surroundings. Warm it and try again.",
    "brief_touch": "Much of the hand was never read. Hold it still until the lamp changes.",
    "off_the_pegs": "The hand lay off its usual place. Push it gently up against the pegs.",
    "not_flat": "Some of the fingers left no heat. Lay the hand flat, with every finger down.",
    "other_hand": "It is the other hand, or its other side. Show the hand as it was enrolled.",
    "partly_hidden": "Much of the hand could not be measured. Spread the fingers, all in view.",
    "other_size": "It looks another size than the enrolled hand. Hold it at the usual distance.",
}
FAILED_CHECKS = {  # what each liveness check found, when it is the one that refused
    "warming": "the plate did not warm up as it does under a hand",
    "unevenness": "the heat was as even as a slab's",
    "mottling": "the hand was as evenly warm as a cast",
    "pattern": "it showed too little of the owner's pattern of warm and cool skin",
    "pulse": "no clear pulse was seen under the middle finger",
    "temperature": "the hand was far warmer or colder than living skin",
    "cooling": "the hand was losing its heat, as warmed paper does",
    "frozen": "the film repeats its own frames, which a camera's noise never does",
    "print": "it is the print that a hand left behind",
    "warm_sheet": "the hand lay on something nearly as warm, as a picture on warmed paper does",
    "movement": "the fingers did not move",
    "on_cue": "the hand did not close and open in time with the lamp",
    "unseen": "the door had been shown the very same pose before",
    "same_hand": "the hand that moved was not the one that matched",
}
_MEANINGS = {  # by reason
    "no_match": "The hand did not match.",
    "not_live": "The hand was not passed as live.",
    "no_pulse_sensor": "The hand was enrolled with a pulse sensor, and this plate has none.",
    "no_hand": "No hand was seen.",
    "not_enrolled": "The person has no enrolled hand for this kind of sensor.",
    "low_contrast": "The hand was too near the temperature of its surroundings to be judged.",
    "too_few_sensors": "Too little of the plate was covered.",
    "too_short": "The hand left too soon.",
    "no_fingers": "Something warm was seen, but no open hand.",
    "fingers_together": "The fingers lay too close together to be measured.",
    "cut_off": "Too much of the hand was outside the picture.",
    "too_small": "The hand was too small in the picture.",
}
_NEAR_SHARE = 0.5  # of the threshold


def advised(line: str, reason: str | None) -> str:
    """A line of output, followed by the advice for its reason if there is any."""
    return f"{line}. {ADVICE[reason]}" if reason in ADVICE else line


def meaning_of(reason: str | None) -> str:
    """One sentence for the reason why a capture was refused."""
    return _MEANINGS.get(reason or "", f"The reason is {reason}.")


def is_near_miss(points: float, threshold: float) -> bool:
    """Whether a score that fell short is still more likely the owner's than a stranger's."""
    return points >= _NEAR_SHARE * threshold


def advice_for(
    reason: str | None, points: float | None = None, threshold: float = DEFAULT_THRESHOLD
) -> list[str]:
    """What to do, where nothing more is known than the reason and perhaps the score."""
    if reason == "no_match" and points is not None and is_near_miss(points, threshold):
        return ["That is a near miss. Try again, and enroll the hand anew if it keeps happening."]
    if reason == "no_match":
        return ["Check that it is the right person and the enrolled hand, with no glove on."]
    if reason == "not_live":
        return [
            "If it was the owner, have them try again with a bare hand and follow the lamp.",
            "If nobody owns up to it, treat it as an attack.",
        ]
    if reason == "no_pulse_sensor":
        return ["Fit a pulse sensor to this plate, or use a door that has one."]
    return [ADVICE[reason]] if reason in ADVICE else []


def refusal_sentences(reason: str | None, points: float | None, liveness: str | None) -> list[str]:
    """What a door's record of a refusal can tell without the capture.

    There is nothing to tell if the hand played no part, as with an unknown card.
    """
    if reason not in _MEANINGS:
        return []
    lines = [meaning_of(reason)]
    if points is not None and reason in ("no_match", "not_live"):
        lines.append(f"It scored {math.floor(points)}{_rarity(points)}.")
    if reason == "not_live" and liveness == "not_checked":
        lines.append("It showed too little for the check to be made.")
    return lines + advice_for(reason, points)


def _rarity(points: float) -> str:
    if points >= DEFAULT_THRESHOLD:
        return ", which fewer than 1 stranger in 1,000 would reach"
    strangers = int(float(f"{10 ** (points / 10):.1g}"))
    return f", which about 1 stranger in {strangers:,} would reach" if strangers > 1 else ""
