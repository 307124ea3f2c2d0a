"""docs/pilot.md, command by command, with emulated hardware and a browser at the page."""

import json
import re
import shlex
import signal
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from playwright.sync_api import expect, sync_playwright

from heatprint.cli import main
from heatprint.readers.recordings import save_capture
from heatprint.simulation import moving_hands
from heatprint.simulation.hands import Person, Visit
from heatprint.simulation.study import Cohort
from heatprint.support.settings import load_settings
from heatprint.wire.door_board import Prompt
from heatprint_edge.demo.site import Host
from heatprint_edge.drivers.link import save_key
from heatprint_edge.emulators.camera import CameraEmulator
from heatprint_edge.emulators.door_board import DoorEmulator
from heatprint_edge.terminal.settings import Settings
from tests.support import HEATPRINT, eventually, json_lines, program
from tests.system.doors import STRANGER, Door

PAGE = Path(__file__).parents[2] / "docs" / "pilot.md"
STEP = re.compile(r"^## ([^\n]+)$|^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^cat > (\S+) <<END\n(.*?)^END$|^([^\n]+)$", re.DOTALL | re.MULTILINE)
PATIENCE_MS = 60_000
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


class Pegless(Cohort):
    """Hands that stray further than the defaults expect, so that there is something to tune."""

    def _arrival(self, person, rng):
        who, how = super()._arrival(person, rng)
        return who, replace(how, shift_mm=4 * how.shift_mm, turn_deg=3 * how.turn_deg)


class Researcher(ExitStack):
    """Does what the page says. `printed` has what each command printed."""

    def __init__(self, monkeypatch):
        super().__init__()
        self.monkeypatch, self.printed, self.volunteers = monkeypatch, {}, []
        self.python_printed = []

    def follow(self, page):
        chores = {"Tune": self.gather_more_volunteers, "Learn at the doors": self.set_up_a_host}
        for heading, language, block in STEP.findall(page):
            if heading in chores:
                chores[heading]()
            block = block.replace("amber-otter", self.volunteers[0]) if self.volunteers else block
            match language:
                case "sh":
                    for file, contents, line in COMMAND.findall(block):
                        Path(file).write_text(contents) if file else self.type(line)
                case "python":
                    exec(block, {"print": self.python_printed.append})
                case "toml":
                    self.let_people_through(block)

    def said(self, command):
        """What the first command that begins with these words printed."""
        return next(text for line, text in self.printed.items() if line.startswith(command))

    def type(self, line):
        match shlex.split(line, comments=True):
            case ["export", setting]:
                self.monkeypatch.setenv(*setting.split("="))
            case ["heatprint", "edge", "emulate", *words]:
                self.plate = self.start("edge", "emulate", *words)
                assert "ready" in self.plate.stdout.readline()
            case ["heatprint", "edge", "collect", *words]:
                with self.at_the_page(*words):
                    self.take_the_visits()
                    self.attack_and_withdraw()
            case ["heatprint", *words]:
                words = [str(next(Path().glob(word))) if "*" in word else word for word in words]
                result = CliRunner().invoke(main, words, catch_exceptions=False)
                assert result.exit_code == 0, f"{line}\n{result.output}"
                self.printed[" ".join(words)] = result.output
            case _:
                raise AssertionError(f"this test cannot follow: {line}")

    def gather_more_volunteers(self):
        """Their captures are laid out by hand, which is quicker than the page."""
        for person, visit in product(range(13), range(4)):
            file = Path(f"study/more-{person}/visit-{visit}/1.npz")
            file.parent.mkdir(parents=True)
            save_capture(file, Pegless("plate", seed=1).capture(person, visit))

    def set_up_a_host(self):
        self.host = Host(Path("host").resolve())
        self.monkeypatch.setenv("HEATPRINT_HOST_SETTINGS", str(self.host.settings_file))

    def let_people_through(self, settings):
        with self.host.settings_file.open("a") as file:
            file.write(f"\n{settings}")
        self.callback(self.host.daemon.stop)
        self.host.start()
        self.host.run("doors", "add", "door-7", "--allow", "door-7")
        door = self.enter_context(Door(Path("d").resolve(), self.host, "door-7", "plate", ""))
        ada, ben = door.add_owner(), door.add_owner()
        door.start()
        assert door.admits_owner_who_lingers(ada)
        door.recorded(what="template_refreshed")
        assert door.attempt(ben, door.hand(STRANGER)) != Prompt.ACCEPTED
        eventually(lambda: self.host.run("attempts", "list", "--person", f"card:{ben}"))

    def start(self, *words):
        process = self.enter_context(subprocess.Popen([*HEATPRINT, *words], text=True, **PIPES))
        self.callback(process.kill)
        return process

    def at_the_plate(self, command):
        print(command, file=self.plate.stdin, flush=True)
        assert self.plate.stdout.readline() == "ok\n"

    @contextmanager
    def at_the_page(self, *words):
        collecting = self.start("edge", "collect", *words, "--captures", "1", "--port", "0")
        address = re.search(r"http\S+", next(s for s in collecting.stderr if "http" in s))[0]
        with (
            sync_playwright() as playwright,
            playwright.chromium.launch(executable_path=program("chromium")) as browser,
        ):
            self.page = page = browser.new_page()
            page.set_default_timeout(PATIENCE_MS)
            page.goto(address)
            self.sees("#simulated", "marked as simulated")
            yield
            collecting.send_signal(signal.SIGINT)
            self.printed["edge collect"] = collecting.stdout.read()
            self.sees("#fault", "The collection has stopped")

    def take_the_visits(self):
        for person in (1, 2):
            self.volunteers.append(self.add_volunteer())
            self.present(f"touch {person}", "Good")
            self.press("Back to the volunteers")
        for person, name in enumerate(self.volunteers, 1):
            self.press("Visit", name)
            self.present(f"touch {person}", "Score")
            self.press("Back to the volunteers")

    def attack_and_withdraw(self):
        self.press("Attacks", self.volunteers[0])
        self.press("Start the guided round")
        for kind in ("flat", "water-glove", "room"):
            self.sees("#progress", kind)
            self.press("Skip this kind")
        self.sees("#guide", "A silicone cast")
        self.present("fake silicone 1", "would refuse")
        self.press("Stop for now")
        leaving = self.add_volunteer()
        self.sees("#cue", "Place your hand")
        self.press("The sensor noticed nothing")
        self.sees("#outcome", "No hand was seen")
        self.press("Stop for now")
        self.press("Withdraw", leaving)
        self.press("Delete their captures")
        self.sees("#news", "has withdrawn")

    def add_volunteer(self):
        self.press("New volunteer")
        self.sees("#text", "You may withdraw at any time")
        expect(self.page.get_by_role("button", name="Take part")).to_be_disabled()
        self.page.get_by_label("I agree").check()
        self.press("Take part")
        self.sees("#progress", "Visit 1: 0 of 1")
        return self.page.inner_text("#who")

    def present(self, command, outcome):
        self.sees("#cue", re.compile("Place your hand|Present the fake"))
        self.at_the_plate(command)
        self.sees("#cue", "Take it away")
        self.sees("#outcome", outcome)
        self.at_the_plate("lift")
        expect(self.page.locator("#cue")).not_to_have_text("Take it away", timeout=PATIENCE_MS)
        self.at_the_plate("wait 300")

    def press(self, button, volunteer=None):
        within = self.page.get_by_role("row", name=volunteer) if volunteer else self.page
        within.get_by_role("button", name=button, exact=True).click()

    def sees(self, selector, text):
        shown = self.page.locator(f"{selector}:visible")
        expect(shown).to_contain_text(text, timeout=PATIENCE_MS)


