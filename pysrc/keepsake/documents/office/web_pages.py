"""The HTML that report generators embed in a DOCX for Word to convert."""

import email
import html
import re
from collections.abc import Iterator

from keepsake.documents import limits
from keepsake.documents.blocks import Paragraph
from keepsake.documents.office.tables import Row, table_lines
from keepsake.documents.text import decode_text

# `html.parser` takes quadratic time on unclosed tags in Python versions that are still supported.
_TOKEN = re.compile(
    r"<!--.*?(?:-->|\Z)|<(?P<unseen>style|script|title|xml)\b.*?(?:</(?P=unseen)\s*>|\Z)"
    r"|<(?P<tag>/?[a-z!?][\w:]*+)[^>]*+>?|(?P<text>.[^<]*+)",
    re.IGNORECASE | re.DOTALL,
)
_NESTED = re.compile(rb"multipart/|message/", re.IGNORECASE)
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BREAKING = {"p", "div", "br", "li", "dt", "dd", "pre", "blockquote", "caption", *_HEADINGS}


def archived_pages(archive: bytes) -> Iterator[bytes]:
    """The pages of a web archive (MHT)."""
    limits.check_count(len(_NESTED.findall(archive)), limits.MAX_XML_DEPTH, "nested web pages")
    for part in email.message_from_bytes(archive).walk():
        content = part.get_payload(decode=True)
        if part.get_content_type() == "text/html" and isinstance(content, bytes):
            yield content


def page_paragraphs(page: bytes) -> list[Paragraph]:
    reader = _PageReader()
    for token in _TOKEN.finditer(decode_text(page)):
        if token["text"]:
            reader.pieces.append(token["text"])
        elif token["tag"]:
            reader.meet(token["tag"].lower())
    reader.meet("/table")
    return reader.paragraphs


class _PageReader:
    def __init__(self) -> None:
        self.paragraphs: list[Paragraph] = []
        self.pieces: list[str] = []
        self._heading_level = 0
        self._rows: list[Row] = []
        self._column = 0

    def meet(self, tag: str) -> None:
        if tag in ("tr", "td", "th", "table", "/table"):
            self._end_text()
            self._move_in_table(tag)
        elif tag.lstrip("/") in _BREAKING and self._rows:
            self.pieces.append(" ")
        elif tag.lstrip("/") in _BREAKING:
            self._end_text()
            self._heading_level = _HEADINGS.get(tag, 0)

    def _move_in_table(self, tag: str) -> None:
        if tag == "tr":
            self._rows.append({})
            self._column = 0
        elif tag in ("td", "th"):
            self._column += 1
        else:
            self.paragraphs += map(Paragraph, table_lines(self._rows))
            self._rows = []

    def _end_text(self) -> None:
        text = " ".join(html.unescape("".join(self.pieces)).split())
        self.pieces = []
        if text and self._rows:
            self._rows[-1][self._column] = text
        elif text:
            self.paragraphs.append(Paragraph(text, self._heading_level))
