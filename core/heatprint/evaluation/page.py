"""An evaluation as one page that needs no other file."""

from itertools import groupby
from typing import Any

import jinja2
import numpy as np

from heatprint import __version__
from heatprint.evaluation import door_report, plots
from heatprint.evaluation.grid import COUNTS, MAPPED_SENSORS
from heatprint.evaluation.run import DoorResult, Evaluation, Result
from heatprint.evaluation.summary import best_of_grid, failures, left_out
from heatprint.recognition.methods.raw_maps import SCAN_S

_AGES_S = (0, 10, 30, 60, 120)


def report_page(evaluation: Evaluation, title: str) -> str:
    note = "Simulated" if evaluation.simulated else ""
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    pages.filters["percent"] = lambda share: f"{100 * share:.2f}"
    by_protocol = groupby(evaluation.results, lambda result: result.protocol.name)
    return pages.get_template("report.html").render(
        title=title,
        version=__version__,
        evaluation=evaluation,
        sections=[_section(evaluation, list(results), note) for _, results in by_protocol],
        grid=_grid(evaluation, note) if evaluation.grid else None,
        door=_door(evaluation.door, note) if evaluation.door else None,
        failures=failures(evaluation),
        left_out=left_out(evaluation),
        numbered=plots.are_numbered(evaluation.people),
    )


def _door(door: DoorResult, note: str) -> dict[str, Any]:
    return {
        "result": door,
        "meanings": door_report.MEANINGS,
        "findings": door_report.findings(door),
        "picture": plots.door_scores(door, note),
        "expected_matches": len(door.trial.strangers) * 10 ** (-door.figures.threshold / 10),
    }


def _section(evaluation: Evaluation, results: list[Result], note: str) -> dict[str, Any]:
    ran = [result for result in results if result.figures]
    return {
        "protocol": results[0].protocol,
        "results": results,
        "ran": ran,
        "curves": plots.curves(results, note) if ran else None,
        "confusions": [plots.confusion_matrix(result, evaluation.people, note) for result in ran],
        "conditions": _conditions(evaluation, ran) if ran else {},
    }


def _conditions(
    evaluation: Evaluation, results: list[Result]
) -> dict[str, tuple[int, list[float]]]:
    """Tries and each method's accuracy, by surface and age, if the probes differ in those."""
    probes = [evaluation.entries[probe] for probe in results[0].scores.probes]
    keys = [(probe.surface, _age_band(probe.age_s)) for probe in probes]
    conditions = {}
    for surface, band in sorted(set(keys)):
        met = np.array([key == (surface, band) for key in keys])
        right = [float(np.mean((r.scores.named == r.scores.owners)[met])) for r in results]
        age = f"from {band} s" if band >= 0 else "age unknown"
        conditions[f"{surface or 'surface unknown'}, {age}"] = int(met.sum()), right
    return conditions if len(conditions) > 1 else {}


def _age_band(age_s: float | None) -> int:
    return -1 if age_s is None else max(start for start in _AGES_S if start <= age_s)


def _grid(evaluation: Evaluation, note: str) -> dict[str, Any]:
    best = {name: cell for name in COUNTS if (cell := best_of_grid(evaluation, name))}
    seconds = best["mrmr-knn"]["seconds"] if best else SCAN_S
    return {
        "best": best,
        "surfaces": plots.surfaces(evaluation.grid, note),
        "sensors": plots.sensor_map(evaluation.grid[round(seconds / SCAN_S) - 1].chosen, note),
        "mapped_sensors": MAPPED_SENSORS,
        "mapped_seconds": seconds,
    }
