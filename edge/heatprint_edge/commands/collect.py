"""`heatprint edge collect`."""

import fcntl
from contextlib import ExitStack
from pathlib import Path

import click

from heatprint.cli.output import say
from heatprint.errors import Conflict, HeatprintError
from heatprint.evaluation.door_trials import ENROLLED_CAPTURES
from heatprint.support.disk import locked
from heatprint_edge.cli import page_port_option, settings_option
from heatprint_edge.collection.collector import Collector
from heatprint_edge.collection.feedback import get_ready
from heatprint_edge.collection.folder import StudyFolder
from heatprint_edge.collection.page import collecting_app
from heatprint_edge.collection.station import Station
from heatprint_edge.pages.server import listen, serve_until_interrupted
from heatprint_edge.store.sole_use import sole_use
from heatprint_edge.terminal.settings import Settings


@click.command(context_settings={"show_default": True})
@settings_option
@click.option(
    "--captures",
    type=click.IntRange(1, 20),
    default=ENROLLED_CAPTURES,
    help="In each visit, and of each kind of attack.",
)
@click.option(
    "--queue", is_flag=True, help="After a first visit, do not wait for the plate to cool."
)
@page_port_option
@click.argument("folder", metavar="STUDY", type=click.Path(file_okay=False, path_type=Path))
def collect(settings: Settings, folder: Path, captures: int, queue: bool, port: int) -> None:
    """Serve a page that collects STUDY from volunteers, or goes on with it. Ctrl-C ends it.

    Stop the daemon first. The page is served to this computer alone: from another, go through
    `ssh -L 8571:127.0.0.1:8571`.
    """
    with ExitStack() as cleanup:
        cleanup.enter_context(sole_use(settings.state))
        listener = cleanup.enter_context(listen(port))
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            cleanup.enter_context(locked(folder, fcntl.LOCK_NB))
        except BlockingIOError:
            raise Conflict(f"another command is changing {folder}") from None
        study = StudyFolder(folder.resolve(), settings.sensor)
        get_ready(settings.sensor)
        station = Station(Collector(study, settings, queue), settings)
        station.start()
        cleanup.callback(station.stop)
        app = collecting_app(station, captures)
        serve_until_interrupted(app, listener, lambda: not station.is_alive())
        if not station.is_alive():
            raise HeatprintError("the collection stopped on a fault; every capture so far is saved")
    say(f"{folder}: {len(study.files_in('.'))} captures of {len(study.volunteers)} volunteers")
