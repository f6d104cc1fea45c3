"""Keepsake's own export: one JSON object to a line, as docs/reference/exchange.md specifies."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, get_args

import msgspec
from msgspec import Struct

from keepsake.errors import DocumentError
from keepsake.exchange.fields import shaped
from keepsake.exchange.items import Portable
from keepsake.model.levels import Level
from keepsake.model.scopes import Scope

VERSION = 2
HEADER_TYPE = "keepsake"
PLAIN_TEXT_NOTICE = "This file is plain text, not encrypted. Anyone who has it can read it."

LINE_SHAPES: Mapping[str, type[Portable]] = {
    shape.__struct_config__.tag: shape for shape in get_args(Portable)
}


class Header(Struct, frozen=True, kw_only=True, tag=HEADER_TYPE):
    version: int = VERSION
    notice: str = PLAIN_TEXT_NOTICE
    levels: tuple[Level, ...]
    exported_at: datetime
    scope: Scope | None = None
    """Whether it is the export of one project, or of a profile with all of its projects."""


def ndjson_lines(header: Header, items: Iterable[Portable]) -> Iterator[str]:
    for line in (header, *items):
        # Some programs break lines at these two characters too.
        text = msgspec.json.encode(line).decode()
        yield text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029") + "\n"


class _VersionLine(Struct):
    version: int


def spans_projects(record: Mapping[str, Any]) -> bool:
    """Whether a record is the header of an export of more than one project."""
    is_header = record.get("type") == HEADER_TYPE
    return is_header and record.get("scope") in (Scope.PERSONAL, Scope.GLOBAL)


def read_line(record: Mapping[str, Any]) -> Iterator[Portable]:
    if record["type"] != HEADER_TYPE:
        yield shaped(record, LINE_SHAPES[record["type"]])
    elif shaped(record, _VersionLine).version > VERSION:
        raise DocumentError(
            "unsupported", "A newer Keepsake wrote this export. Update Keepsake, then import it."
        )
