"""A real console in this process, and a client that fills in its forms."""

import html
import re
import threading
import time
from contextlib import ExitStack, closing

import httpx
import msgspec
from argon2 import PasswordHasher
from msgspec.structs import replace

from heatprint_host import audit
from heatprint_host.console.app import PAGES
from heatprint_host.console.server import Server
from heatprint_host.settings import Console
from heatprint_host.site import Site
from heatprint_host.store import tables

PASSWORD = "correct horse battery"
ROUTES = [
    (method, re.sub("{.*?}", "someone", route.path))
    for page in PAGES
    for route in page.router.routes
    for method in route.methods
    if route.path != "/sign-in"
]


def add_account(site, name, role):
    """A hash carries its own cost, and the real one would take most of these tests' time."""
    cheap = PasswordHasher(time_cost=1, memory_cost=8, parallelism=1).hash(PASSWORD)
    with site.writing() as tx:
        tx.insert(tables.accounts, {"name": name, "role": role, "password_hash": cheap})


def decision(person=None, reason=None, *, door="front", utc=None, **detail):
    outcome, text = (
        "reject" if reason else "accept",
        msgspec.json.encode({"reason": reason, **detail}),
    )
    return audit.Draft(utc or time.time(), "decision", outcome, door, "t", person, text.decode())


def log(site, *drafts):
    with site.writing() as tx:
        audit.append(tx, drafts)


class Client(httpx.Client):
    csrf = ""

    def sign_in(self, name, password=PASSWORD):
        response = self.post("/sign-in", data={"name": name, "password": password})
        if response.is_success:
            self.csrf = re.search(r'name="csrf" value="(.*?)"', response.text)[1]
        return response

    def submit(self, path, files=None, **fields):
        return self.post(path, data={"csrf": self.csrf, **fields}, files=files)

    def do(self, path, **fields):
        """Submit a form that must succeed, and return the words of the page that follows."""
        response = self.submit(path, **fields)
        assert response.is_success, words(response)
        return words(response)

    def read(self, path, **query):
        return words(self.get(path, params=query or None).raise_for_status())


def words(response):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


class ConsoleRig(ExitStack):
    """Its accounts are `alice`, an admin, and `victor`, a viewer."""

    def __init__(self, site, **settings):
        super().__init__()
        add_account(site, "alice", "admin")
        add_account(site, "victor", "viewer")
        settings = replace(site.settings, console=Console("127.0.0.1:0", **settings))
        server = Server(self.enter_context(closing(Site(settings, "console"))))
        thread = threading.Thread(target=server.run)
        thread.start()
        self.callback(thread.join)
        self.callback(server.stop)
        self.url, self.sessions = server.url, server.app.state.sessions

    def client(self, name=None, verify=False):
        options = {"follow_redirects": True, "timeout": 180, "trust_env": False, "verify": verify}
        client = self.enter_context(Client(base_url=self.url, **options))
        if name:
            client.sign_in(name).raise_for_status()
        return client
