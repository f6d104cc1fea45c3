"""Tells an export from a document, and an export's folder or zip from one of documents."""

import re
from datetime import UTC, datetime
from itertools import islice
from typing import IO

from keepsake.documents.folders import FileTree, FolderFile
from keepsake.errors import DocumentError
from keepsake.exchange import notes
from keepsake.exchange.products import KEEPSAKE
from keepsake.exchange.reading import (
    JSON_EXTENSIONS,
    NOTE_EXTENSIONS,
    Found,
    NotAnExportError,
    may_hold_records,
    read_export,
)

UNREADABLE_EXPORT = "an export that is refused"

_MAIN_FILE = re.compile(r"(?i)(?:[^/]*/)?(?:conversations|memories)[^/]*")
_MOST_FILES_TRIED = 20
_OPENING_BYTES = 1024
# Dates are not looked at here.
_ANY_TIME = datetime(2000, 1, 1, tzinfo=UTC)


def product_of_file(name: str, stream: IO[bytes], *, offered_as_export: bool = False) -> str | None:
    """The product that exported a file which is no zip. None if it is a document."""
    lowered = name.lower()
    if notes.is_memory_file(name):
        return notes.product_of(name)
    stream.seek(0)
    if lowered.endswith(".md") and notes.is_our_export(stream.read(_OPENING_BYTES)):
        return KEEPSAKE
    is_text = "." not in name or lowered.endswith(NOTE_EXTENSIONS)
    if not (lowered.endswith(JSON_EXTENSIONS) or offered_as_export):
        return None
    try:
        return _first_product(name, stream)
    except NotAnExportError:
        is_meant = offered_as_export and (is_text or lowered.endswith(JSON_EXTENSIONS))
        return UNREADABLE_EXPORT if is_meant else None
    except DocumentError as error:
        # Settings files with comments and logs that are cut short are no valid JSON either.
        is_document = error.cause == "damaged" and not _MAIN_FILE.fullmatch(name)
        return None if is_document and not offered_as_export else UNREADABLE_EXPORT


def product_of_folder(folder: FileTree, *, offered_as_export: bool = False) -> str | None:
    """A repository or a vault of notes may hold a stray export, and is still no export."""
    candidates = [each for each in folder.files if may_hold_records(each.path)]
    records = [each for each in candidates if not notes.is_memory_file(each.path)]
    others = len(folder.files) - len(candidates)
    is_mostly_records = not others or (
        2 * sum(each.size for each in records) > folder.size
        and others < max(3 * len(records), _MOST_FILES_TRIED)
    )
    main = [each for each in records if _MAIN_FILE.fullmatch(each.path)]
    tried = [*main, *candidates] if is_mostly_records or offered_as_export else main
    products = map(_product_of_member, islice(tried, _MOST_FILES_TRIED))
    found = next(filter(None, products), None)
    # Then the import says what is wrong with it.
    is_meant = candidates and not others and (main or offered_as_export)
    return found or (UNREADABLE_EXPORT if is_meant else None)


def _product_of_member(file: FolderFile) -> str | None:
    try:
        return _first_product(file.path, FileTree("", [file]))
    except DocumentError:
        return None


def _first_product(name: str, source: IO[bytes] | FileTree) -> str:
    findings = read_export(name, source, _ANY_TIME)
    return next(each.product for each in findings if isinstance(each, Found))
