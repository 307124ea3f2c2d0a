"""Finding the grid in a table, among titles, row and column numbers, and empty rows."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import msgspec
import numpy as np

from heatprint.errors import HeatprintError
from heatprint.readers.grid_shapes import CAMERA_SHAPES, MIN_SIDE, check_shape, odd_shape, unfolded
from heatprint.readers.units import Stated, from_grid
from heatprint.recognition.captures import Footage

_MAX_LINES, _MAX_COLUMNS, _MAX_WORDS = 200_000, 16_384, 100_000
_LOOK_ALIKES = str.maketrans("\N{MINUS SIGN}º˚", "-°°")
_NUMBER = re.compile(
    r"[\[('{]*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?) ?(°? ?[CFK])?[\])}]*[.;]?"
)
_DECIMAL = re.compile(r"(?<![\d:./-])\d+[.,]\d+(?![\d:./-])")
_NO_READING = ("nan", "inf", "-inf", "n/a", "#n/a", "#value!", "null", "none")


class NoGrid(HeatprintError):
    """A table holds no block of numbers. A workbook's next sheet may."""

    def __str__(self) -> str:
        return "no grid of temperatures was found, and it is no other known format"


class _Row(NamedTuple):
    line: int
    values: np.ndarray  # NaN where a cell holds no number
    words: dict[int, str]  # those cells, by column, unless they are empty
    span: tuple[int, int]  # from the first number to just past the last


def read_grid(table: Iterable[list[str]], stated: Stated) -> Footage:
    """The image or images in a table's cells. Raises NoGrid if it holds none."""
    rows, notes = _sort_lines(table)
    if len(rows) < MIN_SIDE:
        raise NoGrid
    start, stop = Counter(row.span for row in rows).most_common(1)[0][0]
    rows = _without_column_numbers(_without_titles(rows, stop - start), stop - start)
    for row in rows:
        _check_row(row, start, stop)
    _check_margins(rows, start, stop)
    frames = _frames(rows, notes, slice(start, stop))
    if frames.shape[1] == 1:  # each line has its own label
        frames = frames.swapaxes(0, 1)
    if all(_is_index(frame) for frame in frames):
        frames = frames[:, :, 1:]
    frames, warnings = unfolded(frames)
    check_shape(frames, list(notes.values()))
    footage = from_grid(frames, list(notes.values()), stated)
    warnings = warnings or odd_shape(*frames.shape[1:]) or _empty_margin(rows, frames.shape[1:])
    return msgspec.structs.replace(footage, warnings=warnings)


def _sort_lines(table: Iterable[list[str]]) -> tuple[list[_Row], dict[int, str]]:
    """The rows that are mostly numbers, and the other lines' text by line number."""
    rows, notes, units, wordiness = [], {}, set[str](), 0
    for line, cells in enumerate(table, 1):
        if line > _MAX_LINES or len(cells) > _MAX_COLUMNS:
            raise HeatprintError(
                f"too large: the limit is {_MAX_LINES:,} lines of {_MAX_COLUMNS:,} cells"
            )
        values, words = _parse(cells, units)
        numbers = np.flatnonzero(np.isfinite(values))
        if len(numbers) >= max(MIN_SIDE, len(words) + 1):
            rows.append(_Row(line, values, words, (numbers[0], numbers[-1] + 1)))
            units.update(words.values())  # a corner cell may name the unit
        elif text := _plain(" ".join(cells)):
            notes[line] = text
        if (wordiness := wordiness + len(words)) > _MAX_WORDS:
            raise NoGrid
    return rows, notes | {0: " ".join(sorted(units))}


def _parse(cells: list[str], units: set[str]) -> tuple[np.ndarray, dict[int, str]]:
    """A row's numbers and words. A unit written after a number is added to `units`."""
    values, words = np.full(len(cells), np.nan), {}
    for column, cell in enumerate(cells):
        cell = cell.replace(",", ".")
        try:
            values[column] = float(cell)
            if not math.isfinite(values[column]):
                words[column] = cell.strip()
        except ValueError:
            cell = _plain(cell)
            if number := _NUMBER.fullmatch(cell):
                values[column] = float(number[1])
                units.update([f"({number[2][-1]})"] if number[2] else [])
            elif cell:
                words[column] = _plain(cells[column])
    return values, words


def _plain(text: str) -> str:
    """The text with look-alike minus signs, degree signs and digits made the ordinary ones."""
    return unicodedata.normalize("NFKC", text.translate(_LOOK_ALIKES)).strip()


