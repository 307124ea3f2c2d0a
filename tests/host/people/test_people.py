import pytest

from heatprint.errors import HeatprintError
from heatprint.wire.messages import Position, Report
from heatprint_host.people import bulk_insert, persons, removal, searching
from heatprint_host.people.details import Details
from heatprint_host.store import tables
from tests.host.rig import add, entries


def found(site, *text, **wanted):
    return [person.name for person in searching.everyone(site, *text, **wanted)]


def test_a_bulk_add_is_all_or_nothing_and_names_every_bad_row(site):
    add(site, "Ada", 1, typed_id="11")
    rows = [
        Details("Good", (2,)),
        Details("Taken", (1,)),
        Details("Twice", (2,)),
        Details(" "),
        Details("Huge", (1 << 62,)),
        Details("Letters", typed_id="12a"),
        Details("Duress", duress_id="11"),
        Details("Same", typed_id="5", duress_id="5"),
        Details("No card", card_only=True),
        Details("Escape\x1b[2J"),
        Details("Group", groups=("a:b",)),
        Details("Never", expires_utc=float("nan")),
    ]
    with pytest.raises(bulk_insert.BadPeople) as caught:
        persons.add(site, rows)
    assert list(caught.value.errors) == list(range(1, len(rows)))
    assert caught.value.errors[1] == "card 1 already belongs to Ada"
    assert found(site) == ["Ada"]


def test_a_change_that_is_refused_leaves_the_person_as_they_were(site):
    ada, _ = add(site, "Ada", 1), add(site, "Bob", 2)
    with pytest.raises(HeatprintError, match="card 2"):
        persons.change(site, ada, cards=(2,))
    assert persons.find(site, "card:1").id == ada
    persons.change(site, ada, name="Ada King")
    assert persons.find(site, "ada  KING").details.cards == (1,)
    assert entries(site, what="person_changed")[0]["fields"] == ["name"]


def test_search_is_by_the_start_of_words_whatever_their_case_or_accents(site):
    add(site, "Zoë Müller-Smith", 77, reference="E-100")
    add(site, "Li Mulligan", groups=("Guests",))
    add(site, "王 小明")
    assert found(site, "MUL") == ["Li Mulligan", "Zoë Müller-Smith"]
    assert found(site, "smi zoe") == found(site, "mulle") == ["Zoë Müller-Smith"]
    assert found(site, "77") == found(site, "e-100") == ["Zoë Müller-Smith"]
    assert found(site, "li") == found(site, group="GUESTS") == ["Li Mulligan"]
    assert found(site, "小明") == ["王 小明"]
    assert found(site, "mulx") == found(site, "zoe", group="guests") == found(site, "%") == []


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("Søren Ærø", ["soren", "SØR", "aero"]),
        ("Łukasz Đorđević", ["lukasz", "dordevic"]),
        ("Jo-Ann O\u2019Brien", ["obrien", "o'brien", "o brien", "brien", "joann", "ann"]),
        ("王小明", ["王", "小明", "王小明"]),
        ("김민준", ["김", "민준"]),
    ],
)
def test_a_name_is_found_as_it_is_typed_on_a_plain_keyboard(site, name, texts):
    add(site, name), add(site, "Somebody Else")
    assert [found(site, text) for text in texts] == [[name]] * len(texts)


def test_a_card_is_found_however_it_is_written_and_within_a_group(site):
    add(site, "Ada", 8106606, reference="E1")
    for text in ("8106606", "0008106606", "123:45678", "card:123-45678", "0x7BB26E", "e1"):
        assert found(site, text) == found(site, text, group="staff") == ["Ada"]
        assert found(site, text, group="guests") == found(site, text, by_credential=False) == []


def test_names_from_an_older_database_are_indexed_again(site):
    add(site, "Søren", 1), removal.erase(site, add(site, "Gone"))
    with site.writing() as tx:
        tx.delete(tables.blind_indexes, digest=tx.blind_index("stem sor"))
        tx.insert(tables.stale_blind_indexes, {"serial": 1}, {"serial": 2})
    assert found(site, "soren") == found(site, "1") == ["Søren"]


