"""The `heatprint` command. A subcommand's code loads only when it is called."""

import atexit
import gc
import os
from typing import Any

import click

from heatprint import __version__
from heatprint.cli.lazy import LazyGroup
from heatprint.errors import HeatprintError
from heatprint.support.printable import printable_lines

_SUMMARIES = {
    "demo": "Run a host and two terminals on simulated hands.",
    "inspect": "Say what each file holds.",
    "enroll": "Create or extend a gallery from a folder of people.",
    "identify": "Rank the people whom each file may show.",
    "verify": "Check each file against a claimed person.",
    "explain": "Show why a file is accepted or refused.",
    "simulate": "Write a simulated study.",
    "evaluate": "Measure a door, and the papers' methods, on a study.",
    "tune": "Fit the matcher and the liveness check to a study.",
    "tuning": "Have a gallery adopt a tuning, or drop it.",
    "edge": "Run and look after a door terminal.",
    "host": "Run and administer a site.",
    "kit": "Record and examine prints at a scene.",
}


class Failure(click.ClickException):
    """An error that is shown as one message, without a traceback, and exits with status 2."""

    exit_code = 2


class _Main(LazyGroup):
    def invoke(self, ctx: click.Context) -> Any:
        # NumPy reads this as it loads. On matrices as small as ours its threads only wait for one
        # another, and on a busy machine that makes an evaluation several times slower.
        os.environ.setdefault("OMP_NUM_THREADS", "1")
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on this one
        except ModuleNotFoundError as error:
            raise Failure(
                f"this needs the library {error.name}, and a provisioned machine has only those "
                "of its own role: `pip install .` in a checkout gives every command"
            ) from error
        except (HeatprintError, OSError) as error:
            raise Failure(printable_lines(str(error))) from error
        except click.ClickException as error:
            error.message = printable_lines(error.message)  # type: ignore[misc]
            raise


@click.group(
    cls=_Main,
    package=__name__,
    summaries=_SUMMARIES,
    joined=("demo", "edge", "host", "kit"),  # the core never imports these
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="heatprint")
def main() -> None:
    """Recognise people by the heat of their hand."""
    from heatprint.cli.progress import announce_compiling  # here, so that --help stays quick

    announce_compiling()
    atexit.register(gc.freeze)  # spares the search for garbage that the exit frees anyway
