"""Finds tables of figures among a page's lines, so that a chunk can repeat their column names."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from keepsake.documents.blocks import Block

_MIN_ROWS = 4
_MAX_LINE_CHARACTERS = 160
_FIGURE = re.compile(r"[-−+(]?[$€£¥]?\d[\d.,:/-]*[%)]?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_MIN_SHARE_OF_FIGURES = 0.2


def with_column_names(pages: Iterable[Block]) -> Iterator[Block]:
    """A page without a table stays one block. A table's lines stay as they were printed."""
    unfinished = ""
    for page in pages:
        parts = list(_parts(page.text.split("\n"), unfinished))
        # A page number may stand below a table that goes on overleaf.
        body = [names for text, names in parts if not text.strip().isdigit()]
        unfinished = body[-1] if body else ""
        yield from (replace(page, text=text, column_names=names) for text, names in parts)


def _parts(lines: list[str], unfinished: str) -> Iterator[tuple[str, str]]:
    """Stretches of a page, each with its column names if it is a table."""
    prose: list[str] = []
    for position, (are_rows, group) in enumerate(groupby(lines, key=_is_row)):
        run = list(group)
        if are_rows and position == 0 and unfinished and len(run) > 1:
            yield "\n".join([unfinished, *run]), unfinished
        elif are_rows and len(run) >= _MIN_ROWS and prose and _is_header(prose[-1]):
            names = prose.pop()
            if prose:
                yield "\n".join(prose), ""
            yield "\n".join([names, *run]), names
            prose = []
        else:
            prose += run
    if prose:
        yield "\n".join(prose), ""


def _is_row(line: str) -> bool:
    if len(line) > _MAX_LINE_CHARACTERS or line.endswith((".", ",")):
        return False
    cells = line.split()
    figures = [cell for cell in cells if _FIGURE.fullmatch(cell)]
    if all(map(_YEAR.fullmatch, figures)):
        # "Region 2023 2024" names columns.
        return False
    return len(cells) > 1 and len(figures) >= len(cells) * _MIN_SHARE_OF_FIGURES


def _is_header(line: str) -> bool:
    return " " in line and len(line) <= _MAX_LINE_CHARACTERS and not line.endswith((".", ":"))
