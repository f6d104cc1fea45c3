"""XLSX: every sheet under its name, a row at a time.

Only filled cells are held, so a sheet's cost does not depend on how far apart they lie.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from xml.etree.ElementTree import Element

from keepsake.documents import limits, refusals
from keepsake.documents.baselines import ALIGNMENTS, Baseline, join_runs
from keepsake.documents.blocks import Block, Location
from keepsake.documents.office.drawings import drawing_texts
from keepsake.documents.office.markup import XmlReader, attribute, flag, whole_number
from keepsake.documents.office.number_formats import BUILT_IN_CODES, NumberFormat
from keepsake.documents.office.package import Part
from keepsake.documents.office.tables import Row, repeated, table_lines

_COLUMNS = 16_384
_GENERAL = NumberFormat()
_ESCAPED_CHARACTER = re.compile(r"_x([0-9A-Fa-f]{4})_")
_MERGED_RANGE = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')
# Fonts, sizes, colours, fields and sections of a printed header (ECMA-376 part 1, 18.3.1.46).
_HEADER_CODE = re.compile(
    r"(?:Page )?&P(?: of &N)?"
    r'|&(?:(?P<ampersand>&)|(?P<section>[LCR])|"[^"]*+"?|K[\w+-]{6}|\d+|.)'
)


def read_xlsx(main: Part) -> Iterator[Block]:
    root = main.xml()
    sheets = [
        (entry.get("name", ""), _load_sheet(main, entry)) for entry in root.iterfind("sheets/sheet")
    ]
    values = sum(_count_values(sheet.load()) for _, sheet in sheets if sheet)
    limits.check_count(values, limits.MAX_CELLS, "cells")
    workbook = _Workbook(main, flag(root.find("workbookPr"), "date1904"))
    for index, (name, sheet) in enumerate(sheets):
        if sheet is None:
            continue
        reader = sheet.reader()
        location = Location((name,))
        for count, text in enumerate(workbook.texts(sheet, reader)):
            progress = (index + reader.progress) / len(sheets)
            if count == 0:
                yield Block(name, progress, location, is_heading=True)
            yield Block(text, progress, location)


def _load_sheet(main: Part, entry: Element) -> Part | None:
    """A sheet's part, or None for an old macro module, which is listed as a hidden sheet."""
    sheet = main.follow(entry)
    if sheet is None and entry.get("state", "visible") == "visible":
        raise refusals.damaged()
    return sheet


def _count_values(sheet: bytes) -> int:
    """Count without parsing. These endings match an opening and a closing tag under any prefix."""
    return (sheet.count(b"v>") + sheet.count(b"is>")) // 2 + sheet.count(b"mergeCell ")


class _Workbook:
    """What the sheets share."""

    def __init__(self, main: Part, counts_from_1904: bool) -> None:
        self._strings = [
            _rich_text(entry)
            for part in _shared_part(main, "sharedStrings")
            for entry in part.reader().children_of("sst")
        ]
        self._formats = {
            str(index): number_format
            for part in _shared_part(main, "styles")
            for index, number_format in enumerate(_formats(part, counts_from_1904))
        }
        self._printed: set[str] = set()

    def texts(self, sheet: Part, reader: XmlReader) -> Iterator[str]:
        """Nothing for an empty sheet, even if it has a default footer."""
        content = filter(None, self._content(sheet, reader))
        if first := next(content, None):
            yield first
            yield from content
            yield from self._headers_and_footers(reader.root)

    def _content(self, sheet: Part, reader: XmlReader) -> Iterator[str]:
        yield from table_lines(self._rows(reader, _MergedCells(sheet.load())))
        for drawing in sheet.linked("drawing"):
            yield from drawing_texts(drawing.xml(), drawing)
        yield from _comments(sheet)

    def _headers_and_footers(self, sheet: Element) -> Iterator[str]:
        for line in sheet.iterfind("headerFooter/*"):
            text = _printed_line(line.text or "")
            if text not in self._printed:
                self._printed.add(text)
                yield text

    def _rows(self, reader: XmlReader, merged: "_MergedCells") -> Iterator[Row]:
        previous = 0
        for row in reader.children_of("sheetData"):
            number = whole_number(row.get("r"), previous + 1)
            if number > previous + 1:
                yield {}
            previous = number
            yield merged.fill(number, self._cells(row))

    def _cells(self, row: Element) -> Row:
        cells: Row = {}
        column = 0
        for cell in row:
            column = _column(cell.get("r", "")[:10].rstrip("0123456789")) or column + 1
            if len(cell) and (text := self._value(cell).strip()):
                cells[column] = text
        return cells

    def _value(self, cell: Element) -> str:
        inline = cell.find("is")
        if inline is not None:
            return _rich_text(inline)
        stored = cell.findtext("v", "").strip()
        match cell.get("t", "n") if stored else "":
            case "n":
                return self._formats.get(cell.get("s", "0"), _GENERAL).write(stored)
            case "s":
                index = whole_number(stored, -1)
                if not 0 <= index < len(self._strings):
                    raise refusals.damaged()
                return self._strings[index]
            case "b":
                return "FALSE" if stored in ("0", "false") else "TRUE"
            case "d":
                return stored.removesuffix("Z").replace("T", " ").removesuffix(" 00:00:00")
            case _:
                return _unescape(stored)


