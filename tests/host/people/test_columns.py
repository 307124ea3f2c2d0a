"""What the columns of a staff list mean, and which of them stop an import."""

import pytest

from heatprint.errors import HeatprintError
from heatprint_host.people import persons
from heatprint_host.people.columns import UnknownColumns
from heatprint_host.people.importing import import_people
from tests.host.rig import stored_details


@pytest.mark.parametrize(
    ("title", "cell", "standing", "cards"),
    [
        ("Is Barred", "TRUE", "suspended", (7,)),
        ("IsBarred", "FALSE", "active", (7,)),
        ("Account Disabled?", "1", "suspended", (7,)),
        ("Employee Status", "Terminated", "suspended", (7,)),
        ("Employment status", "Full-Time", "active", (7,)),
        ("is_active", "no", "suspended", (7,)),
        ("Lost", "Y", "suspended", ()),
        ("Status", "Stolen", "suspended", ()),
        ("Card Status", "Inactive", "suspended", ()),
        ("Termination Date", "2020-01-31", "expired", (7,)),
        ("To", "2020-01-31", "expired", (7,)),
        ("end_datetime", "2020-01-31 23:59:00", "expired", (7,)),
        ("Expiry date (dd/mm/yyyy)", "N.A.", "active", (7,)),
        ("From", "2999-01-31", "upcoming", (7,)),
        ("Valid From Date", "13/01/2999", "upcoming", (7,)),
        ("*Effective Time", "1900/01/01 00:00:00", "active", (7,)),
        ("Hire date", "01/02/2019", "active", (7,)),
        ("Hire date", "2999-02-01", "upcoming", (7,)),
        ("Token 2 Data", "8", "active", (7, 8)),
        ("Card ID", "1", "active", (7,)),
        ("Card 2", "0000000000", "active", (7,)),
        ("Work e-mail", "ada@example.org", "active", (7,)),
        ("Notes", "Likes tea", "active", (7,)),
        ("Custom 1", "", "active", (7,)),
    ],
)
def test_a_column_that_limits_access_is_obeyed(site, title, cell, standing, cards):
    outcome = import_people(site, f"Name,Card,{title}\nAda,7,{cell}".encode())
    ada = persons.find(site, "Ada")
    assert (ada.standing, ada.details.cards) == (standing, cards)
    assert [(one.status, one.cards) for one in outcome.preview] == [(standing, cards)]


@pytest.mark.parametrize(
    ("title", "cell"),
    [
        *(("Gesperrt", "yes"), ("Card 2 (hex)", "1234"), ("Status (1 = barred)", "1"), ("", "x")),
        *(("Notes", "Card stolen in May"), ("User Type", "Blacklist"), ("Department", "Leavers")),
    ],
)
def test_a_column_that_might_limit_access_stops_the_import_until_it_is_named(site, title, cell):
    data = f"Name,{title},Card\nAda,{cell},7".encode()
    with pytest.raises(UnknownColumns) as caught:
        import_people(site, data)
    assert (caught.value.titles, stored_details(site)) == ([title.lower()], [])
    assert import_people(site, data, chosen={title: "ignore"}).added == 1


@pytest.mark.parametrize(
    ("title", "cell"),
    [
        ("job title", "TERMINATED"),
        ("card type", "Lost"),
        ("location", "Leavers"),
        ("department", "Ex-Employees"),
        ("notes", "contract ended"),
    ],
)
def test_a_harmless_column_stops_the_import_when_it_marks_somebody_as_gone(site, title, cell):
    with pytest.raises(HeatprintError, match=title):
        import_people(site, f"name,card,{title}\nAda,1,{cell}".encode())


def test_a_title_cannot_put_control_characters_in_the_result(site):
    summary = import_people(site, b"name,phone\x1b\x07\nAda,5").summary
    assert summary.isprintable()
    assert "Columns not read: phone" in summary


def test_an_admin_says_what_foreign_columns_are(site):
    chosen = {"Nom": "name", "Bloqué": "barred", "Atelier": "member"}
    import_people(site, "Nom;Bloqué;Atelier\nAda;yes;x".encode(), chosen=chosen)
    assert (persons.find(site, "Ada").status, stored_details(site)[0].groups) == (
        "suspended",
        ("atelier",),
    )
    for wrong, cause in [({"Nom": "nom"}, "not a field"), ({"Crad": "card"}, "no column 'crad'")]:
        with pytest.raises(HeatprintError, match=cause):
            import_people(site, b"name\nBo", chosen=wrong)


def test_the_narrowest_of_several_columns_holds(site):
    text = "name,active,expires,leaving date\nAda,x,2999-01-01,2020-01-01\nBo,,,\nCy,x,,"
    outcome = import_people(site, text.encode())
    assert [one.status for one in outcome.preview] == ["expired", "suspended", "active"]


@pytest.mark.parametrize("title", ["Enabled", "Status", "Card active"])
def test_where_others_have_a_tick_an_empty_cell_means_no(site, title):
    outcome = import_people(site, f"name,card,{title}\nAda,1,x\nBo,2,".encode())
    assert [one.status for one in outcome.preview] == ["active", "suspended"]


def test_a_lost_card_is_left_out_and_its_owner_keeps_the_new_one(site):
    import_people(site, b"ref,name,card,card status\n1,Ada,7,Lost\n1,Ada,8,Active\n1,Ada,9,Void")
    assert (persons.find(site, "Ada").status, stored_details(site)[0].cards) == ("active", (8,))


@pytest.mark.parametrize(
    ("text", "groups"),
    [
        ('name,access level\nAda,"All hours, all doors"', ("all hours, all doors",)),
        ('name,groups\nAda,"Night shift, lab"', ("lab", "night shift")),
        ("name,user_group\nAda,All Users", ("all users",)),
        ("name,user group,access level\nAda,staff,No access", ("no access",)),
        ("name,card number,from,to,Front,Shop\nAda,7,2020-01-01,2999-01-01,Y,N", ("front",)),
    ],
)
def test_groups_are_read_as_other_systems_write_them(site, text, groups):
    import_people(site, text.encode())
    assert stored_details(site)[0].groups == groups


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("name,surname\nAda,Null", "Ada Null"),
        ("name,first name\nOkafor,Ada", "Ada Okafor"),
        ("name,first name\nAda Okafor,Ada", "Ada Okafor"),
        ("name,last name\nAda van der Berg,van der Berg", "Ada van der Berg"),
        ("last name,first name,middle name\nOkafor,Ada,N.", "Ada N. Okafor"),
        ('name,first name,last name\n"Okafor, Ada",Ada,Okafor', "Okafor, Ada"),
    ],
)
def test_a_name_may_come_in_parts(site, text, name):
    import_people(site, text.encode())
    assert stored_details(site)[0].name == name
