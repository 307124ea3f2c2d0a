"""A study's files, each read once and reduced to what every method needs of it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from heatprint.errors import BadInput, HeatprintError
from heatprint.evaluation.door_trials import UNREADABLE
from heatprint.evaluation.study import Study, StudyFile
from heatprint.plate.touch import find_touch
from heatprint.recognition.captures import Footage, Kind, Recording, Unsuitable
from heatprint.recognition.methods.hemd import Hemd
from heatprint.recognition.methods.mrmr import MrmrKnn, MrmrSvm
from heatprint.recognition.methods.posed_hemd import PosedHemd
from heatprint.recognition.methods.raw_maps import SCAN_S, raw_map
from heatprint.recognition.methods.rise import Rise
from heatprint.recognition.methods.subspace import Pca, PcaLda
from heatprint.recognition.model import AnyMethod, Features
from heatprint.recognition.sensor import sensor_for
from heatprint.support.processes import Progress, results_of

COMPARED: dict[Kind, tuple[AnyMethod, ...]] = {  # the default first
    "plate": (Rise(), PcaLda(), Pca(), MrmrKnn(), MrmrSvm()),
    "camera": (PosedHemd(), Hemd()),
}
_MOST_MAPS = 24


@dataclass(frozen=True)
class Sample:
    """What is kept of a file once it has been read: each method's features, or the error."""

    kind: Kind | None  # None if the file could not be read
    features: dict[str, Features | Unsuitable] = field(default_factory=dict)  # by method
    maps: np.ndarray | None = None  # the plate paper's, for as long as the recording lasts
    simulated: bool = False
    error: str = ""
    warnings: tuple[str, ...] = ()
    notes: Any = None  # the sensor's, for the liveness check at the door

    def under(self, method: AnyMethod) -> Features | Unsuitable:
        return self.features.get(method.name, Unsuitable(UNREADABLE))


def read_study(
    study: Study, progress: Progress, on_all_cores: bool, default_only: bool = False
) -> tuple[Study, dict[StudyFile, Sample]]:
    """The study without its strays, and a sample of every file.

    A stray is a file such as `notes.txt`, whose ending no readable capture has. It must not count
    as a visit or as a failed try, as a damaged capture does.
    """
    jobs = [partial(_sample, study.only([file]), file, default_only) for file in study.files]
    samples = progress(results_of(jobs, on_all_cores), "Reading", len(jobs))
    read: dict[StudyFile, Sample] = dict(zip(study.files, samples, strict=True))
    if not (endings := {file.ending for file, sample in read.items() if sample.kind}):
        first = study.files[0]
        raise BadInput(f"no file could be read; {first.file}: {read[first].error}")
    notes = {file: sample.notes for file, sample in read.items() if file.ending in endings}
    return replace(study, files=list(notes), notes=notes), read


def any_simulated(read: Iterable[tuple[StudyFile, Sample]]) -> bool:
    """Whether any file is marked as simulated, by itself or by the study's table."""
    return any(file.simulated or sample.simulated for file, sample in read)


def _sample(study: Study, file: StudyFile, default_only: bool) -> Sample:
    try:
        capture = study.capture(file)
    except HeatprintError as error:
        return Sample(None, error=str(error))
    methods = COMPARED[capture.kind][: 1 if default_only else None]
    return Sample(
        capture.kind,
        {method.name: method.extract(capture) for method in methods},
        maps=_maps(capture) if isinstance(capture, Recording) and not default_only else None,
        simulated=capture.simulated,
        warnings=capture.warnings if isinstance(capture, Footage) else (),
        notes=sensor_for(capture.kind).notes(capture),
    )


def _maps(recording: Recording) -> np.ndarray | None:
    touch = find_touch(recording)
    if isinstance(touch, Unsuitable):
        return None
    count = round((np.nanmax(recording.seconds) - touch.start_s) / SCAN_S)
    return np.array([raw_map(recording, touch, k) for k in range(np.clip(count, 1, _MOST_MAPS))])
