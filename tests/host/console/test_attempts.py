"""The console's pages for kept attempts and refreshed templates."""

from contextlib import closing

from msgspec.structs import replace

from heatprint_host.biometrics import refreshing
from heatprint_host.biometrics.attempts import kept
from tests.host.biometrics.test_attempts import ADA, BOTH, STRANGER, enrolled, hand_in, offer
from tests.host.console_rig import ConsoleRig, words
from tests.host.rig import new_site, placement


def test_an_admin_sees_why_a_hand_was_refused_and_undoes_a_refresh(tmp_path):
    with closing(new_site(tmp_path, attempts=BOTH)) as site, ConsoleRig(site) as console:
        ada = enrolled(site, "Ada", ADA)
        hand_in(site, offer(ada, placement(ADA, 3)), offer(ada, placement(STRANGER, 0), "reject"))
        admin, viewer = console.client("alice"), console.client("victor")
        refusal, person = f"/attempts/{kept.listing(site)[0].id}", f"/people/{ada}"

        assert "2 kept" in admin.read(person)
        assert "1 from the last 3 days" in admin.read("/attempts", person=ada, outcome="reject")
        assert "did not match" in admin.read(refusal)
        assert admin.get(f"{refusal}/picture.png").content.startswith(b"\x89PNG")
        assert admin.get("/attempts/none").status_code == 404
        for path in ("/attempts", refusal, f"{refusal}/picture.png"):
            assert viewer.get(path).status_code == 403
        assert not any(word in viewer.read(person) for word in ("2 kept", "Undo"))

        undone = admin.form(person, f"{person}/undo-refresh").send()
        assert "back as it was enrolled" in words(undone)
        assert refreshing.listing(site) == []


def test_an_attempt_at_an_emulated_sensor_is_shown_as_simulated(tmp_path):
    with closing(new_site(tmp_path, attempts=BOTH)) as site, ConsoleRig(site) as console:
        real = offer(enrolled(site, "Ada", ADA), placement(STRANGER, 0), "reject")
        hand_in(site, real, replace(real, simulated=True))
        admin = console.client("alice")
        marked = {
            attempt.simulated: "the hand is simulated" in admin.read(f"/attempts/{attempt.id}")
            for attempt in kept.listing(site)
        }
        assert marked == {False: False, True: True}
