"""Long cards, the holders of refused cards, and cards that are given by presenting them."""

import json
import logging
import time

import pytest

from heatprint.errors import Conflict, HeatprintError
from heatprint.wire.door_board import Card
from heatprint.wire.events import Decision
from heatprint.wire.sealed_card import seal_card
from heatprint_edge.door.claims import Claim
from heatprint_host.audit import chain
from heatprint_host.keys import rotation
from heatprint_host.people import card_requests, field_parsers, persons, removal, searching
from heatprint_host.people.details import Details
from heatprint_host.people.importing import import_people
from heatprint_host.people.list_export import export
from heatprint_host.people.list_sync import sync_people
from tests.host.console_rig import ConsoleRig, words
from tests.host.rig import add, entries
from tests.support import eventually

LONG = Card(123 << 19 | 456_789, 37)


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("w37: 123-456789", "W37:123:456789"),
        (f"W37:{LONG.number}", "W37:123:456789"),
        ("W35:4095:1048575", "W35:4095:1048575"),
        ("W48:0x800001", "W48:1:1"),
        ("W40:987654321", "W40:987654321"),
        ("123456789012345", 123456789012345),
        ("0x3FFFFFFFFFFFFFFF", "4611686018427387903"),
    ],
)
def test_a_card_has_one_stored_form_which_json_readers_keep(text, stored):
    assert field_parsers.card(text) == stored
    assert json.loads(json.dumps(stored), parse_int=float) == stored


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (str(1 << 62), "does not fit"),
        ("W26:256:1", "facility code is over 255"),
        ("W35:1:1048576", "number is over 1048575"),
        ("123:456789", "W37:"),
        ("W40:1:2", "no facility code"),
        ("W65:1", "26 to 64 bits"),
    ],
)
def test_a_card_that_no_frame_can_carry_is_refused(text, cause):
    with pytest.raises(HeatprintError, match=cause):
        field_parsers.card(text)


def test_an_import_reads_a_column_of_formats_and_notices_rounding(site):
    rows = "Name,Card Format,FC,Card\nAda A,H10304,123,456789\nBo B,HID Corporate 1000 35-bit,7,8\n"
    rows += "Cy C,Standard,1,2\nDi D,64,,1234567890123456789\n"
    bad = "Ed E,Corporate 1000,7,9\nFay F,,,1234567890123450000\n"
    ambiguous, rounded = import_people(site, (rows + bad).encode()).errors
    assert "one length" in ambiguous.error and "rounded" in rounded.error
    assert import_people(site, rows.encode()).added == 4
    cards = [person.details.cards for person in searching.everyone(site)]
    assert cards == [("W64:1234567890123456789",), (65538,), ("W35:7:8",), ("W37:123:456789",)]
    for text in (str(LONG.number), "W37:123:456789"):
        assert persons.find(site, f"card:{text}").name == "Ada A"
    with pytest.raises(HeatprintError, match="already belongs to Ada A"):
        add(site, "Gus", LONG.number)


def test_long_cards_come_back_from_an_export(site):
    for at, cards in enumerate([(10**18,), (10**17, "W48:1:2"), (2**62 - 1,), ("W35:7:8",)]):
        persons.add(site, [Details(f"Person {at}", cards, ("staff",), reference=f"r{at}")])
    outcome = sync_people(site, "".join(export(site)).encode())
    assert (outcome.errors, outcome.unchanged) == ([], 4)


def test_a_list_neither_widens_a_card_nor_gives_a_lost_one_back_under_another_spelling(site):
    sync_people(site, b"name,reference,card\nAda A,1,1001;1002\n")
    ada = persons.find(site, "Ada A").id
    persons.change(site, ada, cards=("W37:0:1001",))
    assert not sync_people(site, b"name,reference,card\nAda A,1,1001;W26:1002\n").errors
    assert persons.get(site, ada).details.cards == ("W37:0:1001",)


def named(terminal, card):
    member = Claim(card).named(terminal.replica)
    return member and member.person


def test_a_door_tells_apart_cards_that_differ_only_in_length(rig):
    plain, sized = add(rig.site, "Ada", 1001), add(rig.site, "Bo", "W37:123:456789")
    largest = add(rig.site, "Cy", 2**62 - 1)
    terminal = rig.terminal()
    rig.settle()
    found = [named(terminal, card) for card in (Card(1001), LONG, Card(2**62 - 1, 64))]
    assert found == [plain, sized, largest]
    for other in (Card(1001, 37), Card(LONG.number, 34), Card(LONG.number, 48)):
        assert named(terminal, other) is None


def refuse(rig, terminal, card, reason="unknown_card", ago_s=0.0, person=None):
    """Have the terminal report a card that it does not know. Returns the host's entry."""
    sealed = seal_card(card, terminal.identity.host_key) if isinstance(card, Card) else card
    before, utc = len(entries(rig.site, kind="decision")), time.time() - ago_s
    terminal.outbox.append(Decision("reject", reason, person, sealed_card=sealed, recorded_utc=utc))
    entry = eventually(lambda: entries(rig.site, kind="decision")[before:])[0]
    return entry["person"], entry["reason"]


