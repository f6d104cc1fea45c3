"""PDF, a page at a time, in the reading order that PDFium finds."""

import ctypes
import math
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from statistics import mode

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from keepsake.documents import limits, refusals
from keepsake.documents.blocks import (
    BLOCK_SEPARATOR,
    LINK_ADDRESS,
    Block,
    Location,
    Omission,
    Piece,
)
from keepsake.documents.formats.pdf_baselines import with_baselines
from keepsake.documents.formats.pdf_scans import page_pictures
from keepsake.documents.formats.printed_tables import PrintedLine, Span, Tables
from keepsake.documents.formats.typesetting import rejoin_across_pages, undo_typesetting

# The share of a page's height, at the top and at the bottom, where running lines stand.
_MARGIN = 0.08
_ANGLE_SAMPLES = 5
_STREAM_START = re.compile(rb"stream\r?\n(?=[\x08\x18\x28\x38\x48\x58\x68\x78])")
_NEVER_INFLATED = re.compile(rb"/Subtype\s*/Image|/Type\s*/EmbeddedFile")
_FONT = re.compile(rb"/Length1|/Type1C|/CIDFontType0C|/OpenType")
_STREAM_DICTIONARY_BYTES = 1024
_INFLATE_STEP_BYTES = 4096
_WORD = re.compile(r"\S+")
_ALEF_LAM = re.compile("[آأإا]ل")
_SILENT_ANNOTATIONS = {raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP}
_UNCHECKED = "Off"


def read_pdf(data: bytes) -> Iterator[Piece]:
    _check_streams(data)
    try:
        with closing(pdfium.PdfDocument(data)) as document:
            yield from rejoin_across_pages(_pages(document))
            yield from _unread_parts(document)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise refusals.password() from None
        raise refusals.damaged() from None


def _check_streams(data: bytes) -> None:
    """Measure what PDFium would inflate, since it takes no bound."""
    total = position = 0
    while match := _STREAM_START.search(data, position):
        before = data[max(position, match.start() - _STREAM_DICTIONARY_BYTES) : match.start()]
        position = match.end()
        dictionary = before.rpartition(b" obj")[2]
        if not _NEVER_INFLATED.search(dictionary):
            is_font = _FONT.search(dictionary)
            limit = limits.MAX_UNPACKED_BYTES if is_font else limits.MAX_PDF_STREAM_BYTES
            total += _inflated_size(memoryview(data)[position:], limit)
            limits.check_unpacked_size(total)


def _inflated_size(stream: memoryview, limit: int) -> int:
    inflater = zlib.decompressobj()
    size = 0
    for start in range(0, len(stream), _INFLATE_STEP_BYTES):
        try:
            size += len(inflater.decompress(stream[start : start + _INFLATE_STEP_BYTES]))
        except zlib.error:
            break
        limits.check_unpacked_size(size, limit)
        if inflater.eof:
            break
    # Input that yields nothing has taken time too.
    return max(size, start)


def _pages(document: pdfium.PdfDocument) -> Iterator[Piece]:
    count = len(document)
    limits.check_count(count, limits.MAX_PDF_PAGES, "pages")
    document.init_forms()
    running_lines: set[str] = set()
    tables = Tables()
    for number in range(1, count + 1):
        place = number / count, Location(unit="page", number=number)
        with closing(document[number - 1]) as page, closing(_upright_text_layer(page)) as layer:
            stretches = list(tables.split(_lines(page, layer, running_lines)))
            notes = BLOCK_SEPARATOR.join(filter(None, dict.fromkeys(_annotations(page))))
            pictures = list(page_pictures(page, layer, *place))
            links = [LINK_ADDRESS] * _count_web_links(page)
        yield from (*pictures, *links)
        for stretch in stretches:
            if text := undo_typesetting("\n".join(stretch.lines)):
                yield Block(text, *place, column_names=undo_typesetting(stretch.column_names))
        if notes:
            yield Block(notes, *place)


def _unread_parts(document: pdfium.PdfDocument) -> Iterator[Omission]:
    for index in range(document.count_attachments()):
        yield Omission("attachments", document.get_attachment(index).get_name())
    if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
        yield Omission("forms in Adobe's XFA format")


def _lines(
    page: pdfium.PdfPage, layer: pdfium.PdfTextPage, running_lines: set[str]
) -> list[PrintedLine]:
    """Read a page, without the headers and footers that earlier pages added to `running_lines`."""
    in_margins = _margin_lines(page, layer)
    repeated = in_margins & running_lines
    running_lines |= in_margins
    lines, offset = [], 0
    for line in _restore_lam_alef(layer.get_text_range(), layer).splitlines(keepends=True):
        if (text := line.strip()) in repeated:
            repeated.remove(text)
        elif text:
            written = with_baselines(layer, line, offset).strip()
            measure = partial(_words, layer, line, offset)
            lines.append(PrintedLine(written, text in in_margins, measure))
        offset += len(line)
    return lines


