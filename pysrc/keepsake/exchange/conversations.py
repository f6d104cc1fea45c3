"""The conversations of ChatGPT, Claude and Open WebUI: what was said, on the branch last shown."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, Protocol, TypeVar

import msgspec
from msgspec import Struct, field

from keepsake.exchange.fields import Time, shaped, time_of
from keepsake.exchange.items import (
    ExportPart,
    LeftOut,
    PortableConversation,
    PortableMemory,
    PortableSource,
    PortableTurn,
    Read,
)
from keepsake.language import without_inserted
from keepsake.recall.message import without_memory_message

_SPEAKERS = {"user": "user", "human": "user", "assistant": "assistant"}
_CHATGPT_SPOKEN = ("text", "multimodal_text")
_CHATGPT_MEMORY_TOOL = "bio"
_CHATGPT_THOUGHTS = ("thoughts", "reasoning_recap")
_CHATGPT_SPAN = re.compile("\ue200([^\ue200\ue201]*+)\ue201|[\ue203\ue204\ue206]")
_CHATGPT_FIELD_SEPARATOR = "\ue202"
_MAX_ENTITY_CHARACTERS = 2_000
_CLAUDE_THINKING = re.compile(r"<(antThinking|thinking)>.*?(?:</\1>|\Z)", re.DOTALL)
_CLAUDE_ROOTS = (None, "00000000-0000-4000-8000-000000000000")
_NO_TIME = datetime(1970, 1, 1, tzinfo=UTC)
_OPEN_WEBUI_REASONING = re.compile(
    r"<details type=\"(?:reasoning|tool_calls)\".*?(?:</details>|\Z)|<think>.*?(?:</think>|\Z)",
    re.DOTALL,
)


class _Linked(Protocol):
    @property
    def parent(self) -> str | None: ...


NodeT = TypeVar("NodeT", bound=_Linked)


def _branch(nodes: Mapping[str, NodeT], last: str | None) -> list[tuple[str, NodeT]]:
    """The path from the root to `last`, or else to the newest leaf. Other branches are edits."""
    if last not in nodes:
        parents = {node.parent for node in nodes.values()}
        last = next((name for name in reversed(list(nodes)) if name not in parents), None)
    path: dict[str, NodeT] = {}
    while last is not None and last in nodes and last not in path:
        path[last] = nodes[last]
        last = nodes[last].parent
    return list(reversed(path.items()))


def text_of(content: object, left_out: Counter[ExportPart]) -> str:
    """The words in a message's parts. Its pictures, tool calls and thinking are only counted."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    texts = []
    for part in content:
        text = part.get("text") if isinstance(part, dict) else part
        if isinstance(part, dict) and (omitted := _unspoken(part)):
            left_out[omitted] += 1
        elif isinstance(text, str) and text.strip():
            texts.append(text)
    return "\n\n".join(texts)


def _unspoken(part: Mapping[str, object]) -> ExportPart | None:
    kind = str(part.get("type") or part.get("content_type"))
    if "thinking" in kind or "reasoning" in kind:
        return ExportPart.REASONING
    if "tool" in kind or "_call" in kind:
        return ExportPart.TOOL
    return None if "text" in part or kind == "token_budget" else ExportPart.ATTACHMENT


def spoken_turn(
    name: str, role: str | None, text: str, left_out: Counter[ExportPart], *times: Time
) -> Iterator[PortableTurn]:
    """One turn, or none if nobody said anything in it."""
    if not text.strip():
        return
    speaker = _SPEAKERS.get(role or "")
    typed = without_inserted(without_memory_message(text)) if speaker == "user" else text
    if speaker is None or typed.strip() != text.strip():
        left_out[ExportPart.TOOL if role == "tool" else ExportPart.INSERTED] += 1
    if speaker and typed.strip():
        yield PortableTurn(id=name, speaker=speaker, text=typed, at=time_of(*times))


def omissions(left_out: Counter[ExportPart]) -> Iterator[LeftOut]:
    return (LeftOut(part, count) for part, count in left_out.items() if count)


def _conversation(
    name: str | None, title: str | None, turns: Sequence[PortableTurn]
) -> PortableConversation:
    # Turns have ids even where their conversation has none.
    name = name or (f"{turns[0].id} {turns[0].at} {title}" if turns else "")
    return PortableConversation(id=name, title=title or "", turns=tuple(turns))