def _without_titles(rows: list[_Row], width: int) -> list[_Row]:
    """Drop the short rows at the top, which are titles that happen to hold numbers.

    A short row further down is damage, and stays in so that it is reported.
    """
    first = next(i for i, row in enumerate(rows) if 2 * (row.span[1] - row.span[0]) > width)
    return rows[first:]


def _without_column_numbers(rows: list[_Row], width: int) -> list[_Row]:
    for row in filter(_numbers_columns, rows):
        if (numbered := row.span[1] - row.span[0]) > width:
            raise HeatprintError(
                f"line {row.line} numbers {numbered} columns, but the rows below have {width}"
            )
    return [row for row in rows if not _numbers_columns(row)]


def _numbers_columns(row: _Row) -> bool:
    numbers = row.values[slice(*row.span)]
    return _counts_up(numbers) or (numbers[0] == 0 and _counts_up(numbers[1:]))


def _counts_up(values: np.ndarray) -> bool:
    """Whether the values are row or column numbers, which rise by one.

    The numbering of a cropped export starts anywhere. A short run could be a gradient, though, so
    it must start at 0 or 1.
    """
    return bool(values[0] in (0, 1) or len(values) >= 32) and bool((np.diff(values) == 1).all())


def _is_index(frame: np.ndarray) -> bool:
    """Whether the first column numbers the rows, or times them far outside the pixels' range."""
    first, pixels = frame[:, 0], frame[:, 1:]
    outside = np.abs(first - pixels.mean()).max() > 2 * np.ptp(pixels)
    return _counts_up(first) or bool(outside and (np.diff(first) > 0).all())


def _check_margins(rows: list[_Row], start: int, stop: int) -> None:
    """An edge column that is unreadable in every row would otherwise pass for labels."""
    for column in (start - 1, stop):
        cells = [row.words.get(column, "") for row in rows]
        if all(_DECIMAL.search(cell) or cell.lower() in _NO_READING for cell in cells):
            raise HeatprintError(
                f"line {rows[0].line}, column {column + 1} holds {cells[0][:20]!r} "
                "in place of a temperature, and so does the rest of that column"
            )


def _check_row(row: _Row, start: int, stop: int) -> None:
    if row.span == (start, stop) and np.isfinite(row.values[start:stop]).all():
        return
    for column in range(start, min(stop, len(row.values))):
        if not np.isfinite(row.values[column]):
            cell = repr(row.words[column][:20]) if column in row.words else "no number"
            raise HeatprintError(
                f"line {row.line}, column {column + 1} holds {cell} in place of a temperature"
            )
    raise HeatprintError(
        f"line {row.line} has {row.span[1] - row.span[0]} numbers where other rows have "
        f"{stop - start}: the grid is cut short or ragged"
    )


def _frames(rows: list[_Row], notes: dict[int, str], columns: slice) -> np.ndarray:
    """Split the rows into frames.

    A label such as "Frame 2" starts a frame. So does a gap, if the same scene follows it.
    """
    if not rows:
        raise NoGrid
    values = np.array([row.values[columns] for row in rows])
    gaps = [i for i in range(1, len(rows)) if rows[i].line > rows[i - 1].line + 1]
    labels = [i for i in gaps if any(n in notes for n in range(rows[i - 1].line, rows[i].line))]
    labels += [i for i, row in enumerate(rows) if i and "frame" in str(row.words).lower()]
    blocks = np.split(values, sorted(set(labels or gaps)))
    if len({len(block) for block in blocks}) == 1 and (labels or _same_scene(blocks)):
        return np.array(blocks)
    if labels:
        raise HeatprintError(f"text interrupts the grid before line {rows[min(labels)].line}")
    return values[None]


def _same_scene(blocks: list[np.ndarray]) -> bool:
    if len(blocks) < 2 or len(blocks[0]) < 8:
        return False
    return bool(np.std(blocks[0] - blocks[1]) < np.std(blocks[0]) / 2)


def _empty_margin(rows: list[_Row], shape: tuple[int, ...]) -> tuple[str, ...]:
    """Some exporters end each line with a separator, but a blanked column looks the same."""
    start, stop = rows[0].span
    for column in (start - 1, stop):
        empty = all(0 <= column < len(row.values) and column not in row.words for row in rows)
        if empty and tuple(sorted(shape)) not in CAMERA_SHAPES:
            return (f"column {column + 1} is empty in every row, and was left out",)
    return ()
