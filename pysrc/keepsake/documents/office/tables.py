"""Writes table rows as lines that keep their column names, so a row makes sense on its own."""

import re
from collections.abc import Iterable, Iterator

from keepsake.documents import limits

Row = dict[int, str]
"""A row's filled cells, by column."""

_MAX_LABEL_CHARACTERS = 80
_CELL_SEPARATOR = " | "
_LETTER = re.compile(r"[^\W\d_]")
_YEAR_OR_DATE = re.compile(r"(?:19|20)\d\d(?:[-/–]\d{2,4}){0,2}")


def table_lines(rows: Iterable[Row]) -> Iterator[str]:
    """An empty row stands for a gap, after which another table may begin."""
    header = _HeaderFinder()
    names: Row = {}
    for row in rows:
        limits.check_text_length(sum(map(len, row.values())))
        if header.starts_table(row):
            names = {column: " ".join(text.split()) for column, text in row.items()}
            yield _CELL_SEPARATOR.join(names.values())
        elif header.is_title(row):
            yield from row.values()
        elif row:
            yield _CELL_SEPARATOR.join(
                f"{names[column]}: {text}" if column in names else text
                for column, text in row.items()
            )


def repeated(merged_text: str) -> str:
    """What a cell that is merged downwards adds to its later rows: a label, but no paragraph."""
    return merged_text if len(merged_text) <= _MAX_LABEL_CHARACTERS else ""


class _HeaderFinder:
    """Files rarely mark their header, so it is told by its look and by the rows above it."""

    def __init__(self) -> None:
        self._header: Row = {}
        self._previous: Row = {}
        self._widest = 0
        self._after_gap = True
        self._after_title = False
        self._is_spaced_out = False
        """Whether this table has empty rows between its own."""

    def starts_table(self, row: Row) -> bool:
        if len(row) < 2:
            self._after_title |= bool(row) and self._after_gap and not self._is_spaced_out
            self._after_gap |= not row
            return False
        is_header = self._may_start_here(row) and _looks_like_names(row)
        if is_header:
            self._header, self._widest = row, 0
        self._widest = max(self._widest, len(row))
        self._is_spaced_out = self._after_gap and not is_header
        self._previous = row
        self._after_gap = self._after_title = False
        return is_header

    def is_title(self, row: Row) -> bool:
        return len(row) == 1 and self._after_title

    def _may_start_here(self, row: Row) -> bool:
        if self._after_title or self._outgrows_rows_above(row):
            return True
        # After a mere gap, a new table shows by having words where the last row had figures.
        return self._after_gap and any(_is_figure(self._previous.get(column, "")) for column in row)

    def _outgrows_rows_above(self, row: Row) -> bool:
        """Titles, group names and lines such as "Author | Ines" are narrower than the header."""
        fills_corner = next(iter(row)) < next(iter(self._header), 0)
        if len(row) - fills_corner <= self._widest:
            return False
        return (
            self._after_gap or self._previous is self._header or len(row) >= 2 * len(self._header)
        )


def _looks_like_names(row: Row) -> bool:
    first = next(iter(row.values()))
    return not first.endswith(":") and all(
        len(text) <= _MAX_LABEL_CHARACTERS and not _is_figure(text) for text in row.values()
    )


def _is_figure(text: str) -> bool:
    has_only_digits = any(map(str.isdigit, text)) and not _LETTER.search(text)
    return has_only_digits and not _YEAR_OR_DATE.fullmatch(text)
