"""Builds small documents in memory."""

import textwrap
import zlib

PDF_LINE_CHARACTERS = 95
PDF_LINES_PER_PAGE = 54


def make_pdf(pages: list[str]) -> bytes:
    """One page per string, in Western European letters. Long lines wrap."""
    return make_drawn_pdf([_draw_lines(page) for page in pages])


def make_drawn_pdf(drawings, page_entries="", catalog_entries="", extra_objects=()) -> bytes:
    """One page per content stream. `extra_objects` are numbered from 4."""
    first_page = 4 + len(extra_objects)
    kids = " ".join(f"{first_page + 2 * index} 0 R" for index in range(len(drawings)))
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {catalog_entries} >>".encode(),
        f"<< /Type /Pages /Kids [{kids}] /Count {len(drawings)} >>".encode(),
        b"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
        *extra_objects,
    ]
    for drawing in drawings:
        page = (
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] {page_entries} "
            f"/Resources << /Font << /F1 3 0 R >> >> /Contents {len(objects) + 2} 0 R >>"
        )
        objects += [page.encode(), pdf_stream(drawing)]
    return _pdf_file(objects)


def pdf_stream(content: bytes) -> bytes:
    packed = zlib.compress(content, 1)
    return b"<< /Length %d /Filter /FlateDecode >>\nstream\n%s\nendstream" % (len(packed), packed)


def draw_text(text: str, x=72, y=700, size=10) -> bytes:
    literal = text.replace("\\", "\\\\").replace("(", "\\(").replace(")", "\\)")
    return f"BT /F1 {size:.3f} Tf {x} {y:.3f} Td ({literal}) Tj ET\n".encode("cp1252")


def _draw_lines(page: str) -> bytes:
    lines = [
        line
        for paragraph in page.splitlines()
        for line in textwrap.wrap(paragraph, PDF_LINE_CHARACTERS, break_on_hyphens=False)
    ]
    scale = PDF_LINES_PER_PAGE / max(len(lines), PDF_LINES_PER_PAGE)
    return b"".join(
        draw_text(line, y=710 - 12 * scale * index, size=10 * scale)
        for index, line in enumerate(lines)
    )


def _pdf_file(objects: list[bytes]) -> bytes:
    body = bytearray(b"%PDF-1.7\n")
    table = b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, content in enumerate(objects, start=1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    trailer = b"trailer\n<< /Size %d /Root 1 0 R >>\n" % (len(objects) + 1)
    return bytes(body) + table + trailer + b"startxref\n%d\n%%%%EOF\n" % len(body)
