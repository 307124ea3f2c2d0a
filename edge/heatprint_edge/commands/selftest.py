"""`heatprint edge selftest`."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from heatprint.cli.output import emit, json_option, warn
from heatprint.errors import BadInput
from heatprint.support.disk import check_replaceable, write_private
from heatprint_edge.bringup.selftest import check_terminal, is_report, report
from heatprint_edge.cli import settings_option
from heatprint_edge.store.sole_use import sole_use
from heatprint_edge.terminal.checkup import Finding
from heatprint_edge.terminal.settings import Settings


@click.command()
@settings_option
@click.option(
    "--report",
    "path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Where to write the report. By default, selftest.json in the state folder.",
)
@click.option(
    "--wait",
    "patience_s",
    type=click.FloatRange(0, 600),
    default=15.0,
    show_default=True,
    help="Seconds that you have for each switch, card or finger.",
)
@json_option
def selftest(settings: Settings, path: Path | None, patience_s: float, as_json: bool) -> None:
    """Test the sensor and the wiring with you, and name the likely cause of each fault.

    Stop the daemon first. This releases the lock for a moment. It exits with 1 if there is a
    fault. The report holds nothing of any hand or card.
    """
    path = path or settings.state / "selftest.json"
    findings: list[Finding] = []
    finished = False
    with sole_use(settings.state):
        check_replaceable(path, "a self-test's report", is_report)
        if not os.access(path.parent, os.W_OK):
            raise BadInput(f"{path.parent} is not a folder that this user can write")
        try:
            for finding in check_terminal(settings, _AtTheKeyboard(), patience_s):
                findings.append(finding)
                emit(as_json, finding, str(finding))
            finished = True
        finally:  # Ctrl-C keeps what has been found
            write_private(path, report(settings, findings, finished))
            warn(f"Wrote the report to {path}.")
    sys.exit(any(finding.state == "fault" for finding in findings))


class _AtTheKeyboard:
    def tell(self, text: str) -> None:
        warn(text)

    def ask(self, question: str, answers: Sequence[str] = ("y", "n")) -> str:
        choice = click.Choice(answers, case_sensitive=False)
        return str(click.prompt(question, type=choice, err=True))
