"""Kept attempts and refreshed templates, from a terminal's courier to the host's commands."""

import io
import time
import zipfile
from contextlib import closing

import numpy as np
import pytest
from msgspec.structs import replace

from heatprint.errors import BadInput, NotFound
from heatprint.evaluation.door_trials import plan_enrollment
from heatprint.evaluation.study import Study, list_study
from heatprint.recognition.captures import CAPTURE, Presentation, Recording
from heatprint.simulation import fakes, plate
from heatprint.simulation.hands import Person, Visit
from heatprint.wire.events import Decision
from heatprint.wire.messages import MAX_OFFER_BYTES, Offer, Received
from heatprint_edge.sync.courier import Courier
from heatprint_host.access import doors, withdrawals
from heatprint_host.biometrics import hands, models, refreshing
from heatprint_host.biometrics.attempts import exporting, inbox, kept
from heatprint_host.biometrics.attempts.replay import replay
from heatprint_host.people import disclosure, removal
from heatprint_host.settings import Attempts
from heatprint_host.store import queries, tables
from tests.host.rig import Rig, add, entries, give_hand, new_site, placement
from tests.support import eventually

BOTH = Attempts(keep_days=3, refresh_templates=True)
ADA, BEN, STRANGER = 1, 2, 3
DAY_S = 86_400


def decided(person, outcome="accept", claim="card"):
    reason = None if outcome == "accept" else "no_match"
    return Decision(outcome, reason, person, 99.0, claim=claim, held_s=1.0, recorded_utc=None)


def offer(person, capture, *told):
    return Offer(decided(person, *told), 30.0, CAPTURE.dump(capture))


def hand_in(site, *offers, door="front"):
    box = inbox.Inbox(site)
    for number, one in enumerate(offers):
        assert box.put(door, f"t{number}", one) and box.take_one()


def enrolled(site, name, owner):
    give_hand(site, person := add(site, name, owner), owner)
    while models.refit(site) or models.catch_up(site):
        pass
    return person


def template(site, person):
    with site.reading() as tx:
        (hand,) = hands.read(tx, [row.number for row in queries.hands_of(tx, [person])])
        (row,) = queries.templates_of(tx, models.current(tx, "rise").id, [person])
    return hands.open_template(hand.key, row.sealed)


def stored(site):
    with site.reading() as tx:
        return tx.count(tables.attempts), tx.count(tables.refreshes)


def backdate(site, table, column, days):
    with site.writing() as tx:
        tx.update(table, {}, **{column: table.c[column] - days * DAY_S})


@pytest.fixture
def site(tmp_path):
    with closing(new_site(tmp_path, attempts=BOTH)) as site:
        yield site


@pytest.fixture
def ada(site):
    return enrolled(site, "Ada", ADA)


@pytest.mark.parametrize(
    ("chosen", "sent"),
    [
        (Attempts(), []),
        (Attempts(refresh_templates=True), [("accept", "card")]),
        (BOTH, [("accept", "card"), ("accept", "typed"), ("reject", "card")]),
    ],
)
def test_only_what_the_site_asks_for_leaves_the_terminal(tmp_path, chosen, sent):
    with Rig(tmp_path, attempts=chosen) as rig:
        terminal = rig.terminal()
        eventually(lambda: terminal.uplink.idle_at)
        assert terminal.uplink.host_refreshes == chosen.refresh_templates
        courier = Courier(terminal.identity, terminal.uplink, lambda: True)
        rig.callback(courier.stop)
        told = ("ada",), ("ada", "accept", "typed"), ("ada", "reject"), (None, "reject", "hand")
        for number, one in enumerate(told):
            early = Presentation(number, placement(ADA, 3), 1.0, False, False)
            courier.follow(early, decided(*one), 30.0)
            courier.follow(replace(early, held_s=1.4, lifted=True), None, 30.0)
        waiting = list(courier._waiting)
        assert [(one.decision.outcome, one.decision.claim) for one in waiting] == sent
        assert all(one.presentation.lifted for one in waiting)
        with terminal.connect() as link:
            answers = [link.ask(offer("ada", placement(ADA, 3))) for _ in range(2)]
        assert answers == [
            Received(taken=bool(sent)),
            Received(taken=False),
        ]  # the second is too soon


