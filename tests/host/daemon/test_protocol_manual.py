"""docs/sync-protocol.md is enough to write a terminal."""

import datetime
from pathlib import Path

import msgspec

from heatprint.wire.events import Event
from heatprint.wire.messages import Reply, Request, Token
from heatprint_host.access import schedules, terminals, withdrawals
from heatprint_host.backup import approval
from heatprint_host.people import persons, removal
from heatprint_host.people.details import Details
from tests.host.plain_terminal import PlainTerminal
from tests.host.rig import add, entries

MANUAL = Path(__file__).parents[3] / "docs" / "sync-protocol.md"


def test_a_terminal_written_from_the_manual_does_the_whole_job(rig):
    site = rig.site
    terminal = PlainTerminal(terminals.invite(site, "front", "plain").token)
    assert terminal.joined["door"] == "front"

    ada = add(site, "Ada", 1000)
    persons.add(site, [Details(f"P{n}", (n,), ("staff",)) for n in range(250)])
    schedules.set_holiday(site, datetime.date(2030, 12, 25))
    terminal.sync(health={"version": "plain 1", "faults": {"sensor": "there is none"}})
    assert terminal.cards() == {1000, *range(250)}
    assert terminal.setup["rules"]["holidays"] == ["2030-12-25"]
    (listed,) = terminals.listing(site)
    assert (listed.current, listed.faults) == (True, {"sensor": "there is none"})

    terminal.record({"type": "decision", "outcome": "accept", "person": ada, "recorded_utc": None})
    terminal.record({"type": "release", "cause": "exit_button", "recorded_utc": 1.7e9})
    terminal.record({"type": "alarm", "alarm": "tamper", "recorded_utc": None})
    terminal.record({"type": "gap", "lost": 3, "recorded_utc": None})
    terminal.sync()
    logged = entries(site)[-4:]
    assert [entry["what"] for entry in logged] == ["accept", "exit_button", "tamper", "gap"]
    assert (logged[0]["person"], logged[3]["lost"]) == (ada, 3)

    removal.revoke(site, ada)
    assert withdrawals.pending(site)
    terminal.sync()
    assert (1000 in terminal.cards(), withdrawals.pending(site)) == (False, [])

    terminals.request_unlock(site, "front")
    assert terminal.report()["unlock_within_s"] > 0

    with site.writing() as tx:
        approval.require(tx, after_epoch=0, cause="a test")
    assert terminal.sync()["held"]
    approval.approve(site)
    assert not terminal.sync().get("held")
    assert terminal.cards() == set(range(250))

    terminals.revoke(site, "plain")
    assert [terminal.report()["reason"] for _ in range(2)] == ["revoked"] * 2
    assert terminal.report() and entries(site, what="terminal_wiped")


def test_the_manual_names_every_field_on_the_wire():
    _, shapes = msgspec.json.schema_components([Request, Reply, Event])
    fields = {field for shape in shapes.values() for field in shape.get("properties", ())}
    manual = MANUAL.read_text()
    assert [name for name in (*fields, *Token.__struct_fields__) if f"`{name}`" not in manual] == []