class _ChatGptAuthor(Struct):
    role: str | None = None


class _ChatGptContent(Struct):
    content_type: str = "text"
    parts: list[Any] | None = None


class _ChatGptMessage(Struct):
    author: _ChatGptAuthor = field(default_factory=_ChatGptAuthor)
    content: _ChatGptContent | None = None
    create_time: Time = None
    recipient: str | None = None
    channel: str | None = None
    metadata: dict[str, Any] | None = None

    @property
    def unspoken(self) -> ExportPart | None:
        """What it is, if it is nothing that the user or the assistant said to the other."""
        kind = self.content.content_type if self.content else "text"
        if self.channel == "analysis" or kind in _CHATGPT_THOUGHTS:
            return ExportPart.REASONING
        if kind.endswith("editable_context"):
            return ExportPart.INSTRUCTIONS
        if self.recipient not in (None, "all", _CHATGPT_MEMORY_TOOL) or kind not in _CHATGPT_SPOKEN:
            return ExportPart.TOOL
        is_hidden = (self.metadata or {}).get("is_visually_hidden_from_conversation")
        return (
            ExportPart.INSERTED
            if is_hidden and self.content and any(self.content.parts or ())
            else None
        )


def _shown(span: re.Match[str]) -> str:
    """What ChatGPT shows in place of a span. Citations and widgets have no words of their own."""
    kind, label, address, *_ = str(span[1] or "").split(_CHATGPT_FIELD_SEPARATOR) + [""] * 2
    if kind.endswith("entity"):
        return _entity_name(label[:_MAX_ENTITY_CHARACTERS])
    if kind in ("url", "link_title"):
        is_link = address.startswith("http") and address != label
        return f"[{label or address}]({address})" if is_link else label
    return ""


def _entity_name(label: str) -> str:
    """It is written as `["city", "Ghent", "Belgium"]`, or as the bare name."""
    with suppress(ValueError, msgspec.MsgspecError):
        fields = msgspec.json.decode(label, type=list[str | float | None])
        return next((each for each in reversed(fields[:2]) if isinstance(each, str)), "")
    return label


class _ChatGptNode(Struct):
    parent: str | None = None
    message: _ChatGptMessage | None = None


class _ChatGptConversation(Struct):
    mapping: dict[str, _ChatGptNode]
    current_node: str | None = None
    conversation_id: str | None = None
    id: str | None = None
    title: str | None = None
    create_time: Time = None


def read_chatgpt(record: object) -> Iterator[Read]:
    """A conversation, and the memories that ChatGPT saved during it."""
    chat = shaped(record, _ChatGptConversation)
    turns: list[PortableTurn] = []
    noted: list[tuple[str, Time, str]] = []
    time, branch = chat.create_time, _branch(chat.mapping, chat.current_node)
    left_out = Counter({ExportPart.ABANDONED: len(chat.mapping) - len(branch)})
    for name, node in branch:
        if (message := node.message) is None:
            continue
        time = message.create_time or time
        if unspoken := message.unspoken:
            left_out[unspoken] += 1
            continue
        text = _CHATGPT_SPAN.sub(
            _shown, text_of(message.content and message.content.parts, left_out)
        )
        if message.recipient != _CHATGPT_MEMORY_TOOL:
            turns += spoken_turn(name, message.author.role, text, left_out, time)
        elif _is_fact(text):
            prompts = (turn.id for turn in reversed(turns) if turn.speaker == "user")
            noted.append((text, time, next(prompts, "")))
    # The conversation comes first, so that its turns are there when a memory points at one.
    conversation = _conversation(chat.conversation_id or chat.id, chat.title, turns)
    yield conversation
    for text, time, prompt in noted:
        source = PortableSource(conversation=conversation.id, turn=prompt)
        yield PortableMemory(text=text, said_at=time_of(time), source=source)
    yield from omissions(left_out)


def _is_fact(note: str) -> bool:
    return bool(note) and not note.lower().startswith("forget")


class _ClaudeMessage(Struct):
    uuid: str | None = None
    parent: str | None = field(default=None, name="parent_message_uuid")
    sender: str | None = None
    text: str | None = None
    content: str | list[Any] | None = None
    attachments: list[Any] | None = None
    files: list[Any] | None = None
    created_at: Time = None


