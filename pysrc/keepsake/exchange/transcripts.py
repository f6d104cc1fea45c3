"""The transcripts of Claude Code and Codex: one line for each event, most of them not speech."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import Any

from msgspec import Struct, structs

from keepsake.documents.limits import check_count
from keepsake.exchange.conversations import omissions, spoken_turn, text_of
from keepsake.exchange.fields import Time, shaped
from keepsake.exchange.items import ExportPart, PortableConversation, PortableTurn, Read
from keepsake.exchange.limits import MAX_RECORD_BYTES
from keepsake.model.chats import title_of
from keepsake.model.scopes import Scope

_HOME = re.compile(r"(?:[A-Za-z]:)?(?:[/\\](?:home|Users)[/\\][^/\\]+|/root|/tmp)?[/\\]?")
# Codex's editor extension lists the open files and the selection before what was typed.
_EDITOR_CONTEXT = "# "
_AFTER_EDITOR_CONTEXT = "\n## My request for Codex:"
_INTERRUPTED = "[Request interrupted by user"


@dataclass
class _Dialogue:
    id: str = ""
    folder: str = ""
    turns: list[PortableTurn] = field(default_factory=list)
    replies: dict[str, list[str]] = field(default_factory=dict)
    """The later pieces of each reply, which tool calls cut apart."""


class Transcript(ABC):
    """Takes a file's lines, and then gives its conversations."""

    product: str

    def __init__(self) -> None:
        self._sessions: dict[str, _Dialogue] = {}
        self._left_out: Counter[ExportPart] = Counter()
        self._characters = 0

    @abstractmethod
    def add(self, line: Mapping[str, Any]) -> None:
        """Raises `InvalidInputError` for a line of the wrong shape."""

    def finish(self) -> Iterator[Read]:
        for session in self._sessions.values():
            turns = tuple(
                structs.replace(each, text="\n\n".join([each.text, *pieces]))
                if (pieces := session.replies.get(each.id))
                else each
                for each in session.turns
            )
            project = _project_of(session.folder)
            prompts = (each.text for each in turns if each.speaker == "user")
            yield PortableConversation(
                id=session.id,
                title=title_of(next(prompts, "")),
                scope=Scope.PROJECT if project else None,
                project=project,
                turns=turns,
            )
        yield from omissions(self._left_out)

    def _session(self, session_id: str, folder: str | None) -> _Dialogue:
        return self._sessions.setdefault(session_id, _Dialogue(session_id, folder or ""))

    def _say(self, session: _Dialogue, name: str, role: str | None, content: Any, at: Time) -> None:
        text = text_of(content, self._left_out)
        if role == "user" and text.startswith(_EDITOR_CONTEXT) and _AFTER_EDITOR_CONTEXT in text:
            text = text.rpartition(_AFTER_EDITOR_CONTEXT)[2].strip()
            self._left_out[ExportPart.INSERTED] += 1
        self._characters += len(text)
        check_count(self._characters, MAX_RECORD_BYTES, "characters of conversation")
        for turn in spoken_turn(name, role, text, self._left_out, at):
            last = session.turns[-1] if session.turns else None
            if last and last.speaker == turn.speaker == "assistant":
                session.replies.setdefault(last.id, []).append(turn.text)
            else:
                session.turns.append(turn)

    def _rewind(self, session: _Dialogue, kept: int) -> None:
        self._left_out[ExportPart.ABANDONED] += len(session.turns) - kept
        del session.turns[kept:]


class _ClaudeCodeMessage(Struct):
    content: str | list[Any] | None = None


class _ClaudeCodeLine(Struct, rename="camel"):
    type: str
    uuid: str
    parent_uuid: str | None = None
    session_id: str = ""
    cwd: str | None = None
    timestamp: Time = None
    message: _ClaudeCodeMessage | str | None = None
    is_meta: bool | None = None
    is_sidechain: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None


