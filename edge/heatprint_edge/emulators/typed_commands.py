"""Working an emulator by lines on standard input. Each is answered with "ok" or "error: ..."."""

import inspect
import shlex
import signal
import sys
from collections.abc import Callable

import click

from heatprint.cli.output import say
from heatprint.errors import HeatprintError

# By a line's first word. The other words are passed as arguments.
Commands = dict[str, Callable[..., object]]


def obey_until_stopped(address: str, commands: Commands) -> None:
    """The end of the input does not stop it, so an emulator can run in the background."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    say(f"ready at {address} (simulated)")
    for line in filter(str.strip, sys.stdin):
        try:
            obey(commands, line)
        except (HeatprintError, ValueError, click.BadParameter) as error:
            say(f"error: {error}")
        else:
            say("ok")
    signal.pause()


def obey(commands: Commands, line: str) -> None:
    """Carry out one line, in which quotes work as in a shell."""
    name, *words = shlex.split(line)
    if name not in commands:
        raise HeatprintError(f"the commands are {', '.join(commands)}")
    signature = inspect.signature(commands[name])
    try:
        signature.bind(*words)
    except TypeError:
        raise HeatprintError(f"type: {name} {_usage(signature)}".strip()) from None
    commands[name](*words)


def _usage(signature: inspect.Signature) -> str:
    return " ".join(
        name.upper() if word.default is word.empty else f"[{name.upper()}]"
        for name, word in signature.parameters.items()
    )
