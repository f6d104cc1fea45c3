"""Chooses a file's reader by its content. The name only counts where there is no signature."""

import re
from collections.abc import Iterator
from functools import partial

from keepsake.documents import refusals
from keepsake.documents.blocks import Piece, Requirement
from keepsake.documents.decoding import decode_text
from keepsake.documents.signatures import (
    COMPOUND_FILE_SIGNATURE,
    PDF_SIGNATURE,
    PICTURE_SIGNATURE,
    RTF_SIGNATURE,
    ZIP_SIGNATURE,
)
from keepsake.documents.text import plain_blocks, read_markdown
from keepsake.errors import DocumentError

READERS_PACKAGE = "keepsake.documents.formats"
"""The page fetches it, with the Office readers, for the first file that is not plain text."""
_PDF_PACKAGE = "pypdfium2"

_PLAIN = ("", "txt", "text")
_MARKDOWN = ("md", "markdown")
_WEB_PAGES = ("html", "htm", "xhtml", "shtml")
_TABLES = ("csv", "tsv", "tab", "psv")
_MAIL = ("eml", "mht", "mhtml", "mbox")
_LEGACY = ("doc", "ppt", "xls")
_WITH_SIGNATURE = (
    *("pdf", "docx", "docm", "dotx", "pptx", "pptm", "ppsx", "xlsx", "xlsm", "odt", "epub"),
    *("png", "jpg", "jpeg", "gif", "webp", "bmp", "tif", "tiff"),
)

_ENCRYPTED_STREAM_NAME = "EncryptedPackage".encode("utf-16-le")
_WEB_PAGE_START = re.compile(rb"\W{0,99}<(?:!doctype html|html)\b", re.IGNORECASE)
_MAIL_START = re.compile(rb"(?:[\w-]++:.*+\n|[ \t].*+\n){0,200}?(?i:mime-version|message-id):")
# A message may attach a message that attaches a file.
_MAX_ATTACHMENT_DEPTH = 2


def read_pieces(name: str, data: bytes, depth: int = 0) -> Iterator[Piece]:
    """Read a file a little at a time. A `DocumentError` can come at any step."""
    kind = _kind(name, data)
    if kind in _MARKDOWN:
        yield from read_markdown(data)
    elif kind in ("pdf", "zip", "picture", *_WEB_PAGES, *_TABLES, *_MAIL):
        yield Requirement(READERS_PACKAGE)
        if kind == "pdf":
            yield Requirement(_PDF_PACKAGE)
        yield from _read_structured(kind, data, depth)
    else:
        yield from plain_blocks(_any_text(kind, data))


def _kind(name: str, data: bytes) -> str:
    """What the signature says, or else the extension."""
    extension = name.lower().rpartition(".")[2] if "." in name else ""
    _refuse_by_signature(data)
    if data.startswith(ZIP_SIGNATURE):
        return "zip"
    # Viewers accept stray bytes before the signature, but a note may also just mention it.
    if data.startswith(PDF_SIGNATURE) or (extension == "pdf" and PDF_SIGNATURE in data):
        return "pdf"
    if PICTURE_SIGNATURE.match(data) and (b"\0" in data or extension in _WITH_SIGNATURE):
        return "picture"
    if extension in _LEGACY:
        raise refusals.legacy_format()
    if extension in _WITH_SIGNATURE:
        raise refusals.damaged()
    if not extension and _WEB_PAGE_START.match(data):
        return "html"
    if not extension and _MAIL_START.match(data):
        return "eml"
    return "" if extension in ("zip", "picture") else extension


def _refuse_by_signature(data: bytes) -> None:
    if not data:
        raise refusals.empty()
    if data.startswith(COMPOUND_FILE_SIGNATURE):
        raise refusals.password() if _ENCRYPTED_STREAM_NAME in data else refusals.legacy_format()
    if data.startswith(RTF_SIGNATURE):
        raise refusals.unsupported()


def _any_text(extension: str, data: bytes) -> str:
    try:
        return decode_text(data)
    except DocumentError as refusal:
        is_binary = refusal.cause == "damaged" or b"\0" in data
        raise refusals.unsupported() if is_binary and extension not in _PLAIN else refusal from None


def _read_structured(kind: str, data: bytes, depth: int) -> Iterator[Piece]:
    # These load on first use, to keep the page's start short.
    if kind == "pdf":
        from keepsake.documents.formats.pdf import read_pdf

        return read_pdf(data)
    from keepsake.documents.formats import delimited, mail, packaged, pictures, web_pages

    if kind == "zip":
        return packaged.read_packaged(data)
    if kind == "picture":
        return pictures.read_picture(data)
    if kind in _WEB_PAGES:
        return web_pages.read_web_page(data)
    if kind in _TABLES:
        return delimited.read_delimited(data)
    read = mail.read_mailbox if kind == "mbox" else mail.read_mail
    return read(data, partial(_read_attachment, depth=depth + 1))


def _read_attachment(name: str, data: bytes, depth: int) -> Iterator[Piece]:
    if depth > _MAX_ATTACHMENT_DEPTH:
        raise refusals.too_large("it nests attachments too deeply")
    return read_pieces(name, data, depth)
