"""People: finding, adding, changing and removing them."""

from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

import msgspec
from fastapi import APIRouter, Path, Query, Response
from pydantic import BaseModel, Field

from heatprint.errors import NotFound
from heatprint_host.access import withdrawals
from heatprint_host.api.callers import Admin, Caller, Viewer
from heatprint_host.api.modes import NewThreshold
from heatprint_host.api.shapes import Done, Given, Number, Spread, Text
from heatprint_host.people import (
    card_requests,
    disclosure,
    persons,
    removal,
    searching,
)
from heatprint_host.people.details import MAX_CARDS, MAX_GROUPS, Details, parse_fields
from heatprint_host.support import dates, names

router = APIRouter(tags=["people"])

Standing = Literal["active", "upcoming", "expired", "suspended", "revoked", "erased"]
Who = Annotated[
    str,
    Path(
        max_length=200,
        description="An id, a whole name, `card:NUMBER` or `ref:REFERENCE`",
        examples=["Ada"],
    ),
]
_Cards = Annotated[list[Text], Field(max_length=MAX_CARDS, examples=[["123:45678"]])]
_Groups = Annotated[list[Text], Field(max_length=MAX_GROUPS, examples=[["staff"]])]
_Day = Annotated[
    Text, Field(description="A day or a time on the site's clock", examples=["2030-12-31"])
]


class PersonChange(Given):
    """Only the fields that are given change. Null clears one."""

    name: Text = ""
    cards: _Cards = Field(default_factory=list)
    groups: _Groups = Field(default_factory=list)
    typed_id: Text | None = None
    duress_id: Text | None = None
    card_only: bool = False
    starts: _Day | None = None
    expires: _Day | None = None
    reference: Text | None = None


class NewPerson(PersonChange):
    name: Text


class Person(BaseModel):
    """Cards, ids and the reference are null unless the caller is an admin."""

    id: str
    name: str | None = Field(description="Null once erased")
    status: Standing
    hands: list[str]
    groups: list[str] = []
    card_only: bool = False
    starts: str | None = None
    expires: str | None = None
    cards: list[str] | None = None
    typed_id: str | None = None
    duress_id: str | None = None
    reference: str | None = None


class ChangedPerson(Person):
    withdrawal: Spread | None


class PeoplePage(BaseModel):
    people: list[Person]
    next_before: int | None = Field(description="The next page's `before`, or null at the end")


class CardWanted(Given):
    door: Text = Field(examples=["front"])
    replacing: bool = Field(False, description="Whether their other cards are then removed")


class CardRequest(BaseModel):
    door: str
    state: str = Field(description="`waiting`, `given`, or why no card was given")
    advice: str


@router.get("/people")
def list_people(
    caller: Viewer,
    search: Annotated[Text, Query(description="Words of a name, a card or a reference")] = "",
    group: Text = "",
    status: Standing | None = None,
    before: Number = 0,
    limit: Annotated[int, Query(ge=1, le=500)] = 100,
) -> PeoplePage:
    """Newest first. A page may be short, or empty, and yet have another after it."""
    found = searching.page(
        caller.site,
        search and names.clean(search, "search"),
        group=group or None,
        status=status,
        before=before or None,
        limit=limit,
        by_credential=caller.is_admin,
    )
    zone = caller.site.time_zone()
    people = [Person(**_described(one, caller, zone)) for one in found.people]
    return PeoplePage(people=people, next_before=found.more_before)


@router.post("/people", status_code=201)
def add_person(caller: Admin, person: NewPerson) -> Person:
    (added,) = persons.add(caller.site, [Details(**_fields(person, caller))])
    return get_person(caller, added)


@router.get("/people/{who}")
def get_person(caller: Viewer, who: Who) -> Person:
    """Only an admin may name somebody by anything but their id."""
    person = persons.find(caller.site, who) if caller.is_admin else persons.get(caller.site, who)
    return Person(**_described(person, caller, caller.site.time_zone()))


