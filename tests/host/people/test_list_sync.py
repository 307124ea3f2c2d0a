import time
import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from heatprint.errors import HeatprintError
from heatprint_host.backup import approval, backups
from heatprint_host.keys import rotation
from heatprint_host.people import list_export, persons, removal, retention, searching
from heatprint_host.people.details import Details
from heatprint_host.people.importing import import_people
from heatprint_host.people.list_sync import sync_people
from heatprint_host.support.dates import DAY_S
from tests.host.rig import add, new_site
from tests.host.spreadsheet import convert, csv_options

HEADER = "Employee ID,Name,Card,Groups,Expires,Status"
STAFF = {n: f"E{n},Person {n},{100 + n},staff,,active" for n in range(20)}
AWKWARD = [
    Details("=Zoë, O'Neill", (7, 8106606), ("all hours, all doors", "lab"), "0042", "0043"),
    Details("-Bo", (9,), (), card_only=True, expires_utc=4e9, reference="007", starts_utc=3e9),
    Details("Null", groups=("none",), reference="12-3"),
]


def staff(**rows):
    """The list, with these rows replaced, added or (as None) left out."""
    lines = STAFF | {int(key[1:]): row for key, row in rows.items()}
    return "\n".join([HEADER, *filter(None, lines.values())]).encode()


def state(site):
    return sorted(((one.details, one.status) for one in searching.everyone(site)), key=repr)


def exported(site):
    return "".join(list_export.export(site)).encode()


def of(site, reference):
    return persons.find(site, f"ref:{reference}")


@pytest.fixture
def followed(site):
    assert sync_people(site, staff()).added == 20
    return site


def test_next_weeks_list_adds_changes_and_suspends_after_showing_the_differences(followed):
    add(followed, "No Reference", 5)
    persons.change(followed, of(followed, "E1").id, typed_id="1234")
    week = staff(e1="e1,Person One,201,staff;lab,,active", e2=None, e20="E20,New,300,staff,,active")
    before, checked = state(followed), sync_people(followed, week, check=True)
    assert state(followed) == before and not checked.applied
    assert [change.line for change in checked.changes] == [
        "Suspend Person 2 (E2): no longer listed",
        "Change Person One (E1): name Person One (was Person 1); cards 201 (was 101); "
        "groups lab, staff (was staff)",
        "Add New (E20): cards 300; groups staff",
    ]
    assert sync_people(followed, week).changes == checked.changes
    assert (of(followed, "e1").details.cards, of(followed, "E1").details.typed_id) == (
        (201,),
        "1234",
    )
    assert of(followed, "E2").status == "suspended"
    assert persons.find(followed, "No Reference").status == "active"
    assert sync_people(followed, week).changes == []
    assert sync_people(followed, staff()).resumed == 1


@pytest.mark.parametrize(
    "row",
    [
        None,
        "E{n},P,{n},staff,,terminated",
        "E{n},P,,staff,,",
        "E{n},P,{n},staf,,",
        "E{n},P,{n},staff,2020-01-31,",
    ],
)
def test_more_than_a_tenth_are_shut_out_only_by_force(followed, row):
    def without(count):
        return staff(**{f"e{n}": row and row.format(n=n) for n in range(1, count + 1)})

    before, refused = state(followed), sync_people(followed, without(3))
    assert refused.refused and "more than a tenth" in refused.summary and state(followed) == before
    assert sync_people(followed, without(2), check=True).ok
    assert sync_people(followed, without(3), force=True).applied and state(followed) != before


def test_what_an_admin_took_away_is_not_given_back(followed):
    persons.change(followed, of(followed, "E1").id, cards=(900,))
    persons.change(followed, of(followed, "E2").id, groups=(), expires_utc=4e9)
    persons.suspend(followed, of(followed, "E3").id)
    removal.revoke(followed, of(followed, "E4").id)
    sync_people(followed, staff(e5=None))
    persons.suspend(followed, of(followed, "E5").id)  # which the list had suspended already
    for _ in range(2):
        outcome = sync_people(followed, staff(), force=True)
        assert outcome.withheld == [f"Person {n}" for n in range(1, 6)] and not outcome.added
    assert of(followed, "E1").details.cards == ()
    assert (of(followed, "E2").details.groups, of(followed, "E2").details.expires_utc) == ((), 4e9)
    assert {of(followed, "E3").status, of(followed, "E5").status} == {"suspended"}
    sync_people(followed, staff(e1="E1,Person 1,101;900,staff,,active"))
    assert of(followed, "E1").details.cards == (900,)


def test_cards_move_between_people_but_are_never_shared(followed):
    add(followed, "Caretaker", 55)
    swap = {"e1": "E1,Person 1,102,staff,,", "e2": "E2,Person 2,101,staff,,"}
    assert sync_people(followed, staff(**swap, e3=None, e20="E20,New,103,staff,,")).applied
    holders = [persons.find(followed, f"card:{card}").name for card in (101, 102, 103)]
    assert holders == ["Person 2", "Person 1", "New"] and not of(followed, "E3").details.cards
    before = state(followed)
    for card, holder in (104, "Person 4"), (55, "Caretaker"):
        (error,) = sync_people(
            followed, staff(**swap, e3=None, e20=f"E20,New,{card},staff,,")
        ).errors
        assert error.error == f"card {card} belongs to {holder}" and state(followed) == before


def test_a_list_with_no_references_cannot_be_followed(site):
    with pytest.raises(HeatprintError, match="column of references"):
        sync_people(site, b"name,card\nAda,1\n")


