"""The door daemon as a process: its start, its idling, and its memory over many attempts."""

import os
import re
import statistics
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import harness
import msgspec
from fleet_sites import add_people, seconds_until
from terminal_queue import Queue, references

from heatprint.support.packing import pack
from heatprint.support.settings import load_settings
from heatprint.wire.door_board import Prompt
from heatprint.wire.events import Release
from heatprint.wire.messages import Page, Update
from heatprint_edge.demo.site import Host
from heatprint_edge.demo.terminal import EmulatedTerminal
from heatprint_edge.store.outbox_store import OutboxStore, QueuedEvent
from heatprint_edge.store.replica import Replica
from heatprint_edge.sync.identity import Identity
from heatprint_host.biometrics import hands
from heatprint_host.settings import Settings
from heatprint_host.site import Site

PEOPLE = 10_000
_BACKLOG = 999_900  # the outbox keeps a million, and the run adds a few
# Every failure starts a lockout, and a hand that the sensor missed does not hold up the queue.
_SETTINGS = "[lockout]\nperson_failures = 1\ndoor_failures = 1000\n[entry]\nhand_wait_s = 1.0"


def measure(quick):
    """The door daemon as a process, on emulated hardware with simulated hands"""
    # A camera's attempt cannot be hurried, since its hand has to follow the cues.
    attempts = {"plate": 100} if quick else {"plate": 10_000, "camera": 200}
    idle_s, starts = (3, 3) if quick else (15, 7)
    figures = {kind: _usual(kind, count, idle_s, starts) for kind, count in attempts.items()}
    return figures if quick else figures | {"ten times": _large(10 * PEOPLE, _BACKLOG)}


def _usual(kind, attempts, idle_s, starts):
    with _door(kind, PEOPLE) as door:
        return {
            "people": PEOPLE,
            "ready_s": statistics.median(_start_s(door) for _ in range(starts)),
            "ready_cpu_s": _cpu_s(door.daemon.pid),
            "idle_percent_of_a_core": _idle_percent(door, idle_s),
            **_endure(door, kind, attempts),
        }


def _large(people, backlog):
    """The backlog waits while the door starts, idles and answers a card, and is then delivered."""
    with _door("plate", people) as door:
        door.host.daemon.stop()
        _fill_outbox(door.settings, backlog)
        figures = {"people": people, "backlog": backlog, "ready_s": _start_s(door)}
        figures["ready_cpu_s"] = _cpu_s(door.daemon.pid)
        figures["idle_percent_of_a_core"] = _idle_percent(door, 5)
        door.door.swipe(people)
        figures["card_to_lamp_s"] = seconds_until(lambda: Prompt.PLACE_HAND in door.door.prompts)
        door.host.start()
        figures["delivered_s"] = seconds_until(lambda: door.host.newest() > backlog, 900, 1.0)
        return figures | {"peak_mib": _memory_mib(door.daemon.pid, "VmHWM")}


@contextmanager
def _door(kind, people):
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        host = Host(Path(folder, "host"))
        cleanup.callback(host.daemon.stop)
        host.start()
        host.run("doors", "add", "front", "--allow", "staff", "--sensor", kind)
        with closing(Site(load_settings(host.settings_file, Settings), "benchmark")) as site:
            (owner,) = add_people(site, 1)
            with site.writing() as tx:
                hands.save(tx, owner, "right", kind, references(kind))
        host.wait_for(0, what="model_switched")
        door = EmulatedTerminal(Path(folder, "door"), host, "front", kind, _SETTINGS)
        cleanup.enter_context(door).daemon.start()
        door.wait_until_ready()
        door.daemon.stop()
        _copy_member(door.settings, owner, people)
        yield door


def _copy_member(settings, owner, people):
    """The gallery gets its real size without as many enrollments."""
    with closing(Replica(settings.state, Identity.load(settings.keys).storage_key)) as replica:
        member, at = replica.member(owner), replica.position
        copies = [
            msgspec.structs.replace(member, person=f"{card:016x}", cards=(card,))
            for card in range(1, people + 1)
        ]
        for first in range(0, people, PEOPLE):
            part = copies[first : first + PEOPLE]
            page = Page(True, False, part, [], None, at.revision, replica.setup)
            assert replica.apply(Update(time.time(), at.buried, at.proof, page=page))


def _fill_outbox(settings, count):
    body = pack(Release("exit_button", recorded_utc=time.time()))
    with closing(OutboxStore(settings.state)) as store:
        store.add([])
        numbers = range(1, count - store.count + 1)
        store.add(QueuedEvent(None, False, "backlog", number, body) for number in numbers)


def _start_s(door):
    """From the command to the line that follows READY=1, with the kernels in numba's cache."""
    door.daemon.stop()
    door.daemon.start()
    return seconds_until(lambda: "ready, with" in door.daemon.output())


def _idle_percent(door, for_s):
    time.sleep(1.5)
    before_s = _cpu_s(door.daemon.pid)
    time.sleep(for_s)
    return 100 * (_cpu_s(door.daemon.pid) - before_s) / for_s


def _endure(door, kind, attempts):
    """The host gets every event meanwhile, and adds a person at each look at the memory.

    Own memory leaves out the pages of libraries, which the system may drop, and so hide a leak.
    """
    started_s, step, own_mib = time.monotonic(), min(100, attempts // 10), []
    with Queue(door, kind, attempts, PEOPLE) as queue:
        for done in range(step, attempts + 1, step):
            seconds_until(lambda done=done: len(queue.answers) >= done, every_s=0.05)
            own_mib.append(_memory_mib(door.daemon.pid, "RssAnon"))
            door.host.run("people", "add", f"P{done}", "--card", PEOPLE + done, "--group", "staff")
        return {
            "attempts": len(queue.answers),
            "compared": door.daemon.output().count(" score="),
            "accepted": queue.answers.count(Prompt.ACCEPTED),
            "median_held_s": _median_held_s(door.daemon.output()),
            "entries_at_the_host": door.host.newest(),
            "endured_s": time.monotonic() - started_s,
            "peak_mib": _memory_mib(door.daemon.pid, "VmHWM"),
            "own_mib_after_a_tenth": own_mib[len(own_mib) // 10 - 1],
            "own_mib_after_half": own_mib[len(own_mib) // 2 - 1],
            "own_mib_at_the_end": own_mib[-1],
        }


def _median_held_s(log):
    """From a hand's arrival to its accept, by the sensor's clock."""
    return statistics.median(map(float, re.findall(r"outcome=accept .*held_s=([\d.]+)", log)))


def _cpu_s(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _memory_mib(pid, field):
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0]) / 1024


if __name__ == "__main__":
    harness.main(measure)
