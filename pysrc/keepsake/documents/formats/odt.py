"""OpenDocument text: the body in order, with each note and frame after the paragraph it is in."""

import re
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from keepsake.documents import limits, refusals
from keepsake.documents.baselines import Baseline, Run, join_runs
from keepsake.documents.blocks import (
    DELETED_TEXT,
    EMBEDDED_OBJECT,
    HIDDEN_TEXT,
    LINK_ADDRESS,
    PICTURE,
    Block,
    Location,
    Outline,
    Paragraph,
    hides_address,
)
from keepsake.documents.office.markup import attribute, whole_number
from keepsake.documents.office.numbering import BULLET, spell
from keepsake.documents.office.package import Part
from keepsake.documents.office.tables import Row, repeated, table_lines

_OMITTED = {
    "image": PICTURE,
    "object": EMBEDDED_OBJECT,
    "object-ole": EMBEDDED_OBJECT,
    "plugin": EMBEDDED_OBJECT,
    "deletion": DELETED_TEXT,
}
_UNSEEN = frozenset({"ruby-text", "note-citation", "page-number", "page-count", "change-info"})
_ANCHORED = frozenset({"frame", "custom-shape", "g", "rect", "ellipse", "note", "annotation"})
_CHARACTERS = {"s": " ", "tab": "\t", "line-break": "\n"}
_NUMBER_STYLES = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
_RAISED = re.compile(r"super|0*[1-9]")
_SPACE = re.compile(r"[ \t\r\n]+")
_MAX_INHERITANCE = 16


def read_odt(content: Part) -> Iterator[Block]:
    package = content.package
    manifest, styles = package.part("META-INF/manifest.xml"), package.part("styles.xml")
    if manifest and b"encryption-data" in manifest.load():
        raise refusals.password()
    root, shared = content.xml(), styles.xml() if styles else Element("styles")
    body = root.find("body/text")
    if body is None:
        raise refusals.unsupported()
    running = _OdtText(content, [shared])
    yield from running.lines(shared, "header")
    story, outline = _OdtText(content, [shared, root]), Outline()
    for count, element in enumerate(body, start=1):
        for paragraph in story.paragraphs([element]):
            yield outline.place(paragraph, count / len(body))
    yield from running.lines(shared, "footer")


