"""A command group that loads a subcommand's code only when it is called."""

import gc
from pkgutil import resolve_name
from typing import Any

import click


class LazyGroup(click.Group):
    """Subcommand NAME is `package.NAME:NAME`, unless an entry point supplies it."""

    def __init__(
        self, *, package: str, summaries: dict[str, str], joined: tuple[str, ...] = (), **rest: Any
    ) -> None:
        super().__init__(**rest)
        self.package, self.summaries, self.joined = package, summaries, joined

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.summaries)

    def get_command(self, ctx: click.Context, cmd_name: str) -> Any:
        gc.disable()  # modules are no garbage, and searching them takes a third of a short command
        try:
            return self._load(cmd_name)
        finally:
            gc.freeze()
            gc.enable()

    def _load(self, cmd_name: str) -> Any:
        if cmd_name in self.joined:
            from importlib.metadata import entry_points

            return entry_points(group="heatprint.commands")[cmd_name].load()
        if cmd_name in self.summaries:
            name = cmd_name.replace("-", "_")
            return resolve_name(f"{self.package}.{name}:{name}")
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(self.summaries.items()))
