"""The `heatprint` command. A subcommand's code loads only when it is called."""

from pkgutil import resolve_name
from typing import Any

import click

from heatprint import __version__
from heatprint.errors import HeatprintError

_SUMMARIES = {
    "demo": "Run a host and two terminals on simulated hands.",
    "inspect": "Say what each file holds.",
    "enroll": "Create or extend a gallery from a folder of people.",
    "identify": "Rank the people whom each file may show.",
    "verify": "Check each file against a claimed person.",
    "simulate": "Write a simulated study.",
    "evaluate": "Run the papers' protocols on a study.",
    "edge": "Run and look after a door terminal.",
    "host": "Run and administer a site.",
    "kit": "Record and examine prints at a scene.",
}
_JOINED = ("edge", "host", "kit")  # found through entry points: the core never imports them


class Failure(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_SUMMARIES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> Any:
        if cmd_name in _JOINED:
            from importlib.metadata import entry_points

            return entry_points(group="heatprint.commands")[cmd_name].load()
        if cmd_name in _SUMMARIES:
            return resolve_name(f"{__name__}.{cmd_name}:{cmd_name}")
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_SUMMARIES.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on this one
        except (HeatprintError, OSError) as error:
            raise Failure(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="heatprint")
def main() -> None:
    """Recognise people by the heat of their hand."""