class ClaudeCodeTranscript(Transcript):
    product = "Claude Code"

    def __init__(self) -> None:
        super().__init__()
        self._turns_up_to: dict[str, int] = {}

    def add(self, line: Mapping[str, Any]) -> None:
        if "uuid" not in line:
            return
        event = shaped(line, _ClaudeCodeLine)
        if event.uuid in self._turns_up_to:
            return
        if event.is_sidechain:
            self._left_out[ExportPart.SUBAGENT] += 1
            return
        session = self._session(
            event.session_id or next(iter(self._sessions), event.uuid), event.cwd
        )
        content = event.message.content if isinstance(event.message, _ClaudeCodeMessage) else None
        is_inserted = event.is_meta or event.is_compact_summary or event.is_api_error_message
        if is_inserted or text_of(content, Counter()).startswith(_INTERRUPTED):
            self._left_out[ExportPart.INSERTED] += 1
        elif event.type in ("user", "assistant"):
            before = len(session.turns)
            self._say(session, event.uuid, event.type, content, event.timestamp)
            if event.type == "user" and len(session.turns) > before:
                self._follow_parent(session, event.parent_uuid)
        elif content:
            self._left_out[ExportPart.UNKNOWN] += 1
        self._turns_up_to[event.uuid] = len(session.turns)

    def _follow_parent(self, session: _Dialogue, parent: str | None) -> None:
        """A prompt that goes back to before another prompt replaces it and all that followed.

        Walking back from the last line instead would lose whatever lies before a gap in the file.
        """
        prompt = session.turns.pop()
        kept = self._turns_up_to.get(parent or "", len(session.turns))
        if any(each.speaker == "user" for each in session.turns[kept : kept + 2]):
            self._rewind(session, kept)
        session.turns.append(prompt)


class _CodexItem(Struct):
    type: str = ""
    id: str | None = None
    cwd: str | None = None
    source: Any = None
    role: str | None = None
    content: Any = None
    num_turns: int = 0


class _CodexLine(Struct):
    type: str = ""
    timestamp: Time = None
    payload: dict[str, Any] | None = None


class CodexTranscript(Transcript):
    """Early versions wrote the items bare, with no `payload` around them and no times."""

    product = "Codex"

    def __init__(self) -> None:
        super().__init__()
        self._current: _Dialogue | None = None
        self._time: Time = None
        self._messages = 0
        self._is_subagent = False

    def add(self, line: Mapping[str, Any]) -> None:
        event = shaped(line, _CodexLine)
        item = event.payload or line
        self._time = event.timestamp or self._time
        if self._current is None:
            header = shaped(item, _CodexItem)
            self._is_subagent = isinstance(header.source, dict) and "subagent" in header.source
            self._current = self._session(header.id or str(self._time), header.cwd)
        if item.get("type") == "thread_rolled_back":
            self._roll_back(self._current, shaped(item, _CodexItem).num_turns)
        elif event.type == "response_item" or event.payload is None:
            # Events repeat these items for the screen.
            self._add_item(self._current, item)

    def _add_item(self, session: _Dialogue, item: Mapping[str, Any]) -> None:
        kind = str(item.get("type"))
        if kind == "reasoning":
            self._left_out[ExportPart.REASONING] += 1
        elif "_call" in kind:
            self._left_out[ExportPart.TOOL] += 1
        elif kind == "message" and self._is_subagent:
            self._left_out[ExportPart.SUBAGENT] += 1
        elif kind == "message":
            message = shaped(item, _CodexItem)
            self._messages += 1
            self._say(session, str(self._messages), message.role, message.content, self._time)
        elif "content" in item:
            self._left_out[ExportPart.UNKNOWN] += 1

    def _roll_back(self, session: _Dialogue, prompts: int) -> None:
        kept = len(session.turns)
        while kept and prompts > 0:
            kept -= 1
            prompts -= session.turns[kept].speaker == "user"
        self._rewind(session, kept)


def transcript_of(line: object) -> Transcript | None:
    """A new transcript, if this line belongs to one."""
    if not isinstance(line, dict):
        return None
    if line.keys() >= {"type", "uuid", "parentUuid"}:
        return ClaudeCodeTranscript()
    is_codex = line.get("type") in ("session_meta", "response_item") and "payload" in line
    is_early_codex = line.keys() - {"git"} == {"id", "timestamp", "instructions"}
    return CodexTranscript() if is_codex or is_early_codex else None


def _project_of(folder: str) -> str:
    """The project named after a working folder. A home folder gives none."""
    return "" if _HOME.fullmatch(folder) else PureWindowsPath(folder).name
