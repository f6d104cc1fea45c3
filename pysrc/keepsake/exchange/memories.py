"""The memories of mem0, OpenMemory, Claude and the MCP memory server."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from msgspec import Struct, field, structs

from keepsake.errors import DocumentError
from keepsake.exchange.fields import Time, shaped, time_of
from keepsake.exchange.items import ExportPart, LeftOut, PortableMemory, ProjectName, Read
from keepsake.exchange.notes import read_notes
from keepsake.model.records import Category, State
from keepsake.model.scopes import Scope

_SET_ASIDE = ("archived", "paused")
_PROJECT_FOLDER = re.compile(r"(?:^|/)projects/([^/]+)/")
# Files in these folders are each about one person or thing, which their lines do not repeat.
_SUBJECT_FOLDERS = ("people", "areas")
_PROVENANCE_TAG = re.compile(r"\A\[(?:stated|observed|inferred)\] *")


class _Row(Struct):
    memory: str | None = None
    content: str | None = None
    state: str | None = None
    categories: list[Any] | str | None = None
    created_at: Time = None
    updated_at: Time = None
    deleted_at: Time = None
    expiration_date: Time = None


def read_row(record: object) -> Iterator[Read]:
    """One memory of mem0 or OpenMemory. The latter also exports what its user deleted."""
    row = shaped(record, _Row)
    state = (row.state or "").lower()
    if state == "deleted" or row.deleted_at:
        yield LeftOut(ExportPart.DELETED)
        return
    labels = str(row.categories).lower()
    yield PortableMemory(
        text=row.memory or row.content or "",
        category=Category.PREFERENCES if "preference" in labels else Category.FACT,
        state=State.ARCHIVED if state in _SET_ASIDE else State.LIVE,
        said_at=time_of(row.created_at, row.updated_at),
        expires_at=time_of(row.expiration_date),
    )


class _ClaudeMemoryFile(Struct):
    path: str = ""
    content: str | None = None
    updated_at: Time = None


class _ClaudeMemories(Struct):
    conversations_memory: str | None = None
    project_memories: dict[str, str | None] | None = None
    memory_files: list[_ClaudeMemoryFile] | None = None


def read_claude_memories(record: object) -> Iterator[Read]:
    """A project's memories carry its id in place of its name."""
    memories = shaped(record, _ClaudeMemories)
    yield from _claude_notes(memories.conversations_memory, "")
    for project, text in (memories.project_memories or {}).items():
        yield from _claude_notes(text, project)
    for file in memories.memory_files or ():
        path, folder = PurePosixPath(file.path), _PROJECT_FOLDER.search(file.path)
        subject = re.sub("[-_]", " ", path.stem) if path.parent.name in _SUBJECT_FOLDERS else ""
        for memory in _claude_notes(file.content, folder[1] if folder else ""):
            text = _PROVENANCE_TAG.sub("", memory.text)
            if subject.casefold() not in text.casefold():
                text = f"{subject.title()}: {text}"
            yield structs.replace(memory, text=text, said_at=time_of(file.updated_at))


def _claude_notes(text: str | None, project: str) -> Iterator[PortableMemory]:
    for memory in read_notes(text or ""):
        if project:
            yield structs.replace(
                memory, category=Category.PROJECT, scope=Scope.PROJECT, project=project
            )
        else:
            yield structs.replace(memory, scope=Scope.PERSONAL, project="")


class _ClaudeProject(Struct):
    uuid: str
    name: str | None = None
    prompt_template: str | None = None
    docs: list[Any] | None = None


def read_claude_project(record: object) -> Iterator[Read]:
    project = shaped(record, _ClaudeProject)
    yield ProjectName(project.uuid, project.name or "")
    if project.prompt_template:
        yield LeftOut(ExportPart.INSTRUCTIONS)
    if project.docs:
        yield LeftOut(ExportPart.ATTACHMENT, len(project.docs))


def refuse_claude_manifest(record: object) -> Iterator[Read]:
    raise DocumentError(
        "unsupported",
        "This is only the list of links to your Claude export. Open it in a text editor, download "
        "the zips that it links to (conversations, memories and projects) while signed in to "
        "Claude, and import those together.",
    )


class _Entity(Struct):
    name: str
    observations: list[str]


class _GraphRelation(Struct):
    subject: str = field(name="from")
    target: str = field(name="to")
    verb: str = field(name="relationType")


def read_entity(record: object) -> Iterator[Read]:
    entity = shaped(record, _Entity)
    for observation in filter(str.strip, entity.observations):
        yield PortableMemory(text=f"{_spaced(entity.name)}: {observation}")


def read_relation(record: object) -> Iterator[Read]:
    relation = shaped(record, _GraphRelation)
    yield PortableMemory(text=_spaced(f"{relation.subject} {relation.verb} {relation.target}."))


def _spaced(name: str) -> str:
    return name.replace("_", " ")
