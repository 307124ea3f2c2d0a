"""Sites of any size for benchmarks, and their hosts as real processes."""

import copy
import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, nullcontext
from pathlib import Path

from heatprint.support.sealing import new_secret, public_key
from heatprint.support.settings import load_settings
from heatprint_host.access import configuration, doors, terminals
from heatprint_host.people import persons
from heatprint_host.people.details import Details
from heatprint_host.settings import Settings
from heatprint_host.site import Site

SYLLABLES = [c + v for c in "bdfghjklmnprstvz" for v in "aeiou"]


def new_site(folder: Path, postgresql=None) -> Site:
    """A site on a free loopback port, with one door, `front`, that admits `staff`."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        listen = f"tcp://127.0.0.1:{probe.getsockname()[1]}"
    values = {"state": "state", "key_file": "host.key", "listen": listen, "postgresql": postgresql}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "host.toml").write_text("".join(f'{k} = "{v}"\n' for k, v in values.items() if v))
    site = Site.create(load_settings(folder / "host.toml", Settings), "benchmark")
    configuration.configure(site, addresses=[listen])
    doors.add(site, "front", allows={"staff": None})
    return site


def add_people(site, count, group="staff", first_card=0):
    cards = range(first_card, first_card + count)
    return persons.add(site, [Details(_name(card), (card,), (group,)) for card in cards])


def add_doors(site, allows):
    """A door for each set of grants, with a terminal that has joined. Returns their secret keys."""
    secrets = [new_secret() for _ in allows]
    with site.writing() as tx:
        together = copy.copy(site)  # thousands of commits would take longer than the benchmark
        together.writing = lambda: nullcontext(tx)
        for number, (grants, secret) in enumerate(zip(allows, secrets, strict=True)):
            doors.add(together, f"door {number}", allows=grants)
            invited = terminals.invite(together, f"door {number}")
            terminals.admit(tx, invited.terminal, public_key(secret))
    return secrets


def _name(number):
    word = "".join(SYLLABLES[number * 7919 // 80**place % 80] for place in range(5))
    return f"{word[:4].title()} {word[4:].title()}"


def host_command(site, *arguments):
    settings = site.settings.key_file.with_name("host.toml")
    return [sys.executable, "-m", "heatprint", "host", "--settings", settings, *arguments]


def start_host(site):
    return subprocess.Popen(host_command(site, "serve", "--json"), stdout=subprocess.PIPE)


@contextmanager
def serving(site):
    with start_host(site) as host:
        try:
            assert json.loads(host.stdout.readline())["ok"]
            yield host
        finally:
            host.terminate()


def seconds_until(condition, timeout_s=300.0, every_s=0.005):
    start_s = time.perf_counter()
    while not condition():
        if time.perf_counter() - start_s > timeout_s:
            raise TimeoutError(f"still false after {timeout_s} s")
        time.sleep(every_s)
    return time.perf_counter() - start_s
