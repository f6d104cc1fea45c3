"""The conversations of ChatGPT, Claude and Open WebUI: what was said, on the branch last shown."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol, TypeVar

from msgspec import Struct, field

from keepsake.exchange.fields import Time, shaped, time_of
from keepsake.exchange.items import (
    Portable,
    PortableConversation,
    PortableMemory,
    PortableSource,
    PortableTurn,
)
from keepsake.language import without_inserted

_SPEAKERS = {"user": "user", "human": "user", "assistant": "assistant"}
_CHATGPT_SPOKEN = ("text", "multimodal_text")
_CHATGPT_MEMORY_TOOL = "bio"
_CHATGPT_CITATION = re.compile("\ue200[^\ue200\ue201]*+\ue201|[\ue203\ue204\ue206]")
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


def _text_of(content: str | Sequence[object] | None) -> str:
    """The words in a message's parts. Pictures, tool calls and thinking have none."""
    if content is None or isinstance(content, str):
        return content or ""
    texts = (part.get("text") if isinstance(part, dict) else part for part in content)
    return "\n\n".join(text for text in texts if isinstance(text, str) and text.strip())


def _turn(name: str, role: str | None, text: str, *times: Time) -> Iterator[PortableTurn]:
    if _SPEAKERS.get(role or "") == "user":
        text = without_inserted(text)
    if role in _SPEAKERS and text.strip():
        yield PortableTurn(id=name, speaker=_SPEAKERS[role], text=text, at=time_of(*times))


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
    def text(self) -> str:
        hidden = (self.metadata or {}).get("is_visually_hidden_from_conversation")
        if hidden or self.channel == "analysis" or self.content is None:
            return ""
        spoken = self.content.content_type in _CHATGPT_SPOKEN
        return _CHATGPT_CITATION.sub("", _text_of(self.content.parts)) if spoken else ""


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


def read_chatgpt(record: object) -> Iterator[Portable]:
    """A conversation, and the memories that ChatGPT saved during it."""
    chat = shaped(record, _ChatGptConversation)
    turns: list[PortableTurn] = []
    noted: list[tuple[str, Time, str]] = []
    time = chat.create_time
    for name, node in _branch(chat.mapping, chat.current_node):
        if node.message is None:
            continue
        text, time = node.message.text, node.message.create_time or time
        if node.message.recipient in (None, "all"):
            turns += _turn(name, node.message.author.role, text, time)
        elif node.message.recipient == _CHATGPT_MEMORY_TOOL and _is_fact(text):
            prompts = (turn.id for turn in reversed(turns) if turn.speaker == "user")
            noted.append((text, time, next(prompts, "")))
    # The conversation comes first, so that its turns are there when a memory points at one.
    conversation = _conversation(chat.conversation_id or chat.id, chat.title, turns)
    yield conversation
    for text, time, prompt in noted:
        source = PortableSource(conversation=conversation.id, turn=prompt)
        yield PortableMemory(text=text, said_at=time_of(time), source=source)


def _is_fact(note: str) -> bool:
    return bool(note) and not note.lower().startswith("forget")


class _ClaudeMessage(Struct):
    uuid: str | None = None
    sender: str | None = None
    text: str | None = None
    content: str | list[Any] | None = None
    created_at: Time = None


class _ClaudeConversation(Struct):
    chat_messages: list[_ClaudeMessage]
    uuid: str | None = None
    name: str | None = None
    created_at: Time = None


def read_claude(record: object) -> Iterator[Portable]:
    chat = shaped(record, _ClaudeConversation)
    turns: list[PortableTurn] = []
    for position, message in enumerate(chat.chat_messages):
        # `text` runs the thinking and the answer together, so it serves only where parts do not.
        text = _text_of(message.content) or message.text or ""
        name = message.uuid or str(position)
        turns += _turn(name, message.sender, text, message.created_at, chat.created_at)
    yield _conversation(chat.uuid, chat.name, turns)


class _OpenWebUiMessage(Struct):
    parent: str | None = field(default=None, name="parentId")
    role: str | None = None
    content: str | list[Any] | None = None
    timestamp: Time = None


class _OpenWebUiHistory(Struct, rename="camel"):
    messages: dict[str, _OpenWebUiMessage]
    current_id: str | None = None


class _OpenWebUiChat(Struct):
    history: _OpenWebUiHistory
    id: str | None = None
    title: str | None = None
    timestamp: Time = None


def read_open_webui(record: Mapping[str, Any]) -> Iterator[Portable]:
    chat = shaped(record.get("chat", record), _OpenWebUiChat)
    turns: list[PortableTurn] = []
    for name, message in _branch(chat.history.messages, chat.history.current_id):
        text = _text_of(message.content)
        if message.role == "assistant":
            text = _OPEN_WEBUI_REASONING.sub("", text)
        turns += _turn(name, message.role, text, message.timestamp, chat.timestamp)
    yield _conversation(chat.id, chat.title, turns)
