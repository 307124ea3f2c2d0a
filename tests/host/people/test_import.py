import json
from datetime import UTC, datetime

import pytest

from heatprint.errors import HeatprintError
from heatprint_host.access import configuration
from heatprint_host.people import persons
from heatprint_host.people.details import Details
from heatprint_host.people.importing import import_people
from tests.host.rig import add, stored_details
from tests.host.spreadsheet import MAC_ROMAN, convert, csv_options
from tests.support import heatprint, json_lines

NEW_YEAR_UTC = datetime(2030, 12, 31, 23, tzinfo=UTC).timestamp()  # in Paris
EVERYBODY = [
    Details("Zoë Adler", (8106606,), ("lab", "staff"), "0042", None, False, NEW_YEAR_UTC, "E1"),
    Details("Chen Wei", (7, 9), ("staff",), None, None, True, None, "E2"),
]
CLEAN = """name,card,groups,typed id,card only,expires,reference
Zoë Adler,8106606,staff;lab,0042,no,2030-12-31,E1
Chen Wei,7;9,staff,,yes,,E2
"""
FROM_EXCEL = """sep=;\r
Badge list, March;;;;;;;\r
;;;;;;;\r
FIRST_NAME;Surname;Facility Code;Card No.;Access Level;Typed ID;Card-only;Valid until;Staff no\r
Zoë;Adler;123;45678;"Staff, Lab";="0042";FALSE;31.12.2030;E1\r
;;;;;;;;\r
Chen;Wei;0;"7;9";STAFF;;TRUE;never;E2\r
"""
A_ROW_A_CARD = """Cardholder\tBadge\tGroup\tKeypad ID\tCard only\tExpiry date\tEmployee ID\tStatus
Zoë Adler\t123:45678\tstaff\t'0042\t\tDec 31, 2030\tE1\tActive
Chen Wei\t7.0\tstaff\t\tx\t\tE2\tActive
Zoë Adler\t123:45678\tlab\t'0042\t\tDec 31, 2030\tE1\tActive
Chen Wei\t0x9\tstaff\t\tx\t\tE2\tActive
"""


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        FROM_EXCEL.encode("cp1252"),
        A_ROW_A_CARD.encode("utf-16"),
    ],
    ids=["clean", "marked", "excel", "a row a card"],
)
def test_the_same_people_come_from_each_way_of_saving_them(site, data):
    configuration.configure(site, "Europe/Paris")
    outcome = import_people(site, data)
    assert (outcome.added, outcome.errors, outcome.unknown_groups) == (2, [], ["lab"])
    assert stored_details(site) == EVERYBODY


def test_every_bad_row_is_named_and_nobody_is_added(site):
    add(site, "Already Here", 500)
    rows = [
        ("Good,1,,,,", None),
        ("Twice,1,,,,", "card 1 is given to two people"),
        ("Taken,500,,,,", "card 500 already belongs to Already Here"),
        (",2,,,,", "the name is empty"),
        ("-----,,,,,", "is not a name"),
        ("", None),
        ("Rounded,1.23457E+09,,,,", "rounded by a spreadsheet"),
        ("Wide,4611686018427387904,,,,", "does not fit"),
        ("Unclear,3,01/02/2030,,,", "could be 2 January 2030 or 1 February 2030"),
        ("Unsure,4,,Code 7,,", "cannot tell whether 'Code 7' allows access"),
        ("Backward,5,2998-01-01,,2999-01-01,", "would expire before it starts"),
        ("One,6,,,2001-01-01,E1", None),
        ("Another,7,,,,E1", "row 13 has the same reference"),
        ("Ancient,8,0001-01-01,,,", "not between the years 1970 and 9999"),
    ]
    text = "\n".join(["name,card,expires,status,valid from,reference", *(row for row, _ in rows)])
    outcome = import_people(site, text.encode())
    expected = {number: error for number, (_, error) in enumerate(rows, 2) if error}
    assert [wrong.row for wrong in outcome.errors] == list(expected)
    for wrong in outcome.errors:
        assert expected[wrong.row] in wrong.error
    assert outcome.added == 0
    assert len(stored_details(site)) == 1


@pytest.mark.parametrize(
    "row", ["Total,2", "TOTAL: 2,", "2 records,", "Page 1 of 1,", "Exported on 2 May,", "Name,"]
)
def test_a_footer_does_not_become_a_person(site, row):
    outcome = import_people(site, f"name,card\nSum Yi,1\nTotalia Page,\n{row}".encode())
    assert [(wrong.row, "footer" in wrong.error) for wrong in outcome.errors] == [(4, True)]


def test_a_check_adds_nobody_and_says_what_would_be_passed_over(site):
    outcome = import_people(site, b"name,group,phone\nAda,staf,555\nBo,,556", check=True)
    assert outcome.summary == (
        "The file is good, and would add 2 people. Groups that no door admits: staf. "
        "In no group, so admitted by no door: 1. Columns not read: phone."
    )
    assert stored_details(site) == []


@pytest.mark.parametrize(
    "row", ["Radiology", "Night Shift", "--- East ---", "Visitors (3)", "Area: North", "Blue Wing"]
)
def test_the_heading_of_a_section_does_not_become_a_person(site, row):
    text = f"name,card,group\n{row},,\nAda Okafor,1,blue wing\nBen Carter,,"
    assert [wrong.row for wrong in import_people(site, text.encode()).errors] == [2]


