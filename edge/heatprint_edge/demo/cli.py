"""`heatprint demo`."""

import signal
import tempfile
from contextlib import ExitStack
from pathlib import Path

import click


@click.command()
@click.option("--field", is_flag=True, help="Work a simulated scene with the field kit instead.")
def demo(field: bool) -> None:
    """Run a host and two terminals on simulated hands. It needs no hardware and leaves nothing.

    With --field, it leaves a case and its report in a new folder under the current one.
    """
    if field:
        from heatprint_edge.kit.demo import field_demo

        field_demo(Path(tempfile.mkdtemp(prefix="heatprint-field-demo-", dir=".")))
        return
    from heatprint_edge.demo.story import Story

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the daemons are stopped
    with ExitStack() as cleanup:
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="heatprint-demo-"))
        Story(Path(folder), cleanup).tell()
