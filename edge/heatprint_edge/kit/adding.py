"""Taking a file from another camera into a case."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from heatprint.readers import read_bytes
from heatprint_edge.kit.case import Case
from heatprint_edge.kit.custody import CustodyEntry
from heatprint_edge.kit.paperwork import Particulars
from heatprint_edge.kit.sources import origin_of, read_footage


class Added(NamedTuple):
    """What became of a file that was offered to a case."""

    exhibit: str
    entry: CustodyEntry | None  # an "add", a "note" of new particulars, or None if nothing changed
    warnings: tuple[str, ...]  # what the file's reader had to assume or leave out


def add_exhibit(case: Case, file: Path, particulars: Particulars) -> Added:
    """A file that is already an exhibit is not copied again, and takes any new particulars."""
    footage, data = read_footage(file, particulars), read_bytes(file)
    paperwork, given = case.paperwork(), particulars.given()
    if exhibit := paperwork.exhibit_with(hashlib.sha256(data).hexdigest()):
        is_known = given.items() <= paperwork.own_particulars(exhibit).given().items()
        note = None if is_known else case.log("note", {"exhibit": exhibit, **given})
        return Added(exhibit, note, footage.warnings)
    settings = {"source": str(file.resolve()), "origin": origin_of(footage), **given}
    entry = case.keep("add", settings, f"originals/{file.name}", data)
    return Added(str(entry.file), entry, footage.warnings)
