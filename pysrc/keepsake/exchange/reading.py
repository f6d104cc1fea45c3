"""Reads any supported export, zipped or not, as a stream of items and problems."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from posixpath import basename
from typing import IO, TypeAlias

from msgspec import structs

from keepsake.documents import refusals
from keepsake.documents.decoding import decode_text
from keepsake.documents.folders import (
    FileTree,
    FolderFile,
    check_packing,
    folder_in_zip,
    zip_errors_as_damage,
)
from keepsake.documents.limits import MAX_FILE_BYTES, check_count, check_size
from keepsake.documents.signatures import ZIP_SIGNATURE
from keepsake.errors import DocumentError, InvalidInputError
from keepsake.exchange import notes
from keepsake.exchange.checking import checked
from keepsake.exchange.items import LeftOut, Portable, Problem, ProjectName, Read
from keepsake.exchange.limits import MAX_UNKNOWN_RECORDS, MAX_ZIP_DEPTH, MAX_ZIPS
from keepsake.exchange.portable import spans_projects
from keepsake.exchange.products import CLAUDE, format_of, wrapped_records
from keepsake.exchange.splitting import RawRecord, split_lines, split_values
from keepsake.exchange.transcripts import Transcript, transcript_of

_LINE_EXTENSIONS = (".ndjson", ".jsonl")
JSON_EXTENSIONS = (".json", *_LINE_EXTENSIONS)
NOTE_EXTENSIONS = (".md", ".markdown", ".txt")

_HEAD_BYTES = 64 * 1024
_BYTE_ORDER_MARK = "\ufeff".encode()
_JSON_START = re.compile(rb'\s*+(?:\{\s*+["}]|\[\s*+[\]{])')
# One object after another with no comma between them, which a single JSON value never has.
_JSON_LINES = re.compile(rb'\}[ \t\r]*+\n\s*+\{[ \t]*+"')
_OPENING_FENCE = re.compile(r"```\w*+(?=\n)")
_UNKNOWN = "It is not a memory or a conversation in a known format."
_SHORT_ID_LENGTH = 8

ExportSource: TypeAlias = IO[bytes] | FileTree
"""A seekable stream, or an export that was unzipped."""


@dataclass(frozen=True)
class Found:
    product: str
    item: Portable | None
    """None for a record that holds nothing to import."""
    spans_projects: bool = False
    """Set on the header of a whole profile's export."""
    omission: LeftOut | None = None


@dataclass(frozen=True)
class OtherFile:
    """A file beside the export's own, such as account details or an upload."""

    path: str


ReadResult: TypeAlias = Found | Problem | OtherFile


class NotAnExportError(DocumentError):
    def __init__(self) -> None:
        super().__init__(
            "unsupported",
            "This file holds no memories or conversations that Keepsake knows. Choose an export of "
            "Keepsake, ChatGPT, Claude, mem0, OpenMemory, Open WebUI or the MCP memory server, a "
            "transcript of Claude Code or Codex, or a MEMORY.md or USER.md.",
        )


def read_export(name: str, source: ExportSource, now: datetime) -> Iterator[ReadResult]:
    """A `DocumentError` says why the file as a whole is refused."""
    return ExportReader(now).read(name, source)


def may_hold_records(path: str) -> bool:
    return path.lower().endswith((".zip", *JSON_EXTENSIONS)) or notes.is_memory_file(path)


