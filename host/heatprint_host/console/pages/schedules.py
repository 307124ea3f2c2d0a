"""Weekly hours and holidays."""

from datetime import date

from fastapi import APIRouter, Response

from heatprint.errors import BadInput
from heatprint_host.access import schedules, weekly_hours
from heatprint_host.console.request_context import Admin, Anyone, RequestContext

router = APIRouter()


@router.get("/schedules")
def listing(context: Anyone) -> Response:
    with context.site.reading() as tx:
        loaded = schedules.load(tx)
    hours = schedules.schedules(context.site)
    return context.page("schedules", rules=loaded, hours=hours, days=weekly_hours.DAYS)


@router.post("/schedules")
def add_schedule(context: Admin) -> Response:
    schedules.add_schedule(context.site, context["name"], _hours(context))
    return context.done("/schedules", f"Schedule {context['name']} is added.")


@router.post("/schedules/change")
def change_schedule(context: Admin) -> Response:
    schedules.edit_schedule(
        context.site, context["name"], context.shown(list[str]), _hours(context)
    )
    return context.done("/schedules", f"Schedule {context['name']} is saved.")


@router.post("/schedules/remove")
def remove_schedule(context: Admin) -> Response:
    schedules.remove_schedule(context.site, context["name"])
    return context.done("/schedules", f"Schedule {context['name']} is removed.")


@router.post("/holidays")
def add_holiday(context: Admin) -> Response:
    schedules.set_holiday(context.site, _day(context))
    return context.done("/schedules", f"{_day(context)} is a holiday.")


@router.post("/holidays/remove")
def remove_holiday(context: Admin) -> Response:
    schedules.set_holiday(context.site, _day(context), holiday=False)
    return context.done("/schedules", f"{_day(context)} is not a holiday.")


def _hours(context: RequestContext) -> list[str]:
    return [line for line in context["hours"].splitlines() if line.strip()]


def _day(context: RequestContext) -> date:
    try:
        return date.fromisoformat(context["day"])
    except ValueError as error:
        raise BadInput("write the day as 2030-12-31") from error
