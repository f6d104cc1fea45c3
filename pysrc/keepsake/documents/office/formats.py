"""Tells the three Office formats apart by their main part."""

from collections.abc import Iterator

from keepsake.documents import refusals
from keepsake.documents.blocks import Block
from keepsake.documents.office.docx import read_docx
from keepsake.documents.office.package import Package
from keepsake.documents.office.pptx import read_pptx
from keepsake.documents.office.xlsx import read_xlsx

_READERS = {"document": read_docx, "presentation": read_pptx, "workbook": read_xlsx}


def read_office(data: bytes) -> Iterator[Block]:
    main = Package(data).main_part()
    reader = None if main.name.endswith(".bin") else _READERS.get(main.reader().root_tag())
    if reader is None:
        raise refusals.unsupported()
    return reader(main)
