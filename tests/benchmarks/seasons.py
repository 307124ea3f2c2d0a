"""A simulated year at a plate and at a camera, with frozen templates and with refreshed ones."""

import sys
from collections import Counter, defaultdict
from dataclasses import fields, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from harness import main

sys.path.insert(0, str(Path(__file__).parents[2]))

from heatprint.methods import method_named
from heatprint.recognition import refresh
from heatprint.recognition.attempt import Attempt, Probe, refreshing_points, sure_points
from heatprint.recognition.captures import Unsuitable
from heatprint.recognition.model import Model
from heatprint.recognition.scores import DEFAULT_THRESHOLD
from heatprint.simulation import camera, fakes, plate, seasons
from heatprint.simulation.hands import Mottle, Person, Visit
from tests.edge.doorway import PAPER_PLATE, TIME_OUT_S, Doorway, UnwiredPlate

FIRST_OWNER, FIRST_STRANGER = 7_200_000, 8_200_000  # the rules were chosen on other people
REFERENCES = 4
NOTICING_S = 0.4  # from the lamp to the lift
SITES = {"frozen": False, "refreshed": True}
CASTS = ("silicone", "gelatin", "cooled-gelatin")
CLIMBER_TOUCHES = 4
BLEND_STEP = 0.1
BLEND_TRIES_A_WEEK = 2


class Hand:
    """One enrolled hand, as a host keeps it."""

    def __init__(self, model, references, follows):
        self.model, self.references, self.follows = model, references, follows
        self.template = model.template(references)
        self.entries, self.refreshes, self._due_day = [], 0, 0.0

    def offer(self, probe, day, rule=refreshing_points):
        """Refresh the template from an accepted probe, if the rules allow."""
        if not self.follows or day < self._due_day:
            return
        if rule(probe, self.template):
            self.entries = refresh.newest([*self.entries, probe.features])
            self.template = refresh.template_of(self.model, self.references, self.entries)
            self.refreshes, self._due_day = self.refreshes + 1, day + refresh.REST_DAYS


class BlendedPattern(NamedTuple):
    first: Mottle
    second: Mottle
    share: float

    def at(self, points_mm):
        return (1 - self.share) * self.first.at(points_mm) + self.share * self.second.at(points_mm)


def blend(victim, impostor, share):
    """A living hand that lies this share of the way from the victim's to the impostor's."""

    def between(first, second):
        if isinstance(first, Mottle):
            return BlendedPattern(first, second, share)
        return (1 - share) * first + share * second

    names = [field.name for field in fields(Person)]
    return replace(victim, **{n: between(getattr(victim, n), getattr(impostor, n)) for n in names})


class Year:
    """People who each enrolled on their day 0. Both kinds of site are shown the same hands."""

    method = None
    casts = ()

    def __init__(self, first, enrolled):
        self.rng = np.random.default_rng(first)
        self.references = {one: self._enroll(one) for one in range(first, first + enrolled)}
        self.model = Model.fit(self.method, list(self.references.values()))

    def hands(self, owner):
        references = self.references[owner]
        return {name: Hand(self.model, references, one) for name, one in SITES.items()}

    def arrival(self, owner, day, who=None):
        """The person and the visit, when the owner or somebody else comes on that day."""
        person, visit = seasons.on_day(owner, day, self.rng)
        return who or person, visit

    def probe(self, person, visit):
        """One whole capture, which no door sees."""
        return Probe(self.model, self.whole(person, visit))

    def _enroll(self, owner):
        references = []
        while len(references) < REFERENCES:
            capture = self.placement(*self.arrival(owner, 0))
            if capture and not isinstance(found := self.method.extract(capture), Unsuitable):
                references.append(found)
        return references


class PlateYear(Year):
    """At the paper's plate, with a door that looks while the hand stays."""

    method = method_named("rise")
    casts = CASTS

    def __init__(self, first, enrolled):
        unwired = UnwiredPlate(PAPER_PLATE, first)
        self.door, self.kept_waiting = Doorway(unwired, unwired), Counter()
        super().__init__(first, enrolled)

    def whole(self, person, visit):
        return plate.record(plate.hand(person, visit), self.rng)

    def placement(self, person, visit):
        self.door.rest(visit.room_c)
        return self.door.capture(plate.hand(person, visit))

    def enter(self, arrival, hands, day, lingers=False, cast=None):
        """One touch with the card. Returns the kinds of site at which the door opens.

        The hand is lifted as soon as the lamp is noticed, unless it `lingers` to cause a refresh.
        """
        thing = fakes.FAKES[cast](*arrival, self.rng) if cast else plate.hand(*arrival)
        self.door.rest(thing.room_c)
        self.door.emulator.touch(thing)
        waiting = {
            name: Attempt(self.model, {"": [hand.template]}, DEFAULT_THRESHOLD, hand.follows)
            for name, hand in hands.items()
        }
        opened, lifts_s = [], {}
        for seen in self.door.watch_for(TIME_OUT_S):
            for name, attempt in list(waiting.items()):
                if verdict := attempt.look(seen):
                    del waiting[name]
                    if verdict.accepted:
                        opened.append(name)
                        self.kept_waiting[name] += seen.complete
                        lifts_s[name] = np.inf if lingers else seen.held_s + NOTICING_S
            for name, lift_s in list(lifts_s.items()):
                if seen.complete or seen.held_s >= lift_s - 0.01:
                    del lifts_s[name]
                    hands[name].offer(Probe(self.model, seen.capture), day)
            if not (waiting or lifts_s):
                break
        self.door.emulator.lift()
        return opened


