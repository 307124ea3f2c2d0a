import os
import statistics
import tempfile
import time
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import harness
import msgspec
import numpy as np
from fleet_sites import add_people, seconds_until

from heatprint.settings import load_settings
from heatprint.simulation import camera, plate
from heatprint.simulation.hands import Person, Visit
from heatprint.wire.door_board import Prompt
from heatprint.wire.messages import Page, Update
from heatprint_edge.demo.site import Host
from heatprint_edge.demo.terminal import FAST_PLATE, EmulatedTerminal
from heatprint_edge.sync.identity import Identity
from heatprint_edge.sync.replica import Replica
from heatprint_host import hands
from heatprint_host.settings import Settings
from heatprint_host.site import Site
from heatprint_host.store import tables

PEOPLE = 10_000
_NO_LOCKOUT = "[lockout]\nperson_failures = 1000\ndoor_failures = 1000"


def measure(quick):
    """The door daemon as a process, on emulated hardware with simulated hands"""
    if quick:
        return {"people": PEOPLE, "plate": _terminal("plate", attempts=20, idle_s=3, starts=3)}
    return {  # about 50 minutes
        "people": PEOPLE,
        "plate": _terminal("plate", attempts=10_000, idle_s=30, starts=7),
        # The emulated camera has no time-lapse, so an attempt takes three seconds.
        "camera": _terminal("camera", attempts=40, idle_s=30, starts=7),
    }


def _terminal(kind, attempts, idle_s, starts):
    rng = np.random.default_rng(0)
    placements = [_placement(kind, rng) for _ in range(24)]
    references = placements[:4]
    if kind == "plate":
        references = [plate.record(thing, rng, 18, FAST_PLATE) for thing in references]
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        door = _door(Path(folder), kind, references, cleanup)
        return {
            "ready_s": statistics.median(_start_s(door) for _ in range(starts)),
            "idle_percent_of_a_core": _idle_percent(door, idle_s),
            **_endure(door, placements[4:], attempts),
        }


def _placement(kind, rng):
    person, visit = Person.random(1), Visit.random(rng, pegged=kind == "plate")
    if kind == "camera":
        return camera.live(person, visit, rng, frames=12)
    return replace(plate.hand(person, visit), room_c=FAST_PLATE.room_c)


def _door(folder, kind, references, cleanup):
    host = Host(folder / "host")
    cleanup.callback(host.daemon.stop)
    host.start()
    host.run("doors", "add", "front", "--allow", "staff", "--sensor", kind)
    with closing(Site(load_settings(host.settings_file, Settings), "benchmark")) as site:
        first, *_ = add_people(site, PEOPLE)
        with site.writing() as tx:
            hands.save(tx, first, "right", kind, references)
        seconds_until(lambda: _count(site, tables.templates))
    door = EmulatedTerminal(folder / "door", host, "front", kind, _NO_LOCKOUT)
    cleanup.enter_context(door).daemon.start()
    door.wait_until_ready()
    door.daemon.stop()
    _give_everyone_the_template(door.settings, first)
    return door


def _count(site, table):
    with site.reading() as tx:
        return tx.count(table)


def _give_everyone_the_template(settings, person):
    """The gallery gets its real size without 10,000 enrollments."""
    with closing(Replica(settings.state, Identity.load(settings.keys).storage_key)) as replica:
        templates, at = replica.member(person).templates, replica.position
        members = [msgspec.structs.replace(one, templates=templates) for one in replica.members()]
        page = Page(True, False, members, [], None, at.revision, replica.setup)
        assert replica.apply(Update(time.time(), at.buried, at.proof, page=page))


def _start_s(door):
    """From the command to the line that follows READY=1, with the kernels in numba's cache."""
    door.daemon.stop()
    door.daemon.start()
    return seconds_until(lambda: f"ready, with {PEOPLE} people" in door.daemon.output())


def _idle_percent(door, for_s):
    time.sleep(1.5)
    before_s = _cpu_s(door.daemon.pid)
    time.sleep(for_s)
    return 100 * (_cpu_s(door.daemon.pid) - before_s) / for_s


def _endure(door, placements, attempts):
    door.speed = door.idle_speed = 50.0
    door.wait_until_ready()
    resident_mib, accepted = [], 0
    for number in range(attempts):
        assert door.swipe(number * 7919 % PEOPLE) == Prompt.PLACE_HAND
        accepted += door.present(placements[number % len(placements)]) == Prompt.ACCEPTED
        resident_mib.append(_memory_mib(door.daemon.pid, "VmRSS"))
    return {
        "attempts": attempts,
        "accepted": accepted,
        "peak_mib": _memory_mib(door.daemon.pid, "VmHWM"),
        "mib_after_a_tenth": resident_mib[attempts // 10],
        "mib_after_half": resident_mib[attempts // 2],
        "mib_at_the_end": resident_mib[-1],
    }


def _cpu_s(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _memory_mib(pid, field):
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0]) / 1024


if __name__ == "__main__":
    harness.main(measure)
