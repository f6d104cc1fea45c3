"""HTML: what a visitor reads on the page, without its navigation."""

import re
from collections.abc import Iterator
from itertools import islice, zip_longest
from xml.etree.ElementTree import Element

from keepsake.documents import limits
from keepsake.documents.baselines import Baseline, Run, join_runs
from keepsake.documents.blocks import (
    EMBEDDED_OBJECT,
    HIDDEN_TEXT,
    LINK_ADDRESS,
    PICTURE,
    Block,
    Omission,
    Outline,
    Paragraph,
    Piece,
    hides_address,
)
from keepsake.documents.decoding import decode_text
from keepsake.documents.formats.html_tree import BLOCKS, CELLS, HEADINGS, HtmlTree
from keepsake.documents.office.markup import whole_number
from keepsake.documents.office.numbering import BULLET
from keepsake.documents.office.tables import CELL_SEPARATOR, Row, repeated, table_lines

_CHARSET = re.compile(
    rb"""<(?:meta|\?xml)[^>]{1,200}?(?:charset|encoding)\s*=\s*["']?([\w:.-]+)""", re.IGNORECASE
)
_HEAD_BYTES = 4096
_NAVIGATION = Omission("navigation menus")
_UNCLOSED = Omission("text after a tag or comment that is never closed")
_NO_CONTENT = frozenset(
    {"script", "style", "template", "title", "desc", "xml", "rt", "rp", "datalist", "annotation"}
)
_EMBEDDED = frozenset({"iframe", "frame", "object", "embed", "video", "audio", "canvas"})
_NAVIGATION_ROLES = frozenset({"navigation", "search", "menu", "menubar"})
_MENU_NAME = re.compile(r"nav|menu|dropdown|breadcrumb", re.IGNORECASE)
_MAX_MENU_TAGS = 2_000
_LINKED_SHARE_OF_MENU = 0.8
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_SHIFTING_STYLE = re.compile(r"vertical-align\s*:\s*(sup|sub)", re.IGNORECASE)
_BASELINES = {"sup": Baseline.RAISED, "sub": Baseline.LOWERED}
# How MathML sets an element's children after the first.
_FORMULAS = {"msup": "^", "msub": "_", "msubsup": "_^", "mfrac": "/"}
# Each is drawn in a box of its own, so its digits must not join those beside it.
_BOXES = frozenset({"button", "select", "textarea", "text", "mtd"})
_SPACE = re.compile(r"\s+")
_PARSED = 0.8
"""The share of the work that parsing takes."""


def read_web_page(
    data: bytes, charset: str = "", outline: Outline | None = None
) -> Iterator[Piece]:
    """A chapter goes on in its book's `outline`, and does not repeat the book's title."""
    declared = _CHARSET.search(data, 0, _HEAD_BYTES)
    page = decode_text(data, charset or (declared[1].decode() if declared else ""))
    is_chapter, outline = outline is not None, outline or Outline()
    tree = HtmlTree()
    for progress in tree.parse(page.replace("\r\n", "\n").replace("\r", "\n")):
        yield Block("", progress * _PARSED, outline.location)
    omissions = [_UNCLOSED] if tree.rawdata.strip() else []
    paragraphs = _Flow(omissions).read(tree.root)
    title = " ".join(tree.root.findtext("title", "").split())
    if paragraphs and not is_chapter and all(each.text != title for each in paragraphs):
        paragraphs.insert(0, Paragraph(title))
    for count, paragraph in enumerate(paragraphs, start=1):
        yield outline.place(paragraph, _PARSED + (1 - _PARSED) * count / len(paragraphs))
    yield from omissions


