"""What an exhibit shows by itself, before it is compared with anybody."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from heatprint.camera.hands import SearchedFootage, find_hands
from heatprint.camera.surfaces import SURFACES
from heatprint.cli.progress import progress
from heatprint.errors import HeatprintError
from heatprint.readers import kit_recording, read_bytes
from heatprint.recognition.captures import Unsuitable
from heatprint.recognition.model import AnyMethod, Features, extract
from heatprint.support.processes import results_of
from heatprint_edge.kit.fading import AgeInterval, age_of
from heatprint_edge.kit.paperwork import Exhibit, Particulars
from heatprint_edge.kit.quality import Quality, quality_of
from heatprint_edge.kit.sources import read_footage

T = TypeVar("T")

_EXHIBITS_FOR_ALL_CORES = 100  # fewer are done before other processes would have started
_LARGEST_SHARED_BYTES = 32 << 20  # several larger files at once might not fit in memory


class Observation(NamedTuple):
    """The print's features, or why it has none, and what else can be said of it."""

    probe: Features | Unsuitable
    damaged_frames: int = 0  # of the recording, which were left out
    warnings: tuple[str, ...] = ()  # what the file's reader had to assume or leave out
    prints: int = 0  # of several, the largest is examined
    quality: Quality | None = None
    age: AgeInterval | str | None = None  # a text says why there is no interval


def for_each_exhibit(
    title: str, work: Callable[[Path, Particulars], T], folder: Path, exhibits: Sequence[Exhibit]
) -> Iterable[T]:
    """The work's result for each exhibit, in order, with progress shown under `title`.

    A large case takes every core.
    """
    paths = [(folder / exhibit.file).absolute() for exhibit in exhibits]
    on_all_cores = len(paths) >= _EXHIBITS_FOR_ALL_CORES and all(
        path.stat().st_size <= _LARGEST_SHARED_BYTES for path in paths
    )
    jobs = [partial(work, path, e.particulars) for path, e in zip(paths, exhibits, strict=True)]
    return progress(results_of(jobs, on_all_cores), title, len(jobs))


def observe(method: AnyMethod, path: Path, particulars: Particulars) -> Observation:
    """Read an exhibit's file, find the print in it, and measure that."""
    surface = particulars.surface
    if surface in SURFACES and not SURFACES[surface].lifetime_s:
        return Observation(Unsuitable("surface_holds_no_print"))
    try:
        footage = SearchedFootage.of(read_footage(path, particulars))
    except HeatprintError:
        return Observation(Unsuitable("unreadable"))
    seen = Observation(extract(method, footage), _damaged_frames(path), footage.warnings)
    if isinstance(seen.probe, Unsuitable):
        return seen
    if not (hands := find_hands(footage)):  # the paper's method takes any warm shape for a hand
        return seen._replace(probe=Unsuitable("no_fingers"))
    quality, age = quality_of(hands[0]), age_of(footage, surface)
    return seen._replace(prints=len(hands), quality=quality, age=age)


def _damaged_frames(path: Path) -> int:
    """How many frames of a readable file were left out. Only a kit recording can tell."""
    data = read_bytes(path)
    return kit_recording.count_damaged_frames(data) if kit_recording.is_kit_recording(data) else 0
