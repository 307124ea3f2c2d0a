"""An evaluation's figures as JSON, and the files that it could not use."""

from collections import defaultdict
from typing import Any

import msgspec

from heatprint.evaluation import door_report
from heatprint.evaluation.figures import Figures
from heatprint.evaluation.grid import COUNTS, best_cell
from heatprint.evaluation.run import Evaluation, Result
from heatprint.evaluation.samples import COMPARED
from heatprint.methods import BEST
from heatprint.recognition.captures import Unsuitable
from heatprint.recognition.methods.raw_maps import SCAN_S


def lines(evaluation: Evaluation) -> list[dict[str, Any]]:
    """The figures as `--json` gives them: one object for each protocol and method.

    The door's figures stand with the default method's on bare hands, and are null elsewhere.
    """
    door = door_report.door_keys(evaluation.door) if evaluation.door else door_report.NO_DOOR_KEYS
    return [
        {
            "protocol": result.protocol.name,
            "method": result.method.name,
            "simulated": evaluation.simulated,
            **_figures(result),
            "not_run": result.not_run,
            "best_of_grid": best_of_grid(evaluation, result.method.name),
            **(door if _is_the_doors(result) else dict.fromkeys(door)),
        }
        for result in evaluation.results
    ]


def left_out(evaluation: Evaluation) -> dict[str, str]:
    """The files that count in no figure, and why."""
    tried = {attack.file for attack in evaluation.door.trial.attacks} if evaluation.door else ()
    return evaluation.strays | {
        entry.file: sample.error or "an attack on somebody who is not enrolled"
        for entry, sample in evaluation.attacks.items()
        if entry not in tried
    }


def failures(evaluation: Evaluation) -> dict[tuple[str, str], list[str]]:
    """The methods that could not use a file, by file and reason."""
    methods = defaultdict(list)
    for entry, sample in zip(evaluation.entries, evaluation.samples, strict=True):
        for method in COMPARED[evaluation.kind]:
            if isinstance(features := sample.under(method), Unsuitable):
                methods[entry.file, sample.error or features.reason].append(method.name)
    return methods


def _is_the_doors(result: Result) -> bool:
    return result.method.name == BEST[result.method.kind] and "gloved" not in result.protocol.name


def _figures(result: Result) -> dict[str, Any]:
    """A method that was not run has the same keys, with no value but for its failed tries."""
    if result.figures:
        return msgspec.structs.asdict(result.figures)
    tries = len(result.scores.probes)
    return dict.fromkeys(Figures.__struct_fields__) | {"tries": tries, "failed_tries": tries}


def best_of_grid(evaluation: Evaluation, name: str) -> dict[str, float] | None:
    """The capture time and number of features at which a plate paper's method did best."""
    if not (cell := best_cell(evaluation.grid, name)):
        return None
    features = int(COUNTS[name][cell.size])
    return {"mean_eer": cell.mean_eer, "seconds": (cell.time + 1) * SCAN_S, "features": features}
