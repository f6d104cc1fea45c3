"""Markdown: reading a MEMORY.md or USER.md, and writing an export for people to read."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime

from msgspec import structs

from keepsake.documents.export_notice import LEVELS_HELD, OPENING
from keepsake.exchange.items import (
    Portable,
    PortableConvention,
    PortableConversation,
    PortableDocument,
    PortableMemory,
)
from keepsake.exchange.portable import PLAIN_TEXT_NOTICE
from keepsake.memories import markdown
from keepsake.memories.markdown import FileName
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.records import Category, Memory
from keepsake.model.scopes import Scope

# Browsers number a second download: "MEMORY (1).md".
_MEMORY_FILE = re.compile(r"(?:.*[/\\])?(user|memory)(?: ?\(\d+\))?\.md", re.IGNORECASE)
_FRONT_MATTER = re.compile(r"\A--- *+\n(?:[\w-]++:.*+\n|[ -] .*+\n)++--- *+\n")
_SEPARATOR = re.compile(r"^[ \t]*+§[ \t]*+$", re.MULTILINE)
_HEADING_LINE = re.compile(r"^#{1,6} .*+$", re.MULTILINE)
_TITLE_START = re.compile(r"^(?=# )", re.MULTILINE)
# A line in bold or italics that serves as a heading, a label left blank, a fence or a rule.
_NO_STATEMENT = re.compile(r"([*_]{1,2})[^*_\n.!]{1,60}\1:?|```\w*+|\W*+")
_BOLD = re.compile(r"\*\*([^*\n]++)\*\*(?=[\s:.,]|$)")


def is_memory_file(name: str) -> bool:
    return _MEMORY_FILE.fullmatch(name) is not None


def is_our_export(head: bytes) -> bool:
    return OPENING.encode() in head.lstrip()[: len(OPENING) * 2]


def product_of(name: str) -> str:
    named = _MEMORY_FILE.fullmatch(name)
    return FileName.parse(named[1]) if named else "Markdown notes"


def read_notes(text: str, name: str = "") -> Iterator[PortableMemory]:
    """Bullets and lines under headings, or entries between lines that hold only "§"."""
    if text.lstrip().startswith(OPENING):
        yield from _read_our_export(text.lstrip())
        return
    text = _FRONT_MATTER.sub("", text)
    if _SEPARATOR.search(text):
        entries = _SEPARATOR.split(_HEADING_LINE.sub("", text))
        lines = [markdown.without_marks(markdown.Line(entry.strip())) for entry in entries]
    else:
        lines = markdown.parse(text, marked=True)
    for line in lines:
        if not _NO_STATEMENT.fullmatch(line.text):
            yield PortableMemory(
                text=_BOLD.sub(r"\1", line.text),
                level=line.level or Level.ANONYMOUS,
                category=line.category or Category.FACT,
                scope=None if line.scope is Scope.PERSONAL else line.scope,
                pinned=product_of(name) == FileName.USER,
            )


def _read_our_export(text: str) -> Iterator[PortableMemory]:
    """An entry without a mark takes the highest level that the file names."""
    notice, *parts = _TITLE_START.split(text)
    named = [level for level in Level if level.label in notice.partition(LEVELS_HELD)[2]]
    memory = PortableMemory(text="", level=privacy.highest(named))
    for name in FileName:
        title = markdown.render(name, [])
        for part in (part for part in parts if part.startswith(title)):
            for line in markdown.parse(part, marked=True):
                yield structs.replace(
                    memory,
                    text=line.text,
                    level=line.level or memory.level,
                    project=line.project,
                    category=line.category or Category.FACT,
                    scope=line.scope,
                    pinned=name is FileName.USER,
                )


def markdown_parts(
    memories: Sequence[Memory],
    others: Iterable[Portable],
    levels: Sequence[Level],
    now: datetime,
    projects: Mapping[str, str],
) -> Iterator[str]:
    """`projects` gives each project's name by its id."""
    held = ", ".join(level.label for level in levels) or "none"
    yield f"{OPENING} on {now.date()}. {PLAIN_TEXT_NOTICE} {LEVELS_HELD} {held}.\n"
    for name in FileName:
        if own := [memory for memory in memories if FileName.of(memory) is name]:
            yield "\n" + markdown.render(name, own, marked=True, projects=projects)
    for item in others:
        match item:
            case PortableConvention():
                yield _section(f"Convention: {item.text}", _signal_lines(item))
            case PortableDocument():
                texts = [item.note] if item.note else (each.text for each in item.passages)
                path = "/".join(filter(None, (item.collection, item.name)))
                yield _section(f"Document: {path}", map(_quoted, texts))
            case PortableConversation():
                yield _section(f"Conversation: {item.title}", _turn_lines(item))


def _section(title: str, paragraphs: Iterable[str]) -> str:
    return "\n" + "\n\n".join([f"# {' '.join(title.split())}", *paragraphs]) + "\n"


def _signal_lines(convention: PortableConvention) -> Iterator[str]:
    for signal in convention.signals:
        yield f"- {'Accepted' if signal.accepted else 'Rejected'} on {signal.at.date()}"


def _turn_lines(conversation: PortableConversation) -> Iterator[str]:
    for turn in conversation.turns:
        when = f", {turn.at:%Y-%m-%d %H:%M}" if turn.at else ""
        yield f"**{' '.join(turn.speaker.split())}**{when}\n\n{_quoted(turn.text)}"


def _quoted(text: str) -> str:
    """Quoted, a text's own headings cannot pass for the export's."""
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines())
