"""The bounds on a document. Those past the first three stop files built to exhaust a reader."""

from keepsake.documents import refusals

MEBIBYTE = 1024 * 1024

MAX_FILE_BYTES = 10 * MEBIBYTE
MAX_CHUNKS = 500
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
# PDFium needs up to twenty times the size of a page's drawing commands. A page of text has 20 KB.
MAX_PDF_STREAM_BYTES = 12 * MEBIBYTE


def check_size(size: int) -> None:
    """Refuse a file by its size alone, before it is loaded."""
    if size > MAX_FILE_BYTES:
        raise refusals.too_large(
            f"it has {size:,} bytes, and the limit is {MAX_FILE_BYTES // MEBIBYTE} MiB "
            f"({MAX_FILE_BYTES:,} bytes)"
        )


def check_unpacked_size(size: int, limit: int = MAX_UNPACKED_BYTES) -> None:
    if size > limit:
        raise refusals.too_large(f"it unpacks to more than {limit // MEBIBYTE} MiB")


def check_count(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise refusals.too_large(f"it has more than {limit:,} {things}")


def check_text_length(characters: int) -> None:
    check_count(characters, MAX_TEXT_CHARACTERS, "characters")
