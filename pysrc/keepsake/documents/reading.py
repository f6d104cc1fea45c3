"""Reads a file of any supported format. No I/O happens here: the caller brings the bytes."""

import re
from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto

from keepsake.documents import limits, refusals
from keepsake.documents.blocks import BLOCK_SEPARATOR, Block
from keepsake.documents.limits import MAX_CHUNKS, MAX_FILE_BYTES, check_size
from keepsake.documents.signatures import (
    COMPOUND_FILE_SIGNATURE,
    PDF_SIGNATURE,
    RTF_SIGNATURE,
    ZIP_SIGNATURE,
)
from keepsake.documents.text import read_markdown, read_plain_text
from keepsake.model.validation import valid_file

__all__ = [
    "EXTENSIONS",
    "MAX_CHUNKS",
    "MAX_FILE_BYTES",
    "Block",
    "check_size",
    "read_blocks",
    "read_document",
    "required_package",
]

_PDF_PACKAGE = "pypdfium2"

_PLAIN_EXTENSIONS = (".txt", ".text")
_MARKDOWN_EXTENSIONS = (".md", ".markdown")
_OFFICE_EXTENSIONS = (".docx", ".docm", ".dotx", ".pptx", ".pptm", ".ppsx", ".xlsx", ".xlsm")
_LEGACY_EXTENSIONS = (".doc", ".ppt", ".xls")
EXTENSIONS = (*_PLAIN_EXTENSIONS, *_MARKDOWN_EXTENSIONS, ".pdf", *_OFFICE_EXTENSIONS)

_ENCRYPTED_STREAM_NAME = "EncryptedPackage".encode("utf-16-le")

# Terminal colours, control codes, soft hyphens, zero-width spaces and halves of surrogate pairs.
_INVISIBLE = re.compile(
    "\x1b\\[[0-9;]*m|[\0-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\ud800-\udfff\ufeff\ufffe\uffff]"
)


class _Format(Enum):
    PLAIN = auto()
    MARKDOWN = auto()
    PDF = auto()
    OFFICE = auto()


def required_package(name: str, data: bytes) -> str | None:
    """The package that the browser must install before it reads this file."""
    return _PDF_PACKAGE if _is_pdf(name, data) else None


def read_document(name: str, data: bytes) -> str:
    """Return a file's whole text, or raise a `DocumentError` that names the cause."""
    return BLOCK_SEPARATOR.join(block.text for block in read_blocks(*valid_file(name, data)))


def read_blocks(name: str, data: bytes) -> Iterator[Block]:
    """Read a file a little at a time. A `DocumentError` can come at any step."""
    check_size(len(data))
    characters = 0
    for count, block in enumerate(_read(_recognise(name, data), data), start=1):
        limits.check_count(count, limits.MAX_BLOCKS, "paragraphs and rows")
        text = _INVISIBLE.sub("", block.text).rstrip().lstrip("\n")
        if text:
            characters += len(text)
            limits.check_text_length(characters)
            yield block if text == block.text else replace(block, text=text)
    if not characters:
        raise refusals.no_text()


def _recognise(name: str, data: bytes) -> _Format:
    """Go by the content. The name only counts where the content has no signature."""
    if not data:
        raise refusals.empty()
    if data.startswith(COMPOUND_FILE_SIGNATURE):
        raise refusals.password() if _ENCRYPTED_STREAM_NAME in data else refusals.legacy_format()
    if data.startswith(RTF_SIGNATURE):
        raise refusals.unsupported()
    if data.startswith(ZIP_SIGNATURE):
        return _Format.OFFICE
    return _Format.PDF if _is_pdf(name, data) else _format_by_name(name.lower())


def _format_by_name(name: str) -> _Format:
    if name.endswith(_MARKDOWN_EXTENSIONS):
        return _Format.MARKDOWN
    if name.endswith(_PLAIN_EXTENSIONS) or "." not in name:
        return _Format.PLAIN
    if name.endswith(_OFFICE_EXTENSIONS):
        return _Format.OFFICE
    if name.endswith(_LEGACY_EXTENSIONS):
        raise refusals.legacy_format()
    raise refusals.damaged() if name.endswith(".pdf") else refusals.unsupported()


def _is_pdf(name: str, data: bytes) -> bool:
    # Viewers accept stray bytes before the signature, but a note may also just mention it.
    return data.startswith(PDF_SIGNATURE) or (
        name.lower().endswith(".pdf") and PDF_SIGNATURE in data
    )


def _read(file_format: _Format, data: bytes) -> Iterator[Block]:
    # The larger readers load on first use, to keep the page's start short.
    match file_format:
        case _Format.PLAIN:
            return read_plain_text(data)
        case _Format.MARKDOWN:
            return read_markdown(data)
        case _Format.PDF:
            from keepsake.documents.pdf import read_pdf

            return read_pdf(data)
        case _Format.OFFICE:
            from keepsake.documents.office.formats import read_office

            return read_office(data)
