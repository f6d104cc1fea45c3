"""Writes table rows as lines that keep their column names, so a row makes sense on its own."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from keepsake.documents import limits

Row = dict[int, str]
"""A row's filled cells, by column."""

_MAX_LABEL_CHARACTERS = 80
_MAX_GROUP_CHARACTERS = 24
CELL_SEPARATOR = " | "
_LETTER = re.compile(r"[^\W\d_]")
_YEAR_OR_DATE = re.compile(r"(?:19|20)\d\d(?:[-/–]\d{2,4}){0,2}")


def table_lines(rows: Iterable[Row]) -> Iterator[str]:
    """An empty row stands for a gap, after which another table may begin."""
    header = _HeaderFinder()
    names: Row = {}
    for row in rows:
        limits.check_text_length(sum(map(len, row.values())))
        if header.starts_table(row):
            names = header.names
            yield CELL_SEPARATOR.join(names.values())
        elif header.is_title(row):
            yield from row.values()
        elif row:
            yield CELL_SEPARATOR.join(
                f"{names[column]}: {text}" if column in names else text
                for column, text in row.items()
            )


def repeated(merged_text: str) -> str:
    """What a cell that is merged downwards adds to its later rows: a label, but no paragraph."""
    return merged_text if len(merged_text) <= _MAX_LABEL_CHARACTERS else ""


class _HeaderFinder:
    """Files rarely mark their header, so it is told by its look and by the rows above it."""

    def __init__(self) -> None:
        self.names: Row = {}
        """Each column's name, after those of the groups that it stands under."""
        self._groups: Row = {}
        """The names so far, if the row just above could be one of groups."""
        self._has_groups = False
        self._header: Row = {}
        self._previous: Row = {}
        self._widest = 0
        self._after_gap = True
        self._after_title = False
        self._is_spaced_out = False
        """Whether this table has empty rows between its own."""

    def starts_table(self, row: Row) -> bool:
        groups, self._groups = self._groups, {}
        if len(row) < 2:
            self._has_groups = False
            self._groups = row if self._after_gap and _names_one_group(row) else {}
            self._after_title |= bool(row) and self._after_gap and not self._is_spaced_out
            self._after_gap |= not row
            return False
        is_grouped = bool(groups) and _looks_like_names(row) and _stands_under(groups, row)
        # Below two rows of names, one of words is more often data than a third.
        is_grouped &= not self._has_groups or _repeats_a_pattern(row)
        self._has_groups = is_grouped
        is_header = is_grouped or (self._may_start_here(row) and _looks_like_names(row))
        if is_header:
            names = _under(groups, row) if is_grouped else row
            self.names = {column: " ".join(text.split()) for column, text in names.items()}
            self._header, self._widest = names, 0
            is_full = max(map(len, names.values())) > 2 * _MAX_LABEL_CHARACTERS
            self._groups = {} if is_full else self.names
        self._widest = max(self._widest, len(self._header if is_header else row))
        self._is_spaced_out = self._after_gap and not is_header
        self._previous = self._header if is_header else row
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
        """Whether a row is so much wider than those above that they were titles, not the header."""
        fills_corner = next(iter(row)) < next(iter(self._header), 0)
        if len(row) - fills_corner <= self._widest:
            return False
        return (
            self._after_gap or self._previous is self._header or len(row) >= 2 * len(self._header)
        )


def _names_one_group(row: Row) -> bool:
    return any(len(text) <= _MAX_GROUP_CHARACTERS for text in row.values())


def _stands_under(groups: Row, row: Row) -> bool:
    """Whether the upper row has names that each cover several columns of this one.

    Such a name is merged across them, written over the first alone, or repeated over each.
    """
    first, last = next(iter(groups)), next(reversed(groups))
    if len(groups) == 1:
        return next(iter(row)) < first and first in row and first + 1 in row
    repeats_names = len(set(row.values())) < len(row)
    repeated_groups = sum(count > 1 for count in Counter(groups.values()).values())
    if repeated_groups > 1 or (repeated_groups and (repeats_names or len(groups) != len(row))):
        return True
    bare = [column for column in row if column > first and column not in groups]
    # A line such as "Author | Ines" also leaves columns bare, but only those after its end.
    is_detail = first == next(iter(row)) and groups[first] != row[first]
    return bool(bare) and (bare[0] < last or not is_detail)


def _repeats_a_pattern(row: Row) -> bool:
    """Such as "Plan, Actual, Plan, Actual", after any names that stand once."""
    counts = Counter(row.values())
    names = [text for text in row.values() if counts[text] > 1]
    pattern = list(dict.fromkeys(names))
    has_no_gaps = next(reversed(row)) - next(iter(row)) == len(row) - 1
    return has_no_gaps and len(pattern) > 1 and names == pattern * (len(names) // len(pattern))


def _under(groups: Row, row: Row) -> Row:
    names: Row = {}
    group = ""
    for column in sorted(groups | row):
        group, own = groups.get(column, group), row.get(column, "")
        names[column] = group if own in ("", group) else f"{group} {own}".lstrip()
    return names


def _looks_like_names(row: Row) -> bool:
    first = next(iter(row.values()))
    return not first.endswith(":") and all(
        len(text) <= _MAX_LABEL_CHARACTERS and not _is_figure(text) for text in row.values()
    )


def _is_figure(text: str) -> bool:
    has_only_digits = any(map(str.isdigit, text)) and not _LETTER.search(text)
    return has_only_digits and not _YEAR_OR_DATE.fullmatch(text)