class CameraYear(Year):
    """Still images of a hand at a camera, so only the matching is tried."""

    method = method_named("posed-hemd")

    def whole(self, person, visit):
        return camera.live(person, Visit.random(self.rng, False, room_c=visit.room_c), self.rng)

    placement = whole

    def enter(self, arrival, hands, day, lingers=False):
        probe = self.probe(*arrival)
        opened = [name for name, hand in hands.items() if verdict_of(probe, hand).accepted]
        for name in opened:
            hands[name].offer(probe, day, sure_points)
        return opened


def verdict_of(probe, hand):
    return probe.verdict({"": [hand.template]})


def points_of(probe, hand):
    score = verdict_of(probe, hand).score
    return score.points if score else 0.0


def owners_year(year, owner, impostor, every_days, counts):
    """The owner comes all year. At every third visit, the impostor has tried their card first."""
    hands = year.hands(owner)
    for number, day in enumerate(range(every_days, seasons.YEAR_DAYS, every_days)):
        if number % 3 == 2:
            counts["impostor's tries"]["all"] += 1
            opened = year.enter(year.arrival(owner, day, impostor), hands, day)
            counts["impostor let in"].update(opened)
        counts["owners' tries"]["all"] += 1
        opened = year.enter(year.arrival(owner, day), hands, day)
        counts["owners refused"].update(hands.keys() - opened)
    counts["refreshes"].update({name: hand.refreshes for name, hand in hands.items()})
    return hands


def try_casts(year, owner, hands, counts):
    """Casts of the hand as it is at the year's end. None is allowed to refresh a template."""
    for cast in 2 * year.casts:
        counts["casts' tries"]["all"] += 1
        arrival = year.arrival(owner, seasons.YEAR_DAYS)
        counts["casts let in"].update(year.enter(arrival, hands, -np.inf, cast=cast))


def hill_climb(year, owner, impostor, weeks, counts):
    """The owner is away, and the impostor can present any living blend of the two hands.

    They are even told which tries refreshed the template, and go further after each that did.
    Then they try their own hand. Returns the hands that they leave.
    """
    hands, victim = year.hands(owner), year.arrival(owner, 0)[0]
    hand, share = hands["refreshed"], 3 * BLEND_STEP
    for week in range(weeks):
        for _ in range(BLEND_TRIES_A_WEEK):
            before, shown = hand.refreshes, year.arrival(owner, 0, blend(victim, impostor, share))
            year.enter(shown, {"refreshed": hand}, 7 * week, lingers=True)
            if hand.refreshes > before:
                share = min(share + BLEND_STEP, 1)
                break
            share = max(share - BLEND_STEP / 2, 0)
    counts["climber's refreshes"]["refreshed"] += hand.refreshes
    for _ in range(weeks):
        counts["climber's own tries"]["all"] += 1
        counts["climber let in"].update(year.enter(year.arrival(owner, 0, impostor), hands, 0))
    return hands


def simulate(year, people, strangers, every_days, weeks):
    counts, climber = defaultdict(Counter), defaultdict(list)
    arrivals = [year.arrival(FIRST_STRANGER + number, 0) for number in range(strangers)]
    pool = [year.probe(*arrival) for arrival in arrivals]
    for owner in list(year.references)[:people]:
        frozen = year.hands(owner)["frozen"]
        alike = np.array([points_of(probe, frozen) for probe in pool])
        impostor = arrivals[alike.argmax()][0]
        hands = owners_year(year, owner, impostor, every_days, counts)
        counts["strangers' comparisons at the year's end"]["all"] += len(pool)
        counts["strangers who match"].update(
            frozen=int(sum(alike >= DEFAULT_THRESHOLD)),
            refreshed=sum(points_of(one, hands["refreshed"]) >= DEFAULT_THRESHOLD for one in pool),
        )
        try_casts(year, owner, hands, counts)
        hands = hill_climb(year, owner, impostor, weeks, counts)
        own = [year.probe(*year.arrival(owner, 0, impostor)) for _ in range(CLIMBER_TOUCHES)]
        for name, hand in hands.items():
            climber[name] += [points_of(one, hand) for one in [pool[alike.argmax()], *own]]
    return {
        what: count["all"] or {name: count[name] for name in SITES}
        for what, count in counts.items()
    } | {
        "climber's own points, mean": {name: float(np.mean(climber[name])) for name in SITES},
        "climber's own points, best": {name: max(climber[name]) for name in SITES},
    }


def regulars(year, people, every_days):
    """Owners who come more often, and so give a template more chances to follow them."""
    refused, days = Counter(), range(every_days, seasons.YEAR_DAYS, every_days)
    year.kept_waiting.clear()
    for owner in list(year.references)[:people]:
        hands = year.hands(owner)
        for day in days:
            refused.update(hands.keys() - year.enter(year.arrival(owner, day), hands, day))
    return {
        "people": people,
        "days between entries": every_days,
        "owners' tries": people * len(days),
        "owners refused": {name: refused[name] for name in SITES},
        "entries that took the whole touch": {name: year.kept_waiting[name] for name in SITES},
    }


def measure(quick):
    """A simulated year at a door: frozen templates against refreshed ones."""
    people, enrolled, strangers, every_days, weeks = (
        (2, 12, 30, 28, 4) if quick else (20, 24, 200, 14, 8)
    )
    sizes = {
        "people followed": {"plate": people, "camera": people // 2},
        "enrolled": enrolled,
        "strangers": strangers,
        "days between entries": every_days,
    }
    at_a_plate, at_a_camera = PlateYear(FIRST_OWNER, enrolled), CameraYear(FIRST_OWNER, enrolled)
    return sizes | {
        "plate": simulate(at_a_plate, people, strangers, every_days, weeks),
        "plate, regulars": regulars(at_a_plate, people // 2, every_days // 3),
        "camera": simulate(at_a_camera, people // 2, strangers, every_days, weeks),
    }


if __name__ == "__main__":
    main(measure)
