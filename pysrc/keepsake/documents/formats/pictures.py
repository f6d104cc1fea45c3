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
    for number, offset in enumerate(pages, start=1):
        # The page's decoder reads only the first page, so each is made the first in turn.
        page = data[:4] + struct.pack(f"{order}I", offset) + data[8:]
        location = Location(unit="page", number=number) if len(pages) > 1 else Location()
        yield Scan(page, number / len(pages), location)
    if not is_whole:
        yield Omission("pages of a file that is cut short", f"those after {len(pages)}")


def _tiff_pages(data: bytes, order: str) -> tuple[list[int], bool]:
    """Each page's directory ends with the offset of the next (TIFF 6.0, section 2)."""
    pages: list[int] = []
    try:
        (offset,) = struct.unpack_from(f"{order}I", data, 4)
        while offset and offset not in pages:
            (entries,) = struct.unpack_from(f"{order}H", data, offset)
            pages.append(offset)
            limits.check_count(len(pages), limits.MAX_SCANS, "scanned pages")
            (offset,) = struct.unpack_from(
                f"{order}I", data, offset + 2 + entries * _TIFF_ENTRY_BYTES
            )
    except struct.error:
        return pages, False
    return pages, True
