"""USER.md and MEMORY.md as text: writing memories out, and reading lines back in."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from keepsake.errors import InvalidInputError
from keepsake.memory.records import Category, Memory
from keepsake.memory.scopes import Scope


class FileName(StrEnum):
    USER = "USER.md"
    MEMORY = "MEMORY.md"

    @classmethod
    def parse(cls, name: str) -> "FileName":
        stem = str(name).strip().upper().removesuffix(".MD")
        if stem not in cls.__members__:
            raise InvalidInputError("Choose USER.md or MEMORY.md.")
        return cls[stem]

    @classmethod
    def of(cls, memory: Memory) -> "FileName":
        return cls.USER if memory.pinned else cls.MEMORY


@dataclass(frozen=True)
class Line:
    """One entry of a file, with what its heading says of it."""

    text: str
    category: Category | None = None
    scope: Scope = Scope.PERSONAL
    is_summary: bool = False

    @property
    def key(self) -> str:
        return " ".join(self.text.split())


_TITLES = {FileName.USER: "User profile", FileName.MEMORY: "Memory"}
_HEADINGS = {category: category.capitalize() for category in Category} | {Category.FACT: "Facts"}
_CATEGORIES = {
    heading.casefold().removesuffix("s"): category for category, heading in _HEADINGS.items()
}
_SUMMARIES = "Older entries, summarised"
_SCOPE_ORDER = (Scope.PERSONAL, Scope.PROJECT, Scope.GLOBAL)

_HEADING = re.compile(r"#{1,6}(?:\s+|$)")
_BULLET = re.compile(r"(?:[-*+]|\d{1,3}[.)])(?:\s+|$)|•\s*")
_DIVIDER = re.compile(r"[-*_=]{3,}|§|<!--.*-->")


def in_file_order(memories: Iterable[Memory]) -> list[Memory]:
    """By section, and oldest first within one, so that a new entry moves no other."""
    categories = list(Category)
    return sorted(
        memories,
        key=lambda each: (
            _SCOPE_ORDER.index(each.place.scope),
            categories.index(each.category),
            each.said_at,
        ),
    )


def render(name: FileName, memories: Iterable[Memory], summaries: Sequence[str] = ()) -> str:
    sections: dict[str, list[str]] = defaultdict(list)
    for memory in in_file_order(memories):
        sections[_heading(memory)].append("- " + "\n  ".join(memory.text.splitlines()))
    blocks = [f"# {_TITLES[name]}"]
    for heading, entries in sections.items():
        blocks += [f"## {heading}", "\n".join(entries)]
    if summaries:
        blocks += [f"## {_SUMMARIES}", *(f"> {summary}" for summary in summaries)]
    return "\n\n".join(blocks) + "\n"


def _heading(memory: Memory) -> str:
    scope = memory.place.scope
    return _HEADINGS[memory.category] + ("" if scope is Scope.PERSONAL else f" ({scope})")


def parse(text: str) -> list[Line]:
    """Each bullet or bare line is an entry, and lines indented beneath it belong to it."""
    lines = []
    section = Line("")
    for first, *rest in _blocks(text):
        if heading := _HEADING.match(first):
            section = _section(first[heading.end() :])
        elif section.is_summary and first.startswith(">"):
            lines.append(replace(section, text=first[1:].strip()))
        else:
            bullet = _BULLET.match(first)
            entry = "\n".join([first[bullet.end() :] if bullet else first, *rest]).strip()
            lines.append(replace(section, text=entry, is_summary=False))
    return [line for line in lines if line.text]


def _blocks(text: str) -> list[list[str]]:
    """Each line that starts something, followed by the lines that go on with it."""
    blocks: list[list[str]] = []
    margin: int | None = None
    for row in text.removeprefix("\ufeff").splitlines():
        content = row.strip()
        indent = len(row[: len(row) - len(row.lstrip())].expandtabs(2))
        if margin is not None and (not content or indent >= margin):
            blocks[-1].append(" " * max(indent - margin, 0) + content)
        elif _DIVIDER.fullmatch(content):
            margin = None
        elif content:
            blocks.append([content])
            margin = None if _HEADING.match(content) or content[0] == ">" else indent + 2
    return blocks


def _section(heading: str) -> Line:
    title, _, remark = heading.casefold().partition("(")
    title = title.strip(" #:")
    scope = next((scope for scope in Scope if remark.startswith(scope)), Scope.PERSONAL)
    return Line("", _CATEGORIES.get(title.removesuffix("s")), scope, title == _SUMMARIES.casefold())
