"""`people import` and `people export`."""

import sys
from pathlib import Path
from typing import Any, BinaryIO

import click
from msgspec.structs import asdict

from heatprint.support.disk import write_private
from heatprint.support.tables import MAX_BYTES
from heatprint_host.commands import Output, check_new, on_site, wait_option
from heatprint_host.people import (
    columns,
    importing,
    list_export,
    list_sync,
)
from heatprint_host.site import Site
from heatprint_host.support import dates


@click.command("import")
@click.argument("file", type=click.File("rb"))
@click.option(
    "--dates", "date_order", type=click.Choice(list(dates.ORDERS)), help="How to read 01/02/2030."
)
@click.option("--encoding", help="Of a file that is not Unicode, such as cp1250 or mac-roman.")
@click.option("--column", "mapped", multiple=True, metavar="TITLE=FIELD", help="What a column is.")
@click.option("--ignore", "ignored", multiple=True, metavar="TITLE", help="A column to pass over.")
@click.option("--check", is_flag=True, help="Show what would happen, and change nothing.")
@click.option("--sync", is_flag=True, help="Also change and suspend people, to match the file.")
@click.option("--force", is_flag=True, help="Sync even if more than a tenth would be shut out.")
@wait_option
@on_site
def import_(
    site: Site,
    out: Output,
    file: BinaryIO,
    mapped: tuple[str, ...],
    ignored: tuple[str, ...],
    sync: bool,
    force: bool,
    **options: Any,
) -> None:
    """Add everybody in a CSV file, or nobody if a row is wrong. If cut short, run it again.

    The usual columns are name, card, facility code, groups, starts, expires, status, typed id,
    duress id, card only and reference. One that is not known stops the import.
    """
    chosen = dict(map(columns.title_and_field, mapped)) | dict.fromkeys(ignored, columns.IGNORE)
    data = file.read(MAX_BYTES + 1)
    if sync:
        _report_sync(out, list_sync.sync_people(site, data, chosen=chosen, force=force, **options))
        return
    if force:
        raise click.UsageError("--force goes with --sync")
    outcome = importing.import_people(site, data, chosen=chosen, **options)
    if options["check"] and not out.as_json:
        out.table(
            outcome.columns.items(), lambda column: {"column": column[0], "read as": column[1]}
        )
        out(None, "")
        out.table(outcome.preview, asdict)
        out(None, "")
    for wrong in outcome.errors:
        out(wrong, f"Row {wrong.row}: {wrong.error}")
    totals = asdict(outcome) | {"ok": not outcome.errors, "errors": len(outcome.errors)}
    out(totals, outcome.summary)
    sys.exit(2 if outcome.errors else 0)


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path), required=False)
@click.option("--group", help="Only this group's people.")
@on_site
def export(site: Site, out: Output, file: Path | None, group: str | None) -> None:
    """Write everybody as CSV that imports again, to a new FILE or to standard output."""
    if file is None or str(file) == "-":
        sys.stdout.buffer.writelines(text.encode() for text in list_export.export(site, group))
        return
    check_new(file)
    write_private(file, "".join(list_export.export(site, group)).encode())
    out.done(f"Wrote {file}. It holds card numbers and typed ids, so keep it private.")


def _report_sync(out: Output, outcome: list_sync.SyncOutcome) -> None:
    for change in outcome.changes:
        out.plain(change, change.line)
    for wrong in outcome.errors:
        out.plain(wrong, f"Row {wrong.row}: {wrong.error}")
    counts = {"ok": outcome.ok, "changes": len(outcome.changes), "errors": len(outcome.errors)}
    out(asdict(outcome) | counts, outcome.summary)
    if not outcome.ok:
        sys.exit(2)
