"""Tells which pages of a PDF show their text as a picture, and draws them for recognition."""

import math
from collections.abc import Iterator
from contextlib import closing

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from keepsake.documents.blocks import PICTURE, Location, Omission, Scan
from keepsake.ports import MAX_PICTURE_PIXELS, PAGE_PIXELS, Pixels

_DOTS_PER_POINT = 300 / 72
# A scanner's stamp, a heading or a caption has fewer characters, and a typed page more.
_FEW_CHARACTERS = 300
# The share of a page that pictures must cover: with a few typed characters, and with many.
_SOME_OF_PAGE = 0.1
_MOST_OF_PAGE = 0.5


def page_pictures(
    page: pdfium.PdfPage, layer: pdfium.PdfTextPage, progress: float, location: Location
) -> Iterator[Scan | Omission]:
    """A scan of the page without its typed text, or else an omission for each picture."""
    characters = layer.count_chars()
    pictures = list(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    # With no typed text at all, letters may be drawn as outlines.
    is_drawn = not characters and raw.FPDFPage_CountObjects(page) > 0
    if not (is_drawn or (pictures and _is_scan(page, layer, pictures))):
        yield from [PICTURE] * len(pictures)
    elif any(math.prod(picture.get_px_size()) > MAX_PICTURE_PIXELS for picture in pictures):
        yield Omission("pictures that are too large to recognise", str(location))
    else:
        yield Scan(_drawn(page), progress, location)


def _is_scan(
    page: pdfium.PdfPage, layer: pdfium.PdfTextPage, pictures: list[pdfium.PdfImage]
) -> bool:
    boxes = [_box(picture) for picture in pictures]
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    share = covered / max(1, math.prod(page.get_size()))
    if share < _SOME_OF_PAGE or _was_recognised(page):
        return False
    if layer.count_chars() < _FEW_CHARACTERS:
        return True
    largest = max(boxes, key=lambda box: (box[2] - box[0]) * (box[3] - box[1]))
    return share > _MOST_OF_PAGE and len(layer.get_text_bounded(*largest)) < _FEW_CHARACTERS


def _box(picture: pdfium.PdfImage) -> tuple[float, float, float, float]:
    """Its bounds on the page. Those of a picture within a form are in the form's space."""
    box: tuple[float, float, float, float] = picture.get_bounds()
    form = picture.container
    while form is not None:
        box, form = form.get_matrix().on_rect(*box), form.container
    return box


def _was_recognised(page: pdfium.PdfPage) -> bool:
    """Whether a scanner has laid invisible, recognised text over the picture."""
    return any(
        raw.FPDFTextObj_GetTextRenderMode(text) == raw.FPDF_TEXTRENDERMODE_INVISIBLE
        for text in page.get_objects([raw.FPDF_PAGEOBJ_TEXT])
    )


def _drawn(page: pdfium.PdfPage) -> Pixels:
    for text in page.get_objects([raw.FPDF_PAGEOBJ_TEXT]):
        raw.FPDFPageObj_SetIsActive(text, False)
    width, height = (max(1, side) for side in page.get_size())
    scale = min(_DOTS_PER_POINT, math.sqrt(PAGE_PIXELS / (width * height)))
    drawing = page.render(scale, grayscale=True, draw_annots=False, may_draw_forms=False)
    with closing(drawing):
        pixels: Pixels = drawing.to_numpy().reshape(drawing.height, drawing.width).copy()
    return pixels