class ExportReader:
    """Reads one export. Its bounds hold across all of the zips inside it."""

    def __init__(self, now: datetime) -> None:
        self._now = now
        self._project_names: dict[str, str] = {}
        self._refusal: DocumentError | None = None
        self._size = self._unpacked = self._zips = self._done = 0
        self._outermost: IO[bytes] | None = None

    @property
    def progress(self) -> float:
        stream = self._outermost
        position = stream.tell() if stream and not stream.closed else 0
        return (self._done + position) / max(self._size, 1)

    def read(self, name: str, source: ExportSource) -> Iterator[ReadResult]:
        if isinstance(source, FileTree):
            self._size = sum(each.size for each in source.files if may_hold_records(each.path))
            findings = self._read_folder(source, depth=0)
        else:
            self._outermost, self._size = source, source.seek(0, io.SEEK_END)
            if not self._size:
                raise refusals.empty()
            findings = self._read_stream(name, source, self._size, depth=0)
        is_known, first_problem = False, None
        for finding in findings:
            if isinstance(finding, Found):
                is_known = True
            elif isinstance(finding, Problem) and finding.reason != _UNKNOWN:
                first_problem = first_problem or finding
            yield finding
        if not is_known:
            raise self._refusal or _unreadable(first_problem)

    def _read_stream(
        self, name: str, stream: IO[bytes], size: int, depth: int
    ) -> Iterator[ReadResult]:
        if not _head(stream, len(ZIP_SIGNATURE)).startswith(ZIP_SIGNATURE):
            return self._read_file(name, stream, size)
        self._zips += 1
        check_count(self._zips, MAX_ZIPS, "zips inside it")
        check_count(depth + 1, MAX_ZIP_DEPTH, "levels of zips")
        folder = folder_in_zip(name, stream)
        self._unpacked += sum(each.size for each in folder.files if may_hold_records(each.path))
        check_packing(self._unpacked, self._size, MAX_FILE_BYTES)
        return self._read_folder(folder, depth + 1)

    def _read_folder(self, folder: FileTree, depth: int) -> Iterator[ReadResult]:
        yield from (OtherFile(each.path) for each in folder.skipped)
        # The names of projects are needed before their memories.
        for file in sorted(folder.files, key=lambda each: not each.path.startswith("projects")):
            if not (file.size and may_hold_records(file.path)):
                yield OtherFile(file.path)
                continue
            try:
                yield from self._read_member(file, depth)
            except NotAnExportError:
                yield OtherFile(file.path)
            except DocumentError as error:
                self._refusal = self._refusal or error
                yield Problem(file.path, str(error))
            self._done += 0 if depth else file.size

    def _read_member(self, file: FolderFile, depth: int) -> Iterator[ReadResult]:
        """A file in which nothing is known is not reported line by line."""
        held: list[ReadResult] = []
        is_known = False
        with zip_errors_as_damage(), file.open() as stream:
            self._outermost = self._outermost if depth else stream
            for finding in self._read_stream(basename(file.path), stream, file.size, depth):
                is_known = is_known or isinstance(finding, Found)
                held.append(_within(file.path, finding))
                if is_known:
                    yield from held
                    held.clear()
        if not is_known:
            flaws = (each for each in held if isinstance(each, Problem) and each.reason != _UNKNOWN)
            yield next(flaws, OtherFile(file.path))

    def _read_file(self, name: str, stream: IO[bytes], size: int) -> Iterator[ReadResult]:
        has_known_name = "." not in name or name.lower().endswith(JSON_EXTENSIONS + NOTE_EXTENSIONS)
        if not (has_known_name or _JSON_START.match(_head(stream).removeprefix(_BYTE_ORDER_MARK))):
            raise NotAnExportError
        # A small file may have been re-saved in any encoding. A large one is read as UTF-8.
        if size <= MAX_FILE_BYTES:
            text = io.StringIO(decode_text(stream.read()), newline=None).read()
            stream = io.BytesIO(_unfenced(text).encode(errors="replace"))
        head = _head(stream)
        if head.startswith(_BYTE_ORDER_MARK):
            head = head[stream.seek(len(_BYTE_ORDER_MARK)) :]
        if _JSON_START.match(head) or name.lower().endswith(JSON_EXTENSIONS):
            return self._read_records(_split(name, head, stream))
        check_size(size)
        return self._read_notes(name, stream.read().decode())

    def _read_records(self, records: Iterable[RawRecord]) -> Iterator[ReadResult]:
        """A transcript opens with lines of no known kind, so those wait until one is known."""
        held: list[ReadResult] = []
        transcript: Transcript | None = None
        is_known = False
        for count, raw in enumerate(records, start=1):
            try:
                record = raw.parse()
            except InvalidInputError as error:
                found: Iterable[ReadResult] = [Problem(raw.where, str(error))]
            else:
                if not is_known and (transcript := transcript_of(record)):
                    held = [each for each in held if not _is_unknown(each)]
                found = self._read_record(record, raw.where, transcript)
            for finding in found:
                is_known = is_known or isinstance(finding, Found)
                held.append(finding)
                if is_known:
                    yield from held
                    held.clear()
            if not is_known and count >= MAX_UNKNOWN_RECORDS:
                break
        yield from held
        if transcript:
            yield from self._findings(transcript.product, transcript.finish(), "the transcript")

    def _read_record(
        self, record: object, where: str, transcript: Transcript | None
    ) -> Iterator[ReadResult]:
        if transcript and isinstance(record, dict):
            yield Found(transcript.product, None)
            try:
                transcript.add(record)
            except InvalidInputError as error:
                yield Problem(where, str(error))
            return
        wrapped = wrapped_records(record)
        if wrapped is None:
            yield from self._interpret(record, where)
        for number, inner in enumerate(wrapped or (), start=1):
            yield from self._interpret(inner, f"entry {number:,}")

    def _interpret(self, record: object, where: str) -> Iterator[ReadResult]:
        file_format = format_of(record)
        if file_format is None or not isinstance(record, dict):
            yield Problem(where, _UNKNOWN)
            return
        items = file_format.read(record)
        yield Found(file_format.product, None, spans_projects(record))
        try:
            yield from self._findings(file_format.product, items, where)
        except InvalidInputError as error:
            yield Problem(where, str(error))

    def _read_notes(self, name: str, text: str) -> Iterator[ReadResult]:
        for number, memory in enumerate(notes.read_notes(text, name), start=1):
            yield from self._findings(notes.product_of(name), [memory], f"entry {number:,}")

    def _findings(self, product: str, items: Iterable[Read], where: str) -> Iterator[ReadResult]:
        for item in items:
            if isinstance(item, ProjectName):
                is_taken = item.name.casefold() in map(str.casefold, self._project_names.values())
                suffix = f" {item.id[-_SHORT_ID_LENGTH:]}" if is_taken else ""
                self._project_names.setdefault(item.id, item.name and item.name + suffix)
            elif isinstance(item, LeftOut):
                yield Found(product, None, omission=item)
            else:
                try:
                    yield Found(product, checked(self._with_project_name(item, product), self._now))
                except InvalidInputError as error:
                    yield Problem(where, str(error))

    def _with_project_name(self, item: Portable, product: str) -> Portable:
        if product != CLAUDE or not item.project:
            return item
        # Claude's ids begin with a time, so their ends are what tells them apart.
        unnamed = f"Claude project {item.project[-_SHORT_ID_LENGTH:]}"
        return structs.replace(item, project=self._project_names.get(item.project) or unnamed)


