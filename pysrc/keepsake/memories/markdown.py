"""USER.md and MEMORY.md as text: writing memories out, and reading lines back in."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from keepsake.errors import InvalidInputError
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.records import Category, Memory
from keepsake.model.scopes import Scope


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
    level: Level | None = None
    """What its mark says, as in "[Private]"."""
    project: str = ""

    @property
    def key(self) -> str:
        return " ".join(self.text.split())


_TITLES = {FileName.USER: "User profile", FileName.MEMORY: "Memory"}
_HEADINGS = {category: category.capitalize() for category in Category} | {Category.FACT: "Facts"}
_CATEGORIES = {
    heading.casefold().removesuffix("s"): category for category, heading in _HEADINGS.items()
}
_SUMMARIES = "Older entries, summarised"
# Narrowest first, so that the lines under a deleted heading never join a wider scope.
_SCOPE_ORDER = (Scope.PROJECT, Scope.PERSONAL, Scope.GLOBAL)
_NEW_ENTRIES = "New entries"

_HEADING = re.compile(r"#{1,6}(?:\s+|$)")
_BULLET = re.compile(r"(?:[-*+]|\d{1,3}[.)])(?:\s+|$)|•\s*")
_DIVIDER = re.compile(r"[-*_=]{3,}|§|<!--.*-->")
_LEVEL_NAME = rf"\[({'|'.join(Level)})\]"
_MARK = re.compile(rf" ?(?<!\\){_LEVEL_NAME}", re.IGNORECASE)
_BEFORE_LEVEL_NAME = re.compile(rf"(?={_LEVEL_NAME})", re.IGNORECASE)
_ESCAPE = re.compile(rf"\\(?={_LEVEL_NAME})", re.IGNORECASE)


def with_mark(memory: Memory) -> str:
    """A memory's text, then its level. Words of its own that look like a mark are escaped."""
    escaped = _BEFORE_LEVEL_NAME.sub(r"\\", memory.text)
    return f"{escaped} [{memory.level.label}]"


def without_marks(line: Line) -> Line:
    """Lines that were joined have several marks, and the highest counts."""
    marks = _MARK.findall(line.text)
    level = privacy.highest(map(Level.parse, marks)) if marks else None
    return replace(line, text=_ESCAPE.sub("", _MARK.sub("", line.text)).strip(), level=level)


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


def render(
    name: FileName,
    memories: Iterable[Memory],
    summaries: Sequence[str] = (),
    *,
    marked: bool = False,
    projects: Mapping[str, str] | None = None,
) -> str:
    """`marked` ends each entry with its level. `projects` gives, by id, names for the headings."""
    sections: dict[str, list[str]] = defaultdict(list)
    ordered = in_file_order(memories)
    for memory in ordered:
        text = with_mark(memory) if marked else memory.text
        project = (projects or {}).get(memory.place.project or "", "")
        heading = _HEADINGS[memory.category] + _remark(memory.place.scope, project)
        sections[heading].append("- " + "\n  ".join(text.splitlines()))
    blocks = [f"# {_TITLES[name]}"]
    for heading, entries in sections.items():
        blocks += [f"## {heading}", "\n".join(entries)]
    if summaries:
        blocks += [f"## {_SUMMARIES}", *(f"> {summary}" for summary in summaries)]
    elif ordered and projects is None:
        # A line that is added at the end must not fall into the widest section.
        narrowest = Scope.PROJECT if ordered[0].place.project else Scope.PERSONAL
        if ordered[-1].place.scope is not narrowest:
            blocks.append(f"## {_NEW_ENTRIES}{_remark(narrowest)}")
    return "\n\n".join(blocks) + "\n"


def _remark(scope: Scope, project: str = "") -> str:
    if scope is Scope.PERSONAL:
        return ""
    return f" ({scope}: {project})" if project else f" ({scope})"


def parse(text: str, *, marked: bool = False) -> list[Line]:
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
            line = replace(section, text=entry, is_summary=False)
            lines.append(without_marks(line) if marked else line)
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
    title, _, remark = heading.partition("(")
    title = title.casefold().strip(" #:")
    scope = next((scope for scope in Scope if remark.casefold().startswith(scope)), Scope.PERSONAL)
    project = remark.partition(":")[2].strip().removesuffix(")") if scope is Scope.PROJECT else ""
    category = _CATEGORIES.get(title.removesuffix("s"))
    return Line("", category, scope, title == _SUMMARIES.casefold(), project=project)
