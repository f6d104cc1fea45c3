"""Telling the user's words from what a client has put around them, in the user's role."""

import re
from collections.abc import Iterator
from functools import cache

from keepsake.language.word_lists import read_list

_OPENING_TAG = re.compile(r"<([A-Za-z][\w-]{0,60})(?:\s[^<>\n]{0,500})?(?<!/)>")
_FENCE = re.compile(r"^ {0,3}```.*?(?:^ {0,3}```|\Z)", re.DOTALL | re.MULTILINE)
_RULED_OFF = re.compile(
    r"^--- (?:Content|Context) from[^\n]* ---$.*?(?:^--- End of [^\n]* ---$|\Z)",
    re.DOTALL | re.MULTILINE,
)
# How clients that describe their tools in the prompt hand a result back.
_TOOL_RESULT = re.compile(r"\s*\[\w+(?: for [^\n]{0,500})?\] Result:")
_CLOSING_TAG = re.compile(r"</([A-Za-z][\w-]{0,60})>")
_TEMPLATE = re.compile(r"\A\s*#{1,4} \S|<context>\s*<source\b")


def without_inserted(text: str) -> str:
    """What the user typed: no reminder, attached file or retrieved passage, nor their template."""
    if _TOOL_RESULT.match(text):
        return ""
    text = _RULED_OFF.sub("", text).strip() if "--- Con" in text else text
    if _TEMPLATE.search(text):
        # A template tells the model what to do with its blocks, which may quote any tag.
        ends = [tag.end() for tag in _CLOSING_TAG.finditer(text) if _is_listed(tag[1])]
        text = text[ends[-1] :].strip() if ends else text
    blocks = list(_blocks(text))
    if not blocks:
        return text
    if typed := [inside for name, _, inside, _ in blocks if name in _tags("typed")]:
        return without_inserted(typed[-1].strip())
    starts = [0, *(end for *_, end in blocks)]
    ends = [*(start for _, start, _, _ in blocks), len(text)]
    between = (text[start:end].strip() for start, end in zip(starts, ends, strict=True))
    return "\n".join(filter(None, between))


def _blocks(text: str) -> Iterator[tuple[str, int, str, int]]:
    """The name, start, content and end of each outermost block, but for those in fenced code."""
    last_closed = {tag[1]: tag.start() for tag in _CLOSING_TAG.finditer(text)}
    position, fence = 0, _FENCE.search(text) if last_closed else None
    while tag := _OPENING_TAG.search(text, position):
        if fence and fence.start() < position:
            fence = _FENCE.search(text, position)
        if fence and fence.start() < tag.start():
            position = fence.end()
            continue
        name, position = tag[1], tag.end()
        is_the_clients = "-" in name or "_" in name or _is_listed(name) or name in _tags("folded")
        if not is_the_clients or last_closed.get(name, -1) < position:
            continue
        closing = f"</{name}>"
        end = text.find(closing, position)
        yield name.lower(), tag.start(), text[position:end], end + len(closing)
        position = end + len(closing)


def _is_listed(name: str) -> bool:
    return name.lower() in _tags("inserted")


@cache
def _tags(kind: str) -> frozenset[str]:
    return frozenset(read_list("inserted_tags")[kind])