def test_a_sure_live_entry_refreshes_and_an_undo_is_a_withdrawal(tmp_path):
    with Rig(tmp_path, attempts=BOTH) as rig:
        site, terminal = rig.site, rig.terminal()
        ada = enrolled(site, "Ada", ADA)
        rig.settle()
        as_enrolled = terminal.replica.member(ada).templates
        (courier := Courier(terminal.identity, terminal.uplink, lambda: True)).start()
        rig.callback(courier.stop)
        courier.follow(Presentation(0, placement(ADA, 3), 5.0, True, False), decided(ada), 30.0)
        eventually(lambda: terminal.replica.member(ada).templates != as_enrolled, timeout_s=120)
        (logged,) = entries(site, what="template_refreshed")
        assert (logged["person"], logged["door"]) == (ada, "front")
        assert logged["score"] != 99.0

        terminal.stop()
        (hand,) = refreshing.listing(site)
        refreshing.undo(site, ada, hand.hand)
        assert [one.waiting for one in withdrawals.pending(site)] == [["front"]]
        terminal.start()
        eventually(lambda: not withdrawals.pending(site))
        assert terminal.replica.member(ada).templates == as_enrolled
        with pytest.raises(NotFound):
            refreshing.undo(site, ada, hand.hand)


def test_the_host_refreshes_from_nothing_but_the_owner_s_live_hand_with_a_card(site, ada):
    rng = np.random.default_rng(0)
    cast = plate.record(fakes.FAKES["silicone"](Person.random(ADA), Visit.random(rng), rng), rng)
    own = placement(ADA, 3)
    with_pulse = plate.record(
        plate.hand(Person.random(ADA), Visit.random(rng, restlessness=0.3)),
        rng,
        settings=plate.PlateSettings(pulse=plate.PulseSettings()),
    )
    before = template(site, ada)
    hand_in(site, offer(ada, placement(STRANGER, 0)), offer(ada, cast), offer(ada, with_pulse))
    hand_in(site, offer(ada, own, "accept", "typed"), offer(ada, own, "reject"))
    hand_in(site, replace(offer(ada, own), threshold=100.0))  # at a stricter door than it satisfies
    assert (stored(site), template(site, ada)) == ((6, 0), before)


def test_entries_rest_stay_few_and_survive_a_refit(site, ada):
    hand_in(site, offer(ada, placement(ADA, 3)), offer(ada, placement(ADA, 4)))
    assert len(entries(site, what="template_refreshed")) == 1
    for visit in range(4, 8):
        backdate(site, tables.refreshes, "added_utc", 7)
        hand_in(site, offer(ada, placement(ADA, visit)))
    assert len(entries(site, what="template_refreshed")) == 5
    assert refreshing.listing(site, ada)[0].entries == 2
    refreshed = template(site, ada)
    models.request_refit(site)
    while models.refit(site):
        pass
    assert template(site, ada).refreshed == refreshed.refreshed is not None


@pytest.mark.parametrize("removing", ["person", "hand"])
def test_they_are_sealed_disclosed_and_destroyed_with_their_owner(site, ada, removing):
    hand_in(site, offer(ada, own := placement(ADA, 3)))
    with site.reading() as tx:
        sealed = [tx.row(table).sealed for table in (tables.attempts, tables.refreshes)]
    assert not any(own.celsius.tobytes()[:64] in one for one in sealed)
    names = zipfile.ZipFile(io.BytesIO(disclosure.disclose(site, ada))).namelist()
    assert {"hands/right-plate-refresh-1.npz", f"attempts/{kept.listing(site)[0].id}.npz"} < {
        *names
    }
    if removing == "person":
        removal.erase(site, ada)
    else:
        hands.remove(site, ada, [hands.listing(site, ada)[0].number])
    hand_in(site, offer(ada, own))  # one that was on its way
    assert stored(site) == (0, 0)


