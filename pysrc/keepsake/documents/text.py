"""Plain text and Markdown. Both are kept as written."""

import re
from collections.abc import Iterator

from keepsake.documents.blocks import Block, Location, Outline
from keepsake.documents.decoding import decode_text

_LINE_END = re.compile(r"\r\n?|[\x85\u2028\u2029]")
_PARAGRAPH = re.compile(r"^[^\S\n]*+\S.*+(?:\n[^\S\n]*+\S.*+)*+", re.MULTILINE)

_FRONT_MATTER = r"\A--- *+\n(?:(?!--- *+$).++\n)++--- *+$"
_FENCED_CODE = (
    r"[ ]{0,3}(?P<fence>`{3,}+(?!.*`)|~{3,}+).*+"
    r"(?:\n(?![ ]{0,3}(?P=fence)[`~]*+[ \t]*+$).*+)*+(?:\n.*+)?"
)
_HASH_HEADING = r"[ ]{0,3}(?P<hashes>\#{1,6})[ \t]++(?P<title>\S.*+)"
_UNDERLINED_HEADING = (
    r"[ ]{0,3}(?![-*+>][ ])(?P<underlined>\S.*+)\n[ ]{0,3}(?P<rule>=++|--++)[ \t]*+$"
)
_TABLE = r"(?P<columns>[^|\n]*+\|.*+)\n[ :|]*+-[- :|]*+$(?:\n[^|\n]*+\|.*+)*+"
# A full Markdown parser would take seconds in the browser, and only these blocks matter here.
_MARKDOWN_STRUCTURE = re.compile(
    rf"^(?:{_FRONT_MATTER}|{_FENCED_CODE}|{_HASH_HEADING}|{_UNDERLINED_HEADING}|{_TABLE})",
    re.MULTILINE,
)


def read_plain_text(data: bytes) -> Iterator[Block]:
    return plain_blocks(decode_text(data))


def plain_blocks(text: str) -> Iterator[Block]:
    text = _LINE_END.sub("\n", text)
    return _paragraphs(text, 0, len(text), Location())


def read_markdown(data: bytes) -> Iterator[Block]:
    return markdown_blocks(decode_text(data))


def markdown_blocks(text: str) -> Iterator[Block]:
    text = _LINE_END.sub("\n", text)
    outline = Outline()
    position = 0
    for match in _MARKDOWN_STRUCTURE.finditer(text):
        yield from _paragraphs(text, position, match.start(), outline.location)
        position = match.end()
        if match["hashes"]:
            outline.enter(len(match["hashes"]), _without_closing_hashes(match["title"]))
        elif match["rule"]:
            outline.enter(1 if "=" in match["rule"] else 2, match["underlined"])
        yield Block(
            match[0],
            position / len(text),
            outline.location,
            is_heading=bool(match["hashes"] or match["rule"]),
            column_names=match["columns"] or "",
        )
    yield from _paragraphs(text, position, len(text), outline.location)


def _paragraphs(text: str, start: int, end: int, location: Location) -> Iterator[Block]:
    for match in _PARAGRAPH.finditer(text, start, end):
        yield Block(match[0], match.end() / len(text), location)


def _without_closing_hashes(title: str) -> str:
    bare = title.rstrip().rstrip("#")
    return bare if bare.endswith(" ") else title
