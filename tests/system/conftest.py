from contextlib import ExitStack
from pathlib import Path
from zlib import crc32

import pytest

from heatprint_edge.demo.site import Host
from tests.system.doors import TIME_ZONE, Door


def pytest_collection_modifyitems(items):
    """These tests mostly wait. Started first, they do so while the others keep the cores busy."""
    items.sort(key=lambda item: not item.path.is_relative_to(Path(__file__).parent))


@pytest.fixture(scope="session")
def shared_host(tmp_path_factory):
    host = Host(tmp_path_factory.mktemp("site") / "host", TIME_ZONE)
    yield host
    host.daemon.stop()


@pytest.fixture
def host(shared_host):
    """A running host. Tests share it, and each has doors and people of its own."""
    if not shared_host.daemon.pid:
        shared_host.start()
    return shared_host


@pytest.fixture
def new_door(request, host, tmp_path_factory):
    with ExitStack() as cleanup:

        def add(kind="plate", tables="", second_terminal=False):
            # The number also picks its people's hands, which so do not depend on other tests.
            name = f"door-{crc32(request.node.name.encode()) % 1_000_000}"
            terminal = f"{name}-second" if second_terminal else name
            if not second_terminal:
                host.run("doors", "add", name, "--allow", name, "--sensor", kind)
            door = Door(tmp_path_factory.mktemp("door") / "d", host, name, kind, tables, terminal)
            cleanup.callback(host.run, "terminals", "revoke", terminal)
            return cleanup.enter_context(door)

        yield add