def test_the_host_names_the_holder_and_the_true_reason(rig, caplog):
    caplog.set_level(logging.DEBUG)
    site, terminal, first = rig.site, rig.terminal(), 7_654_320
    suspended, revoked, lost, erased, new = (add(site, f"P {n}", first + n) for n in range(5))
    guest = add(site, "Guest", first + 5, groups=("guests",))
    persons.suspend(site, suspended)
    removal.revoke(site, revoked)
    persons.change(site, lost, cards=())
    persons.change(site, erased, cards=(first + 6,))
    removal.erase(site, erased)
    rotation.rotate(site)

    assert [refuse(rig, terminal, Card(first + n)) for n in range(8)] == [
        (suspended, "suspended"),
        (revoked, "revoked"),
        (lost, "card_removed"),
        (None, "unknown_card"),
        (new, "door_behind"),
        (guest, "wrong_door"),
        (None, "unknown_card"),
        (None, "unknown_card"),
    ]
    assert refuse(rig, terminal, Card(first + 4, 37)) == (new, "wrong_card_length")
    assert refuse(rig, terminal, Card(first), "door_locked_out") == (suspended, "door_locked_out")
    for unreadable in (None, b"damaged", Card(2**63, 64)):
        assert refuse(rig, terminal, unreadable) == (None, "unknown_card")
    written = json.dumps(entries(site)) + caplog.text
    assert "sealed_card" not in written and not any(f"{first + n}" in written for n in range(8))
    chain.verify(site)


@pytest.mark.parametrize("read", [import_people, sync_people])
def test_a_card_that_a_list_calls_lost_names_its_holder(rig, read):
    rows = b"name,reference,card,card status\nAda A,1,1001,lost\nAda A,1,1002,active\nBo B,2,?,lost"
    assert not read(rig.site, rows).errors
    ada = persons.find(rig.site, "card:1002").id
    assert refuse(rig, rig.terminal(), Card(1001)) == (ada, "card_removed")


def test_a_refusal_that_arrives_late_names_whoever_had_the_card_then(rig):
    terminal, before = rig.terminal(), add(rig.site, "Ada", 1001)
    persons.change(rig.site, before, cards=())
    after = add(rig.site, "Bo", 1001, groups=())
    assert refuse(rig, terminal, Card(1001), ago_s=3600) == (before, "card_removed")
    assert refuse(rig, terminal, Card(1001)) == (after, "wrong_door")


def test_a_presented_card_replaces_a_lost_one(rig):
    site, terminal, ada = rig.site, rig.terminal(), add(rig.site, "Ada", 1001)
    rig.settle()
    assert card_requests.request(site, ada, "front", replacing=True).state == "waiting"
    with pytest.raises(Conflict, match="somebody else's card"):
        card_requests.request(site, add(site, "Bo"), "front")
    assert refuse(rig, terminal, Card(5), ago_s=30) == (None, "unknown_card")
    assert refuse(rig, terminal, LONG) == (ada, "card_given")
    assert refuse(rig, terminal, Card(6)) == (None, "unknown_card")

    assert card_requests.get(site, ada).state == "given"
    assert persons.get(site, ada).details.cards == ("W37:123:456789",)
    assert entries(site, what="person_changed")[0]["actor"] == "tester"
    eventually(lambda: named(terminal, LONG) == ada)
    assert named(terminal, Card(1001)) is None
    assert refuse(rig, terminal, Card(1001)) == (ada, "card_removed")
    chain.verify(site)


def test_an_expired_visitors_card_can_be_presented_for_the_next(rig):
    terminal, ada = rig.terminal(), add(rig.site, "Ada")
    gone = add(rig.site, "Bo", 1001, expires_utc=time.time() - 60)
    rig.settle()
    assert refuse(rig, terminal, Card(1001), "expired", person=gone) == (gone, "expired")
    card_requests.request(rig.site, ada, "front")
    assert refuse(rig, terminal, Card(1001), "expired", person=gone) == (ada, "card_given")
    assert persons.get(rig.site, gone).details.cards == ()


def test_a_request_gives_no_card_that_it_should_not(rig, monkeypatch):
    site, ada, bo = rig.site, add(rig.site, "Ada"), add(rig.site, "Bo", 1001, groups=())
    with pytest.raises(Conflict, match="no terminal"):
        card_requests.request(site, ada, "front")
    terminal = rig.terminal()
    rig.settle()

    def outcome(card, meanwhile=lambda: None):
        card_requests.request(site, ada, "front")
        meanwhile()
        person, _ = refuse(rig, terminal, card)
        return person, card_requests.get(site, ada).state

    assert outcome(Card(1001)) == (bo, "taken")
    assert outcome(None) == (None, "old_terminal")
    assert outcome(LONG, lambda: card_requests.cancel(site, ada)) == (None, "cancelled")
    with monkeypatch.context() as patch:
        patch.setattr(card_requests, "OPEN_S", 0)
        assert outcome(LONG) == (None, "lapsed")
    assert outcome(LONG, lambda: removal.revoke(site, ada)) == (None, "person_removed")
    assert persons.get(site, ada).details.cards == ()


def test_the_console_gives_a_presented_card_and_shows_it_to_admins_only(rig):
    terminal, ada = rig.terminal(), add(rig.site, "Ada", 1001)
    rig.settle()
    with ConsoleRig(rig.site) as console:
        admin, page = console.client("alice"), f"/people/{ada}"
        waiting = admin.form(page, f"{page}/present-card").send(replacing="on")
        assert "Present the card at front" in words(waiting)
        refuse(rig, terminal, LONG)
        assert "is now theirs. W37:123:456789" in admin.read(page)
        assert "456789" not in console.client("victor").read(page)
        assert admin.form(page).send(reference="7").is_success
        assert "Ada" in admin.read("/people", q="W37:123:456789")
        refuse(rig, terminal, Card(1001))
        assert "Ada at front card removed" in admin.read("/log")
    assert persons.get(rig.site, ada).details.cards == ("W37:123:456789",)
