"""Everything that a site holds about one person, as a zip file to hand to them."""

import io
import zipfile
from collections.abc import Iterator

import msgspec

from heatprint.readers.recordings import as_npz
from heatprint.recognition.captures import Capture
from heatprint_host.access import doors
from heatprint_host.audit import chain, exporting
from heatprint_host.biometrics import hands, pictures
from heatprint_host.biometrics.attempts import kept
from heatprint_host.biometrics.enrollment import admin
from heatprint_host.people import persons, records
from heatprint_host.site import Site
from heatprint_host.store import queries

_GUIDE = """This is everything that the Heatprint site holds about you.

person.json     Your details, former cards, consent and threshold, your doors and your enrollments.
                Times that end in _utc are seconds since 1970.
log.csv         Each entry of the audit log that concerns you. It opens in a spreadsheet.
hands/          Each capture of your hands: a picture (.png), and the readings (.npz).
attempts/       Captures from recent attempts to enter as you, if the site keeps them.
templates/      What the doors compare your hand with. Each is made from the captures in hands/.

The site's models may also have been fitted on your hands. They mix many people's, so they are not
included. They are fitted again without yours when you are erased.

Keep this file private: it holds your card numbers and your hands.
"""

Files = Iterator[tuple[str, bytes | str]]


def disclose(site: Site, person: str) -> bytes:
    """The zip file. Other people's names and ids are left out, and the disclosure is logged."""
    with site.writing() as tx:
        records.row_of(tx, person, *records.NOT_ERASED)
        chain.note(tx, "person_disclosed", person=person)
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in _files(site, person):
            archive.writestr(name, contents)
    return packed.getvalue()


def _files(site: Site, person: str) -> Files:
    yield "README.txt", _GUIDE
    yield "person.json", msgspec.json.format(msgspec.json.encode(_particulars(site, person)))
    yield "log.csv", "".join(exporting.as_csv(_log(site, person), site.time_zone()))
    yield from _hands(site, person)
    yield from _attempts(site, person)
    for enrollment in admin.still_open(site, person=person):
        for number, capture in enumerate(admin.captures(site, enrollment.id), 1):
            yield from _capture(f"hands/being-enrolled-{number}", capture)


def _particulars(site: Site, person: str) -> dict[str, object]:
    found = persons.get(site, person)
    with site.reading() as tx:
        row = records.row_of(tx, person)
        record = records.read(tx, row)
    enrollments = [
        msgspec.structs.asdict(one) | {"lookalikes": len(one.lookalikes)}
        for one in admin.listing(site, person=person)
    ]
    groups = set(record.details.groups)
    return {
        "id": found.id,
        "status": found.standing,
        **msgspec.structs.asdict(record),
        "last_used_utc": row.used_utc,
        "retention_starts_utc": row.leaves_utc,
        "doors": [door.name for door in doors.listing(site) if groups & door.allows.keys()],
        "hands": found.hands,
        "enrollments": enrollments,
    }


def _log(site: Site, person: str) -> Iterator[list[chain.Entry]]:
    for page in exporting.named(site, chain.pages(site, chain.Filter(person=person))):
        yield [{key: value for key, value in one.items() if key != "lookalikes"} for one in page]


def _hands(site: Site, person: str) -> Files:
    with site.reading() as tx:
        sensors = {row.number: row.sensor for row in queries.hands_of(tx, [person])}
        enrolled, templates = hands.read(tx, list(sensors)), hands.templates_of(tx, person)
    for hand in enrolled:
        name = f"{hand.side}-{sensors[hand.number]}"
        for number, capture in enumerate(hand.captures, 1):
            yield from _capture(f"hands/{name}-{number}", capture)
        for number, entry in enumerate(hand.entries, 1):
            yield from _capture(f"hands/{name}-refresh-{number}", entry.capture(hand.key))
        for row in templates:
            if row.hand == hand.number:
                template = hands.open_template(hand.key, row.sealed)
                yield f"templates/{name}-{template.model_hash}.msgpack", template.body
                if template.refreshed:
                    file = f"templates/{name}-{template.model_hash}-refreshed.msgpack"
                    yield file, template.refreshed


def _attempts(site: Site, person: str) -> Files:
    with site.reading() as tx:
        attempts = kept.of_person(tx, person)
    for attempt in attempts:
        if capture := kept.capture(site, attempt):
            yield f"attempts/{attempt.id}.json", msgspec.json.encode(attempt)
            yield from _capture(f"attempts/{attempt.id}", capture)


def _capture(name: str, capture: Capture) -> Files:
    yield f"{name}.npz", as_npz(capture)
    yield f"{name}.png", pictures.heat_map(capture)
