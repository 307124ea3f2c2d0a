"""A study put through a door: owners with their own card, strangers with another's, and attacks.

Every try keeps its score and its liveness, so the outcome at any threshold follows afterwards.
"""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from heatprint.errors import BadInput, HeatprintError
from heatprint.evaluation.study import Study, StudyFile
from heatprint.recognition.attempt import Attempt, Probe, Verdict
from heatprint.recognition.captures import Capture, Liveness, Unsuitable
from heatprint.recognition.model import AnyMethod, Features, Model, Template, extract
from heatprint.recognition.sensor import sensor_for
from heatprint.support.processes import Progress, no_progress, results_of

ENROLLED_CAPTURES = 3  # as many as a door asks for
UNREADABLE = "unreadable"

_FOLDS = 5  # in each, a fifth of the people are strangers to a model of the others
_CAPTURES_A_STRANGER, _CLAIMS_A_CAPTURE = 5, 100  # at most, which bounds the time
_TIMED_TRIES = 60  # at most, spread over the study

Extracted = Mapping[StudyFile, Features | Unsuitable]


class NobodyEnrolled(BadInput):
    """None of the captures that would enroll shows a bare hand that may be enrolled."""


class Try(NamedTuple):
    """One capture, presented with the card of the person in whose folder it lies.

    The liveness check is asked as if the hand had matched, since only then does its answer matter.
    """

    file: StudyFile
    points: float | None  # None if no hand could be compared
    liveness: Liveness
    reason: str | None  # why it is refused at any threshold, if it is


class StrangerTry(NamedTuple):
    """One capture of somebody whom the model has never seen, against an enrolled person."""

    file: StudyFile
    claimed: str
    points: float


class Enrollment(NamedTuple):
    """Which of the bona fide captures enroll, by person, and which are their owners' tries."""

    references: dict[str, list[StudyFile]]
    probes: list[StudyFile]
    same_visit: bool  # whether probes come from the visit that enrolled, which flatters


class DoorTrial(NamedTuple):
    """Everything that was presented to the door, and what it made of each."""

    enrollment: Enrollment
    model: Model
    templates: dict[str, Template]  # a person with no usable reference has none
    owners: list[Try]
    strangers: list[StrangerTry]
    attacks: list[Try]  # those that could be read, and whose victim is enrolled


def plan_enrollment(files: Sequence[StudyFile]) -> Enrollment:
    """Each person enrolls with their first visit, and with the second if that gave too little.

    Their last visit never enrolls, unless it is the only one. If nobody came twice, each file
    stands for a visit. Gloved captures and attacks take no part.
    """
    bare = [file for file in files if not file.glove and not file.attack]
    same_visit = len({(f.person, f.visit) for f in bare}) == len({f.person for f in bare})
    references: dict[str, list[StudyFile]] = {}
    probes: list[StudyFile] = []
    for person, own in groupby(bare, lambda file: file.person):
        grouped = groupby(own, lambda file: file.file if same_visit else file.visit)
        first, *later = [list(visit) for _, visit in grouped]
        if len(first) < ENROLLED_CAPTURES and len(later) > 1:
            first += later.pop(0)
        references[person] = first
        probes += [file for visit in later for file in visit]
    return Enrollment(references, probes, same_visit)


def run_door_trial(
    study: Study,
    method: AnyMethod,
    people: Collection[str] | None = None,
    extracted: Extracted | None = None,
    on_all_cores: bool = False,
    progress: Progress = no_progress,
) -> DoorTrial:
    """Enroll these people, or everyone, and present all of their other captures.

    `extracted` may give the method's features of the files, to save working them out again.
    """
    files = [file for file in study.files if people is None or file.person in people]
    features = extracted or {file: features_of(study, method, file) for file in files}
    enrollment = plan_enrollment(files)
    hands = enrolled_hands(study, method, enrollment, features)
    if not hands:
        raise NobodyEnrolled("nobody could be enrolled: no first visit shows a bare, live hand")
    jobs = list(_stranger_jobs(method, hands, enrollment, features))
    folds = progress(results_of(jobs, on_all_cores), "Trying strangers", len(jobs))
    model, templates = _enrolled(method, hands)
    strangers = [one for fold in folds for one in fold]
    return _trial(study, files, features, model, templates, strangers, on_all_cores, progress)


