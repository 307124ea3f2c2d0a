"""A real host and real terminal ends, in this process, talking over loopback."""

import lzma
import socket
import threading
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from msgspec.structs import replace

from heatprint.simulation import plate
from heatprint.simulation.hands import Person, Visit
from heatprint.wire.events import Decision
from heatprint_edge.store.outbox import Outbox
from heatprint_edge.store.replica import Replica
from heatprint_edge.sync.connection import Connection
from heatprint_edge.sync.identity import join
from heatprint_edge.sync.uplink import Uplink
from heatprint_host.access import configuration, doors, terminals, withdrawals
from heatprint_host.audit import chain
from heatprint_host.biometrics import hands
from heatprint_host.biometrics.enrollment import admin, states
from heatprint_host.daemon.server import Server
from heatprint_host.people import persons, searching
from heatprint_host.people.details import Details
from heatprint_host.settings import Settings
from heatprint_host.site import Site
from heatprint_host.store.database import Database
from tests.support import eventually

ACCEPT = Decision(outcome="accept", recorded_utc=None)


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@cache
def placement(owner, visit):
    """A simulated hand on the plate, for as long as the paper holds it."""
    rng = np.random.default_rng([owner, visit])
    steady = Visit.random(rng, pegged=True, restlessness=0.3)  # these tests are not of accuracy
    return plate.record(plate.hand(Person.random(owner), steady), rng)


@cache
def _empty_database():
    """Migrating takes longer than most tests, so it is done once and the file is copied."""
    with TemporaryDirectory() as folder:
        with closing(Database(file := Path(folder, "site.db"))) as database:
            database.migrate()
        return file.read_bytes()


def new_site(folder, **settings):
    """A site with one door, `front`, which admits `staff`."""
    settings = Settings(folder / "state", folder / "host.key", listen=free_address(), **settings)
    if not settings.postgresql:
        settings.state.mkdir(mode=0o700, parents=True, exist_ok=True)
        settings.database.touch(mode=0o600)
        settings.database.write_bytes(_empty_database())
    site = Site.create(settings, "tester")
    configuration.configure(site, addresses=[settings.listen])
    doors.add(site, "front", allows={"staff": None})
    return site


def add(site, name, card=None, groups=("staff",), **details):
    cards = () if card is None else (card,)
    return persons.add(site, [Details(name, cards, groups, **details)])[0]


def give_hand(site, person, owner, side="right"):
    """Store a hand as a finished enrollment would."""
    with site.writing() as tx:
        hands.save(tx, person, side, "plate", [placement(owner, visit) for visit in range(3)])


def entries(site, **wanted):
    return [entry for page in chain.pages(site, chain.Filter(**wanted)) for entry in page]


class Host(threading.Thread):
    def __init__(self, settings):
        super().__init__()
        self.site = Site(settings, "host")
        self.server = Server(self.site)
        self._stopping = False
        self.start()

    def run(self):
        with closing(self.site), self.server:
            while not self._stopping:
                self.server.turn()

    def stop(self):
        self._stopping = True
        self.join()


class Terminal:
    def __init__(self, folder, token):
        self.folder = folder
        self.identity = join(folder, folder, token)
        self.uplink = None

    def start(self, wait=True):
        self.outbox = Outbox(self.folder)
        self.replica = Replica(self.folder, self.identity.storage_key)
        self.uplink = Uplink(self.identity, self.outbox, self.replica)
        self.uplink.start()
        eventually(lambda: self.uplink.connected or not wait)
        return self

    def stop(self):
        if self.uplink:
            self.uplink.stop()
            self.outbox.close()
            self.replica.close()
        self.uplink = None

    def connect(self):
        """A bare connection under this terminal's key."""
        identity = self.identity
        return closing(Connection(identity.addresses[0], identity.host_key, identity.secret_key))


class Rig(ExitStack):
    def __init__(self, folder, **settings):
        super().__init__()
        self.folder = folder
        self.site = self.enter_context(closing(new_site(folder, **settings)))
        self.host = self.serve()

    def serve(self, **settings):
        host = Host(replace(self.site.settings, **settings))
        self.callback(host.stop)
        return host

    def joined(self, name="front", door="front"):
        terminal = Terminal(self.folder / name, terminals.invite(self.site, door, name).token)
        self.callback(terminal.stop)
        return terminal

    def terminal(self, name="front", door="front"):
        return self.joined(name, door).start()

    def settle(self, *names):
        """Wait until these terminals, or all, have confirmed the newest revision."""

        def settled():
            fleet = terminals.listing(self.site)
            return all(one.current for one in fleet if not names or one.name in names)

        eventually(settled)

    def enroll(self, terminal, person, captures, side="right"):
        """Offer the captures in turn. Returns the enrollment as it stood after each."""
        opened = admin.start(self.site, person, terminal.identity.terminal, side, "form 1")
        return [self.place(terminal, opened, capture) for capture in captures]

    def place(self, terminal, opened, capture):
        before = admin.get(self.site, opened)
        step = before.step
        assert before.state in states.OPEN, before

        def asked():
            now = terminal.uplink.enrollment
            return now and (now.id, now.step) == (opened, step) and now.prompt != "wait"

        def judged():
            now = admin.get(self.site, opened)
            return now.step > step and now.state in (*states.OPEN, *states.ENDED) and now

        eventually(asked)
        terminal.uplink.send_placement(opened, capture)
        return eventually(judged, timeout_s=180)


def stored_site(folder):
    """The settings of a site that was made with schema 0001."""
    stored = Path(__file__).with_name("stored")
    (folder / "site.db").write_bytes(lzma.decompress((stored / "site-0001.db.xz").read_bytes()))
    return Settings(folder, stored / "site-0001.keys")


def check_stored_site(site):
    assert persons.counts(site) == {"active": 1, "suspended": 1, "revoked": 0, "erased": 1}
    ada = persons.find(site, "card:1")
    assert searching.page(site, "love", group="staff").people == [ada]
    assert doors.listing(site)[0].allows == {"guests": "office", "staff": None}
    day = chain.Filter(since_utc=1.79e9, until_utc=1.79e9 + 1)
    assert [entry["person"] for entry in chain.latest(site, day)] == [ada.id]
    unwiped = [(one.kind, one.unwiped) for one in withdrawals.pending(site)]
    assert unwiped == [("erased", ["old"]), ("narrowed", ["old"]), ("key", ["old"])]
    add(site, "New", 4)
    assert persons.groups(site) == {"guests": 1, "staff": 2}
    chain.verify(site)


def stored_details(site):
    """Everybody's details, in the order of adding."""
    return [person.details for person in reversed(searching.page(site).people)]