class _MergedCells:
    """Carries a cell that is merged downwards into each of its rows."""

    def __init__(self, sheet: bytes) -> None:
        # The ranges are listed after the rows that need them, so they are looked up ahead.
        self._last_rows = {
            (int(match[2]), _column(match[1].decode())): int(match[3])
            for match in _MERGED_RANGE.finditer(sheet)
            if match[2] != match[3]
        }
        self._open: dict[int, tuple[int, str]] = {}

    def fill(self, number: int, cells: Row) -> Row:
        if not (self._last_rows and cells):
            return cells
        self._open = {column: span for column, span in self._open.items() if span[0] >= number}
        carried = {column: text for column, (_, text) in self._open.items()}
        for column, text in cells.items():
            if (number, column) in self._last_rows and repeated(text):
                self._open[column] = (self._last_rows[number, column], text)
        return dict(sorted((carried | cells).items()))


def _shared_part(main: Part, kind: str) -> list[Part]:
    """A part by its link or else by its usual name, since some writers leave out the link."""
    return main.linked(kind)[:1] or list(filter(None, [main.package.part(f"xl/{kind}.xml")]))


def _formats(styles: Part, counts_from_1904: bool) -> Iterator[NumberFormat]:
    root = styles.xml()
    codes = BUILT_IN_CODES | {
        whole_number(entry.get("numFmtId")): entry.get("formatCode", "")
        for entry in root.iterfind("numFmts/numFmt")
    }
    formats = {key: NumberFormat.parse(code, counts_from_1904) for key, code in codes.items()}
    for style in root.iterfind("cellXfs/xf"):
        yield formats.get(whole_number(style.get("numFmtId")), _GENERAL)


@lru_cache(maxsize=_COLUMNS)
def _column(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number


def _rich_text(element: Element) -> str:
    """A string's runs, without the phonetic guide (`rPh`) that Japanese cells carry."""
    if len(element) == 1 and element[0].tag == "t":
        return _unescape(element[0].text or "")
    return join_runs(
        (
            _unescape((run.text if run.tag == "t" else run.findtext("t")) or ""),
            ALIGNMENTS.get(attribute(run.find("rPr/vertAlign")), Baseline.NORMAL),
        )
        for run in element
        if run.tag != "rPh"
    )


def _unescape(text: str) -> str:
    return _ESCAPED_CHARACTER.sub(lambda code: chr(int(code[1], 16)), text).replace("\r", "")


def _comments(sheet: Part) -> Iterator[str]:
    threaded = [
        (comment.get("ref"), comment.findtext("text", ""))
        for part in sheet.linked("threadedComment")
        for comment in part.xml()
    ]
    # A thread is stored again as a note, wrapped in a notice for older programs.
    cells_with_threads = {cell for cell, _ in threaded}
    notes = (
        (comment.get("ref"), "".join(map(_rich_text, comment.iterfind("text"))))
        for part in sheet.linked("comments")
        for comment in part.xml().iterfind("commentList/comment")
        if comment.get("ref") not in cells_with_threads
    )
    return (f"Comment on {cell}: {text}" for cell, text in chain(threaded, notes) if text.strip())


def _printed_line(coded: str) -> str:
    text = _HEADER_CODE.sub(lambda code: " " if code["section"] else code["ampersand"] or "", coded)
    return " ".join(text.split())
