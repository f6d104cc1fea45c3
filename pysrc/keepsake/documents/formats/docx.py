"""DOCX: the body in order, with each text box, note and comment after the paragraph it hangs on."""

from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from keepsake.documents import limits, refusals
from keepsake.documents.blocks import Block, Location, Omission, Outline, Paragraph, Piece
from keepsake.documents.formats.mail import read_mail
from keepsake.documents.formats.web_pages import read_web_page
from keepsake.documents.office.drawings import drawing_texts
from keepsake.documents.office.markup import attribute, number_in
from keepsake.documents.office.numbering import Numbering
from keepsake.documents.office.package import Package, Part
from keepsake.documents.office.tables import Row, repeated, table_lines
from keepsake.documents.office.word_runs import DRAWINGS, NOTE_REFERENCES, UNSEEN, Runs
from keepsake.documents.office.word_styles import Styles
from keepsake.documents.signatures import RTF_SIGNATURE, ZIP_SIGNATURE
from keepsake.documents.text import read_plain_text

# A longer paragraph in a heading style is body text that was formatted as one.
_MAX_HEADING_LENGTH = 300
_MIME_HEADER_BYTES = 2048


def read_docx(main: Part) -> Iterator[Block]:
    document = _WordFile(main)
    for text in document.running_texts("header"):
        yield Block(text, 0, Location(("header",)))
    outline = Outline()
    reader = main.reader()
    for paragraph in _Story(document, main).paragraphs(_counted(reader.children_of("body"))):
        yield outline.place(paragraph, reader.progress)
    for text in document.notes.values():
        yield Block(text, 1, Location(("notes",)))
    for text in document.running_texts("footer"):
        yield Block(text, 1, Location(("footer",)))


def _counted(elements: Iterable[Element]) -> Iterator[Element]:
    """Pass elements on, up to the limit. Empty paragraphs count too, as they take time to read."""
    for count, element in enumerate(elements, start=1):
        limits.check_count(count, limits.MAX_BLOCKS, "paragraphs and rows")
        yield element


class _WordFile:
    """What the body, the notes, the headers and the footers share."""

    def __init__(self, main: Part) -> None:
        self._main = main
        self._running: set[str] = set()
        self.styles = Styles(self._settings("styles"))
        self.numbering = Numbering(self._settings("numbering"))
        self.notes: dict[tuple[str, str], str] = {}
        """The notes and comments that no paragraph has cited yet, by kind and id."""
        for kind in NOTE_REFERENCES.values():
            for part in main.linked(f"{kind}s"):
                self._add_notes(kind, part)

    def running_texts(self, kind: str) -> Iterator[str]:
        """Each distinct line of the headers or footers, other than bare page numbers."""
        for part in self._main.linked(kind):
            for paragraph in _Story(self, part).paragraphs(part.xml()):
                if paragraph.text not in self._running and any(map(str.isalpha, paragraph.text)):
                    self._running.add(paragraph.text)
                    yield paragraph.text

    def _settings(self, kind: str) -> Element:
        return next((part.xml() for part in self._main.linked(kind)), Element(kind))

    def _add_notes(self, kind: str, part: Part) -> None:
        for note in part.reader().children_of(f"{kind}s"):
            is_separator = attribute(note, "type") not in ("", "normal")
            if not is_separator and (text := _Story(self, part).text(note)):
                self.notes[kind, attribute(note, "id")] = f"{kind.capitalize()}: {text}"


class _Story:
    """Reads the paragraphs and tables of one part."""

    def __init__(self, document: _WordFile, part: Part) -> None:
        self._document = document
        self._part = part

    def text(self, container: Element) -> str:
        return "\n".join(paragraph.text for paragraph in self.paragraphs(container))

    def paragraphs(self, elements: Iterable[Element]) -> Iterator[Paragraph]:
        for element in elements:
            if element.tag == "p":
                yield from self._paragraph(element)
            elif element.tag == "tbl":
                yield from map(Paragraph, table_lines(self._rows(element)))
            elif element.tag == "altChunk":
                if embedded := self._part.follow(element):
                    yield from _embedded_file(embedded)
            elif element.tag in ("r", "oMath", "oMathPara"):
                yield from self._paragraph(_in_paragraph(element))
            elif element.tag not in UNSEEN:
                yield from self.paragraphs(element)

    def _paragraph(self, element: Element) -> Iterator[Paragraph]:
        runs = Runs(element, self._document.styles)
        self._part.package.omissions += runs.omissions
        role = self._document.styles.role(element.find("pPr"))
        # An empty item takes a number too, unless it was deleted.
        is_item = role.list_id and (runs.text or element.find("pPr/rPr/del") is None)
        label = (
            self._document.numbering.next_label(role.list_id, role.list_depth) if is_item else ""
        )
        if runs.text:
            level = role.heading_level if len(runs.text) <= _MAX_HEADING_LENGTH else 0
            yield Paragraph(f"{label} {runs.text}".lstrip(), level)
        for anchored in runs.anchored:
            yield from map(Paragraph, filter(None, self._anchored(anchored)))

    def _anchored(self, element: Element) -> Iterable[str]:
        if element.tag in NOTE_REFERENCES:
            key = NOTE_REFERENCES[element.tag], attribute(element, "id")
            return [self._document.notes.pop(key, "")]
        if element.tag in DRAWINGS:
            return drawing_texts(element, self._part)
        if element.tag == "textpath":  # WordArt and watermarks.
            return [element.get("string", "")]
        return [self.text(element)]

    def _rows(self, table: Element) -> Iterator[Row]:
        above: Row = {}
        for row in _find(table, "tr"):
            if row.find("trPr/del") is None:
                above = self._cells(row, above)
                yield above

    def _cells(self, row: Element, above: Row) -> Row:
        cells: Row = {}
        column = number_in(row, "trPr/gridBefore")
        for cell in _find(row, "tc"):
            text = self.text(cell)
            merge = cell.find("tcPr/vMerge")
            if not text and merge is not None and attribute(merge) != "restart":
                text = repeated(above.get(column, ""))
            if text:
                cells[column] = text
            column += max(1, number_in(cell, "tcPr/gridSpan"))
        return cells


def _find(parent: Element, tag: str) -> Iterator[Element]:
    """Rows or cells, which content controls and custom XML can wrap."""
    for child in parent:
        if child.tag == tag:
            yield child
        elif child.tag not in UNSEEN:
            yield from _find(child, tag)


def _in_paragraph(stray: Element) -> Element:
    paragraph = Element("p")
    paragraph.append(stray)
    return paragraph


def _embedded_file(part: Part) -> Iterator[Paragraph]:
    """A file that Word merges into the document when it opens it."""
    data = part.load()
    limits.check_unpacked_size(len(data), limits.MAX_FILE_BYTES)
    pieces: Iterator[Piece]
    if data.startswith(ZIP_SIGNATURE):
        if part.package is not part.package.outermost:
            raise refusals.too_large("it nests documents within embedded documents")
        pieces = read_docx(Package(data, part.package).main_part())
    elif data.startswith(RTF_SIGNATURE):
        raise refusals.unconverted_content()
    elif part.name.endswith(".txt"):
        pieces = read_plain_text(data)
    elif b"mime-version:" in data[:_MIME_HEADER_BYTES].lower():
        pieces = read_mail(data, lambda name, _: iter([Omission("attachments", name)]))
    else:
        pieces = read_web_page(data, outline=Outline())
    for piece in pieces:
        if isinstance(piece, Omission):
            part.package.omissions.append(piece)
        elif isinstance(piece, Block):
            yield Paragraph(piece.text, len(piece.location.path) if piece.is_heading else 0)
