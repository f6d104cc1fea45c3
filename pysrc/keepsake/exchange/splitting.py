"""Cuts a stream of UTF-8 JSON into records without parsing it, so that only one is in memory."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np
from numpy.typing import NDArray

from keepsake.documents import limits as document_limits
from keepsake.documents import refusals
from keepsake.documents.limits import MEBIBYTE
from keepsake.errors import InvalidInputError
from keepsake.exchange.limits import MAX_DEPTH, MAX_LINES, MAX_RECORD_BYTES, MAX_RECORD_VALUES

_CHUNK_BYTES = MEBIBYTE
_QUOTE = 2
_MARKS = {"[": 1, "{": 1, "]": -1, "}": -1, '"': _QUOTE}
_MARK_OF_BYTE = bytes(_MARKS.get(chr(byte), 0) % 256 for byte in range(256))


@dataclass(frozen=True)
class RawRecord:
    line: int
    entry: int
    """Its number in a list, or 0."""
    data: bytes

    @property
    def where(self) -> str:
        return f"line {self.line:,}" + (f", entry {self.entry:,}" if self.entry else "")

    def parse(self) -> object:
        if _nests_too_deep(self.data):
            raise InvalidInputError(f"It is nested more than {MAX_DEPTH} deep.")
        if self.data.count(b",") > MAX_RECORD_VALUES:
            raise InvalidInputError(f"It has more than {MAX_RECORD_VALUES:,} values.")
        try:
            return json.loads(self.data, strict=False)
        except json.JSONDecodeError as error:
            line = self.line + error.lineno - 1
            raise InvalidInputError(
                f"It is cut short, or not valid JSON at line {line:,}."
            ) from None
        except ValueError:
            raise InvalidInputError("It is not valid JSON in UTF-8.") from None


class _Brackets:
    """Finds the brackets that stand outside strings, in one chunk after another."""

    def __init__(self) -> None:
        self.depth = 0
        self._quotes = 0
        self._open_escape = b""

    def scan(self, chunk: bytes) -> tuple[NDArray[np.intp], NDArray[np.int8], NDArray[np.intp]]:
        """Each bracket's offset, its step of 1 or -1, and the depth after it."""
        plain = (self._open_escape + chunk).replace(b"\\\\", b"  ").replace(b'\\"', b"  ")
        plain = plain[len(self._open_escape) :]
        self._open_escape = b"\\" if plain.endswith(b"\\") else b""
        marks = np.frombuffer(plain.translate(_MARK_OF_BYTE), np.int8)
        offsets = (marks != 0).nonzero()[0]
        is_quote = marks[offsets] == _QUOTE
        in_string = (is_quote.cumsum() + self._quotes) % 2 == 1
        self._quotes = (self._quotes + int(is_quote.sum())) % 2
        offsets = offsets[~(is_quote | in_string)]
        steps = marks[offsets]
        depths = steps.cumsum(dtype=np.intp) + self.depth
        self.depth += int(steps.sum(dtype=np.intp))
        return offsets, steps, depths


def split_lines(stream: IO[bytes]) -> Iterator[RawRecord]:
    """Each line of an NDJSON file that is not blank."""
    lines = iter(lambda: stream.readline(MAX_RECORD_BYTES + 1), b"")
    for number, line in enumerate(lines, start=1):
        document_limits.check_count(number, MAX_LINES, "lines")
        _check_length(len(line))
        if line.strip():
            yield RawRecord(number, 0, line.strip())


def split_values(stream: IO[bytes], *, is_list: bool) -> Iterator[RawRecord]:
    """The objects in a list, or the objects at the top of the file."""
    brackets, outside = _Brackets(), int(is_list)
    pending: list[bytes] = []
    line, count, unfinished = 1, 0, 0
    while chunk := stream.read(_CHUNK_BYTES):
        offsets, steps, depths = brackets.scan(chunk)
        start = 0
        for end in (offsets[(steps < 0) & (depths == outside)] + 1).tolist():
            piece = b"".join((*pending, chunk[start:end]))
            pending, start, unfinished, count = [], end, 0, count + 1
            yield _record(piece, line, count if is_list else 0)
            line += piece.count(b"\n")
        pending.append(chunk[start:])
        unfinished += len(pending[-1])
        _check_length(unfinished)
    if brackets.depth:
        yield _record(b"".join(pending), line, count + 1 if is_list else 0)


def _record(piece: bytes, line: int, entry: int) -> RawRecord:
    """`piece` starts on `line`, with whatever stood between the last record and this one."""
    data = piece.lstrip(b" \t\r\n[,")
    return RawRecord(line + piece.count(b"\n", 0, len(piece) - len(data)), entry, data)


def _nests_too_deep(data: bytes) -> bool:
    if data.count(b"{") + data.count(b"[") <= MAX_DEPTH:
        return False
    brackets = _Brackets()
    chunks = (data[start : start + _CHUNK_BYTES] for start in range(0, len(data), _CHUNK_BYTES))
    return any(brackets.scan(chunk)[2].max(initial=0) > MAX_DEPTH for chunk in chunks)


def _check_length(length: int) -> None:
    if length > MAX_RECORD_BYTES:
        raise refusals.too_large(f"one record has more than {MAX_RECORD_BYTES // MEBIBYTE} MiB")
