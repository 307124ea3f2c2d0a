"""`heatprint inspect`."""

from functools import partial
from pathlib import Path
from typing import Any

import click
import msgspec
import numpy as np

from heatprint.camera.stages import Stage
from heatprint.cli.output import emit, json_option
from heatprint.cli.probing import FileBatch, files_argument
from heatprint.cli.reading import read_and_warn, reading_options
from heatprint.methods import BEST, method_named
from heatprint.recognition.captures import Capture, Footage, Recording, Unsuitable
from heatprint.recognition.sensor import sensor_for
from heatprint.support.disk import check_replaceable
from heatprint.support.printable import printable

_MOST_PLOTTED = 30
_LONGEST_TITLE = 100


class PulseSummary(msgspec.Struct):
    """What a plate's pulse sensor gave. The ratios are those of `PulseEvidence`."""

    samples: int
    covered_s: float
    log_ratio: float
    checks: dict[str, float]

    def __str__(self) -> str:
        if not self.checks:
            return f"{self.samples} pulse samples, too few under a finger to judge"
        weakest = min(self.checks, key=self.checks.__getitem__)
        return (
            f"{self.samples} pulse samples with evidence of {self.log_ratio:+.1f} "
            f"(weakest check: {weakest})"
        )


class Summary(msgspec.Struct, omit_defaults=True):
    """One file's line of output. The temperatures are the first frame's."""

    file: str
    frames: int
    rows: int
    columns: int
    min_c: float | None
    max_c: float | None
    mean_c: float | None
    hands: int
    pulse: PulseSummary | None = None

    def __str__(self) -> str:
        frames = f"{self.frames} frame{'s' * (self.frames != 1)} of {self.columns} x {self.rows}"
        heat = "no temperatures"
        if self.mean_c is not None:
            heat = f"{self.min_c:.2f} to {self.max_c:.2f} °C (mean {self.mean_c:.2f})"
        hands = f"{self.hands} hand{'s' * (self.hands != 1)}"
        pulse = f"{self.pulse}, " if self.pulse else ""
        return f"{printable(self.file)}: {frames}, {heat}, {pulse}{hands}"


@click.command()
@files_argument
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Draw each stage of finding the hand in this PNG, one row a file.",
)
@reading_options
@json_option
def inspect(files: tuple[str, ...], plot: Path | None, as_json: bool, **reading: Any) -> None:
    """Say what each file holds: its size, the first frame's temperatures, and how many hands."""
    if plot and len(files) > _MOST_PLOTTED:
        raise click.UsageError(f"--plot draws at most {_MOST_PLOTTED} files")
    if plot and plot.resolve() in (Path(file).resolve() for file in files):
        raise click.UsageError("--plot would overwrite one of the files")
    if plot and plot.is_file():  # a pipe, such as /dev/stdout, is written to and not replaced
        from heatprint.evaluation.drawing import is_drawing

        check_replaceable(plot, "an earlier plot", is_drawing)
    batch, drawn = FileBatch(as_json), []
    read = partial(read_and_warn, **reading)
    for file, as_read in batch.each(files, read):
        capture = sensor_for(as_read.kind).prepared(as_read)
        summary, stages = _summarise(file, capture)
        emit(as_json, summary, str(summary) + ("" if summary.hands or as_json else _why(capture)))
        drawn += [(click.format_filename(file)[-_LONGEST_TITLE:], stages)] if plot else []
    if plot and drawn:
        from heatprint.evaluation.drawing import draw_stages

        plot.write_bytes(draw_stages(drawn))
    if batch.failed:
        raise SystemExit(2)


def _summarise(file: str, capture: Capture) -> tuple[Summary, list[Stage]]:
    if isinstance(capture, Recording):
        frames, first = capture.celsius, capture.celsius[0]
        hands, stages = _on_plate(capture)
    else:
        frames, first = capture.frames, capture.frames[0] if capture.radiometric else np.empty(0)
        hands, stages = _in_footage(capture)
    count, rows, columns = frames.shape
    low, high, mean = _temperatures(first)
    return Summary(file, count, rows, columns, low, high, mean, hands, _pulse(capture)), stages


def _pulse(capture: Capture) -> PulseSummary | None:
    if isinstance(capture, Footage) or capture.pulse is None or capture.pulse_seconds is None:
        return None
    from heatprint.plate.parameters import PulseParameters
    from heatprint.plate.pulse.evidence import pulse_evidence

    found = pulse_evidence(capture.pulse, capture.pulse_seconds, PulseParameters())
    checks = {name: round(log_ratio, 2) for name, log_ratio in found.checks.items()}
    return PulseSummary(
        len(capture.pulse), round(found.covered_s, 2), round(found.log_ratio, 2), checks
    )


def _why(capture: Capture) -> str:
    """The reason that `enroll` would give for finding no hand."""
    found = method_named(BEST[capture.kind]).extract(capture)
    return f" ({found.reason})" if isinstance(found, Unsuitable) else ""


def _temperatures(frame_c: np.ndarray) -> tuple[float, float, float] | tuple[None, None, None]:
    known = frame_c[np.isfinite(frame_c)].astype(float)
    if not known.size:
        return None, None, None
    low, high, mean = np.round([known.min(), known.max(), known.mean()], 4).tolist()
    return low, high, mean


def _in_footage(footage: Footage) -> tuple[int, list[Stage]]:
    from heatprint.camera.hands import find_hands

    stages: list[Stage] = []
    return len(find_hands(footage, stages.append)), stages


def _on_plate(recording: Recording) -> tuple[int, list[Stage]]:
    from heatprint.plate.touch import find_touch

    first, last = recording.celsius[0], recording.celsius[-1]
    stages = [Stage("first scan", first), Stage("last scan", last), Stage("change", last - first)]
    return int(not isinstance(find_touch(recording), Unsuitable)), stages