@router.patch("/people/{who}")
def change_person(caller: Admin, who: Who, change: PersonChange) -> ChangedPerson:
    person = persons.find(caller.site, who).id
    persons.change(caller.site, person, **_fields(change, caller))
    return ChangedPerson(**dict(get_person(caller, person)), withdrawal=caller.spread())


@router.put("/people/{who}/threshold")
def set_person_threshold(caller: Admin, who: Who, new: NewThreshold) -> Done:
    """Set the least score that this person's hand needs. Null takes the setting away."""
    persons.set_threshold(caller.site, persons.find(caller.site, who).id, new.points)
    return caller.done()


@router.post("/people/{who}/suspend")
def suspend_person(caller: Admin, who: Who) -> Done:
    """Take a person off every door until they are resumed."""
    persons.suspend(caller.site, persons.find(caller.site, who).id)
    return caller.done()


@router.post("/people/{who}/resume")
def resume_person(caller: Admin, who: Who) -> Done:
    persons.resume(caller.site, persons.find(caller.site, who).id)
    return caller.done()


@router.post("/people/{who}/revoke")
def revoke_person(caller: Admin, who: Who) -> Done:
    """Take a person off every door for good."""
    return _remove(caller, persons.find(caller.site, who).id, erase=False)


@router.post("/people/{who}/erase")
def erase_person(caller: Admin, who: Who) -> Done:
    """Destroy a person's name, cards and hands everywhere. This cannot be undone."""
    return _remove(caller, persons.find(caller.site, who, revoked_too=True).id, erase=True)


@router.get(
    "/people/{who}/disclosure",
    response_class=Response,
    responses={200: {"content": {"application/zip": {}}}},
)
def disclose_person(caller: Admin, who: Who) -> Response:
    """Everything that is held about a person, their hands included."""
    archive = disclosure.disclose(caller.site, persons.find(caller.site, who).id)
    return Response(archive, media_type="application/zip")


@router.post("/people/{who}/card-request")
def request_card(caller: Admin, who: Who, wanted: CardWanted) -> CardRequest:
    """Give the person the next unknown card that is presented at a door."""
    person = persons.find(caller.site, who).id
    request = card_requests.request(caller.site, person, wanted.door, wanted.replacing)
    return CardRequest(**msgspec.structs.asdict(request))


@router.get("/people/{who}/card-request")
def get_card_request(caller: Admin, who: Who) -> CardRequest:
    if request := card_requests.get(caller.site, persons.find(caller.site, who).id):
        return CardRequest(**msgspec.structs.asdict(request))
    raise NotFound("no card has been requested for this person in the last few minutes")


@router.delete("/people/{who}/card-request", status_code=204)
def cancel_card_request(caller: Admin, who: Who) -> None:
    card_requests.cancel(caller.site, persons.find(caller.site, who).id)


def _remove(caller: Caller, person: str, erase: bool) -> Done:
    """It reports on the person's tombstone, and so also on one that was issued earlier."""
    (removal.erase if erase else removal.revoke)(caller.site, person)
    return Done(
        withdrawal=Spread(**msgspec.structs.asdict(withdrawals.of_person(caller.site, person)))
    )


def _fields(given: PersonChange, caller: Caller) -> dict[str, Any]:
    return parse_fields(given.model_dump(exclude_unset=True), caller.site.time_zone())


def _described(person: persons.Person, caller: Caller, zone: ZoneInfo) -> dict[str, Any]:
    known: dict[str, Any] = {"id": person.id, "name": None}
    known |= {"status": person.standing, "hands": person.hands}
    if not (details := person.details):
        return known
    known |= {
        "name": details.name,
        "groups": details.groups,
        "card_only": details.card_only,
        "starts": details.starts_utc and dates.start_text(details.starts_utc, zone),
        "expires": details.expires_utc and dates.expiry_text(details.expires_utc, zone),
    }
    if caller.is_admin:
        known |= {name: getattr(details, name) for name in ("typed_id", "duress_id", "reference")}
        known["cards"] = list(map(str, details.cards))
    return known
