"""The console in Chromium, beside a real host and a real terminal."""

import os

import pytest
from playwright.sync_api import expect

from heatprint.wire.events import Alarm, Decision, Release
from heatprint_host.access import accounts, doors, schedules
from heatprint_host.people import persons, searching
from tests.host.browser import chromium, fill, press, shows, signed_in_page
from tests.host.console_rig import PASSWORD, ConsoleRig, decision, log
from tests.host.rig import add, entries, placement
from tests.support import eventually

PHONE = {"width": 360, "height": 740}


@pytest.fixture
def console(rig):
    with ConsoleRig(rig.site) as console:
        yield console


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, console):
    with signed_in_page(browser, console) as page:
        yield page


def test_a_person_is_added_enrolled_seen_at_the_door_and_erased(rig, page):
    terminal = rig.terminal()
    page.goto("/people")
    press(page, "Add a person")
    page.get_by_role("checkbox", name="staff").check()
    fill(page, {"Name": "Ada Okafor", "Cards": "8.1E+06"}, "Add")
    shows(page, "was rounded by a spreadsheet")
    fill(page, {"Cards": "123:45678"}, "Add")  # the rest of the form is still filled in
    press(page, "Enroll a hand")
    fill(page, {"Consent": "Form 12"}, "Start")
    shows(page, "Place the right hand (1 of 3)")

    opened, ada = page.url.rpartition("/")[2], persons.find(rig.site, "Ada Okafor").id
    rig.place(terminal, opened, placement(0, 0))
    shows(page, "(2 of 3)")
    heat_map = page.get_by_alt_text("Heat map")
    eventually(lambda: heat_map.evaluate("image => image.naturalWidth"))
    for visit in (1, 2, 3):
        rig.place(terminal, opened, placement(0, visit))
    shows(page, "The trial scored")
    expect(heat_map).to_have_count(0)

    page.goto("/")
    terminal.outbox.append(Decision("reject", "not_live", ada, recorded_utc=None))
    terminal.outbox.append(Alarm("forced_open", recorded_utc=None))
    shows(page, "not live")
    shows(page, "forced open")

    page.goto("/door?door=front")
    press(page, "Unlock", "Unlock")
    eventually(terminal.uplink.take_unlock)
    terminal.outbox.append(Release("remote", recorded_utc=None))
    shows(page, "The door has unlocked")
    assert entries(rig.site, what="unlock_requested")[0]["actor"] == "console:alice"

    terminal.stop()
    page.goto(f"/people/{ada}")
    shows(page, "Form 12")
    press(page, "Erase", "Erase")
    shows(page, "The erasure is pending")
    terminal.start()
    shows(page, "The erasure is complete")

    accounts.remove(rig.site, "alice")
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()


def test_files_go_up_and_down_and_every_page_fits_a_phone(rig, console, page):
    page.set_viewport_size(PHONE)
    markup = "<img src=x onerror=alert(1)>" + "W" * 30
    page.goto("/import")
    text = f"name,card,expires\n{markup},7,01/02/2030\n"
    upload = {"name": "people.csv", "mimeType": "text/csv", "buffer": text.encode()}
    page.get_by_label("CSV file").set_input_files(upload)
    press(page, "Import")
    shows(page, "Row 2: '01/02/2030' could be")
    page.get_by_label("Dates").select_option("day-first")
    press(page, "Check only")
    shows(page, "would add 1 person")
    press(page, "Import")
    shows(page, "Added 1 person")
    shows(page, markup)

    page.goto("/site")
    page.get_by_role("button", name="Download").first.click()
    page.get_by_role("textbox", name="Your password").fill(PASSWORD)
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    assert download.value.path().read_bytes().startswith(b"SQLite format 3")
    expect(page.get_by_role("dialog")).to_have_count(0)

    long = markup.lower()
    schedules.set_schedule(rig.site, long, ["daily 08:00-18:00"])
    doors.add(rig.site, long, allows={long: long})
    person = add(rig.site, markup, 8, groups=(long,))
    log(rig.site, decision(person, door=long, score=41.0), decision(person, "no_match", score=9.0))
    paths = [link.get_attribute("href") for link in page.locator(".bar a").all()]
    for path in [*paths, "/import", f"/people/{person}", f"/door?door={long}"]:
        assert page.goto(path).ok
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path
        expect(page.locator("img[src=x]")).to_have_count(0)

    console.close()
    shows(page, "The console is not answering")


def test_a_list_is_previewed_explained_mended_and_imported(rig, page, tmp_path):
    staff = tmp_path / "staff.csv"
    text = "Name,Card,Gesperrt,Valid from\nJiří Dvořák,7,no,2999-01-13\nBo Lind,{},yes,"
    staff.write_text(text.format("8.1E+06"), "cp1250")
    page.goto("/import")
    page.get_by_label("CSV file").set_input_files(staff)
    press(page, "Import")
    shows(page, "These columns might limit access")
    page.get_by_label("gesperrt").select_option("barred")
    press(page, "Check only")
    shows(page, "Row 3: card '8.1E+06' was rounded")
    shows(page, "Jiøí Dvoøák")

    staff.write_text(text.format(8), "cp1250")
    os.utime(staff, (1e9, 1e9))  # a browser tells a change by the file's time
    page.get_by_label("Encoding").select_option("windows-1250")
    press(page, "Check only")
    shows(page, "The file has changed since you chose it")
    page.get_by_label("CSV file").set_input_files(staff)
    press(page, "Check only")
    shows(page, "Jiří Dvořák")
    press(page, "Import")
    shows(page, "Added 2 people")
    assert [one.standing for one in searching.everyone(rig.site)] == ["suspended", "upcoming"]
