"""The three chat APIs: where each keeps its messages, its system text and its reply."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from keepsake.assistants.proxy.bodies import JsonBody, at, list_at, text_at
from keepsake.model.records import Role
from keepsake.recall.message import without_memory_message

_SYSTEM_ROLES = ("system", "developer")
_TEXT_PARTS = ("text", "input_text", "output_text")


@dataclass(frozen=True)
class HistoryItem:
    role: Role
    text: str = ""


@dataclass
class ModelReply:
    """As much of a reply as has come."""

    text: str = ""
    id: str = ""
    """Set only where a later request can name it."""
    calls_tools: bool = False
    is_complete: bool = False


class ChatApi(ABC):
    """A body may have any shape. What cannot be read is left for the provider to refuse."""

    def history(self, body: JsonBody) -> list[HistoryItem]:
        """The user's and the model's messages, and where tools answered."""
        return [item for each in list_at(body.get("messages")) for item in _items_of(each)]

    @abstractmethod
    def system_text(self, body: JsonBody) -> str: ...

    @abstractmethod
    def add_memory(self, body: JsonBody, message: str) -> None:
        """After the client's own system text, which so stays the prefix that a provider caches."""

    @abstractmethod
    def read_whole(self, answer: object, reply: ModelReply) -> None: ...

    @abstractmethod
    def read_event(self, event: object, reply: ModelReply) -> None: ...


class ChatCompletions(ChatApi):
    def system_text(self, body: JsonBody) -> str:
        return _leading_text(list_at(body.get("messages")))

    def add_memory(self, body: JsonBody, message: str) -> None:
        if not _join_to_leading(body, "messages", message, "text"):
            body["messages"].insert(0, {"role": "system", "content": message})

    def read_whole(self, answer: object, reply: ModelReply) -> None:
        self._read_choice(answer, "message", reply)
        reply.is_complete = at(answer, "choices", 0, "message") is not None

    def read_event(self, event: object, reply: ModelReply) -> None:
        self._read_choice(event, "delta", reply)

    def _read_choice(self, answer: object, field: str, reply: ModelReply) -> None:
        for choice in (each for each in list_at(answer, "choices") if not at(each, "index")):
            said = at(choice, field)
            reply.text += _text_of(at(said, "content"))
            reply.calls_tools |= bool(at(said, "tool_calls") or at(said, "function_call"))
            reply.is_complete |= text_at(choice, "finish_reason") not in ("", "error")


class Responses(ChatApi):
    def history(self, body: JsonBody) -> list[HistoryItem]:
        given = body.get("input")
        if isinstance(given, str):
            return [HistoryItem(Role.USER, given)]
        return [item for each in list_at(given) for item in _items_of(each)]

    def system_text(self, body: JsonBody) -> str:
        return _text_of(body.get("instructions")) or _leading_text(list_at(body.get("input")))

    def add_memory(self, body: JsonBody, message: str) -> None:
        """A stored input stays in every response that follows it, and instructions do not."""
        instructions = body.get("instructions")
        may_join_input = not instructions and body.get("store") is False
        if not (may_join_input and _join_to_leading(body, "input", message, "input_text")):
            body["instructions"] = _joined(instructions, message, "input_text")

    def read_whole(self, answer: object, reply: ModelReply) -> None:
        if output := list_at(answer, "output"):
            reply.text, reply.calls_tools = "", False
        for item in output:
            self._read_item(item, reply)
        reply.id = text_at(answer, "id") or reply.id
        has_ended = text_at(answer, "status") in ("completed", "incomplete", "")
        reply.is_complete = has_ended and not at(answer, "error")

    def read_event(self, event: object, reply: ModelReply) -> None:
        match text_at(event, "type"):
            case "response.created":
                reply.id = text_at(event, "response", "id")
            case "response.output_text.delta":
                reply.text += text_at(event, "delta")
            case "response.output_item.done":
                item = at(event, "item")
                if at(item, "type") != "message" or not reply.text:
                    self._read_item(item, reply)
            case "response.completed" | "response.incomplete":
                self.read_whole(at(event, "response"), reply)

    def _read_item(self, item: object, reply: ModelReply) -> None:
        if at(item, "type") == "message":
            reply.text = f"{reply.text}\n{_text_of(at(item, 'content'))}".strip()
        # Only a call that the client must answer has this.
        reply.calls_tools |= bool(at(item, "call_id"))


class Messages(ChatApi):
    def system_text(self, body: JsonBody) -> str:
        return _text_of(body.get("system"))

    def add_memory(self, body: JsonBody, message: str) -> None:
        body["system"] = _joined(body.get("system"), message, "text")

    def read_whole(self, answer: object, reply: ModelReply) -> None:
        blocks = list_at(answer, "content")
        reply.text = _text_of(blocks)
        reply.calls_tools = any(at(each, "type") == "tool_use" for each in blocks)
        reply.is_complete = bool(blocks)

    def read_event(self, event: object, reply: ModelReply) -> None:
        reply.text += text_at(event, "content_block", "text") + text_at(event, "delta", "text")
        reply.calls_tools |= at(event, "content_block", "type") == "tool_use"
        reply.is_complete |= at(event, "type") == "message_stop"


APIS: dict[str, ChatApi] = {
    "chat/completions": ChatCompletions(),
    "responses": Responses(),
    "messages": Messages(),
}


def _items_of(message: object) -> list[HistoryItem]:
    role, content = at(message, "role"), at(message, "content")
    if role in ("tool", "function") or text_at(message, "type").endswith("_output"):
        return [HistoryItem(Role.TOOL)]
    if role not in (Role.USER, Role.ASSISTANT):
        return []
    has_results = any(at(part, "type") == "tool_result" for part in list_at(content))
    said = HistoryItem(Role(role), _text_of(content))
    if has_results:
        return [HistoryItem(Role.TOOL), said] if said.text else [HistoryItem(Role.TOOL)]
    return [said]


def _text_of(content: object) -> str:
    if isinstance(content, str):
        return content
    parts = (each for each in list_at(content) if at(each, "type") in _TEXT_PARTS)
    return "\n".join(text_at(each, "text") for each in parts)


def _count_leading(messages: list[Any]) -> int:
    others = (n for n, each in enumerate(messages) if at(each, "role") not in _SYSTEM_ROLES)
    return next(others, len(messages))


def _leading_text(messages: list[Any]) -> str:
    leading = messages[: _count_leading(messages)]
    return "\n".join(_text_of(at(each, "content")) for each in leading)


def _join_to_leading(body: JsonBody, field: str, message: str, part_type: str) -> bool:
    """Some models refuse a second system message. False if there is no first."""
    messages = list_at(body.get(field))
    if count := _count_leading(messages):
        system = messages[count - 1]
        system["content"] = _joined(system.get("content"), message, part_type)
    return bool(count)


def _joined(content: object, message: str, part_type: str) -> object:
    """A client's system content with our message after it. Its blocks keep their cache marks."""
    if isinstance(content, list):
        return [*content, {"type": part_type, "text": message}]
    if not isinstance(content, str | None):
        return content
    # A response echoes its instructions, and a client may send those back.
    own = without_memory_message(content or "")
    return f"{own}\n\n{message}" if own else message