class _Flow:
    """Turns an element's content into paragraphs."""

    def __init__(self, omissions: list[Omission]) -> None:
        self._omissions = omissions
        self._paragraphs: list[Paragraph] = []
        self._runs: list[Run] = []
        self._baseline = Baseline.NORMAL
        self._heading_level = 0
        self._is_preformatted = False
        self._label = ""

    def read(self, element: Element) -> list[Paragraph]:
        self._content(element)
        self._end_paragraph()
        return self._paragraphs

    def _text_of(self, element: Element) -> str:
        return "\n".join(each.text for each in _Flow(self._omissions).read(element))

    def _content(self, element: Element) -> None:
        self._add(element.text)
        step = 1 if element.get("reversed") is None else -1
        first = 1 if step > 0 else len(element.findall("li"))
        number = whole_number(element.get("start"), first) - step
        for child in element:
            if self._is_shown(child):
                if child.tag == "li":
                    self._end_paragraph()
                    number = whole_number(child.get("value"), number + step)
                    self._label = f"{number}. " if element.tag == "ol" else f"{BULLET} "
                if child.tag in BLOCKS:
                    self._block(child)
                else:
                    self._inline(child)
            self._add(child.tail)

    def _is_shown(self, element: Element) -> bool:
        if element.tag in _NO_CONTENT or (
            element.tag == "option" and element.get("selected") is None
        ):
            return False
        if element.tag in _EMBEDDED:
            self._omissions.append(EMBEDDED_OBJECT)
            return False
        omission = _NAVIGATION if _is_navigation(element) else None
        omission = HIDDEN_TEXT if _is_hidden(element) else omission
        if omission and any(map(str.strip, element.itertext())):
            self._omissions.append(omission)
        return omission is None

    def _block(self, element: Element) -> None:
        self._end_paragraph()
        if element.tag == "table" and _holds_data(element):
            self._table(element)
            return
        outer = self._heading_level, self._is_preformatted
        self._heading_level = HEADINGS.get(element.tag, 0)
        self._is_preformatted |= element.tag == "pre"
        self._content(element)
        self._end_paragraph()
        self._heading_level, self._is_preformatted = outer
        if element.tag == "li":
            self._label = ""

    def _inline(self, element: Element) -> None:
        tag = element.tag
        if tag == "br":
            self._runs.append(("\n", Baseline.NORMAL))
        elif tag == "img":
            self._omissions.append(PICTURE)
            self._add(f" [{alt}] " if (alt := element.get("alt", "").strip()) else "")
        elif tag == "input":
            self._add(_filled_in(element))
        elif tag in ("del", "s", "strike") and any(map(str.strip, element.itertext())):
            self._enclose("~~", element, "~~")
        elif tag in _BOXES:
            self._enclose(" ", element, " ")
        elif tag == "msqrt":
            self._enclose("√(", element, ")")
        elif tag == "mroot" and len(element) == 2:
            self._operand("(", element[0], ")")
            self._operand("^(1/(", element[1], "))")
        elif tag in _FORMULAS:
            self._add(" " if tag == "mfrac" and self._follows_digit() else "")
            for mark, part in zip_longest(["", *_FORMULAS[tag]][: len(element)], element):
                opening, closing = "()" if len(part) else ("", "")
                self._operand(f"{mark or ''}{opening}", part, closing)
        else:
            self._span(element)

    def _span(self, element: Element) -> None:
        if element.tag == "a" and hides_address(element.get("href", ""), element.itertext()):
            self._omissions.append(LINK_ADDRESS)
        outer = self._baseline
        shifted = _SHIFTING_STYLE.search(element.get("style", ""))
        self._baseline = _BASELINES.get(shifted[1].lower() if shifted else element.tag, outer)
        self._content(element)
        self._baseline = outer

    def _follows_digit(self) -> bool:
        return bool(self._runs) and self._runs[-1][0][-1].isdigit()

    def _enclose(self, opening: str, element: Element, closing: str) -> None:
        self._add(opening)
        self._content(element)
        self._add(closing)

    def _operand(self, opening: str, element: Element, closing: str) -> None:
        self._add(opening)
        self._inline(element)
        self._add(closing)

    def _add(self, text: str | None) -> None:
        if text:
            written = text if self._is_preformatted else _SPACE.sub(" ", text)
            self._runs.append((written, self._baseline))

    def _end_paragraph(self) -> None:
        if not self._runs:
            return
        text, self._runs = join_runs(self._runs), []
        if not self._is_preformatted:
            text = "\n".join(" ".join(line.split()) for line in text.strip().split("\n"))
        if text.strip():
            self._paragraphs.append(Paragraph(self._label + text, self._heading_level))
            self._label = ""

    def _table(self, table: Element) -> None:
        rows = [row for row in _rows(table) if self._is_shown(row)]
        # Captions, and what a browser moves out of the table since it stands in no cell.
        self._paragraphs += _Flow(self._omissions).read(_outside_cells(table))
        filled = self._filled(rows)
        if _has_only_row_labels(rows):
            lines: Iterator[str] = (CELL_SEPARATOR.join(row.values()) for row in filled if row)
        else:
            lines = table_lines(filled)
        self._paragraphs += map(Paragraph, lines)

    def _filled(self, rows: list[Element]) -> Iterator[Row]:
        spanning: dict[int, tuple[int, int, str]] = {}
        """By column: the last row, the width and the text of a cell that reaches down."""
        count = 0
        for number, row in enumerate(rows):
            spanning = {column: span for column, span in spanning.items() if span[0] >= number}
            cells = {column: text for column, (_, _, text) in spanning.items()}
            column = 0
            for cell in row:
                if cell.tag in CELLS and self._is_shown(cell):
                    while column in spanning:
                        column += spanning[column][1]
                    cells[column] = self._text_of(cell)
                    width = max(1, whole_number(cell.get("colspan")))
                    if (height := whole_number(cell.get("rowspan"))) > 1:
                        spanning[column] = number + height - 1, width, repeated(cells[column])
                    column += width
            count += len(cells)
            limits.check_count(count, limits.MAX_CELLS, "cells")
            yield {column: text for column, text in sorted(cells.items()) if text}


