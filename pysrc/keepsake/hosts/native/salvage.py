"""Reads rows from a database that SQLite refuses, by https://sqlite.org/fileformat2.html.

It looks at every page on its own, so it needs no header, schema or index. Python's SQLite has no
recovery interface. A wrong or stale find is harmless, as every row is authenticated when opened.
"""

import re
import struct
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

from keepsake.ports import COPY_SUFFIX

PAGE_BYTES = 4096

_TABLE_LEAF = 13
_LEAF_HEADER = 8
_MOST_LOCAL = PAGE_BYTES - 35
_LEAST_LOCAL = (PAGE_BYTES - 12) * 32 // 255 - 23
_OVERFLOW_BYTES = PAGE_BYTES - 4
_LOG_HEADER = 32
_FRAME_HEADER = struct.Struct(">II8s8x")
_ROW_ID = re.compile(rb"[0-9a-f]{32}(?:%s)?" % COPY_SUFFIX.encode())


class _Pages:
    def __init__(self, database: BinaryIO, log: BinaryIO | None) -> None:
        count = -(-database.seek(0, 2) // PAGE_BYTES)
        self.offsets = {at + 1: (database, at * PAGE_BYTES) for at in range(count)}
        if log:
            self._apply(log)

    def read(self, number: int) -> bytes:
        file, offset = self.offsets[number]
        try:
            file.seek(offset)
            return file.read(PAGE_BYTES).ljust(PAGE_BYTES, b"\0")
        except OSError:
            return bytes(PAGE_BYTES)

    def _apply(self, log: BinaryIO) -> None:
        """Committed pages in the write-ahead log stand in for the database's."""
        salts, pending = log.read(_LOG_HEADER)[16:24], {}
        while len(header := log.read(_FRAME_HEADER.size)) == _FRAME_HEADER.size:
            number, commits, frame_salts = _FRAME_HEADER.unpack(header)
            if frame_salts != salts:
                return
            pending[number] = (log, log.tell())
            log.seek(PAGE_BYTES, 1)
            if commits:
                self.offsets |= pending
                pending = {}


def salvaged_rows(database: Path) -> Iterator[tuple[str, bytes]]:
    log = database.with_name(f"{database.name}-wal")
    with ExitStack() as files:
        pages = _Pages(
            files.enter_context(database.open("rb")),
            files.enter_context(log.open("rb")) if log.exists() else None,
        )
        for page in map(pages.read, pages.offsets):
            if page[0] != _TABLE_LEAF:
                continue
            cells = min(int.from_bytes(page[3:5]), (PAGE_BYTES - _LEAF_HEADER) // 2)
            for offset in struct.unpack_from(f">{cells}H", page, _LEAF_HEADER):
                with suppress(LookupError):
                    yield _row(_payload(pages, page, offset))


def _payload(pages: _Pages, page: bytes, offset: int) -> bytes:
    size, offset = _varint(page, offset)
    _, offset = _varint(page, offset)
    if size <= _MOST_LOCAL:
        return page[offset : offset + size]
    local = _LEAST_LOCAL + (size - _LEAST_LOCAL) % _OVERFLOW_BYTES
    local = local if local <= _MOST_LOCAL else _LEAST_LOCAL
    count = -(-(size - local) // _OVERFLOW_BYTES)
    if count > len(pages.offsets):
        raise LookupError
    parts, link = [page[offset : offset + local]], page[offset + local : offset + local + 4]
    for _ in range(count):
        overflow = pages.read(int.from_bytes(link))
        link = overflow[:4]
        parts.append(overflow[4:])
    return b"".join(parts)[:size]


def _row(record: bytes) -> tuple[str, bytes]:
    start, offset = _varint(record, 0)
    text_type, _ = _varint(record, offset)
    end = start + (text_type - 13) // 2
    if not _ROW_ID.fullmatch(record[start:end]):
        raise LookupError
    return record[start:end].decode(), record[end:]


def _varint(data: bytes, offset: int) -> tuple[int, int]:
    """The value, and the offset after it."""
    value = 0
    for at in range(offset, offset + 8):
        value = value << 7 | data[at] & 0x7F
        if data[at] < 0x80:
            return value, at + 1
    return value << 8 | data[offset + 8], offset + 9