def test_enrolling_again_drops_the_refreshes_and_the_attempts(site, ada):
    hand_in(site, offer(ada, placement(ADA, 3)))
    assert stored(site) == (1, 1)
    give_hand(site, ada, ADA)
    assert stored(site) == (0, 0)


def test_what_no_door_could_have_seen_is_dropped(site, ada):
    doors.add(site, "vault", allows={"keepers": None})
    own = placement(ADA, 3)
    hand_in(site, offer(ada, own), door="vault")
    hand_in(site, offer("nobody", own), offer("\0", own), offer(add(site, "No hand", 9), own))
    hand_in(site, offer(ada, Recording(own.celsius[:, :5], own.seconds)))
    hand_in(site, offer(ada, replace(own, pulse=np.ones((9, 2)), pulse_seconds=np.ones(5))))
    hand_in(site, replace(offer(ada, own), capture=b"junk"))
    assert stored(site) == (0, 0)
    with pytest.raises(BadInput, match="15 MiB"):
        hand_in(site, replace(offer(ada, own), capture=bytes(MAX_OFFER_BYTES + 1)))


def test_a_host_that_is_behind_drops_offers(site):
    box, large = inbox.Inbox(site), Offer(decided("ada"), 30.0, bytes(MAX_OFFER_BYTES))
    assert [box.put("front", f"t{n}", large) for n in range(5)] == [True] * 4 + [False]
    box.take_one()
    assert box.put("front", "t4", large)


def test_attempts_go_with_age_for_room_and_when_keeping_is_turned_off(site, ada):
    def keep(count, size, chosen=BOTH):
        with site.writing() as tx:
            for _ in range(count):
                kept.add(tx, "front", "plate", Offer(decided(ada), 30.0, bytes(size)), chosen)
            kept.expire(tx, chosen)
        return stored(site)[0]

    assert keep(kept.MAX_A_PERSON + 1, 10) == kept.MAX_A_PERSON
    backdate(site, tables.attempts, "received_utc", 3.1)
    assert (kept.listing(site), keep(1, 10)) == ([], 1)
    before_utc = time.time()
    assert keep(3, 6 << 20, replace(BOTH, most_mib=16)) == 2
    assert all(one.received_utc >= before_utc for one in kept.listing(site))
    assert keep(0, 0, Attempts()) == 0


def test_they_are_replayed_and_exported_as_a_study(site, ada, tmp_path):
    ben = enrolled(site, "Ben", BEN)
    give_hand(site, ben, STRANGER + 1, side="left")
    hand_in(site, offer(ada, placement(ADA, 3)), offer(ada, placement(STRANGER, 0), "reject"))
    hand_in(site, offer(ben, placement(STRANGER + 1, 3), "reject"))
    attempts = kept.listing(site)

    def now(**other):
        found = {one.attempt: one for one in replay(site, attempts, **other)}
        return [found[attempt] for attempt in reversed(attempts)]

    assert [one.outcome for one in now()] == ["accept", "reject", "accept"]
    assert [one.outcome for one in now(threshold=1000)] == ["reject"] * 3
    score = now()[0].score
    refreshing.undo(site, ada, refreshing.listing(site)[0].hand)
    assert now()[0].score == score  # it was not compared with itself
    assert now(method="pca")[0].score != score
    with pytest.raises(BadInput, match="only attempts at a camera"):
        now(method="hemd")

    folder = tmp_path / "study"
    assert exporting.export(site, attempts, folder) == (3, 2)
    study = Study(folder, list_study(folder))
    plan = plan_enrollment(study.files)
    assert {who: len(own) for who, own in plan.references.items()} == {
        f"{ada}-right": 3,
        f"{ben}-left": 3,
    }
    assert [study.capture(file).kind for file in plan.probes] == ["plate"] * 3
    assert folder.stat().st_mode & 0o077 == 0
    assert {entry["person"] for entry in entries(site, what="attempts_exported")} == {ada, ben}