def _words(layer: pdfium.PdfTextPage, line: str, offset: int) -> Iterator[Span]:
    """Where the words of a line stand. `offset` is the line's in the page's text."""
    rotation, handle = layer.page.get_rotation(), layer.raw
    index = raw.FPDFText_GetCharIndexFromTextIndex(handle, offset)
    first, last = raw.FS_RECTF(), raw.FS_RECTF()
    for word in _WORD.finditer(line):
        raw.FPDFText_GetLooseCharBox(handle, index + word.start(), first)
        raw.FPDFText_GetLooseCharBox(handle, index + word.end() - 1, last)
        if rotation in (0, 180):
            edges = (first.left, first.right, last.left, last.right)
            height = first.top - first.bottom
        else:
            edges = (first.bottom, first.top, last.bottom, last.top)
            height = first.right - first.left
        low, high = min(edges), max(edges)
        yield Span(low, high, height) if rotation < 180 else Span(-high, -low, height)


def _upright_text_layer(page: pdfium.PdfPage) -> pdfium.PdfTextPage:
    """PDFium orders a line as it is displayed, so turn the page to make its text upright."""
    layer = page.get_textpage()
    count = layer.count_chars()
    rotations = [
        -round(math.degrees(raw.FPDFText_GetCharAngle(layer, index)) / 90) * 90 % 360
        for index in range(0, count, count // _ANGLE_SAMPLES + 1)
        if not raw.FPDFText_IsGenerated(layer, index)
    ]
    if rotations and mode(rotations) != page.get_rotation():
        layer.close()
        page.set_rotation(mode(rotations))
        return page.get_textpage()
    return layer


def _margin_lines(page: pdfium.PdfPage, layer: pdfium.PdfTextPage) -> set[str]:
    _, bottom, _, top = page.get_bbox()
    margin = (top - bottom) * _MARGIN
    header = layer.get_text_bounded(bottom=top - margin)
    footer = layer.get_text_bounded(top=bottom + margin)
    return {line.strip() for line in f"{header}\n{footer}".splitlines()}


def _restore_lam_alef(text: str, layer: pdfium.PdfTextPage) -> str:
    """PDFium turns right-to-left text round letter by letter, even inside this Arabic ligature.

    The ligature's two letters share one box, which tells them from the article "al".
    """

    def restore(pair: re.Match[str]) -> str:
        index = raw.FPDFText_GetCharIndexFromTextIndex(layer, pair.start())
        if not 0 <= index < layer.count_chars() - 1:
            return pair[0]
        is_one_glyph = layer.get_charbox(index) == layer.get_charbox(index + 1)
        return pair[0][::-1] if is_one_glyph else pair[0]

    return _ALEF_LAM.sub(restore, text)


def _annotations(page: pdfium.PdfPage) -> Iterator[str]:
    """Notes, typed-on text and filled-in form fields, which are no part of the text layer."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        is_hidden = raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN
        if is_hidden or kind in _SILENT_ANNOTATIONS:
            text = ""
        elif kind == raw.FPDF_ANNOT_WIDGET:
            text = _form_field(page.formenv, annotation)
        else:
            text = _string(partial(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"))
        raw.FPDFPage_CloseAnnot(annotation)
        yield "\n".join(text.splitlines())


def _count_web_links(page: pdfium.PdfPage) -> int:
    position, link, count = ctypes.c_int(0), raw.FPDF_LINK(), 0
    while raw.FPDFLink_Enumerate(page, position, link):
        count += raw.FPDFAction_GetType(raw.FPDFLink_GetAction(link)) == raw.PDFACTION_URI
    return count


def _form_field(form: pdfium.PdfFormEnv | None, widget: object) -> str:
    value = _string(partial(raw.FPDFAnnot_GetFormFieldValue, form, widget))
    if value in ("", _UNCHECKED):
        return ""
    label = _string(partial(raw.FPDFAnnot_GetFormFieldAlternateName, form, widget))
    label = label or _string(partial(raw.FPDFAnnot_GetFormFieldName, form, widget))
    return f"{label}: {value}" if label else value


def _string(fill: Callable[[object, int], int]) -> str:
    """Call one of PDFium's functions that give a length first, and then fill a UTF-16 buffer."""
    size = fill(None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    fill(buffer, size)
    return bytes(buffer).decode("utf-16-le", "ignore").rstrip("\0")