def _is_navigation(element: Element) -> bool:
    if element.tag == "nav" or element.get("role") in _NAVIGATION_ROLES:
        # One that was never closed holds the page's content too.
        return all(element.find(f".//{tag}") is None for tag in ("main", "article", "h1"))
    name = element.get("class", "") + element.get("id", "")
    if element.tag not in ("div", "ul", "ol") or not _MENU_NAME.search(name):
        return False
    if next(islice(element.iter(), _MAX_MENU_TAGS, None), None) is not None:
        return False
    linked = sum(map(_visible_length, element.iter("a")))
    return linked > _LINKED_SHARE_OF_MENU * _visible_length(element)


def _visible_length(element: Element) -> int:
    return sum(len(text.strip()) for text in element.itertext())


def _is_hidden(element: Element) -> bool:
    is_marked = element.get("hidden") not in (None, "until-found")
    return is_marked or bool(_HIDING_STYLE.search(element.get("style", "")))


def _filled_in(field: Element) -> str:
    kind = field.get("type", "").lower()
    if kind in ("checkbox", "radio"):
        return "" if field.get("checked") is None else "☒ "
    is_typed = kind not in ("hidden", "password", "submit", "button", "reset", "image")
    return f" {field.get('value', '')} " if is_typed else ""


def _rows(parent: Element) -> Iterator[Element]:
    """A table's own rows, whatever wraps them."""
    for child in parent:
        if child.tag == "tr":
            yield child
        elif child.tag not in ("table", "template", *CELLS):
            yield from _rows(child)


def _outside_cells(parent: Element, is_row: bool = False) -> Element:
    rest = Element(parent.tag, parent.attrib)
    rest.text, rest.tail = parent.text, parent.tail
    for child in parent:
        if is_row and child.tag in CELLS:
            rest.append(Element("span"))
            rest[-1].tail = child.tail
        elif is_row or child.tag in ("table", *CELLS):
            rest.append(child)
        else:
            rest.append(_outside_cells(child, child.tag == "tr"))
    return rest


def _holds_data(table: Element) -> bool:
    """Whether a table holds data. Mail and older pages use tables to lay out their text."""
    if table.get("role") in ("presentation", "none"):
        return False
    if any(row.find("th") is not None for row in _rows(table)):
        return True
    return not any(each.tag in ("table", *HEADINGS) and each is not table for each in table.iter())


def _has_only_row_labels(rows: list[Element]) -> bool:
    """Whether header cells name the rows, as in an infobox, and none name the columns."""
    counts = [len(row.findall("th")) for row in rows]
    first = next((row for row in rows if len(row) > 1), None)
    return max(counts, default=0) == 1 and first is not None and first[-1].tag != "th"
