"""Image files, as scans. A TIFF gives one for each of its pages."""

import struct
from collections.abc import Iterator

from keepsake.documents import limits, refusals
from keepsake.documents.blocks import Location, Omission, Piece, Scan
from keepsake.documents.signatures import TIFF_SIGNATURES

_TIFF_ENTRY_BYTES = 12


def read_picture(data: bytes) -> Iterator[Piece]:
    if not data.startswith(TIFF_SIGNATURES):
        yield Scan(data, 1, Location())
        return
    order = "<" if data.startswith(b"II") else ">"
    pages, is_whole = _tiff_pages(data, order)
    if not pages:
        raise refusals.damaged()
    for number, (start, end) in enumerate(pages.items(), start=1):
        # The hosts decode a file's first page, so each is made the first and only one in turn.
        page = data[:4] + struct.pack(f"{order}I", start) + data[8:end] + bytes(4) + data[end + 4 :]
        location = Location(unit="page", number=number) if len(pages) > 1 else Location()
        yield Scan(page, number / len(pages), location)
    if not is_whole:
        yield Omission("pages of a file that is cut short", f"those after {len(pages)}")


def _tiff_pages(data: bytes, order: str) -> tuple[dict[int, int], bool]:
    """Where each page's directory starts, and where it links to the next (TIFF 6.0, section 2)."""
    pages: dict[int, int] = {}
    link = 4
    try:
        while (start := struct.unpack_from(f"{order}I", data, link)[0]) and start not in pages:
            (entries,) = struct.unpack_from(f"{order}H", data, start)
            link = pages[start] = start + 2 + entries * _TIFF_ENTRY_BYTES
            limits.check_count(len(pages), limits.MAX_SCANS, "scanned pages")
    except struct.error:
        return pages, False
    return pages, True
