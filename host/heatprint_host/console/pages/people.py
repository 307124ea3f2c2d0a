"""People and their groups: finding, adding, changing and removing them."""

from typing import Any

from fastapi import APIRouter, Response

from heatprint_host.access import doors, terminals, withdrawals
from heatprint_host.audit import chain
from heatprint_host.biometrics import hands, refreshing
from heatprint_host.biometrics.attempts import kept
from heatprint_host.biometrics.enrollment import admin
from heatprint_host.console.pages import log
from heatprint_host.console.request_context import Admin, Anyone, RequestContext, download
from heatprint_host.people import (
    card_requests,
    disclosure,
    field_parsers,
    persons,
    removal,
    searching,
)
from heatprint_host.people.details import Details, parse_fields
from heatprint_host.support import thresholds

router = APIRouter()

PAGE = 50


@router.get("/people")
def listing(context: Anyone) -> Response:
    found = searching.page(
        context.site,
        context["q"][:200],
        group=context["group"] or None,
        status=context["status"] or None,
        before=context.number("before"),
        limit=PAGE,
        by_credential=context.is_admin,  # or a viewer could try typed ids until one was found
    )
    return context.page(
        "people",
        **found._asdict(),
        counts=persons.counts(context.site),
        groups=persons.group_names(context.site),
    )


@router.post("/people")
def add(context: Admin) -> Response:
    details = Details(**_fields(context))
    (person,) = persons.add(context.site, [details])
    hint = "" if details.groups else " They are in no group, so no door admits them."
    return context.done(f"/people/{person}", f"Added.{hint}")


@router.get("/people/{who}")
def show(context: Anyone, who: str) -> Response:
    site = context.site
    person = persons.get(site, who)
    removed = person.status in ("revoked", "erased")
    return context.page(
        "person",
        person=person,
        progress=withdrawals.of_person(site, person.id) if removed else None,
        narrowed=withdrawals.pending(site, limit=1, person=person.id),
        groups=persons.group_names(site),
        terminals=[one for one in terminals.listing(site) if one.connected],
        enrolling=admin.still_open(site, person=person.id),
        card_request=card_requests.get(site, person.id),
        hands=hands.listing(site, person.id),
        refreshed={one.hand: one for one in refreshing.listing(site, person.id)},
        attempts=kept.listing(site, person=person.id),
        entries=log.entries(context, chain.Filter(person=person.id), limit=10),
    )


@router.post("/people/{who}")
def change(context: Admin, who: str) -> Response:
    fields = _fields(context)
    # A day or a time on the page is rounded, so one that was left alone must not be saved back.
    shown = {name: text for name in ("starts", "expires") if (text := context[f"shown_{name}"])}
    for name, utc in parse_fields(shown, context.site.time_zone()).items():
        if fields[name] == utc:
            del fields[name]
    persons.change(context.site, who, context.shown(Details), **fields)
    return context.done(f"/people/{who}", "Saved.")


@router.get("/people/{who}/disclosure")
def disclose(context: Admin, who: str) -> Response:
    return download("heatprint-disclosure.zip", [disclosure.disclose(context.site, who)])


@router.post("/people/{who}/remove-hand")
def remove_hand(context: Admin, who: str) -> Response:
    hands.remove(context.site, who, [context.number("hand") or 0])
    return context.done(f"/people/{who}", "The hand is removed from the host.")


@router.post("/people/{who}/threshold")
def set_threshold(context: Admin, who: str) -> Response:
    persons.set_threshold(context.site, who, thresholds.parse(context["threshold"]))
    return context.done(f"/people/{who}", "Saved.")


@router.post("/people/{who}/undo-refresh")
def undo_refresh(context: Admin, who: str) -> Response:
    refreshing.undo(context.site, who, context.number("hand") or 0)
    return context.done(f"/people/{who}", "The template is back as it was enrolled.")


@router.post("/people/{who}/suspend")
def suspend(context: Admin, who: str) -> Response:
    persons.suspend(context.site, who)
    return context.done(f"/people/{who}", "Suspended. Their hands are kept.")


@router.post("/people/{who}/resume")
def resume(context: Admin, who: str) -> Response:
    persons.resume(context.site, who)
    return context.done(f"/people/{who}", "Resumed.")


@router.post("/people/{who}/revoke")
def revoke(context: Admin, who: str) -> Response:
    removal.revoke(context.site, who)
    return context.done(f"/people/{who}", "Revoked.")


@router.post("/people/{who}/erase")
def erase(context: Admin, who: str) -> Response:
    removal.erase(context.site, who)
    return context.done(f"/people/{who}", "Erased from the host.")


@router.get("/groups")
def groups(context: Anyone) -> Response:
    sizes = persons.groups(context.site)
    grants: dict[str, dict[str, str | None]] = {group: {} for group in sizes}
    for door in doors.listing(context.site):
        for group, schedule in door.allows.items():
            grants.setdefault(group, {})[door.name] = schedule
    return context.page("groups", sizes=sizes, grants=grants)


def _fields(context: RequestContext) -> dict[str, Any]:
    optional = ("typed_id", "duress_id", "reference", "starts", "expires")
    given = {
        "name": context["name"],
        "cards": field_parsers.split_cards(context["cards"]),
        "groups": (*context.every("group"), *field_parsers.groups(context["new_groups"])),
        "card_only": bool(context["card_only"]),
        **{name: context[name].strip() or None for name in optional},
    }
    return parse_fields(given, context.site.time_zone())
