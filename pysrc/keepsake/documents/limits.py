"""The bounds on a document. Those past the first four stop files built to exhaust a reader."""

from dataclasses import dataclass

from keepsake.documents import refusals
from keepsake.errors import DocumentError

MEBIBYTE = 1024 * 1024

MAX_FILE_BYTES = 10 * MEBIBYTE
MAX_CHUNKS = 500
MAX_DOCUMENTS = 50
MAX_CHUNK_CHARACTERS = 2_000

# Twenty times what fits into the chunks, and twice the longest plain text file.
MAX_TEXT_CHARACTERS = 20_000_000
MAX_BLOCKS = 250_000
# Office XML packs about tenfold.
MAX_UNPACKED_BYTES = 100 * MEBIBYTE
MAX_PARTS = 10_000
# A text box in a table in a table is about 30 deep.
MAX_XML_DEPTH = 128
MAX_XML_TAGS = 4_000_000
# Tags and attributes held at one time. Each costs up to 190 bytes.
MAX_XML_NODES_HELD = 1_000_000
# The chunks hold about 150,000 short cells.
MAX_CELLS = 500_000
MAX_PDF_PAGES = 10_000
# Recognising a page takes a few seconds, and the first may wait for the engine's download.
MAX_SCANS = 2_000
MAX_SCAN_SECONDS = 300
# PDFium needs up to twenty times the size of a page's drawing commands. A page of text has 20 KB.
MAX_PDF_STREAM_BYTES = 12 * MEBIBYTE


@dataclass(frozen=True)
class DocumentLimits:
    """The three that an organization can raise."""

    file_bytes: int
    chunks: int
    documents: int

    def __str__(self) -> str:
        return (
            f"{self.documents:,} documents, each of up to {self.file_bytes // MEBIBYTE} MiB "
            f"and {self.chunks:,} passages"
        )


DEFAULT_LIMITS = DocumentLimits(MAX_FILE_BYTES, MAX_CHUNKS, MAX_DOCUMENTS)
RAISED_LIMITS = DocumentLimits(10 * MAX_FILE_BYTES, 10 * MAX_CHUNKS, 10 * MAX_DOCUMENTS)


class NoRoomError(DocumentError):
    """A file is past a limit, and would fit if its organization's limits were raised."""


def past_limit(refusal: DocumentError, *, fits_if_raised: bool) -> DocumentError:
    return NoRoomError(refusal.cause, str(refusal)) if fits_if_raised else refusal


def check_size(size: int, limit: int = MAX_FILE_BYTES) -> None:
    """Refuse a file by its size alone, before it is loaded."""
    if size > limit:
        refusal = refusals.too_large(
            f"it has {size:,} bytes, and the limit is {limit // MEBIBYTE} MiB ({limit:,} bytes)"
        )
        raise past_limit(refusal, fits_if_raised=size <= RAISED_LIMITS.file_bytes)


def check_unpacked_size(size: int, limit: int = MAX_UNPACKED_BYTES) -> None:
    if size > limit:
        raise refusals.too_large(f"it unpacks to more than {limit // MEBIBYTE} MiB")


def check_count(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise refusals.too_large(f"it has more than {limit:,} {things}")


def check_text_length(characters: int) -> None:
    check_count(characters, MAX_TEXT_CHARACTERS, "characters")
