"""Pictures of text, and the files in which scanners and phones save them."""

import io

import pypdfium2 as pdfium
from PIL import Image

from tests.support.documents import make_pdf

DOTS_PER_INCH = 200


def printed(pdf: bytes, height: int = 400) -> Image.Image:
    """The top of a PDF's first page."""
    page = pdfium.PdfDocument(pdf)[0].render(DOTS_PER_INCH / 72, grayscale=True).to_pil()
    return page.crop((0, 0, page.width, height))


def picture_of(text: str) -> Image.Image:
    return printed(make_pdf([text]))


def saved(pages: list[Image.Image], kind: str, **options: object) -> bytes:
    file = io.BytesIO()
    more = {"save_all": True, "append_images": pages[1:]} if len(pages) > 1 else {}
    pages[0].save(file, kind, **more, **options)
    return file.getvalue()


def scanned_pdf(pages: list[str], cover: str = "") -> bytes:
    """Pages that are only pictures, after a typed cover if there is one."""
    document = pdfium.PdfDocument(saved([*map(picture_of, pages)], "PDF", resolution=DOTS_PER_INCH))
    if cover:
        document.import_pages(pdfium.PdfDocument(make_pdf([cover])), index=0)
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()