def test_an_expired_visitors_card_goes_to_the_next_visitor_at_the_door_too(rig):
    site, front = rig.site, rig.terminal()
    first = add(site, "First", 7, card_only=True, expires_utc=time.time() - 60)
    second = add(site, "Second", 7, expires_utc=time.time() + 600)
    rig.settle()
    assert front.replica.by_card(7).person == second and not persons.get(site, first).details.cards
    with pytest.raises(HeatprintError, match="belongs to Second"):
        add(site, "Third", 7)


@pytest.mark.parametrize("through_a_spreadsheet", [False, True])
def test_an_export_imports_again(site, tmp_path, through_a_spreadsheet):
    persons.suspend(site, persons.add(site, AWKWARD)[1])
    file = tmp_path / "people.csv"
    file.write_bytes(exported(site))
    if through_a_spreadsheet:
        sheet = convert(file, "xlsx", opened_as=csv_options())
        file = convert(sheet, f"csv:{csv_options()}")
    assert sync_people(site, file.read_bytes()).changes == []
    (other := tmp_path / "other").mkdir()
    copy = new_site(other)
    assert import_people(copy, file.read_bytes()).errors == []
    assert state(copy) == state(site)
    copy.close()


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.permutations(range(6)), st.sets(st.integers(0, 5), min_size=1))
def test_after_any_run_of_lists_the_site_agrees_with_the_last(site, cards, listed):
    rows = [f"E{n},Person {n},{cards[n] + 1},staff,,active" for n in listed]
    assert sync_people(site, "\n".join([HEADER, *rows]).encode(), force=True).applied
    active = {one.name: one.details.cards for one in searching.everyone(site, status="active")}
    assert active == {f"Person {n}": (cards[n] + 1,) for n in listed}


def test_a_card_that_an_admin_removed_comes_back_from_no_list(followed):
    persons.change(followed, of(followed, "E1").id, cards=())
    for cards in (900,), (901,):  # each is lost before the list has heard of it
        persons.change(followed, of(followed, "E2").id, cards=cards)
    sync_people(followed, exported(followed))
    late = staff(e2="E2,Person 2,900,staff,,active")
    assert sync_people(followed, late).withheld == ["Person 1", "Person 2"]
    assert of(followed, "E1").details.cards == of(followed, "E2").details.cards == ()
    persons.change(followed, of(followed, "E1").id, cards=(101,))  # it is found again
    assert sync_people(followed, late).withheld == ["Person 2"]


def test_a_list_with_no_status_resumes_only_those_who_were_missing(followed):
    sync_people(followed, staff(e1=None, e2=None))
    sync_people(followed, staff(e1="E1,Person 1,101,staff,,terminated", e2=None))
    outcome = sync_people(followed, staff(), chosen={"Status": "ignore"})
    assert [change.name for change in outcome.changes] == ["Person 2"]
    assert outcome.withheld == ["Person 1"] and sync_people(followed, staff()).resumed == 1


def test_a_suspension_that_a_restore_repeats_is_not_the_lists_to_end(followed, tmp_path):
    sync_people(followed, staff(e1=None))
    backups.back_up(followed, tmp_path / "backup.db")
    persons.suspend(followed, of(followed, "E1").id)
    backups.restore(followed, tmp_path / "backup.db", replace=True)
    approval.approve(followed, force=True)
    assert sync_people(followed, staff()).withheld == ["Person 1"]


def test_card_only_people_who_swap_cards_stay_card_only(followed):
    for reference in "E1", "E2":
        persons.change(followed, of(followed, reference).id, card_only=True)
    sync_people(followed, staff(e1="E1,Person 1,102,staff,,", e2="E2,Person 2,101,staff,,"))
    assert of(followed, "E1").details.card_only and of(followed, "E2").details.card_only


@pytest.mark.parametrize("revoked_first", [False, True])
def test_an_erased_person_is_not_added_again_while_they_stay_listed(site, revoked_first):
    import_people(site, staff())
    person = of(site, "E1").id
    if revoked_first:
        removal.revoke(site, person)
    removal.erase(site, person)
    rotation.rotate(site)
    for _ in range(2):
        outcome = sync_people(site, staff())
        assert (outcome.added, outcome.withheld) == (0, ["Person 1"])
    sync_people(site, staff(e1=None))
    assert sync_people(site, staff()).added == 1


@pytest.mark.parametrize(("load", "added"), [(sync_people, 0), (import_people, 1)])
def test_retention_remembers_a_reference_only_at_a_site_that_syncs(site, load, added):
    load(site, staff())
    removal.revoke(site, of(site, "E1").id)
    assert retention.expire(site, time.time() + 31 * DAY_S, served_s=31 * DAY_S)
    assert sync_people(site, staff()).added == added


@pytest.mark.parametrize("card", ["2{n:02}", "7:1{n:02}", "W40:1{n:02}"])
def test_a_list_that_gives_many_people_other_cards_is_refused(followed, card):
    def replaced(count):
        return staff(**{f"e{n}": f"E{n},P,{card.format(n=n)},staff,," for n in range(count)})

    before, refused = state(followed), sync_people(followed, replaced(20))
    assert (refused.refused, refused.shut_out, state(followed)) == (True, 20, before)
    assert sync_people(followed, replaced(4), check=True).refused
    assert sync_people(followed, replaced(3)).applied


def test_a_card_that_only_gains_its_length_shuts_nobody_out(followed):
    rows = {f"e{n}": f"E{n},Person {n},W26:0:{100 + n},staff,," for n in range(20)}
    outcome = sync_people(followed, staff(**rows))
    assert (outcome.applied, outcome.changed, outcome.shut_out) == (True, 20, 0)


def test_accents_that_are_encoded_another_way_are_no_difference(followed):
    row = "É1,Zoë,7,staff,,active"
    sync_people(followed, staff(e20=row))
    assert sync_people(followed, staff(e20=unicodedata.normalize("NFD", row))).changes == []
