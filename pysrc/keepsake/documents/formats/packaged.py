"""Tells apart the formats that are zips: Office's three, OpenDocument text and EPUB."""

from collections.abc import Iterator

from keepsake.documents import refusals
from keepsake.documents.blocks import Piece
from keepsake.documents.formats.docx import read_docx
from keepsake.documents.formats.epub import CONTAINER, read_epub
from keepsake.documents.formats.odt import read_odt
from keepsake.documents.formats.pptx import read_pptx
from keepsake.documents.formats.xlsx import read_xlsx
from keepsake.documents.office.package import Package

_OFFICE_READERS = {"document": read_docx, "presentation": read_pptx, "workbook": read_xlsx}


def read_packaged(data: bytes) -> Iterator[Piece]:
    package = Package(data)
    if container := package.part(CONTAINER):
        yield from read_epub(container)
    elif content := package.part("content.xml"):
        yield from read_odt(content)
    else:
        main = package.main_part()
        is_binary = main.name.endswith(".bin")
        reader = None if is_binary else _OFFICE_READERS.get(main.reader().root_tag())
        if reader is None:
            raise refusals.unsupported()
        yield from reader(main)
        yield from package.unread_links()
    yield from package.omissions