class _ClaudeConversation(Struct):
    chat_messages: list[_ClaudeMessage]
    uuid: str | None = None
    name: str | None = None
    created_at: Time = None
    current_leaf_message_uuid: str | None = None


def read_claude(record: object) -> Iterator[Read]:
    chat = shaped(record, _ClaudeConversation)
    branch = _claude_branch(chat)
    left_out = Counter({ExportPart.ABANDONED: len(chat.chat_messages) - len(branch)})
    turns: list[PortableTurn] = []
    for name, message in branch:
        left_out[ExportPart.ATTACHMENT] += max(
            len(message.attachments or ()), len(message.files or ())
        )
        unspoken = left_out[ExportPart.REASONING] + left_out[ExportPart.TOOL]
        text = text_of(message.content, left_out)
        # `text` runs thinking, tools and the answer together, so it serves only where none was.
        if not text and unspoken == left_out[ExportPart.REASONING] + left_out[ExportPart.TOOL]:
            text = message.text or ""
        if message.sender == "assistant":
            text, thoughts = _CLAUDE_THINKING.subn("", text)
            left_out[ExportPart.REASONING] += thoughts
        times = (message.created_at, chat.created_at)
        turns += spoken_turn(name, message.sender, text, left_out, *times)
    yield _conversation(chat.uuid, chat.name, turns)
    yield from omissions(left_out)


def _claude_branch(chat: _ClaudeConversation) -> list[tuple[str, _ClaudeMessage]]:
    """The branch that was last written to. An export does not say which was shown."""
    messages = {each.uuid or str(at): each for at, each in enumerate(chat.chat_messages)}
    if not any(each.parent in messages for each in messages.values()):
        return list(messages.items())
    start = time_of(chat.created_at) or _NO_TIME
    by_time = dict(sorted(messages.items(), key=lambda pair: time_of(pair[1].created_at) or start))
    # A message whose parent the export lacks follows the one before it.
    for before, message in zip([None, *by_time], by_time.values(), strict=False):
        if message.parent not in _CLAUDE_ROOTS and message.parent not in messages:
            message.parent = before
    return _branch(by_time, chat.current_leaf_message_uuid)


class _OpenWebUiMessage(Struct):
    parent: str | None = field(default=None, name="parentId")
    role: str | None = None
    content: str | list[Any] | None = None
    output: Any = None
    files: Any = None
    timestamp: Time = None


class _OpenWebUiHistory(Struct, rename="camel"):
    messages: dict[str, _OpenWebUiMessage]
    current_id: str | None = None


class _OpenWebUiChat(Struct):
    history: _OpenWebUiHistory
    id: str | None = None
    title: str | None = None
    timestamp: Time = None


def read_open_webui(record: Mapping[str, Any]) -> Iterator[Read]:
    chat = shaped(record.get("chat", record), _OpenWebUiChat)
    branch = _branch(chat.history.messages, chat.history.current_id)
    left_out = Counter({ExportPart.ABANDONED: len(chat.history.messages) - len(branch)})
    turns: list[PortableTurn] = []
    for name, message in branch:
        left_out[ExportPart.ATTACHMENT] += (
            len(message.files) if isinstance(message.files, list) else 0
        )
        text = text_of(message.content, left_out)
        if message.role == "assistant":
            text, thoughts = _OPEN_WEBUI_REASONING.subn("", text)
            left_out[ExportPart.REASONING] += thoughts
            text = text if text.strip() else _output_text(message.output, left_out)
        turns += spoken_turn(name, message.role, text, left_out, message.timestamp, chat.timestamp)
    yield _conversation(chat.id, chat.title, turns)
    yield from omissions(left_out)


def _output_text(output: object, left_out: Counter[ExportPart]) -> str:
    """Newer versions keep a reply as the items of OpenAI's Responses API."""
    parts: list[object] = []
    for item in output if isinstance(output, list) else ():
        is_message = isinstance(item, dict) and item.get("type", "message") == "message"
        content = item.get("content") if is_message else item
        parts += content if isinstance(content, list) else [content]
    return text_of(parts, left_out)
