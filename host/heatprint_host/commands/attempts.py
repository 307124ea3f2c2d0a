from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from heatprint.cli.output import warn
from heatprint.methods import BEST, METHODS
from heatprint.recognition.scores import HIGHEST_THRESHOLD, LOWEST_THRESHOLD
from heatprint_host.access import doors
from heatprint_host.biometrics.attempts import exporting, kept
from heatprint_host.biometrics.attempts import replay as replaying
from heatprint_host.biometrics.attempts.kept import KeptAttempt
from heatprint_host.commands import Output, check_new, on_site
from heatprint_host.people import persons
from heatprint_host.site import Site
from heatprint_host.support import dates

_CHANGES = {
    ("accept", "accept"): "accepted, then and now",
    ("reject", "reject"): "refused, then and now",
    ("accept", "reject"): "accepted then, and refused now",
    ("reject", "accept"): "refused then, and accepted now",
}


@click.group()
def attempts() -> None:
    """Attempts are kept only if `keep_days` is set in the settings' [attempts] table."""


def _filters(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--outcome", type=click.Choice(["accept", "reject"])),
        click.option("--sensor", type=click.Choice(list(BEST))),
        click.option("--person", metavar="WHO"),
        click.option("--door"),
    ):
        command = option(command)
    return command


@attempts.command("list")
@_filters
@on_site
def listing(site: Site, out: Output, **filters: Any) -> None:
    """The kept attempts, newest first."""
    found = _chosen(site, **filters)
    cells = _cells_for(site, found)
    out.table(found, lambda one: cells(one) | {"outcome": one.outcome, "reason": one.reason})


@attempts.command()
@click.argument("study", type=click.Path(path_type=Path))
@_filters
@on_site
def export(site: Site, out: Output, study: Path, **filters: Any) -> None:
    """Write them, with their owners' enrollments, as a study for `heatprint evaluate`."""
    check_new(study)
    count, hands = exporting.export(site, _chosen(site, **filters), study)
    if hands < 2:
        warn("`heatprint evaluate` needs the attempts of two hands or more, and this has one.")
    text = f"Wrote {count} attempts of {hands} hands to {study}."
    caution = "It is not encrypted, and no erasure reaches it: delete it when you have finished."
    out.done(f"{text}\n{caution}", attempts=count, hands=hands)


@attempts.command()
@click.option(
    "--threshold",
    type=click.FloatRange(LOWEST_THRESHOLD, HIGHEST_THRESHOLD),
    help="By default, as at the time.",
)
@click.option("--method", type=click.Choice(list(METHODS)), help="By default, each door's.")
@_filters
@on_site
def replay(
    site: Site, out: Output, threshold: float | None, method: str | None, **filters: Any
) -> None:
    """Judge them again with this version, and list those that would end otherwise.

    Nothing changes at the site. With --json, every attempt is listed.
    """
    found = _chosen(site, **filters)
    replayed = list(replaying.replay(site, found, threshold, method))
    changed = [one for one in replayed if one.outcome != one.attempt.outcome]
    cells = _cells_for(site, found)
    out.table(
        replayed if out.as_json else changed,
        lambda one: (
            cells(one.attempt)
            | {"then": one.attempt.reason or "accept", "now": one.reason or "accept"}
            | {"score now": one.score}
        ),
    )
    if not out.as_json:
        counts = Counter((one.attempt.outcome, one.outcome) for one in replayed)
        out.plain({}, "\n".join(f"{counts[pair]:>6}  {text}" for pair, text in _CHANGES.items()))


def _chosen(site: Site, person: str | None, door: str | None, **where: str) -> list[KeptAttempt]:
    if not site.settings.attempts.keep_days:
        warn("This site keeps no attempts: set keep_days in the settings' [attempts] table.")
    with site.reading() as tx:
        door = door and doors.row_of(tx, door).name
    return kept.listing(site, person=person and persons.find(site, person).id, door=door, **where)


def _cells_for(site: Site, found: list[KeptAttempt]) -> Callable[[KeptAttempt], dict[str, object]]:
    names = persons.names_of(site, [attempt.person for attempt in found])
    zone = site.time_zone()
    return lambda attempt: {
        "time": dates.time_text(attempt.received_utc, zone),
        "person": names.get(attempt.person),
        "door": attempt.door,
        "score": attempt.score,
    }