@pytest.mark.parametrize(("heading", "row"), [(",\nQueen Mary", 5), ("QUEEN MARY", 4)])
def test_a_heading_that_reads_like_a_name_is_known_by_its_layout(site, heading, row):
    text = f"name,card\nKing George,\nAda Okafor,1\n{heading},\nBen Carter,2\nCy Young,\nDi Fox,3"
    assert [wrong.row for wrong in import_people(site, text.encode()).errors] == [2, row]


@pytest.mark.parametrize("title", ["Name", "Cardholder,,", "Person"])
def test_a_title_of_one_word_is_not_the_header(site, title):
    import_people(site, f"{title}\nName,Card\nAda,1".encode())
    assert stored_details(site) == [Details("Ada", (1,))]


def test_a_second_run_doubles_nobody(site):
    data = b"name,card,group\nAda,1,staff\nBo,,staff"
    assert import_people(site, data).added == 2
    assert [wrong.row for wrong in import_people(site, data).errors] == [2, 3]
    assert import_people(site, b"name,reference\nBo,E2").added == 1


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *((name, "mac-roman") for name in ("José Müller", "Björn", "García")),
        *((name, "cp1250") for name in ("Łukasz", "Dvořák", "Kamiński", "Petrović", "Němec")),
        ("Ayşe", "cp1254"),
        ("Иван", "cp1251"),
    ],
)
def test_a_garbled_name_is_refused_until_the_encoding_is_named(site, name, encoding):
    data = f"name,card\n{name},1".encode(encoding)
    assert "looks garbled" in import_people(site, data).errors[0].error
    assert import_people(site, data, encoding=encoding).assumed_encoding is None
    assert stored_details(site)[0].name == name


def test_western_names_need_no_encoding(site):
    people = "Søren Muñoz Conceição Hélène Niccolò Hafþór Guðrún Jääskeläinen Šimon O\u2019Brien"
    data = "\n".join(["name", *people.split()]).encode("cp1252")
    assert import_people(site, data).added == 10


def test_an_encoding_that_was_assumed_is_said_beside_a_name_that_shows_it(site):
    data = "\n".join(["name", *(f"P{n}" for n in range(30)), "Dębski"]).encode("cp1250")
    assert (
        "as cp1252: check the spelling of Dêbski" in import_people(site, data, check=True).summary
    )
    for encoding in ("klingon", "hex", "\0"):
        with pytest.raises(HeatprintError, match="unknown encoding"):
            import_people(site, data, encoding=encoding)


def test_a_list_means_the_same_after_a_spreadsheet_has_opened_and_saved_it(site, tmp_path):
    configuration.configure(site, "Europe/Paris")
    (tmp_path / "staff.csv").write_text(
        "Staff list\n\nName,Card,Groups,Typed ID,Card only,Expires,Reference,Is Barred\n"
        'Zoë Adler,0008106606,staff;lab,"=""0042""",FALSE,12/31/2030,E1,false\n'
        "Chen Wei,7;9,staff,,TRUE,,E2,true\n"
    )
    saved = convert(tmp_path / "staff.csv", f"csv:{csv_options(';', MAC_ROMAN)}", csv_options())
    assert b"Zo\x91 Adler" in saved.read_bytes()
    assert import_people(site, saved.read_bytes(), encoding="mac-roman").errors == []
    assert stored_details(site) == EVERYBODY
    assert persons.find(site, "Chen Wei").status == "suspended"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no header row with a column called name"),
        (b"name,card\n", "no rows below"),
        (b"PK\x03\x04\x14\x00\x00\x00", "save the table as CSV"),
        (b"name,typed id,keypad id\nAda,1,2", "both give the typed id"),
        (b"name,card,\x1b[2Jodd\nAda,1,yes", r"limit access: '\\x1b\[2jodd'"),
        (b"name\n" + b"Ada\n" * 200_001, "200,000 rows at most"),
    ],
    ids=range(6),
)
def test_a_file_that_cannot_be_used_is_refused_with_its_cause(site, data, cause):
    with pytest.raises(HeatprintError, match=cause):
        import_people(site, data)


def test_the_command_prints_each_error_and_then_the_totals(site, tmp_path):
    settings = tmp_path / "host.toml"
    settings.write_text('state = "state"\nkey_file = "host.key"')
    command = ["host", "--settings", settings, "people", "import", "-", "--json"]
    text = "name,group,expires\nAda,staff,01/02/2030\n"

    refused = heatprint(*command, input=text)
    wrong, totals = json_lines(refused.stdout)
    assert (refused.returncode, wrong["row"], totals["ok"], totals["errors"]) == (2, 2, False, 1)

    checked = heatprint(
        *command[:-1],
        "--check",
        "--column",
        "Expires=starts",
        "--ignore",
        "group",
        input=text.replace("01/02/2030", "2999-02-13"),
    )
    assert "2 Ada upcoming - - 2999-02-13 -" in " ".join(checked.stdout.split())

    done = heatprint(*command, "--dates", "day-first", input=text)
    assert (done.returncode, json.loads(done.stdout)["added"]) == (0, 1)
    assert stored_details(site)[0].expires_utc == datetime(2030, 2, 2, tzinfo=UTC).timestamp()


def test_a_remark_after_a_name_is_not_passed_over(site):
    data = b"name,card\nAda Okafor (LEFT),1\nBen Left,2\nCy Young (IT),3"
    assert [wrong.row for wrong in import_people(site, data).errors] == [2]
