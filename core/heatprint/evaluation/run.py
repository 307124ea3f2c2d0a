"""A whole evaluation, shared out among the processor's cores."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from heatprint.captures import Kind
from heatprint.errors import HeatprintError
from heatprint.evaluation.figures import Figures, figures
from heatprint.evaluation.protocols import Protocol, camera_protocols, plate_protocols
from heatprint.evaluation.samples import COMPARED, Sample, read_sample
from heatprint.evaluation.study import Entry, list_study
from heatprint.evaluation.surface import Row, grid_row
from heatprint.evaluation.trials import Scores, run_trial
from heatprint.model import AnyMethod
from heatprint.plate.geometry import SENSORS

Progress = Callable[[Iterable[Any], str, int], Iterable[Any]]  # wraps results, given their number

_FEW_FILES = 100  # fewer are done before other processes would have started
_PROBES_A_JOB = 100
_DRAWS_A_JOB = 10


@dataclass(frozen=True)
class Result:
    protocol: Protocol
    method: AnyMethod
    scores: Scores
    figures: Figures


@dataclass(frozen=True)
class Evaluation:
    kind: Kind
    entries: list[Entry]
    samples: list[Sample]
    results: list[Result]
    grid: list[Row]  # for the plate, a row for each map

    @property
    def people(self) -> list[str]:
        return list(dict.fromkeys(entry.person for entry in self.entries))

    @property
    def simulated(self) -> bool:
        return any(
            e.simulated or s.simulated for e, s in zip(self.entries, self.samples, strict=True)
        )


def evaluate_study(
    folder: Path,
    draws: int = 100,
    seed: int = 0,
    mm_per_pixel: float | None = None,
    kelvin_per_count: float | None = None,
    progress: Progress = lambda results, *_: results,
) -> Evaluation:
    entries = list_study(folder)
    workers = Parallel(-1 if len(entries) > _FEW_FILES else 1, return_as="generator")

    def each(title: str, jobs: Sequence[Callable[[], Any]]) -> list[Any]:
        return list(progress(workers(delayed(job)() for job in jobs), title, len(jobs)))

    reading = [
        partial(read_sample, folder / e.file, mm_per_pixel, kelvin_per_count) for e in entries
    ]
    samples = each("Reading", reading)
    kind = _only_kind(entries, samples)
    protocols = (
        plate_protocols(entries, draws, seed) if kind == "plate" else camera_protocols(entries)
    )
    results = []
    for protocol in protocols:
        jobs = [_trial_jobs(method, samples, protocol) for method in COMPARED[kind]]
        parts = iter(each(f"Comparing ({protocol.name})", [job for own in jobs for job in own]))
        for method, own in zip(COMPARED[kind], jobs, strict=True):
            scores = Scores.joined([next(parts) for _ in own])
            results.append(Result(protocol, method, scores, figures(scores, kind == "plate")))
    rows = [partial(grid_row, maps, protocols[0]) for maps in _maps_by_time(samples)]
    return Evaluation(kind, entries, samples, results, each("Trying times", rows) if rows else [])


def _only_kind(entries: list[Entry], samples: list[Sample]) -> Kind:
    examples = {s.kind: e.file for e, s in zip(entries, samples, strict=True) if s.kind}
    if not examples:
        raise HeatprintError(f"no file could be read; {entries[0].file}: {samples[0].error}")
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
        starts = range(0, len(protocol.rounds), _DRAWS_A_JOB)
        shares = (protocol.rounds[start : start + _DRAWS_A_JOB] for start in starts)
        return [partial(trial, protocol._replace(rounds=rounds)) for rounds in shares]
    return [
        partial(trial, protocol._replace(rounds=[round_._replace(probes=probes)]))
        for round_ in protocol.rounds
        for probes in np.array_split(round_.probes, len(round_.probes) // _PROBES_A_JOB + 1)
    ]


def _maps_by_time(samples: list[Sample]) -> list[np.ndarray]:
    """For each time that nine recordings in ten reach, every file's map, or NaN."""
    own = [() if sample.maps is None else sample.maps for sample in samples]
    lengths = sorted(len(maps) for maps in own if len(maps)) or [0]
    lacking = np.full(SENSORS, np.nan)
    times = range(lengths[len(lengths) // 10])
    return [np.array([maps[k] if k < len(maps) else lacking for maps in own], float) for k in times]
