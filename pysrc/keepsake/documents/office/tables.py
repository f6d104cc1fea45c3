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
        self._widest = 0
        self._has_header = self._has_body = False
        self._previous: Row = {}
        self._after_gap = True
        self._after_title = False
        self._is_spaced_out = False

    def starts_table(self, row: Row) -> bool:
        if len(row) < 2:
            self._after_title |= bool(row) and self._after_gap and not self._is_spaced_out
            self._after_gap |= not row
            return False
        is_header = self._may_start_here(row) and _looks_like_names(row)
        # A header may leave its corner empty, so its rows can be one cell wider.
        self._widest = len(row) + 1 if is_header else max(self._widest, len(row))
        self._has_body = self._has_header and not is_header
        self._has_header |= is_header
        self._is_spaced_out = self._has_body and self._after_gap
        self._previous = row
        self._after_gap = self._after_title = False
        return is_header

    def is_title(self, row: Row) -> bool:
        return len(row) == 1 and self._after_title

    def _may_start_here(self, row: Row) -> bool:
        is_wider = len(row) > self._widest
        if self._after_title or (is_wider and (self._after_gap or not self._has_body)):
            return True
        # Empty rows also stand between the rows of one table. A new one has words over figures.
        return self._after_gap and any(_is_figure(self._previous.get(column, "")) for column in row)


def _looks_like_names(row: Row) -> bool:
    first = next(iter(row.values()))
    return not first.endswith(":") and all(
        len(text) <= _MAX_LABEL_CHARACTERS and not _is_figure(text) for text in row.values()
    )


def _is_figure(text: str) -> bool:
    has_only_digits = any(map(str.isdigit, text)) and not _LETTER.search(text)
    return has_only_digits and not _YEAR_OR_DATE.fullmatch(text)
