"""Finds tables by where a page's words stand, so that a chunk can repeat their column names."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec import Struct

_MIN_ROWS = 4
_MAX_LINE_CHARACTERS = 240
_MAX_WRAPPED_LINES = 6
_MAX_LOWER_CASE_WORDS = 6
# Running heads and page numbers.
_MAX_LINES_BELOW = 2
# In shares of the type's height. A stretched space stays under the first.
_COLUMN_GAP = 0.7
_MISALIGNMENT = 0.1
_HEADING_SIZE = 1.15

_LIST_ITEM = re.compile(r"[^\w#]|\w{1,2}[.)] ")
# "Region 2023 2024" names columns, and a line with other figures is a row.
_FIGURE = re.compile(r"(?!(?:19|20)\d\d$)[-−+(]?[$€£¥]?\d[\d.,:/-]*[%)]?")


class Span(Struct, frozen=True, order=True):
    """The stretch of a line that a word or a cell takes up."""

    start: float
    end: float
    height: float

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


@dataclass(frozen=True)
class PrintedLine:
    text: str
    is_in_margin: bool
    measure: Callable[[], Iterable[Span]]

    @cached_property
    def words(self) -> list[Span]:
        """From left to right. Measuring takes longer than reading, so few lines are asked."""
        return sorted(self.measure()) if len(self.text) <= _MAX_LINE_CHARACTERS else []


@dataclass(frozen=True)
class Stretch:
    lines: Sequence[str]
    column_names: str = ""


@dataclass(frozen=True)
class _HeaderRow:
    lines: list[str]
    columns: list[Span]

    def above(self, rows: Sequence[PrintedLine]) -> Stretch:
        names = " ".join(self.lines)
        return Stretch([names, *(row.text for row in rows)], names)


class Tables:
    """Is given each page in turn, since a table may go on overleaf."""

    def __init__(self) -> None:
        self._unfinished: _HeaderRow | None = None

    def split(self, lines: Sequence[PrintedLine]) -> Iterator[Stretch]:
        """A page without a table stays one stretch. A table's rows stay as they were printed."""
        position = 0
        for start, end, table in self._find(lines):
            yield Stretch([line.text for line in lines[position:start]])
            yield table
            position = end
        yield Stretch([line.text for line in lines[position:]])

    def _find(self, lines: Sequence[PrintedLine]) -> Iterator[tuple[int, int, Stretch]]:
        carried, self._unfinished = self._unfinished, None
        start = next((at for at, line in enumerate(lines) if not line.is_in_margin), 0)
        position = 0
        while position < len(lines):
            may_go_on = carried if position <= start else None
            header, first = _header_at(lines, position, may_go_on)
            rows = _rows(lines, first, header.columns) if header else []
            end = rows[-1] + 1 if rows else 0
            is_last = len(lines) - end <= _MAX_LINES_BELOW
            if header and rows and (len(rows) >= _MIN_ROWS or is_last or header is carried):
                yield position, end, header.above(lines[first:end])
                self._unfinished = header if is_last else None
            else:
                end = position + 1
            position = end


def _header_at(
    lines: Sequence[PrintedLine], position: int, carried: _HeaderRow | None
) -> tuple[_HeaderRow | None, int]:
    """The header of a table that may start here, and the position of its first row."""
    if carried:
        texts = [line.text for line in lines[position : position + len(carried.lines)]]
        if texts == carried.lines:
            return carried, position + len(texts)
        if position in _rows(lines, position, carried.columns):
            return carried, position
    line = lines[position]
    if not _may_name_columns(line.text) or len(cells := _cells(line.words)) < 2:
        return None, position
    # Names that wrap go on until a line starts in the first column again.
    own = [line]
    for below in lines[position + 1 : position + _MAX_WRAPPED_LINES]:
        if not below.words or below.words[0].start < cells[0].end:
            break
        own.append(below)
    columns = _cells(sorted(word for each in own for word in each.words))
    return _HeaderRow([each.text for each in own], columns), position + len(own)


def _may_name_columns(text: str) -> bool:
    words = text.split()
    return (
        len(words) > 1
        and not (text.endswith((".", ",", ";")) or _LIST_ITEM.match(text))
        and not any(sign in text for sign in ":=")
        and sum(map(str.islower, words)) <= _MAX_LOWER_CASE_WORDS
        and not any(map(_FIGURE.fullmatch, words))
    )


def _rows(lines: Sequence[PrintedLine], first: int, columns: Sequence[Span]) -> list[int]:
    """The positions of the lines that have several cells, up to one that breaks the columns."""
    rows: list[int] = []
    for position in range(first, len(lines)):
        cells = _cells(lines[position].words, columns)
        is_adrift = position - (rows[-1] if rows else first) > _MAX_WRAPPED_LINES
        if is_adrift or not cells or cells[0].height > columns[0].height * _HEADING_SIZE:
            break
        if any(sum(map(cell.overlaps, columns)) > 1 for cell in cells):
            break
        if len(cells) > 1:
            rows.append(position)
    return rows


def _cells(words: Iterable[Span], columns: Sequence[Span] = ()) -> list[Span]:
    """A cell begins after a wide gap or, where cells are full, exactly below a column's name."""
    cells: list[Span] = []
    for word in words:
        slack = word.height * _MISALIGNMENT
        is_aligned = any(abs(word.start - column.start) < slack for column in columns)
        if not cells or is_aligned or word.start - cells[-1].end > word.height * _COLUMN_GAP:
            cells.append(word)
        else:
            cells[-1] = Span(cells[-1].start, max(cells[-1].end, word.end), cells[-1].height)
    return cells
