"""A door of the shared site, its people, and what the host has recorded about it."""

from contextlib import closing
from dataclasses import replace
from itertools import count

import numpy as np
from click.testing import CliRunner

from heatprint.cli import main
from heatprint.simulation import camera_fakes, fakes, moving_hands, plate
from heatprint.simulation.hands import Person, Visit
from heatprint.support.settings import load_settings
from heatprint.wire.door_board import Prompt
from heatprint_edge.demo.terminal import FAST_PLATE, EmulatedTerminal
from heatprint_host.biometrics import hands
from heatprint_host.settings import Settings
from heatprint_host.site import Site
from heatprint_host.store import tables as store
from tests.support import eventually, json_lines

TIME_ZONE = "Pacific/Auckland"  # half a day from UTC, so that mixing the two up shows
WHOLE_TOUCH_S = 5.0
STRANGER = 1  # a card's number is also the seed of its owner's hand


class Door(EmulatedTerminal):
    def __init__(self, folder, host, name, kind, tables, terminal=None):
        super().__init__(folder, host, name, kind, tables, terminal)
        self.kind, self.speed = kind, 8.0
        self._cards = count(10 * int(name.removeprefix("door-")))
        self._rng = np.random.default_rng(0)
        self._first_entry = host.newest()

    def start(self):
        self.daemon.start()
        self.wait_until_ready()

    def start_alone(self, environment=None):
        self.daemon.start(environment)
        eventually(self.status)

    def add(self, *options, group=None):
        """A new person's card. They are called `card:NUMBER`."""
        card = next(self._cards)
        group = group or self.name
        self.host.run("people", "add", f"P{card}", "--card", card, "--group", group, *options)
        return card

    def add_owner(self, *options, captures=None):
        """Like `add`, with the owner's hand stored as a finished enrollment would."""
        card = self.add(*options)
        things = captures or [self.hand(card) for _ in range(4)]
        if self.kind == "plate":
            things = [plate.record(each, self._rng, 12, FAST_PLATE) for each in things]
        elif not captures:
            things = [each.film(seconds=0.4) for each in things]
        person = self.host.run("people", "show", f"card:{card}")[0]["id"]

        def has_template():
            with site.reading() as tx:
                return tx.count(store.templates, person=person)

        with closing(Site(load_settings(self.host.settings_file, Settings), "test")) as site:
            with site.writing() as tx:
                hands.save(tx, person, "right", self.kind, things)
            eventually(has_template, timeout_s=180)
        return card

    def hand(self, seed):
        person, visit = self._visit(seed)
        if self.kind == "camera":
            return moving_hands.owner(person, visit, self._rng)
        return plate.hand(person, visit)

    def fake(self, seed):
        make = (fakes if self.kind == "plate" else camera_fakes).FAKES["silicone"]
        return make(*self._visit(seed), self._rng)

    def attempt(self, card, shown):
        """The lamp's last word."""
        prompt = self.swipe(card)
        return self.present(shown) if prompt == Prompt.PLACE_HAND else prompt

    def admits_owner(self, card):
        return any(self.attempt(card, self.hand(card)) == Prompt.ACCEPTED for _ in range(3))

    def admits_owner_who_lingers(self, card):
        """The hand stays for a whole touch, as a refresh needs."""
        assert self.swipe(card) == Prompt.PLACE_HAND
        before = len(self.door.prompts)
        with self.holding(self.hand(card)):
            prompt, until_s = self.wait_for_result(before), self.sensor.now_s + WHOLE_TOUCH_S
            eventually(lambda: self.sensor.now_s > until_s)
        return prompt == Prompt.ACCEPTED

    def type(self, keys):
        before = len(self.door.prompts)
        self.door.type(keys)
        return self.wait_for_lamp(lambda prompt: prompt not in (Prompt.IDLE, Prompt.LIFT), before)

    def entries(self, kind):
        options = "--door", self.name, "--kind", kind, "--after", self._first_entry
        return self.host.run("events", *options)

    def recorded(self, **fields):
        return self.host.wait_for(self._first_entry, door=self.name, **fields)

    def faults(self):
        return eventually(self.status).faults

    def command(self, name, *arguments, **options):
        line = ["edge", name, "--settings", str(self.settings_file), *arguments]
        return CliRunner().invoke(main, line, catch_exceptions=False, **options)

    def doctor(self):
        """The exit status, and each finding that is not well."""
        done = self.command("doctor", "--json")
        unwell = (line for line in json_lines(done.stdout) if line["state"] != "ok")
        return done.exit_code, {line["check"]: line for line in unwell}

    def _visit(self, seed):
        visit = Visit.random(self._rng, pegged=self.kind == "plate", restlessness=0.5)
        return Person.random(seed), replace(visit, room_c=FAST_PLATE.room_c)