class _OdtText:
    def __init__(self, part: Part, sheets: list[Element]) -> None:
        self._omissions = part.package.omissions
        self._styles = {
            attribute(style, "name"): style for sheet in sheets for style in sheet.iter("style")
        }
        self._levels = {
            (attribute(style, "name"), whole_number(attribute(level, "level"))): level
            for sheet in sheets
            for style in sheet.iter("list-style")
            for level in style
        }
        self._settings: dict[tuple[str, str], str] = {}
        self._last_numbers: dict[tuple[str, int], int] = {}
        self._cells = 0

    def lines(self, styles: Element, kind: str) -> Iterator[Block]:
        """Each distinct line of the headers or footers, other than bare page numbers."""
        areas = (area for area in styles.iterfind("*/master-page/*") if area.tag.startswith(kind))
        shown = (area for area in areas if attribute(area, "display") != "false")
        for text in dict.fromkeys(paragraph.text for paragraph in self.paragraphs(shown)):
            if any(map(str.isalpha, text)):
                yield Block(text, 0, Location((kind,)))

    def paragraphs(self, elements: Iterable[Element]) -> Iterator[Paragraph]:
        for element in elements:
            if not self._is_read(element):
                continue
            if element.tag in ("p", "h"):
                yield from self._paragraph(element)
            elif element.tag == "list":
                yield from self._list(element, "", 1)
            elif element.tag == "table":
                yield from map(Paragraph, table_lines(self._rows(element)))
            else:
                yield from self.paragraphs(element)

    def _text(self, container: Element) -> str:
        return "\n".join(paragraph.text for paragraph in self.paragraphs(container))

    def _is_read(self, element: Element) -> bool:
        if element.tag in _OMITTED:
            self._omissions.append(_OMITTED[element.tag])
            return False
        if "none" in (attribute(element, "display"), self._setting(element, "display")):
            self._omissions.append(HIDDEN_TEXT)
            return False
        if element.tag == "a" and hides_address(attribute(element, "href"), element.itertext()):
            self._omissions.append(LINK_ADDRESS)
        return element.tag not in _UNSEEN

    def _setting(self, element: Element, name: str) -> str:
        """A property of an element's text, from its style or from one that this is based on."""
        key = attribute(element, "style-name"), name
        if key not in self._settings:
            style, value = self._styles.get(key[0]), ""
            for _ in range(_MAX_INHERITANCE):
                if style is not None and not value:
                    value = attribute(style.find("text-properties"), name)
                    style = self._styles.get(attribute(style, "parent-style-name"))
            self._settings[key] = value
        return self._settings[key]

    def _paragraph(self, element: Element) -> Iterator[Paragraph]:
        runs: list[Run] = []
        anchored: list[Element] = []
        self._gather(element, Baseline.NORMAL, runs, anchored)
        if text := join_runs(runs).strip():
            level = max(1, whole_number(attribute(element, "outline-level")))
            yield Paragraph(text, level if element.tag == "h" else 0)
        for each in anchored:
            kind = "comment" if each.tag == "annotation" else attribute(each, "note-class")
            if text := self._text(each):
                yield Paragraph(f"{kind.capitalize()}: {text}" if kind else text)

    def _gather(
        self, parent: Element, baseline: Baseline, runs: list[Run], anchored: list[Element]
    ) -> None:
        if position := self._setting(parent, "text-position"):
            baseline = Baseline.LOWERED if position.startswith(("sub", "-")) else Baseline.NORMAL
            baseline = Baseline.RAISED if _RAISED.match(position) else baseline
        runs.append((_SPACE.sub(" ", parent.text or ""), baseline))
        for child in parent:
            if child.tag in _CHARACTERS:
                runs.append((_CHARACTERS[child.tag], baseline))
            elif child.tag in _ANCHORED:
                anchored.append(child)
            elif self._is_read(child):
                self._gather(child, baseline, runs, anchored)
            runs.append((_SPACE.sub(" ", child.tail or ""), baseline))

    def _list(self, element: Element, style: str, depth: int) -> Iterator[Paragraph]:
        style = attribute(element, "style-name") or style
        goes_on = attribute(element, "continue-numbering") == "true"
        if not (goes_on or attribute(element, "continue-list")):
            self._last_numbers.pop((style, depth), None)
        for item in element:
            is_labelled = item.tag == "list-item"
            for child in item:
                if child.tag == "list":
                    yield from self._list(child, style, depth + 1)
                    continue
                for paragraph in self.paragraphs([child]):
                    label = self._next_label(item, style, depth) if is_labelled else ""
                    yield Paragraph(f"{label} {paragraph.text}".lstrip(), paragraph.heading_level)
                    is_labelled = False

    def _next_label(self, item: Element, style: str, depth: int) -> str:
        level = self._levels.get((style, depth))
        if level is None or level.tag != "list-level-style-number":
            return BULLET
        before = whole_number(attribute(level, "start-value"), 1) - 1
        number = self._last_numbers.get((style, depth), before) + 1
        number = whole_number(attribute(item, "start-value"), number)
        self._last_numbers[style, depth] = number
        if not (scheme := attribute(level, "num-format")):
            return ""
        return spell(number, _NUMBER_STYLES.get(scheme, "")) + attribute(level, "num-suffix")[:2]

    def _rows(self, table: Element) -> Iterator[Row]:
        spanning: dict[int, tuple[int, str]] = {}
        for number, row in enumerate(_table_rows(table)):
            cells: Row = {}
            column = 0
            for cell in row:
                last_row, above = spanning.get(column, (-1, ""))
                text = self._text(cell) or (above if number <= last_row else "")
                if (height := whole_number(attribute(cell, "number-rows-spanned"))) > 1:
                    spanning[column] = number + height - 1, repeated(text)
                width = max(1, whole_number(attribute(cell, "number-columns-repeated")))
                if text:
                    self._cells += width
                    limits.check_count(self._cells, limits.MAX_CELLS, "cells")
                    cells |= dict.fromkeys(range(column, column + width), text)
                column += width
            yield cells


def _table_rows(parent: Element) -> Iterator[Element]:
    for child in parent:
        yield from [child] if child.tag == "table-row" else _table_rows(child)
