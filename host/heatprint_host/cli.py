"""`heatprint host`. A subcommand's code loads only when it is called."""

import gc
from pathlib import Path

import click

from heatprint.cli.lazy import LazyGroup

# The host handles rows by the thousand. At Python's default of 700, the garbage collector takes up
# to a third of its time, and finds nothing.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000

_SUMMARIES = {
    "init": "Make a site: its settings, keys and database.",
    "serve": "Serve the terminals.",
    "console": "Serve the web console.",
    "accounts": "Choose who may sign in to the console.",
    "tokens": "Choose which programs may use the HTTP API.",
    "health": "Check that the site is being served.",
    "batch": "Run many of these commands, one a line, in one process.",
    "configure": "Set the time zone and the hosts' addresses.",
    "doors": "Add doors, choose whom they admit, and unlock one.",
    "terminals": "Invite, list and revoke terminals.",
    "people": "Add, import, find, change, suspend, revoke and erase people.",
    "give-card": "Give a person a card by presenting it at a door.",
    "groups": "List the groups.",
    "schedules": "Set weekly hours.",
    "holidays": "Set the days on which only holiday hours count.",
    "enroll": "Enroll a hand at a terminal.",
    "enrollments": "List the open enrollments, or cancel one.",
    "hands": "Remove a hand that was enrolled by mistake.",
    "attempts": "List, export and replay the attempts that are kept.",
    "refreshes": "List the refreshed templates, or undo their refreshes.",
    "models": "List the fitted models, or refit them.",
    "tuning": "Adopt the parameters that a pilot found, or drop them.",
    "scores": "Show the site's own scores and error rates.",
    "wait": "Wait until every terminal is up to date.",
    "pending": "List withdrawals of access that some door has yet to confirm.",
    "alarms": "List and acknowledge the open alarms, or test where they are sent.",
    "events": "List, follow or export the audit log.",
    "verify-log": "Check the audit log's hash chain.",
    "subscribers": "Let other systems read the feed.",
    "export-gallery": "Write a signed gallery for a field kit.",
    "keys": "Back up, restore and rotate the keys.",
    "backup": "Copy the database while it is in use.",
    "restore": "Put a backup in place.",
    "review": "Check a restored site, and put it back in service.",
}


@click.group(cls=LazyGroup, package="heatprint_host.commands", summaries=_SUMMARIES)
@click.option(
    "--settings",
    type=click.Path(dir_okay=False, path_type=Path),
    default="/etc/heatprint/host.toml",
    envvar="HEATPRINT_HOST_SETTINGS",
    show_default=True,
    show_envvar=True,
    help="The host's settings file.",
)
@click.pass_context
def host(context: click.Context, settings: Path) -> None:
    """Run and administer a site."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    context.obj = settings
