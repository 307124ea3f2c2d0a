"""Tuning on a study, and whether the result is fit to be used.

The people are dealt into folds. Each fold in turn is left out of the tuning and of the model, and
then enrolled and tried at a door with the defaults and at one with that tuning. So every try is
made twice, and by somebody whom neither door was fitted to.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from statistics import mode
from typing import NamedTuple

from heatprint.errors import BadInput
from heatprint.evaluation.door_figures import DoorFigures, door_figures
from heatprint.evaluation.door_trials import (
    DoorTrial,
    Extracted,
    enrolled_hands,
    plan_enrollment,
    run_newcomer_trial,
    usable,
)
from heatprint.evaluation.rates import Rate
from heatprint.evaluation.samples import any_simulated, read_study
from heatprint.evaluation.study import Study, StudyFile
from heatprint.methods import BEST, method_named
from heatprint.recognition.model import AnyMethod, Features
from heatprint.recognition.safe_ranges import MARGIN_POINTS
from heatprint.recognition.scores import DEFAULT_THRESHOLD
from heatprint.recognition.tuning import Tuning
from heatprint.support.processes import Progress, no_progress, results_of
from heatprint.tuning.estimation import tuned
from heatprint.tuning.volunteer import Volunteer

_FOLDS = 4
LEAST_PEOPLE = 14  # so that each fold is tuned on the ten that a confidence bound needs
_LEAST_GAIN = 2  # tries: one fewer refusal is as likely to be chance


class TuningResult(NamedTuple):
    """The tuning from everyone, and the figures of those who were left out."""

    tuning: Tuning
    before: DoorFigures
    after: DoorFigures
    objections: list[str]  # if there is any, the tuning must not be used


def tune_study(
    study: Study,
    threshold: float,
    progress: Progress = no_progress,
    on_all_cores: bool = False,
) -> TuningResult:
    """Tune the default method for the study's kind of sensor."""
    study, read = read_study(study, progress, on_all_cores, default_only=True)
    method = method_named(BEST[mode(sample.kind for sample in read.values() if sample.kind)])
    features = {file: sample.under(method) for file, sample in read.items()}
    simulated = any_simulated(read.items())
    volunteers = _volunteers(study, method, features)
    people = sorted({file.person for file in study.files}, key=lambda p: (p not in volunteers, p))
    folds = [
        partial(_fold, study, method, features, volunteers, people[fold::_FOLDS])
        for fold in range(_FOLDS)
    ]
    trials = list(progress(results_of(folds, on_all_cores), "Trying people left out", _FOLDS))
    old, new = (_pooled(each) for each in zip(*trials, strict=True))
    margin = _margin_points(old, new, {threshold, DEFAULT_THRESHOLD})
    before, after = door_figures(old, threshold), door_figures(new, threshold + margin)
    reasons = objections(before, after)
    # The tuning may later be used at any door, so it must be safe at the default threshold too.
    at_default = _admissions(door_figures(old), door_figures(new, DEFAULT_THRESHOLD + margin))
    reasons += [f"{why} at the default threshold" for why in at_default if why not in reasons]
    tuning = Tuning.of(tuned(method, list(volunteers.values())), len(volunteers), simulated, margin)
    return TuningResult(tuning, before, after, reasons)


def objections(before: DoorFigures, after: DoorFigures) -> list[str]:
    """Why a door with the second figures must not replace one with the first, if it must not."""
    found, spared = _admissions(before, after), _errors(before.frr) - _errors(after.frr)
    kept_out = sum(_admitted(before).values()) - sum(_admitted(after).values())
    if spared < 0:
        found.append("it refuses more owners")
    elif spared + kept_out < _LEAST_GAIN and not found:
        found.append("it is no better than the defaults")
    return found


def _margin_points(old: DoorTrial, new: DoorTrial, thresholds: set[float]) -> float:
    """The fewest points off every new score that match no more strangers, if a few will do."""

    def matched(trial: DoorTrial, threshold: float) -> int:
        return sum(one.points >= threshold for one in trial.strangers)

    for margin in range(int(MARGIN_POINTS.most) + 1):
        if all(matched(new, each + margin) <= matched(old, each) for each in thresholds):
            return float(margin)
    return 0.0


def _admissions(before: DoorFigures, after: DoorFigures) -> list[str]:
    """The objections on grounds of security."""
    old, new = _admitted(before), _admitted(after)
    return [f"it admits more {who}" for who in new if new[who] > old[who]] + [
        f"it passes more {kind} attacks as live"
        for kind in after.apcer
        if _errors(after.apcer[kind]) > _errors(before.apcer[kind])
    ]


def _admitted(figures: DoorFigures) -> dict[str, int]:
    attacks = {f"{kind} attacks": _errors(rate) for kind, rate in figures.iapar.items()}
    return {"strangers": _errors(figures.fmr)} | attacks


def _errors(rate: Rate | None) -> int:
    return rate.errors if rate else 0


def _volunteers(
    study: Study, method: AnyMethod, features: Extracted
) -> dict[str, Volunteer[Features]]:
    enrollment = plan_enrollment(study.files)
    probes = _by_person(enrollment.probes, features)
    attacks = _by_person([file for file in study.files if file.attack], features)
    volunteers = {
        person: Volunteer(references, probes[person], attacks[person])
        for person, references in enrolled_hands(study, method, enrollment, features).items()
    }
    returned = 0 if enrollment.same_visit else sum(bool(one.probes) for one in volunteers.values())
    if returned < LEAST_PEOPLE:
        raise BadInput(
            f"tuning needs {LEAST_PEOPLE} people with a usable capture from a first visit and "
            f"from a later one, and the study has {returned}"
        )
    return volunteers


def _by_person(files: Sequence[StudyFile], features: Extracted) -> dict[str, list[Features]]:
    found = defaultdict(list)
    for file in usable(files, features):
        found[file.person].append(features[file])
    return found


def _fold(
    study: Study,
    method: AnyMethod,
    features: Extracted,
    volunteers: dict[str, Volunteer[Features]],
    left_out: Sequence[str],
) -> list[DoorTrial]:
    inside = [one for person, one in volunteers.items() if person not in left_out]
    hands = {person: one.references for person, one in volunteers.items()}
    return [
        run_newcomer_trial(study, each, hands, left_out, features)
        for each in (method, tuned(method, inside))
    ]


def _pooled(trials: Sequence[DoorTrial]) -> DoorTrial:
    return trials[0]._replace(
        owners=[one for trial in trials for one in trial.owners],
        strangers=[one for trial in trials for one in trial.strangers],
        attacks=[one for trial in trials for one in trial.attacks],
    )
