"""Searching, exporting and checking the audit log."""

from fastapi import APIRouter, Response
from msgspec.structs import replace

from heatprint.errors import BadInput, HeatprintError
from heatprint_host.audit import chain, exporting, log_search
from heatprint_host.audit.chain import Entry, Filter
from heatprint_host.audit.log_search import LogPage, Search
from heatprint_host.console.request_context import Admin, Anyone, RequestContext, download

router = APIRouter()

PAGE = 50
MAX_TRIED = 50_000  # entries whose words are read for one page
_FIELDS = ("kind", "what", "door", "person", "since", "until", "entry")


def entries(context: RequestContext, wanted: Filter, limit: int) -> list[Entry]:
    """The newest entries, each with its person's name."""
    return exporting.with_names(context.site, chain.latest(context.site, wanted, limit=limit))


@router.get("/log")
def search(context: Anyone) -> Response:
    problem = None
    try:
        found = _search(context).newest(context.site, PAGE, context.number("before"), MAX_TRIED)
    except HeatprintError as error:
        found, problem = LogPage([]), str(error)
    return context.page(
        "log",
        400 if problem else 200,
        problem=problem,
        entries=exporting.with_names(context.site, found.entries),
        more_before=found.more_before,
        wanted=_given(context),
        kinds=chain.KINDS,
        doors=log_search.door_names(context.site),
    )


@router.get("/log/export")
def export(context: Admin) -> Response:
    site, form = context.site, context["format"]
    if form not in ("csv", "jsonl"):
        raise BadInput("the format is csv or jsonl")
    pages = exporting.named(site, _search(context).pages(site))
    with site.writing() as tx:
        chain.note(tx, "log_exported", format=form)
    if form == "csv":
        return download("heatprint-log.csv", exporting.as_csv(pages, site.time_zone()))
    return download("heatprint-log.jsonl", exporting.as_json_lines(pages))


@router.post("/log/verify")
def verify(context: Admin) -> Response:
    anchor = chain.verify(context.site, context["anchor"].strip() or None)
    return context.done("/log", "The audit chain is whole. Keep this anchor elsewhere.", anchor)


def _search(context: RequestContext) -> Search:
    # The page's field `what` takes any words, and not only the name of an event.
    given = _given(context) | {"what": "", "words": context["what"]}
    search = log_search.parse(context.site, given, context.is_admin)
    return search._replace(wanted=replace(search.wanted, last_number=context.number("entry")))


def _given(context: RequestContext) -> dict[str, str]:
    return {name: context[name] for name in _FIELDS}
