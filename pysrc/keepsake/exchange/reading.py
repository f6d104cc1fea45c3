"""Reads any supported export, zipped or not, as a stream of items and problems."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import IO, TypeAlias

from keepsake.documents import refusals
from keepsake.documents.limits import MAX_FILE_BYTES, check_size
from keepsake.documents.signatures import ZIP_SIGNATURE
from keepsake.documents.text import decode_text
from keepsake.errors import DocumentError, InvalidInputError
from keepsake.exchange import notes
from keepsake.exchange.archives import members, zip_errors_as_damage
from keepsake.exchange.checking import checked
from keepsake.exchange.items import Portable, Problem
from keepsake.exchange.limits import MAX_UNKNOWN_RECORDS
from keepsake.exchange.portable import spans_projects
from keepsake.exchange.products import format_of, wrapped_records
from keepsake.exchange.splitting import RawRecord, split_lines, split_values

_LINE_EXTENSIONS = (".ndjson", ".jsonl")
_JSON_EXTENSIONS = (".json", *_LINE_EXTENSIONS)
_NOTE_EXTENSIONS = (".md", ".markdown", ".txt")
EXTENSIONS = (".zip", *_JSON_EXTENSIONS, *_NOTE_EXTENSIONS)

_HEAD_BYTES = 64 * 1024
_BYTE_ORDER_MARK = "\ufeff".encode()
_JSON_START = re.compile(rb'\s*+(?:\{\s*+["}]|\[\s*+[\]{])')
# One object after another with no comma between them, which a single JSON value never has.
_JSON_LINES = re.compile(rb'\}[ \t\r]*+\n\s*+\{[ \t]*+"')
_OPENING_FENCE = re.compile(r"```\w*+(?=\n)")
_UNKNOWN = "It is not a memory or a conversation in a known format."


@dataclass(frozen=True)
class Found:
    product: str
    item: Portable | None
    """None for a record that holds nothing to import."""
    spans_projects: bool = False
    """Set on the header of a whole profile's export."""


ReadResult: TypeAlias = Found | Problem


def is_export(name: str, stream: IO[bytes]) -> bool:
    """Whether a file that was offered as a document holds memories or conversations instead."""
    if name.lower().endswith((".zip", *_JSON_EXTENSIONS)) or notes.is_memory_file(name):
        return True
    return name.lower().endswith(".md") and notes.is_our_export(stream.read(_HEAD_BYTES))


def read_export(name: str, stream: IO[bytes], now: datetime) -> Iterator[ReadResult]:
    """A `DocumentError` says why the file as a whole is refused. `stream` must be seekable."""
    size = stream.seek(0, io.SEEK_END)
    if not size:
        raise refusals.empty()
    reader = _read_archive if _head(stream).startswith(ZIP_SIGNATURE) else _read_file
    is_known, first_problem = False, None
    for finding in reader(name, stream, size, now):
        if isinstance(finding, Found):
            is_known = True
        elif finding.reason != _UNKNOWN:
            first_problem = first_problem or finding
        yield finding
    if not is_known:
        raise _not_an_export(first_problem)


def _read_archive(name: str, stream: IO[bytes], size: int, now: datetime) -> Iterator[ReadResult]:
    with zip_errors_as_damage():
        for member in members(stream, _is_worth_reading):
            findings = _read_file(member.name, member.stream, member.size, now)
            for finding in _unless_foreign(findings):
                if isinstance(finding, Problem):
                    yield Problem(f"{member.name}, {finding.where}", finding.reason)
                else:
                    yield finding


def _is_worth_reading(name: str) -> bool:
    return name.lower().endswith(_JSON_EXTENSIONS) or notes.is_memory_file(name)


def _unless_foreign(findings: Iterator[ReadResult]) -> Iterator[ReadResult]:
    """Archives also hold account details and uploads. Those are not reported as problems."""
    held: list[Problem] = []
    for finding in findings:
        if isinstance(finding, Found):
            yield from held
            yield finding
            yield from findings
            return
        held.append(finding)
    yield from (problem for problem in held[:1] if problem.reason != _UNKNOWN)


