"""A whole evaluation, shared out among the processor's cores."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from heatprint.errors import HeatprintError
from heatprint.evaluation.door_figures import DoorFigures, door_figures, recommended_threshold
from heatprint.evaluation.door_trials import (
    DoorTrial,
    NobodyEnrolled,
    decision_times_s,
    run_door_trial,
)
from heatprint.evaluation.figures import Figures, ScoredPairs, figures
from heatprint.evaluation.grid import GridRow, grid_row
from heatprint.evaluation.protocols import Protocol, camera_protocols, plate_protocols
from heatprint.evaluation.samples import COMPARED, Sample, any_simulated, read_study
from heatprint.evaluation.study import Study, StudyFile, list_study
from heatprint.evaluation.trials import Scores, run_trial
from heatprint.plate.geometry import SENSORS
from heatprint.readers.units import Unit
from heatprint.recognition.captures import Kind
from heatprint.recognition.model import AnyMethod
from heatprint.recognition.scores import DEFAULT_THRESHOLD
from heatprint.support.processes import Progress, no_progress, results_of

_FEW_FILES, _FEW_DRAWS = 100, 10  # fewer are done before other processes would have started
_PROBES_A_JOB, _JOBS_A_CORE = 100, 2  # in each round; a job gets every file's features, and refits
_PEOPLE_A_JOB = 50  # draws from few people meet the same pairs, which a job compares only once


@dataclass(frozen=True)
class Result:
    """How one method did under one protocol."""

    protocol: Protocol
    method: AnyMethod
    scores: Scores
    figures: Figures | None  # None if the method could not be run
    not_run: str | None = None  # why not


@dataclass(frozen=True)
class DoorResult:
    """How a door with the default method did, liveness check included."""

    trial: DoorTrial
    figures: DoorFigures
    recommended: DoorFigures  # at the recommended threshold
    decision_times_s: list[float | None]  # of the tries that were played; None for a refusal


@dataclass(frozen=True)
class Evaluation:
    """All that a report is written from.

    `entries` and `samples` are in the same order. They hold no attack: only the door meets those.
    """

    kind: Kind
    entries: list[StudyFile]
    samples: list[Sample]
    results: list[Result]
    grid: list[GridRow]  # for the plate, a row for each map
    strays: dict[str, str]  # files that are no captures, and why
    attacks: dict[StudyFile, Sample]
    door: DoorResult | None  # None if nobody could be enrolled from a bare hand

    @property
    def people(self) -> list[str]:
        return list(dict.fromkeys(entry.person for entry in self.entries))

    @property
    def simulated(self) -> bool:
        read = [*zip(self.entries, self.samples, strict=True), *self.attacks.items()]
        return any_simulated(read)


def evaluate_study(
    folder: Path | str,
    draws: int = 100,
    seed: int = 0,
    mm_per_pixel: float | None = None,
    kelvin_per_count: float | None = None,
    progress: Progress = no_progress,
    unit: Unit | None = None,
    threshold: float = DEFAULT_THRESHOLD,
) -> Evaluation:
    """Read a study, run every method through the protocols for its kind, and try it at a door."""
    files = list_study(folder := Path(folder))
    many = len(files) > _FEW_FILES
    listed = Study(folder, files, mm_per_pixel, kelvin_per_count, unit)
    study, read = read_study(listed, progress, many)
    kind, strays = _only_kind(read), {f.file: read[f].error for f in files if f not in study.notes}
    entries = [entry for entry in study.files if not entry.attack]
    if not entries:
        raise HeatprintError("every capture is marked as an attack: a real hand's cell is empty")
    samples = [read[entry] for entry in entries]
    protocols = (
        plate_protocols(entries, draws, seed) if kind == "plate" else camera_protocols(entries)
    )
    many = many or len(protocols[0].rounds) > _FEW_DRAWS
    results, grid = _compare(COMPARED[kind], samples, protocols, many, progress)
    attacks = {entry: read[entry] for entry in study.files if entry.attack}
    door = _door(study, COMPARED[kind][0], read, threshold, many, progress)
    return Evaluation(kind, entries, samples, results, grid, strays, attacks, door)


def _door(
    study: Study,
    method: AnyMethod,
    read: dict[StudyFile, Sample],
    threshold: float,
    on_all_cores: bool,
    progress: Progress,
) -> DoorResult | None:
    extracted = {entry: sample.under(method) for entry, sample in read.items()}
    try:
        trial = run_door_trial(study, method, None, extracted, on_all_cores, progress)
    except NobodyEnrolled:
        return None
    return DoorResult(
        trial,
        door_figures(trial, threshold),
        door_figures(trial, recommended_threshold(trial)),
        decision_times_s(study, trial, threshold),
    )


def _compare(
    methods: Sequence[AnyMethod],
    samples: list[Sample],
    protocols: list[Protocol],
    on_all_cores: bool,
    progress: Progress,
) -> tuple[list[Result], list[GridRow]]:
    """Run the trials and the grid as one list of jobs, so that no core is left waiting."""
    trials = [(p, method, _trial_jobs(method, samples, p)) for p in protocols for method in methods]
    jobs: list[Callable[[], Any]] = [job for *_, own in trials for job in own]
    jobs += [partial(grid_row, maps, protocols[0]) for maps in _maps_by_time(samples)]
    done, results = iter(progress(results_of(jobs, on_all_cores), "Comparing", len(jobs))), []
    for protocol, method, own in trials:
        scores = Scores.joined(list(islice(done, len(own))))
        results.append(_result(protocol, method, scores))
    return results, list(done)


def _result(protocol: Protocol, method: AnyMethod, scores: Scores) -> Result:
    if ScoredPairs.of(scores).has_non_mated():
        return Result(protocol, method, scores, figures(scores, method.kind == "plate"))
    needed = max(method.min_people, 2)
    why = f"it needs usable references of {needed} people or more, and a usable probe"
    return Result(protocol, method, scores, None, why)


def _only_kind(read: dict[StudyFile, Sample]) -> Kind:
    examples = {sample.kind: entry.file for entry, sample in read.items() if sample.kind}
    if len(examples) > 1:
        raise HeatprintError(
            f"a study holds one kind of capture, but {examples['plate']} is a plate's "
            f"and {examples['camera']} a camera's"
        )
    return next(iter(examples))


def _trial_jobs(
    method: AnyMethod, samples: list[Sample], protocol: Protocol
) -> list[Callable[[], Scores]]:
    trial = partial(run_trial, method, [sample.under(method) for sample in samples])
    if method.kind == "plate":
        size = len(protocol.rounds) // (protocol.owners[-1] // _PEOPLE_A_JOB + 1) + 1
        shares = (protocol.rounds[k : k + size] for k in range(0, len(protocol.rounds), size))
        return [partial(trial, protocol._replace(rounds=rounds)) for rounds in shares]
    most = _JOBS_A_CORE * (os.cpu_count() or 1)
    return [
        partial(trial, protocol._replace(rounds=[round_._replace(probes=probes)]))
        for round_ in protocol.rounds
        for probes in np.array_split(
            round_.probes, min(len(round_.probes) // _PROBES_A_JOB + 1, most)
        )
    ]


def _maps_by_time(samples: list[Sample]) -> list[np.ndarray]:
    """For each time that nine recordings in ten reach, every file's map, or NaN."""
    own = [() if sample.maps is None else sample.maps for sample in samples]
    lengths = sorted(len(maps) for maps in own if len(maps)) or [0]
    lacking = np.full(SENSORS, np.nan, np.float32)
    times = range(lengths[len(lengths) // 10])
    return [np.array([maps[k] if k < len(maps) else lacking for maps in own]) for k in times]