def test_only_those_within_their_dates_are_active(site):
    add(site, "Now", starts_utc=1e9, expires_utc=9e9)
    add(site, "Gone", expires_utc=1e9), add(site, "Soon", starts_utc=9e9)
    for standing, name in {"active": "Now", "expired": "Gone", "upcoming": "Soon"}.items():
        assert found(site, status=standing) == [name]
        assert (persons.find(site, name).standing, persons.counts(site)[standing]) == (standing, 1)


def test_a_terminal_that_ignores_starts_hears_of_nobody_early(rig):
    soon, front = add(rig.site, "Soon", 1, starts_utc=9e9), rig.joined()

    def page(position, **abilities):
        with front.connect() as connection:
            return connection.ask(Report(position, **abilities)).page

    assert [one.starts_utc for one in page(Position(), enforces_starts=True).members] == [9e9]
    early = page(Position())
    assert early.members == []
    assert not persons.announce_starts(rig.site, 9e9 - 1)
    assert persons.announce_starts(rig.site, 9e9 + 1)
    started = page(Position(early.revision, early.revision))
    assert [one.person for one in started.members] == [soon]
    persons.change(rig.site, soon, starts_utc=9.1e9)
    assert page(Position(started.revision, started.revision)).removed == [soon]


def test_pages_cover_everyone_once_however_few_names_each_may_try(site, monkeypatch):
    monkeypatch.setattr(searching, "_MAX_TRIED", 70)
    persons.add(site, [Details("Perry"), *[Details("Person", groups=("staff",))] * 550])
    for wanted in ({"text": "person"}, {"group": "staff"}, {"text": "per", "group": "staff"}):
        assert [one.serial for one in searching.everyone(site, **wanted)] == list(range(551, 1, -1))
    assert searching.page(site, "perry") == ([], 482)
    assert found(site, "perry") == ["Perry"]


def test_a_shared_name_needs_an_id(site):
    first, second = add(site, "Sam Lee"), add(site, "Sam Lee")
    with pytest.raises(HeatprintError, match=f"several people.*{first}"):
        persons.find(site, "Sam Lee")
    removal.revoke(site, first)
    assert persons.find(site, "Sam Lee").id == second


def test_revoking_is_final_and_frees_the_card(site):
    ada = add(site, "Ada", 1)
    removal.revoke(site, ada)
    removal.revoke(site, ada)
    with pytest.raises(HeatprintError, match="revoked, which is final"):
        persons.resume(site, ada)
    assert persons.get(site, add(site, "Bob", 1)).details.cards == (1,)
    assert persons.counts(site) == {"active": 1, "suspended": 0, "revoked": 1, "erased": 0}
    assert persons.groups(site) == {"staff": 1}
    assert len(entries(site, what="person_revoked")) == 1


def test_others_write_during_an_import_and_one_that_is_cut_short_is_run_again(site, monkeypatch):
    monkeypatch.setattr(bulk_insert, "PEOPLE_A_STEP", 2)
    rows = [Details("No card"), *(Details(f"P{card}", (card,)) for card in range(6))]
    job = bulk_insert.Import(site, rows)
    add(site, "Meanwhile", 4)
    with pytest.raises(HeatprintError, match="first 4 people are added"):
        job.run()
    removal.revoke(site, persons.find(site, "P0").id)
    with pytest.raises(bulk_insert.BadPeople) as caught:
        bulk_insert.Import(site, rows)
    assert caught.value.errors == {5: "card 4 already belongs to Meanwhile"}
    rows[5] = Details("P4", (44,))
    first, second = bulk_insert.Import(site, rows), bulk_insert.Import(site, rows)
    assert (first.earlier, first.run()) == (4, 3)
    with pytest.raises(HeatprintError):
        second.run()
    assert found(site, status="active") == ["P5", "P4", "P3", "P2", "P1", "No card", "Meanwhile"]
    with pytest.raises(bulk_insert.BadPeople):
        bulk_insert.Import(site, rows)


def test_a_revoked_person_is_known_by_their_reference_until_somebody_else_has_it(site):
    removal.revoke(site, first := add(site, "Ada", 1, reference="E1"))
    assert persons.find(site, "ref:e1").id == first
    second = add(site, "Ada Again", 1, reference="E1")
    assert persons.find(site, "ref:E1", revoked_too=True).id == second
