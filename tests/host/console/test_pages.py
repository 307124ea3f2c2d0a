"""Each form of the console does what its command does."""

import csv
import json
import re
from datetime import UTC, date, datetime

import cv2
import numpy as np
import pytest

from heatprint.recognition.captures import Footage, Recording
from heatprint_host.access import configuration, doors, schedules, subscribers, terminals
from heatprint_host.backup import backups
from heatprint_host.biometrics.pictures import heat_map
from heatprint_host.keys.key_file import Keys
from heatprint_host.people import persons, searching
from heatprint_host.people.details import Details
from tests.host.console_rig import PASSWORD, ROUTES, ConsoleRig, decision, log, words
from tests.host.rig import add, entries, placement


@pytest.fixture
def admin(site):
    with ConsoleRig(site) as console:
        yield console.client("alice")


def link(page, text):
    return re.search(f'href="([^"]*)">{text}<', page.text)[1].replace("&amp;", "&")


def test_a_door_from_adding_to_removing(site, admin):
    door = "../a&b?/c"
    admin.do("/schedules", name="Office", hours="mon-fri 08:00-18:00\r\n\r\nsat 22:00-02:00")
    assert "no terminal" in admin.do("/doors", door=door.upper(), sensor="camera")
    admin.do("/door/allow", door=door, group="Lab", schedule="office")
    admin.do("/door/method", door=door, method="hemd")
    added = doors.listing(site)[0]
    assert (added.name, added.method, added.allows) == (door, "hemd", {"lab": "office"})
    assert f"lab 0 {door} office" in admin.read("/groups")
    assert "in use at door" in words(admin.submit("/schedules/remove", name="office"))
    assert "never queued" in words(admin.submit("/door/unlock", door=door))

    token = re.search(r'"secret">(.+?)<', admin.submit("/door/invite", door=door).text)[1]
    assert token not in admin.read("/door", door=door)
    admin.do("/door/revoke", door=door, terminal=terminals.listing(site)[0].id)
    admin.do("/door/disallow", door=door, group="lab")
    admin.do("/door/remove", door=door)
    admin.do("/schedules/remove", name="office")
    assert ([door.name for door in doors.listing(site)], schedules.schedules(site)) == (
        ["front"],
        {},
    )
    assert entries(site)[-1]["actor"] == "console:alice"


def test_a_person_from_adding_to_erasing(site, admin):
    fields = {"name": "Ada", "cards": "123:45678; 9", "group": ["staff", "a b"], "typed_id": "042"}
    path = admin.submit("/people", **fields, new_groups="Lab", expires="2030-12-31").url.path
    ada, new_year_utc = persons.find(site, "Ada"), datetime(2031, 1, 1, tzinfo=UTC).timestamp()
    groups = ("a b", "lab", "staff")
    assert ada.details == Details("Ada", (8106606, 9), groups, "042", expires_utc=new_year_utc)
    assert "Expires 2030-12-31" in admin.read(path) and "8106606 123:45678" in admin.read(path)

    changes = {"name": "Ada O.", "cards": "9", "card_only": "on", "expires": "2030-12-31T18:30"}
    changed = words(admin.form(path).send(**changes, group=[], typed_id=""))
    assert "Groups none Needs card only Expires 2030-12-31 18:30:00" in changed
    for action, status in (("suspend", "suspended"), ("resume", "active"), ("revoke", "revoked")):
        admin.do(f"{path}/{action}")
        assert persons.get(site, ada.id).status == status
    assert "The erasure is complete" in admin.do(f"{path}/erase")
    assert not any("Ada" in admin.read(page) for page in (path, "/people", "/log", "/"))


def test_people_and_the_log_are_paged_under_their_filters(site, admin):
    persons.add(site, [Details(f"Maria {n}", groups=(f"team {n % 2}",)) for n in range(120)])
    for path, more, count in (
        ("/people?q=mar&group=team+1", "More people", 60),
        ("/log?what=Person+added&kind=admin", "Older entries", 120),
    ):
        page = admin.get(path)
        seen = re.findall(r"Maria \d+", page.text)
        while more in page.text:
            page = admin.get(link(page, more))
            seen += re.findall(r"Maria \d+", page.text)
        assert len(seen) == len(set(seen)) == count


