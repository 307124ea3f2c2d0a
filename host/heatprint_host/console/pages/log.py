"""Searching, exporting and checking the audit log."""

from fastapi import APIRouter, Response

from heatprint.errors import HeatprintError
from heatprint_host import audit, doors, exporting
from heatprint_host.audit import Entry, Filter
from heatprint_host.console.visit import Admin, Anyone, Visit, download

router = APIRouter()

PAGE = 50
_FORMATS = {"csv": exporting.as_csv, "jsonl": exporting.as_json_lines}
# Details by name, so that one which is added later is kept from viewers until it is listed here.
_FOR_VIEWERS = {"actor", "reason", "why", "detail", "lost", "group", "schedule", "side", "day"}
_NOT_SHOWN = {
    *("number", "time", "kind", "what", "door", "person", "name", "terminal", "recorded_utc"),
    *("outcome", "alarm", "cause", "active", "outbox", "sequence", "lookalikes"),
    *("score_basis", "liveness", "claim", "held_s"),
}


def entries(visit: Visit, wanted: Filter, limit: int, before: int | None = None) -> list[Entry]:
    """The newest entries, each with its person's name and the `details` that this visitor sees."""
    (page,) = exporting.named(visit.site, [audit.latest(visit.site, wanted, before, limit)])
    for entry in page:
        shown = entry.keys() - _NOT_SHOWN if visit.is_admin else _FOR_VIEWERS
        entry["details"] = {k: v for k, v in entry.items() if k in shown and v not in (None, [])}
    return page


@router.get("/log")
def search(visit: Anyone) -> Response:
    try:
        found, problem = entries(visit, _filter(visit), PAGE + 1, visit.number("before")), None
    except HeatprintError as error:
        found, problem = [], str(error)
    return visit.page(
        "log",
        400 if problem else 200,
        problem=problem,
        entries=found[:PAGE],
        more=len(found) > PAGE,
        wanted=_given(visit),
        kinds=audit.KINDS,
        doors=[door.name for door in doors.listing(visit.site)],
    )


@router.get("/log/export")
def export(visit: Admin) -> Response:
    wanted, form = _filter(visit), visit["format"]
    if form not in _FORMATS:
        raise HeatprintError(f"the format is {' or '.join(_FORMATS)}")
    with visit.site.writing() as tx:
        audit.note(tx, "log_exported", format=form)
    pages = exporting.named(visit.site, audit.pages(visit.site, wanted))
    return download(f"heatprint-log.{form}", _FORMATS[form](pages))


@router.post("/log/verify")
def verify(visit: Admin) -> Response:
    anchor = audit.verify(visit.site, visit["anchor"].strip() or None)
    return visit.done("/log", "The audit chain is whole. Keep this anchor elsewhere.", anchor)


def _filter(visit: Visit) -> Filter:
    if visit["person"].strip().startswith("card:") and not visit.is_admin:
        raise HeatprintError("only an admin can search by card")
    return exporting.read_filter(visit.site, _given(visit))


def _given(visit: Visit) -> dict[str, str]:
    return {name: visit[name] for name in exporting.FILTERS}
