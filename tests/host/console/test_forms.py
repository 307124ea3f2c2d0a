"""Forms that are out of date, sent twice, or would replace something that nobody asked about."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from heatprint.methods import METHODS_FOR, method_named
from heatprint_host.access import configuration, doors, schedules, subscribers, terminals
from heatprint_host.backup import backups
from heatprint_host.biometrics import hands
from heatprint_host.people import persons
from heatprint_host.people.details import Details
from tests.host.console_rig import ConsoleRig, words
from tests.host.rig import add, entries, give_hand

FRONT = "/door?door=front"
OFFICE, MORNINGS, EVENINGS = "mon-fri 08:00-18:00", "daily 06:00-12:00", "daily 18:00-22:00"


@pytest.fixture
def console(site):
    with ConsoleRig(site) as console:
        yield console


@pytest.fixture
def admin(console):
    return console.client("alice")


def refused(response, cause="Somebody else has changed", status=409):
    return response.status_code == status and cause in words(response)


def test_a_person_s_form_applies_only_what_was_changed_in_it(site, admin):
    ada = add(site, "Ada", 1, ("lab", "staff"), typed_id="11", card_only=True)
    form = admin.form(f"/people/{ada}")
    meanwhile = {"typed_id": None, "card_only": False, "expires_utc": 2e9}
    persons.change(site, ada, cards=(2,), groups=("staff",), **meanwhile)
    form.send(reference="E7").raise_for_status()
    expected = Details("Ada", (2,), ("staff",), reference="E7", **meanwhile)
    assert persons.get(site, ada).details == expected

    form.send(cards="1; 3", group=["lab"], new_groups="Gym").raise_for_status()
    details = persons.get(site, ada).details
    assert (details.cards, details.groups, details.reference) == ((2, 3), ("gym",), "E7")

    assert refused(form.send(shown=""), "out of date", status=400)
    assert refused(form.send(name="Ada O.", expires="2040-01-01"), "has changed the last day")
    assert persons.get(site, ada).details == details


def test_times_that_the_form_rounds_are_kept_unless_they_are_changed(site, admin):
    ada = add(site, "Ada", starts_utc=1e9 + 0.5, expires_utc=2e9 + 0.5)
    form = admin.form(f"/people/{ada}")
    configuration.configure(site, "Asia/Tokyo")
    form.send(name="Ada O.").raise_for_status()
    details = persons.get(site, ada).details
    assert (details.starts_utc, details.expires_utc) == (1e9 + 0.5, 2e9 + 0.5)
    form.send(expires="").raise_for_status()
    assert persons.get(site, ada).details.expires_utc is None


def test_a_schedule_is_never_replaced_unseen(site, admin):
    schedules.set_schedule(site, "office", [OFFICE])
    assert refused(admin.submit("/schedules", name="Office", hours=MORNINGS), "already a schedule")
    form = admin.form("/schedules", "/schedules/change")
    admin.form("/schedules", "/schedules/change").send(hours=MORNINGS).raise_for_status()
    form.send().raise_for_status()
    assert refused(form.send(hours=EVENINGS))
    assert schedules.schedules(site) == {"office": [MORNINGS]}
    schedules.remove_schedule(site, "office")
    assert refused(form.send(hours=EVENINGS), "no schedule office", status=404)


def test_a_group_s_schedule_is_dropped_only_on_purpose(site, admin):
    def allows():
        return doors.listing(site)[0].allows

    for name, hours in (("office", OFFICE), ("mornings", MORNINGS)):
        schedules.set_schedule(site, name, [hours])
    admit = admin.form(FRONT, "/door/allow")
    doors.allow(site, "front", {"staff": "office"})
    assert refused(admit.send(group="Staff"), "already admits staff on schedule office")
    assert doors.allow(site, "front", {"Staff": None}) == allows() == {"staff": "office"}

    form = admin.form(FRONT, "/door/reschedule")
    doors.allow(site, "front", {"staff": "mornings"})
    form.send().raise_for_status()
    assert refused(form.send(schedule=""))
    assert allows() == {"staff": "mornings"}
    admin.form(FRONT, "/door/reschedule").send(schedule="").raise_for_status()
    assert allows() == {"staff": None}
    doors.disallow(site, "front", "staff")
    assert refused(form.send(schedule="mornings"), "does not admit", status=404)


def test_the_site_s_settings_and_a_door_s_method_keep_what_others_set(site, admin):
    form = admin.form("/site")
    configuration.configure(site, "Europe/Paris")
    form.send(addresses="tcp://a.example:1").raise_for_status()
    assert refused(form.send(time_zone="Asia/Tokyo"))
    with site.reading() as tx:
        assert (tx.head.time_zone, tx.head.addresses) == ("Europe/Paris", ["tcp://a.example:1"])

    doors.add(site, "lab", "camera")
    form = admin.form("/door?door=lab", "/door/method")
    doors.set_method(site, "lab", "hemd")
    assert "moves to hemd" in words(form.send())


@pytest.mark.parametrize("sensor", METHODS_FOR)
def test_a_door_is_offered_only_its_own_sensor_s_methods(site, admin, sensor):
    doors.add(site, "lab", sensor)
    menu = re.search(r'(?s)<select name="method">.*?</select>', admin.get("/door?door=lab").text)
    assert {method_named(name).kind for name in re.findall('value="(.*?)"', menu[0])} == {sensor}


@pytest.mark.parametrize(
    ("page", "action", "fields", "logged"),
    [
        ("/people", "/people", {"name": "Ada"}, "person_added"),
        ("/doors", "/doors", {"door": "lab"}, "door_added"),
        ("/schedules", "/schedules", {"name": "office", "hours": OFFICE}, "schedule_set"),
        ("/schedules", "/holidays", {"day": "2030-12-25"}, "holiday_added"),
        (FRONT, "/door/allow", {"group": "lab"}, "group_allowed"),
        (FRONT, "/door/invite", {}, "terminal_invited"),
        ("/site", "/site/subscribers", {"name": "siem"}, "subscriber_added"),
    ],
)
def test_a_form_that_is_sent_again_counts_once(site, admin, page, action, fields, logged):
    form, before = admin.form(page, action), len(entries(site, what=logged))
    with ThreadPoolExecutor() as clicks:
        answers = list(clicks.map(lambda _: form.send(**fields), range(2)))
    answers.append(form.send(**fields))
    assert len({answer.raise_for_status().url for answer in answers}) == 1
    assert "only the first counted" in words(answers[-1])
    assert len(entries(site, what=logged)) == before + 1


def test_a_repeat_shows_the_same_secret_and_a_new_page_is_no_repeat(site, admin):
    form = admin.form(FRONT, "/door/invite")
    first, second = (re.search(r'"secret">(.+?)<', form.send().text)[1] for _ in range(2))
    assert first == second
    for _ in range(2):
        admin.form("/people").send(name="John Smith").raise_for_status()
    assert persons.counts(site)["active"] == 2

    subscribers.add(site, "siem")
    form = admin.form("/site", "/site/subscribers")
    assert refused(form.send(name="siem"), "already")
    subscribers.revoke(site, "siem")
    assert "secret_key" in words(form.send(name="siem"))


def test_an_invitation_ends_only_openly(site, admin):
    doors.add(site, "back")
    first = terminals.invite(site, "front", "pi")
    assert refused(admin.submit("/door/invite", door="back", name="pi"), "invited at door front")
    terminals.invite(site, "front", "pi", valid_s=0)
    assert [one["terminal"] for one in entries(site, what="invitation_cancelled")] == [
        first.terminal
    ]
    assert "pi invitation expired" in admin.read(FRONT)
    admin.do("/door/remove", door="front")
    assert terminals.listing(site) == []

    terminals.revoke(site, terminals.invite(site, "back", "pi").terminal)
    assert "key revoked back by tester terminal pi" in admin.read("/log")


def test_a_wrong_hand_is_removed_unless_it_was_enrolled_again(site, admin):
    ada = add(site, "Ada")
    give_hand(site, ada, 0)
    page, action = f"/people/{ada}", f"/people/{ada}/remove-hand"
    form = admin.form(page, action)
    give_hand(site, ada, 0)
    assert refused(form.send(), "enrolled again meanwhile")
    assert "Enrolled none" in words(admin.form(page, action).send())
    assert not hands.listing(site, ada)


def test_any_tab_signs_the_browser_out(site, console, admin, tmp_path):
    def signed_in(cookies):
        return console.sessions.find(cookies["heatprint"], 0.0) is not None

    first, old_tab = dict(admin.cookies), admin.form("/", "/sign-out")
    admin.sign_in("alice")
    second = dict(admin.cookies)
    assert not signed_in(first)
    assert (old_tab.send().url.path, signed_in(second)) == ("/sign-in", False)

    admin.sign_in("victor")
    backups.back_up(site, tmp_path / "backup.db")
    backups.restore(site, tmp_path / "backup.db", replace=True)
    admin.post("/sign-out", data=old_tab.fields, headers={"Origin": console.url})
    assert not signed_in(admin.cookies)
