"""Plain text and Markdown. Both are kept as written."""

import re
from collections.abc import Iterator

from keepsake.documents import refusals
from keepsake.documents.blocks import Block, Location, Outline
from keepsake.documents.limits import MAX_FILE_BYTES

# What editors save today. Given rarer code pages too, the detector misreads short Western text.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig"),
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("koi8-r", "iso8859-2", "iso8859-7", "cp932", "euc_jp", "cp949", "gb18030", "big5"),
)
_SOUND_CHARACTERS_PER_FLAW = 4
_LINE_END = re.compile(r"\r\n?|[\x85\u2028\u2029]")
_PARAGRAPH = re.compile(r"^[^\S\n]*+\S.*+(?:\n[^\S\n]*+\S.*+)*+", re.MULTILINE)

_FRONT_MATTER = r"\A---\n(?:(?!---$).++\n)++---$"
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


def decode_text(data: bytes) -> str:
    """Decode a text file in whichever encoding it was saved."""
    import chardet

    if _is_flawed_utf8(data):
        return data.decode("utf-8-sig", errors="replace")
    # The escapes that colour a log would make it pass for binary.
    encoding = chardet.detect(
        data.replace(b"\x1b", b" "),
        max_bytes=MAX_FILE_BYTES,
        include_encodings=_ENCODINGS,
        compat_names=False,
    )["encoding"]
    if encoding is None:
        raise refusals.not_text()
    return data.decode(encoding, errors="replace")


def _is_flawed_utf8(data: bytes) -> bool:
    """Text in a code page is seldom valid UTF-8 by chance, so a few stray bytes change nothing."""
    text = data.decode(errors="replace")
    flaws = text.count("\ufffd")
    sound = len(text) - len(text.encode("ascii", errors="ignore")) - flaws
    return 0 < flaws * _SOUND_CHARACTERS_PER_FLAW <= sound and "\0" not in text


def read_plain_text(data: bytes) -> Iterator[Block]:
    text = _LINE_END.sub("\n", decode_text(data))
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