def run_newcomer_trial(
    study: Study,
    method: AnyMethod,
    hands: Mapping[str, Sequence[Features]],
    newcomers: Collection[str],
    features: Extracted,
) -> DoorTrial:
    """Fit a model without the newcomers, enroll everyone, and present only the newcomers.

    `hands` are everyone's references. Each newcomer is also a stranger to all the others.
    """
    model = Model.fit(method, [own for person, own in hands.items() if person not in newcomers])
    templates = {person: model.template(own) for person, own in hands.items()}
    files = [file for file in study.files if file.person in newcomers]
    bare = usable([file for file in files if not file.glove and not file.attack], features)
    probes = {
        file: features[file]
        for _, own in groupby(bare, lambda file: file.person)
        for file in list(own)[-_CAPTURES_A_STRANGER:]
    }
    return _trial(study, files, features, model, templates, _claims(model, templates, probes))


def _trial(
    study: Study,
    files: Sequence[StudyFile],
    features: Extracted,
    model: Model,
    templates: dict[str, Template],
    strangers: list[StrangerTry],
    on_all_cores: bool = False,
    progress: Progress = no_progress,
) -> DoorTrial:
    enrollment = plan_enrollment(files)
    attacks = [file for file in files if file.attack and file.person in templates]
    presented = groupby([*enrollment.probes, *attacks], lambda file: file.person)
    jobs = [
        partial(_tries, own, {f: features[f] for f in own.files}, model, templates.get(person))
        for person, own in ((person, study.only(own)) for person, own in presented)
    ]
    by_person = progress(results_of(jobs, on_all_cores), "Trying owners and attacks", len(jobs))
    tries = [one for own in by_person for one in own]
    return DoorTrial(
        enrollment,
        model,
        templates,
        owners=[one for one in tries if not one.file.attack],
        strangers=strangers,
        attacks=[one for one in tries if one.file.attack and one.reason != UNREADABLE],
    )


def _tries(study: Study, features: Extracted, model: Model, template: Template | None) -> list[Try]:
    """Each of these files, presented with the card of the person who has this template."""
    whole = [_presented(study, file, found, model, template) for file, found in features.items()]
    return [
        _with_early_looks(one, study, model, template) if template and one.file.attack else one
        for one in whole
    ]


def _with_early_looks(attack: Try, study: Study, model: Model, template: Template) -> Try:
    """A door looks many times while a fake rests on it, and one look that passes it is enough."""
    if attack.liveness == "passed" or attack.reason == UNREADABLE or not model.method.decides_early:
        return attack
    attempt = Attempt(model, {attack.file.person: [template]}, threshold=-math.inf)
    verdict, _ = _played(attempt, study.capture(attack.file))
    if not (verdict and verdict.accepted and verdict.score):
        return attack
    return Try(attack.file, max(verdict.score.points, attack.points or 0), "passed", None)


def decision_times_s(study: Study, trial: DoorTrial, threshold: float) -> list[float | None]:
    """Play owners' tries to a door, which looks while the hand stays, and time each accept.

    A try that it refuses gives None. Only those whose liveness could be checked are played.
    """
    files = [one.file for one in trial.owners if one.liveness != "not_checked"]
    times_s = []
    for file in files[:: max(math.ceil(len(files) / _TIMED_TRIES), 1)]:
        attempt = Attempt(trial.model, {file.person: [trial.templates[file.person]]}, threshold)
        verdict, held_s = _played(attempt, study.capture(file))
        times_s.append(held_s if verdict and verdict.accepted else None)
    return times_s


