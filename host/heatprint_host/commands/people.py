from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import click
import msgspec
from msgspec.structs import asdict

from heatprint.support.disk import write_private
from heatprint.wire.messages import TombstoneKind
from heatprint_host.access import withdrawals
from heatprint_host.backup import unlisted
from heatprint_host.commands import Output, check_new, on_site, staff_list, wait_option
from heatprint_host.people import (
    persons,
    removal,
    searching,
)
from heatprint_host.people.details import Details, parse_fields
from heatprint_host.people.persons import Person
from heatprint_host.site import Site
from heatprint_host.support import dates, thresholds

_DETAILS = [
    click.option(
        "--card",
        "cards",
        multiple=True,
        help="One number, FACILITY:NUMBER, or either after its length: W37:123:4567.",
    ),
    click.option("--group", "groups", multiple=True),
    click.option("--typed-id", help="Digits, for doors with a keypad."),
    click.option("--duress-id", help="Opens as the typed id does, and raises a silent alarm."),
    click.option("--card-only/--card-and-hand", default=None, help="For one who gives no hand."),
    click.option("--starts", help="The first day, or a time, on the site's clock."),
    click.option("--expires", help="The last day, or a time, on the site's clock."),
    click.option("--reference", help="The site's own number for the person."),
]
_CLEARED: dict[str, object] = {
    "cards": (),
    "groups": (),
    **dict.fromkeys(("typed-id", "duress-id", "starts", "expires", "reference")),
}


def _details_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_DETAILS):
        command = option(command)
    return command


@click.group()
def people() -> None:
    """WHO is a person's whole name, their id, card:NUMBER or ref:REFERENCE."""


people.add_command(staff_list.import_)
people.add_command(staff_list.export)


@people.command()
@click.argument("name")
@_details_options
@on_site
def add(site: Site, out: Output, **options: Any) -> None:
    """Add a person."""
    (added,) = persons.add(site, [Details(**_given(site, options))])
    person = persons.get(site, added)
    hint = "" if options["groups"] else " With no --group, no door admits them."
    out(_record(person), f"Added {person.name} as {person.id}.{hint}")


@people.command()
@click.argument("who")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@on_site
def disclose(site: Site, out: Output, who: str, file: Path) -> None:
    """Write all that is held about a person, their hands included, to a new zip file."""
    from heatprint_host.people import disclosure  # which loads the picture library

    check_new(file)
    person = persons.find(site, who)
    write_private(file, disclosure.disclose(site, person.id))
    out.done(f"Wrote everything about {person.name} to {file}.", id=person.id)


@people.command()
@click.argument("who")
@click.option("--name")
@_details_options
@click.option("--clear", type=click.Choice(list(_CLEARED)), multiple=True)
@wait_option
@on_site
def change(site: Site, out: Output, who: str, clear: tuple[str, ...], **options: Any) -> None:
    """Change a person. --card and --group replace the ones they had."""
    person = persons.find(site, who)
    persons.change(site, person.id, **_given(site, options, clear))
    now = persons.get(site, person.id)
    same = now.details == person.details
    out(_record(now), f"{person.name} is unchanged." if same else f"Changed {person.name}.")


@people.command("list")
@click.argument("text", default="")
@click.option("--group")
@click.option("--status", type=click.Choice(persons.STANDINGS))
@click.option("--limit", type=click.IntRange(1), help="By default, all of them.")
@on_site
def list_(site: Site, out: Output, text: str, limit: int | None, **wanted: Any) -> None:
    """List people, newest first: all, or those with this name, card or reference."""
    out.table(
        map(_record, islice(searching.everyone(site, text, **wanted), limit)),
        lambda one: {
            key: one.get(key) for key in ("id", "name", "status", "cards", "groups", "hands")
        },
    )


@people.command()
@click.argument("who")
@on_site
def show(site: Site, out: Output, who: str) -> None:
    """Show a person's details, consent and enrolled hands."""
    record, zone = _record(persons.find(site, who)), site.time_zone()
    for name, spell in ("starts", dates.start_text), ("expires", dates.expiry_text):
        record[name] = (utc := record.get(f"{name}_utc")) and spell(utc, zone)
    out(record, msgspec.json.format(msgspec.json.encode(record)).decode())


@people.command("set-threshold")
@click.argument("who")
@click.argument("points", metavar="POINTS|default")
@wait_option
@on_site
def set_threshold(site: Site, out: Output, who: str, points: str) -> None:
    """Set the score that a person's hand needs. A higher one of a door or a terminal prevails."""
    person, threshold = persons.find(site, who), thresholds.parse(points)
    persons.set_threshold(site, person.id, threshold)
    what = f"a threshold of {threshold:g}" if threshold else "no threshold of their own"
    out.done(f"{person.name} has {what}.", id=person.id, threshold=threshold)


@people.command()
@click.argument("who")
@wait_option
@on_site
def suspend(site: Site, out: Output, who: str) -> None:
    """Take a person off every door until `resume`."""
    if not (subject := unlisted.withdraw(site, who, "narrowed")):
        person = persons.find(site, who)
        persons.suspend(site, person.id)
        who, subject = person.name, person.id
    out.done(f"Suspended {who}.", id=subject)


@people.command()
@click.argument("who")
@on_site
def resume(site: Site, out: Output, who: str) -> None:
    """End a suspension."""
    person = persons.find(site, who)
    persons.resume(site, person.id)
    standing = persons.get(site, person.id).standing
    hint = "" if standing == "active" else f" Their dates still keep them out, as {standing}."
    out.done(f"Resumed {person.name}.{hint}", id=person.id)


@people.command()
@click.argument("who")
@wait_option
@on_site
def revoke(site: Site, out: Output, who: str) -> None:
    """Take a person off every door for good."""
    _remove(site, out, who, "revoked", removal.revoke)


@people.command()
@click.argument("who")
@wait_option
@click.confirmation_option(prompt="Erasing cannot be undone. Go on?")
@on_site
def erase(site: Site, out: Output, who: str) -> None:
    """Destroy a person's name, cards and hands, here and at every terminal."""
    _remove(site, out, who, "erased", removal.erase)


def _remove(
    site: Site, out: Output, who: str, kind: TombstoneKind, remove: Callable[[Site, str], None]
) -> None:
    """It reports on the person's tombstone, and so also on one that was issued earlier."""
    if not (subject := unlisted.withdraw(site, who, kind)):
        person = persons.find(site, who, revoked_too=kind == "erased")
        remove(site, person.id)
        who, subject = person.name, person.id
    spread = out.confirmation(partial(withdrawals.of_person, site, subject))
    out.plain(spread, f"{who} is {spread.kind}: {spread.summary}.")


def _given(site: Site, options: dict[str, Any], cleared: Iterable[str] = ()) -> dict[str, Any]:
    """The fields that the options set or clear."""
    given = {name.replace("-", "_"): _CLEARED[name] for name in cleared}
    given |= {name: value for name, value in options.items() if value not in (None, ())}
    return parse_fields(given, site.time_zone())


def _record(person: Person) -> dict[str, Any]:
    details = asdict(person.details) if person.details else {}
    known = {"id": person.id, "status": person.standing, "hands": person.hands}
    return known | details | {"consent": person.consent, "threshold": person.threshold}
