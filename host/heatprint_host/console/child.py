"""How `serve` runs the console: as another process, so that no page can slow a terminal."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from heatprint_host.daemon.worker import Worker


@contextmanager
def running(settings: Path) -> Iterator[None]:
    """The console is started again if it ends. It ends when its input does, however we go."""
    command = [sys.executable, "-P", "-m", "heatprint", "host", "--settings", str(settings)]

    def start() -> subprocess.Popen[bytes]:
        arguments = [*command, "console", "--until-input-ends"]
        return subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=sys.stderr)

    child = start()

    def keep_running() -> bool:
        nonlocal child
        if child.poll() is not None:
            child = start()
        return False

    keeper = Worker("console", keep_running)
    keeper.start()
    try:
        yield
    finally:
        keeper.stop()
        keeper.join()
        child.communicate()