@pytest.mark.walkthrough
def test_the_page_leads_from_volunteers_to_a_door_that_learns(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Researcher(monkeypatch) as researcher:
        researcher.follow(PAGE.read_text())

    assert "5 captures of 2 volunteers" in researcher.said("edge collect")
    register = json.loads(Path("study/volunteers.json").read_text())["volunteers"]
    assert sorted(bool(each["withdrew_utc"]) for each in register.values()) == [False, False, True]
    assert {path.name for path in Path("study").glob("*/")} & {*register} == {
        *researcher.volunteers
    }

    door, *_ = json_lines(Path("study-report/figures.jsonl").read_text())
    assert (door["simulated"], door["tries"], door["fta"], door["fmr"]) == (True, 2, 0, 0)
    assert door["iapar"] == {"silicone": 0}
    assert door["fnmr"] < 1 and door["decision_s"] < 5
    assert "recommended threshold is 30" in researcher.said("evaluate study")
    assert "marks it as an attack" in researcher.said("enroll")
    assert ": accept" in researcher.said("verify")
    assert Path("explanation.png").exists()

    before, after = re.search(r"\(FRR\) +(\d+) of .*% +(\d+) of", researcher.said("tune")).groups()
    assert int(after) < int(before)
    assert "15 simulated people" in researcher.said("tune")
    score, accuracies = researcher.python_printed
    assert score.points > 30 and accuracies.min() > 0.5

    assert "rise" in researcher.said("host tuning list")
    assert "no_match" in researcher.said("host attempts list")
    assert re.search(r"[1-9] +refused, then and now", researcher.said("host attempts replay"))
    assert Path("doors-report/report.html").exists()
    assert "enrolled: 1" in researcher.said("host refreshes undo")


@pytest.mark.walkthrough
def test_a_camera_collects_a_study_that_evaluate_reads(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings = 'state = "."\nkeys = "."\ncamera.device = "{}"\ndoor.port = "{}"\n'
    with Researcher(monkeypatch) as researcher:
        door = researcher.enter_context(DoorEmulator(tmp_path / "door", bytes(32)))
        camera = researcher.enter_context(CameraEmulator(tmp_path / "camera"))
        camera.lamp, rng = door.lamp, np.random.default_rng(0)
        Path("door.toml").write_text(settings.format(camera.device, door.port))
        save_key(load_settings(Path("door.toml"), Settings).key_file("door"), bytes(32))
        researcher.type("export HEATPRINT_DOOR_SETTINGS=door.toml")

        def present(person, outcome):
            eventually(lambda: door.lamp() == Prompt.PLACE_HAND)
            visit = Visit.random(rng, pegged=False)
            camera.show(moving_hands.owner(Person.random(person), visit, rng))
            researcher.sees("#outcome", outcome)
            camera.clear()
            researcher.press("Back to the volunteers")

        with researcher.at_the_page("study"):
            for person in 1, 2:
                name = researcher.add_volunteer()
                present(person, "Good")
            researcher.press("Visit", name)
            present(2, "Score")
        researcher.type("heatprint evaluate study --json")

    figures, *_ = json_lines(Path("study-report/figures.jsonl").read_text())
    assert (figures["simulated"], figures["frr_counts"]["tries"], figures["bpcer"]) == (True, 1, 0)