def _played(attempt: Attempt, capture: Capture) -> tuple[Verdict | None, float | None]:
    """The door's verdict on a stored capture, if it reaches one, and after how many seconds."""
    for presentation in sensor_for(capture.kind).replay(capture):
        if verdict := attempt.look(presentation):
            return verdict, presentation.held_s
    return None, None


def features_of(study: Study, method: AnyMethod, file: StudyFile) -> Features | Unsuitable:
    """A file that cannot be read, or is of the other kind of sensor, is unsuitable."""
    try:
        return extract(method, study.capture(file))
    except HeatprintError:
        return Unsuitable(UNREADABLE)


def usable(files: Sequence[StudyFile], features: Extracted) -> list[StudyFile]:
    """Those of the files that show a hand."""
    return [file for file in files if not isinstance(features[file], Unsuitable)]


def enrolled_hands(
    study: Study, method: AnyMethod, enrollment: Enrollment, features: Extracted
) -> dict[str, list[Features]]:
    """Each person's references, without those that `enroll` would refuse."""
    hands: dict[str, list[Features]] = {}
    for person, own in enrollment.references.items():
        for file in usable(own, features):
            if not sensor_for(method.kind).shows_a_fake(method, study.capture(file)):
                hands.setdefault(person, []).append(features[file])
    return hands


def _enrolled(
    method: AnyMethod, hands: Mapping[str, Sequence[Features]]
) -> tuple[Model, dict[str, Template]]:
    model = Model.fit(method, list(hands.values()))
    return model, {person: model.template(own) for person, own in hands.items()}


def _presented(
    study: Study,
    file: StudyFile,
    features: Features | Unsuitable,
    model: Model,
    template: Template | None,
) -> Try:
    if isinstance(features, Unsuitable):
        return Try(file, None, "not_checked", features.reason)
    probe = Probe(model, study.capture(file), threshold=0, features=features)
    verdict = probe.verdict({file.person: [template] if template else []})
    points = verdict.score.points if verdict.score else None
    # A hand that was asked to move and did not is `not_checked`, but the liveness check refused it.
    liveness = "failed" if verdict.reason == "not_live" else verdict.liveness
    return Try(file, points, liveness, verdict.reason)


def _stranger_jobs(
    method: AnyMethod,
    hands: Mapping[str, Sequence[Features]],
    enrollment: Enrollment,
    features: Extracted,
) -> Iterator[Callable[[], list[StrangerTry]]]:
    """A model pushes apart the people that it was fitted on, so a stranger is left out of it."""
    captures = {person: list(enrollment.references[person]) for person in hands}
    for file in enrollment.probes:
        captures.get(file.person, []).append(file)
    for fold in range(min(_FOLDS, len(hands))):
        outside = list(hands)[fold::_FOLDS]
        inside = {person: own for person, own in hands.items() if person not in outside}
        probes = {
            file: features[file]
            for stranger in outside
            for file in usable(captures[stranger], features)[-_CAPTURES_A_STRANGER:]
        }
        if len(inside) >= method.min_people:
            yield partial(_strangers, method, inside, probes)


def _strangers(
    method: AnyMethod, hands: Mapping[str, Sequence[Features]], probes: Extracted
) -> list[StrangerTry]:
    return _claims(*_enrolled(method, hands), probes)


def _claims(
    model: Model, templates: Mapping[str, Template], probes: Extracted
) -> list[StrangerTry]:
    """Each probe, with the card of one person after another but its own."""
    claims = np.random.default_rng(0).permutation(list(templates))[:_CLAIMS_A_CAPTURE].tolist()
    claimed = [templates[claim] for claim in claims]
    return [
        StrangerTry(file, claim, score.points)
        for file, features in probes.items()
        for claim, score in zip(claims, model.scores(features, claimed), strict=True)
        if claim != file.person
    ]