def test_the_log_is_searched_and_exported_on_the_site_s_clock(site, admin):
    configuration.configure(site, "Asia/Tokyo")
    ada, evening_utc = add(site, "=Ada"), datetime(2020, 5, 1, 20, tzinfo=UTC).timestamp()
    log(site, decision(ada, utc=evening_utc), decision(ada, "no_match", utc=evening_utc - 86_400))
    query = "person=Ada&door=front&since=2020-05-02&until=2020-05-02"
    page = admin.get(f"/log?{query}")
    assert "2020-05-02 05:00:00 accept" in words(page)
    assert "no match" not in words(page)
    (row,) = csv.DictReader(admin.get(f"/log/export?format=csv&{query}").text.splitlines())
    assert (row["what"], row["name"]) == ("accept", "'=Ada")
    assert json.loads(admin.get(f"/log/export?format=jsonl&{query}").text)["name"] == "=Ada"
    assert len(entries(site, what="log_exported")) == 2
    assert "The audit chain is whole" in admin.do("/log/verify")
    assert "does not pass through" in words(admin.submit("/log/verify", anchor="1:00"))
    assert "Nobody is called 'Bo'" in words(admin.get("/log?person=Bo"))


def test_the_log_tells_an_admin_what_to_do_about_a_refusal(site):
    log(site, decision(add(site, "Ada"), "no_match", score=24.3, liveness="passed"))
    with ConsoleRig(site) as console:
        assert "That is a near miss" in words(console.client("alice").get("/log"))
        assert "near miss" not in words(console.client("victor").get("/log"))


def test_holidays_subscribers_and_refits(site, admin):
    assert "2030-12-25 Wednesday" in admin.do("/holidays", day="2030-12-25")
    admin.do("/holidays", day="2030-12-26")
    admin.do("/holidays/remove", day="2030-12-25")
    assert schedules.holidays(site) == [date(2030, 12, 26)]
    assert "secret_key" in admin.do("/site/subscribers", name="siem")
    admin.do("/site/subscribers/revoke", name="siem")
    assert subscribers.listing(site) == []
    admin.do("/site/refit")
    assert entries(site)[-1]["what"] == "refit_requested"


def test_rotation_is_offered_only_where_the_keys_can_be_written(admin, monkeypatch):
    assert "Rotate the storage key" in admin.read("/site")
    monkeypatch.setattr("os.access", lambda *_: False)
    page = admin.read("/site")
    assert "Rotate the storage key" not in page
    assert "heatprint host keys" in page


def test_backups_and_keys_need_the_password_again(site, admin, tmp_path):
    add(site, "Ada")
    for path in ("backup", "gallery", "keys/backup", "keys/prepare", "keys/rotate", "keys/forget"):
        assert admin.submit(f"/site/{path}", password="not it").status_code == 403
        admin.sign_in("alice")  # which clears the count of wrong passwords
    admin.do("/site/keys/prepare", password=PASSWORD)
    admin.do("/site/keys/rotate", password=PASSWORD)
    assert "Keys destroyed: 1" in admin.do("/site/keys/forget", password=PASSWORD)
    phrase = "a long passphrase"
    keys = admin.submit("/site/keys/backup", password=PASSWORD, passphrase=phrase, again=phrase)
    assert Keys.unlocked(keys.content, phrase) == Keys.load(site.settings.key_file)

    (tmp_path / "copy").write_bytes(admin.submit("/site/backup", password=PASSWORD).content)
    assert not list(site.settings.state.glob("backup.*"))
    add(site, "Bo")
    backups.restore(site, tmp_path / "copy", replace=True)
    assert [person.name for person in searching.everyone(site)] == ["Ada"]


@pytest.mark.parametrize("junk", ["", "\0", "9" * 30, "<x>'\"²" * 60], ids=range(4))
def test_junk_in_every_field_gets_a_page_and_never_a_crash(admin, junk):
    fields = (
        "name door sensor group schedule method terminal person side cards expires hours day q "
        "status before kind what since until format anchor time_zone addresses dates file "
        "shown shown_expires hand page entry"
    )
    form = dict.fromkeys(fields.split(), junk)
    for method, path in ROUTES:
        if path != "/sign-out":
            page = admin.submit(path, **form) if method == "POST" else admin.get(path, params=form)
            assert page.status_code < 500, path
            assert "<x>" not in page.text, path


def test_a_heat_map_is_bright_where_the_hand_is_and_survives_gaps():
    def brightness(capture):
        return cv2.imdecode(np.frombuffer(heat_map(capture), np.uint8), cv2.IMREAD_GRAYSCALE)

    plate = brightness(placement(0, 0))
    assert plate[400:600, 100:280].mean() > 3 * plate[:30].mean()
    frames = np.full((3, 120, 160), 20, np.float32)
    frames[:, 40:80, 60:100], frames[:, 0, 0] = 33, np.nan
    camera = brightness(Footage(frames, radiometric=True))
    assert (camera.shape, camera[180, 240] > 240, camera[20, 20] < 30) == ((360, 480), True, True)
    assert brightness(Recording(*np.empty((2, 0, 44, 23)))).max() < 30
