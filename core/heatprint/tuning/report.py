"""A tuning's result, for a person and for a program."""

from typing import Any

from heatprint.evaluation.door_figures import DoorFigures
from heatprint.evaluation.rates import Rate
from heatprint.methods import method_named
from heatprint.recognition.safe_ranges import numbers_in
from heatprint.recognition.tuning import Tuning
from heatprint.tuning.trial import TuningResult

_TITLES = {
    "frr": "Owners refused (FRR)",
    "fta": "  showing too little (FTA)",
    "fnmr": "  not matched (FNMR)",
    "bpcer": "  not passed as live (BPCER)",
    "fmr": "Strangers matched (FMR)",
}


def tuning_keys(result: TuningResult, file: str | None) -> dict[str, Any]:
    """`file` is where the tuning was written, unless it was refused."""
    tuning = result.tuning
    return {
        "outcome": "tuned" if file else "refused",
        "file": file,
        "objections": result.objections,
        "method": tuning.method,
        "people": tuning.people,
        "simulated": tuning.simulated,
        "before": _shares(result.before),
        "after": _shares(result.after),
        "changes": _changes(tuning),
    }


def tuning_text(result: TuningResult, file: str | None) -> str:
    tuning, before, after = result.tuning, _rows(result.before), _rows(result.after)
    width, changes = max(map(len, before)), _changes(tuning)
    source = f"{tuning.people} {'simulated ' * tuning.simulated}people"
    lines = [
        f"Tuning {tuning.method} on {source}. Each was tried at a door tuned without them.",
        "",
        f"{'':{width}}  {'Before':>22}  {'After':>22}",
        *(f"{row:{width}}  {_cell(before[row]):>22}  {_cell(after[row]):>22}" for row in before),
        "",
    ]
    if not file:
        return "\n".join([*lines, f"No tuning was written: {', and '.join(result.objections)}."])
    lines += [f"{name}: {old:.3g} to {new:.3g}" for name, (old, new) in changes.items()]
    if not result.after.iapar:
        lines.append("The study has no attacks, so the liveness check keeps its defaults.")
    return "\n".join([*lines, "", f"Tuning {tuning.id}: {file}"])


def _changes(tuning: Tuning) -> dict[str, tuple[float, float]]:
    """Each number that differs from its default, with that default first."""
    default, tuned = method_named(tuning.method), tuning.tuned_method()
    old, new = (
        dict(numbers_in(each.parameters))
        | {"prior.one_in_1000": each.prior.distances[-1], "margin_points": each.margin_points}
        for each in (default, tuned)
    )
    return {name: (old[name], new[name]) for name in old if old[name] != new[name]}


def _shares(figures: DoorFigures) -> dict[str, Any]:
    by_kind = {"apcer": figures.apcer, "iapar": figures.iapar}
    return {key: _share(getattr(figures, key)) for key in _TITLES} | {
        key: {kind: _share(rate) for kind, rate in rates.items()} for key, rates in by_kind.items()
    }


def _share(rate: Rate | None) -> float | None:
    return rate.share if rate else None


def _rows(figures: DoorFigures) -> dict[str, Rate | None]:
    rows = {title: getattr(figures, key) for key, title in _TITLES.items()}
    for kind in figures.iapar:
        rows[f"{kind} passed as live (APCER)"] = figures.apcer[kind]
        rows[f"{kind} let in (IAPAR)"] = figures.iapar[kind]
    return rows


def _cell(rate: Rate | None) -> str:
    return f"{rate.errors} of {rate.tries} {rate.share:7.2%}" if rate else "not measured"