def _read_file(name: str, stream: IO[bytes], size: int, now: datetime) -> Iterator[ReadResult]:
    # A small file may have been re-saved in any encoding. A large one is read as UTF-8.
    stream.seek(0)
    if size <= MAX_FILE_BYTES:
        text = io.StringIO(decode_text(stream.read()), newline=None).read()
        stream = io.BytesIO(_unfenced(text).encode(errors="replace"))
    head = _head(stream)
    if head.startswith(_BYTE_ORDER_MARK):
        head = head[stream.seek(len(_BYTE_ORDER_MARK)) :]
    is_json = _JSON_START.match(head) or name.lower().endswith(_JSON_EXTENSIONS)
    if is_json:
        return _read_records(_split(name, head, stream), now)
    if not name.lower().endswith(_NOTE_EXTENSIONS) and "." in name:
        raise _not_an_export(None)
    check_size(size)
    return _read_notes(name, stream.read().decode(), now)


def _unfenced(text: str) -> str:
    """An assistant that is asked for its memories answers in a code block."""
    opening = _OPENING_FENCE.match(text)
    return text[opening.end() :].rstrip().removesuffix("```") if opening else text


def _head(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    head = stream.read(_HEAD_BYTES)
    stream.seek(0)
    return head


def _split(name: str, head: bytes, stream: IO[bytes]) -> Iterator[RawRecord]:
    is_list = head.lstrip().startswith(b"[")
    is_spread = head.lstrip().partition(b"\n")[0].strip() == b"{"
    has_lines = _JSON_LINES.search(head) or name.lower().endswith(_LINE_EXTENSIONS)
    if has_lines and not is_list and not is_spread:
        return split_lines(stream)
    return split_values(stream, is_list=is_list)


def _read_records(records: Iterable[RawRecord], now: datetime) -> Iterator[ReadResult]:
    is_known = False
    for count, raw in enumerate(records, start=1):
        for finding in _read_record(raw, now):
            is_known = is_known or isinstance(finding, Found)
            yield finding
        if not is_known and count >= MAX_UNKNOWN_RECORDS:
            return


def _read_record(raw: RawRecord, now: datetime) -> Iterator[ReadResult]:
    try:
        record = raw.parse()
    except InvalidInputError as error:
        yield Problem(raw.where, str(error))
        return
    wrapped = wrapped_records(record)
    if wrapped is None:
        yield from _interpret(record, raw.where, now)
    for number, inner in enumerate(wrapped or (), start=1):
        yield from _interpret(inner, f"entry {number:,}", now)


def _interpret(record: object, where: str, now: datetime) -> Iterator[ReadResult]:
    file_format = format_of(record)
    if file_format is None or not isinstance(record, dict):
        yield Problem(where, _UNKNOWN)
        return
    yield Found(file_format.product, None, spans_projects(record))
    try:
        for item in file_format.read(record):
            yield _finding(file_format.product, item, where, now)
    except InvalidInputError as error:
        yield Problem(where, str(error))


def _read_notes(name: str, text: str, now: datetime) -> Iterator[ReadResult]:
    product = notes.product_of(name)
    for number, memory in enumerate(notes.read_notes(text, name), start=1):
        yield _finding(product, memory, f"entry {number:,}", now)


def _finding(product: str, item: Portable, where: str, now: datetime) -> ReadResult:
    try:
        return Found(product, checked(item, now))
    except InvalidInputError as error:
        return Problem(where, str(error))


def _not_an_export(problem: Problem | None) -> DocumentError:
    if problem:
        return DocumentError(
            "damaged", f"Nothing in this file can be read ({problem}) Export it again."
        )
    return DocumentError(
        "unsupported",
        "This file holds no memories or conversations that Keepsake knows. Choose an export of "
        "Keepsake, ChatGPT, Claude, mem0, OpenMemory, Open WebUI or the MCP memory server, "
        "or a MEMORY.md or USER.md.",
    )
