"""One module a command of `heatprint host`, and what they share."""

import getpass
import os
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

import click
import msgspec

from heatprint.cli.output import emit, json_option, warn
from heatprint.errors import Conflict, HeatprintError, NotFound
from heatprint.support.printable import printable
from heatprint.support.settings import load_settings
from heatprint_host.access import withdrawals
from heatprint_host.access.modes import Progress
from heatprint_host.access.withdrawals import Spread
from heatprint_host.backup import restore_hold
from heatprint_host.settings import Settings
from heatprint_host.site import Site

T = TypeVar("T")
S = TypeVar("S", bound=Spread | Progress | None)

_POLL_S = 0.05
_KNOW_OF_HOLD = ("restore", "review")
_ON_HOLD = """The site is on hold: until `review --approve`, only withdrawals reach the doors.
A door whose rules you narrow takes the restored site whole, without the people added since.
`review` lists those people."""

wait_option = click.option(
    "--wait",
    "confirm_s",
    type=float,
    is_flag=False,
    flag_value=60.0,
    default=0.0,
    metavar="[SECONDS]",
    help="Wait for the doors to confirm what is withdrawn. Exit with 1 if some have not.",
)


class Output:
    """Each result as a JSON line, or as text.

    If the command has taken access away, its result also says which doors have yet to confirm that.
    """

    def __init__(self, as_json: bool, site: Site | None = None, confirm_s: float = 0.0) -> None:
        self.as_json = as_json
        self.unconfirmed = False  # whether it waited for the doors in vain
        self._site = site
        self._confirm_s = confirm_s

    def __call__(self, record: object, text: str) -> None:
        spread = self._site and self._awaited_spread(self._site)
        if spread:
            record = msgspec.to_builtins(record) | msgspec.to_builtins(spread)
            text += f" {'Pending' if spread.pending else 'Done'}: {spread.summary}."
        self.plain(record, text)

    def confirmation(self, read: Callable[[], S]) -> S:
        """How far a withdrawal has spread, at the end of any `--wait`."""
        spread = wait_for(read, _is_confirmed, self._confirm_s)
        self.unconfirmed |= self._confirm_s > 0 and not _is_confirmed(spread)
        return spread

    def plain(self, record: object, text: str) -> None:
        """A result that already says how far its withdrawal has spread."""
        emit(self.as_json, record, text)

    def done(self, text: str, **fields: object) -> None:
        self({"ok": True, **fields}, text)

    def table(self, records: Iterable[T], cells: Callable[[T], dict[str, object]]) -> None:
        if self.as_json:
            for record in records:
                emit(True, record, "")
        elif rows := [cells(record) for record in records]:
            _print_table([[title.upper() for title in rows[0]], *(row.values() for row in rows)])

    def _awaited_spread(self, site: Site) -> Spread | None:
        if revisions := site.take_withdrawn():
            return self.confirmation(lambda: withdrawals.spread(site, revisions))
        if self._confirm_s:  # a command that is run again changes nothing, and must still wait
            return self.confirmation(lambda: withdrawals.outstanding(site))
        return None


def on_site(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the open site and an `Output`, and add `--json` to it."""

    @json_option
    @wraps(command)
    def run(as_json: bool, confirm_s: float = 0.0, **arguments: Any) -> None:
        site = _open_site()
        out = Output(as_json, site, confirm_s)
        try:
            command(site, out, **arguments)
        finally:
            site.take_withdrawn()  # the next command of a batch has the same site
            _warn_if_held(site)
        if out.unconfirmed:
            sys.exit(1)

    return run


def settings_path() -> Path:
    path: Path = click.get_current_context().obj
    return path


def settings() -> Settings:
    if not settings_path().exists():
        raise NotFound(f"there is no {settings_path()}: give --settings, or run `init`")
    return load_settings(settings_path(), Settings)


def check_new(path: Path) -> None:
    if path.exists():
        raise Conflict(f"{path} exists, and is never replaced")
    if not path.parent.is_dir():
        raise NotFound(f"there is no folder {path.parent}")


def actor() -> str:
    try:
        return os.environ.get("SUDO_USER") or getpass.getuser()
    except (KeyError, OSError):  # a user with no name, as in some containers
        return f"uid {os.getuid()}"


def ask_secret(prompt: str, twice: bool) -> str:
    """A password or a passphrase. It is asked for, or in a script is the first line of input."""
    if sys.stdin.isatty():
        return str(click.prompt(prompt, hide_input=True, confirmation_prompt=twice, err=True))
    return sys.stdin.readline().rstrip("\r\n")


def wait_for(read: Callable[[], T], enough: Callable[[T], bool], wait_s: float) -> T:
    """The first value that is enough, or the last one in time."""
    deadline_s = time.monotonic() + wait_s
    while not enough(value := read()) and time.monotonic() < deadline_s:
        time.sleep(_POLL_S)
    return value


def _is_confirmed(spread: Spread | Progress | None) -> bool:
    return spread is None or not spread.pending


def _open_site() -> Site:
    """The site, which is opened only once, so that the commands of a batch share it."""
    root = click.get_current_context().find_root()
    if "site" not in root.meta:
        root.meta["site"] = root.with_resource(closing(Site(settings(), actor())))
    site: Site = root.meta["site"]
    return site


def _warn_if_held(site: Site) -> None:
    command = click.get_current_context().info_name
    with suppress(HeatprintError):  # the command has said what is wrong
        if command not in _KNOW_OF_HOLD and restore_hold.is_held(site):
            warn(_ON_HOLD)


def _print_table(rows: Sequence[Iterable[object]]) -> None:
    texts = [[printable(_text(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    click.echo("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in texts))


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, list | tuple):
        return ", ".join(map(str, cell)) or "-"
    return "-" if cell is None else str(cell)
