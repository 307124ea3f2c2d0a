"""A table with a header row, from CSV as spreadsheets save it."""

import csv
import io
from collections.abc import Callable
from itertools import islice
from math import inf
from typing import NamedTuple

import charset_normalizer

from heatprint.errors import HeatprintError

MAX_BYTES = 64 << 20
_MOST_TITLE_ROWS = 50
_SEPARATORS = ",;\t|"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # a wider choice misreads short tables


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    cells: list[str]  # stripped, and one for each title


class Table(NamedTuple):
    titles: list[str]  # in lower case, with single spaces for any spaces, - and _
    rows: list[Row]  # without the empty ones


def read_table(data: bytes, is_header: Callable[[list[str]], bool], expected: str) -> Table:
    """The rows below the first whose titles satisfy `is_header`, which `expected` describes."""
    if len(data) > MAX_BYTES:
        raise HeatprintError(f"a table may have {MAX_BYTES >> 20} MiB at most")
    decoded = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=inf).best()
    if decoded is None or "\0" in str(decoded):
        raise HeatprintError("not text: save the table as CSV UTF-8")
    lines = io.StringIO(str(decoded), newline=None)
    above = (line for line in lines if not line.lower().startswith(("sep=", '"sep=')))
    try:
        for number, line in enumerate(islice(above, _MOST_TITLE_ROWS + 1), 1):
            separator = max(_SEPARATORS, key=lambda s: _fit(_titles(line, s), is_header))
            if is_header(titles := _titles(line, separator)):
                return Table(titles, _rows(lines, separator, number, titles))
    except csv.Error as error:
        raise HeatprintError(f"not a table: {error}") from error
    raise HeatprintError(f"no header row with {expected}")


def as_text(cell: str) -> str:
    """For writing: a spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def _titles(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [" ".join(cell.lower().replace("_", " ").replace("-", " ").split()) for cell in cells]


def _fit(titles: list[str], is_header: Callable[[list[str]], bool]) -> tuple[bool, int]:
    return is_header(titles), len(titles)


def _rows(lines: io.StringIO, separator: str, header: int, titles: list[str]) -> list[Row]:
    width = max(k for k, title in enumerate(titles, 1) if title)
    records = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows, number = [], header
    try:
        for number, record in enumerate(records, header + 1):
            cells = [cell.strip() for cell in record]
            if any(cells[width:]):  # what an unquoted "Doe, Jane" or "1,5" looks like
                raise HeatprintError(f"row {number} has more cells than the header has titles")
            if any(cells):
                rows.append(Row(number, (cells + [""] * len(titles))[: len(titles)]))
    except csv.Error as error:
        raise HeatprintError(f"row {number + 1} has a stray quote or a huge cell") from error
    return rows
