"""The audit log as an admin searches it, and as a spreadsheet opens it."""

import re
from datetime import UTC, datetime

import msgspec
import openpyxl
import pytest

from heatprint.errors import HeatprintError
from heatprint_host.access import configuration, doors
from heatprint_host.audit import chain, log_search
from heatprint_host.console.pages import log as log_page
from heatprint_host.people import removal
from heatprint_host.store import tables
from tests.host.console_rig import ConsoleRig, decision, log, words
from tests.host.rig import add
from tests.host.spreadsheet import convert, csv_options


@pytest.fixture
def console(site):
    with ConsoleRig(site) as console:
        yield console


def report(kind, what, utc=1.8e9, **detail):
    return chain.Draft(utc, kind, what, "front", "t", None, msgspec.json.encode(detail).decode())


def numbers(page):
    return [int(number) for number in re.findall(r"#(\d+)<", page.raise_for_status().text)]


def test_each_row_is_found_by_its_own_words_and_no_other_is(site, console):
    admin, viewer = console.client("alice"), console.client("victor")
    rows = {
        "No match": decision(None, "no_match", liveness="not_checked", score=12.5),
        "reject not live": decision(None, "not_live", liveness="failed"),
        "forced open ended": report("alarm", "forced_open", active=False),
        "released: exit button": report("release", "exit_button"),
        "lost 7": report("gap", "gap", lost=7),
        "by Søren": report("admin", "door_removed", actor="SØREN"),
    }
    first = chain.latest(site)[0]["number"] + 1
    log(site, *rows.values(), report("alarm", "forced_open", active=True))
    for number, typed in enumerate(rows, first):
        assert numbers(viewer.get("/log", params={"what": typed})) == [number], typed
    assert len(numbers(admin.get("/log?what=forced+open"))) == 2
    assert numbers(admin.get("/log?what=score+12.5")) == [first]
    assert numbers(viewer.get("/log?what=score+12.5")) == []
    assert len(admin.get("/log/export?format=jsonl&what=not+live").text.splitlines()) == 1


def test_a_search_that_has_read_its_fill_offers_to_go_on(site, console, monkeypatch):
    monkeypatch.setattr(log_page, "MAX_TRIED", 60)
    log(site, decision(None, "not_live"), *[decision(liveness="not_checked")] * 100)
    admin = console.client("alice")
    page = admin.get("/log?what=not+live")
    assert "No entry matches so far" in words(page)
    older = re.search('href="([^"]*)">Older', page.text)[1].replace("&amp;", "&")
    assert len(numbers(admin.get(older))) == 1


def test_a_surname_a_namesake_who_left_and_a_removed_door_are_found(site, console):
    def found(who):
        entries = log_search.parse(site, {"person": who}).newest(site, 50).entries
        return {entry["person"] for entry in entries}

    gone, ada, obi, longer = (
        add(site, name) for name in ("Ada Okafor", "Ada Okafor", "Obi Okafor", "Obi Okaforson")
    )
    removal.revoke(site, gone)
    assert found("okafor") == {gone, ada, obi, longer}
    assert found("Ada Okafor") == {gone, ada}
    assert found("Obi Okafor") == {obi}
    doors.remove(site, "front")
    assert '<option value="front" selected>' in console.client("victor").get("/log?door=front").text


def test_the_entry_that_verify_names_can_be_looked_at(site, console):
    admin = console.client("alice")
    with site.writing() as tx:
        tx.update(tables.audit, {"number": 2}, detail='{"actor": tester"}')
    assert "entry 2 is altered" in words(admin.submit("/log/verify"))
    page = admin.get("/log?entry=2")
    assert (numbers(page), "damaged" in words(page)) == ([2, 1], True)


def test_libreoffice_opens_the_export_with_the_site_s_times_and_names_as_text(
    site, console, tmp_path
):
    configuration.configure(site, "America/New_York")
    names = ["Søren Łukasz 王", '=HYPERLINK("x"), "Ada"']
    winter_utc, summer_utc = (datetime(2026, n, 5, 2, 30, tzinfo=UTC).timestamp() for n in (1, 7))
    log(
        site,
        decision(add(site, names[0]), utc=winter_utc, score=41.5),
        decision(add(site, names[1]), "\x1b[2J\x9b", utc=summer_utc),
        report("alarm", "forced_open", summer_utc, active=True),
        report("alarm", "forced_open", summer_utc, active=False),
    )
    export = console.client("alice").get("/log/export?format=csv&since=2026-01-04&until=2026-07-04")
    assert export.content.startswith(b"\xef\xbb\xbf")  # by which Excel knows UTF-8
    (tmp_path / "log.csv").write_bytes(export.content)

    workbook = convert(tmp_path / "log.csv", "xlsx", opened_as=csv_options())
    titles, *cells = openpyxl.load_workbook(workbook).active.rows
    assert not any(cell.data_type == "f" for row in cells for cell in row)
    sheet = {title.value: [row[n].value for row in cells] for n, title in enumerate(titles)}
    assert all(type(number) is int for number in sheet["number"])
    assert sheet["time"][:2] == [datetime(2026, 1, 4, 21, 30), datetime(2026, 7, 4, 22, 30)]
    assert sheet["utc"][0] == "2026-01-05T02:30:00.000+00:00"
    assert sheet["name"][:2] == [names[0], f"'{names[1]}"]
    assert sheet["what"][:4] == ["accept", "reject", "forced_open", "forced_open_ended"]
    assert (sheet["score"][0], sheet["reason"][1]) == (41.5, r"\u001b[2J\u009b")


@pytest.mark.parametrize("who", ["card:7", "ref:E1", "E1", "042"])
def test_only_an_admin_finds_entries_by_a_credential(site, who):
    ada = add(site, "Ada", 7, reference="E1", typed_id="042")
    assert log_search.parse(site, {"person": who}).wanted.person == (ada,)
    with pytest.raises(HeatprintError):
        log_search.parse(site, {"person": who}, for_admin=False)