def _is_unknown(finding: ReadResult) -> bool:
    return isinstance(finding, Problem) and finding.reason == _UNKNOWN


def _within(path: str, finding: ReadResult) -> ReadResult:
    if isinstance(finding, Problem):
        return Problem(f"{path}, {finding.where}", finding.reason)
    return OtherFile(f"{path}/{finding.path}") if isinstance(finding, OtherFile) else finding


def _unfenced(text: str) -> str:
    """An assistant that is asked for its memories answers in a code block."""
    opening = _OPENING_FENCE.match(text)
    return text[opening.end() :].rstrip().removesuffix("```") if opening else text


def _head(stream: IO[bytes], size: int = _HEAD_BYTES) -> bytes:
    stream.seek(0)
    head = stream.read(size)
    stream.seek(0)
    return head


def _split(name: str, head: bytes, stream: IO[bytes]) -> Iterator[RawRecord]:
    is_list = head.lstrip().startswith(b"[")
    is_spread = head.lstrip().partition(b"\n")[0].strip() == b"{"
    has_lines = _JSON_LINES.search(head) or name.lower().endswith(_LINE_EXTENSIONS)
    if has_lines and not is_list and not is_spread:
        return split_lines(stream)
    return split_values(stream, is_list=is_list)


def _unreadable(problem: Problem | None) -> DocumentError:
    if problem is None:
        return NotAnExportError()
    return DocumentError(
        "damaged", f"Nothing in this file can be read ({problem}) Export it again."
    )
