"""Tells from a parsed record's fields which product wrote it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from keepsake.exchange import conversations, memories, portable
from keepsake.exchange.items import Read

KEEPSAKE = "Keepsake"
CLAUDE = "Claude"
CHAT_PRODUCTS = ("ChatGPT", CLAUDE, "Open WebUI", "Claude Code", "Codex")
"""Memories are proposed from their conversations. Our own exports bring their memories along."""

_OUR_TYPES = (portable.HEADER_TYPE, *portable.LINE_SHAPES)
_WRAPPERS = ("results", "memories", "items", "conversations", "entities", "relations", "data")


@dataclass(frozen=True)
class Format:
    product: str
    required_fields: tuple[str, ...]
    """Fields that all of its records have."""
    read: Callable[[Mapping[str, Any]], Iterable[Read]]


_OURS = Format(KEEPSAKE, ("type",), portable.read_line)
_FORMATS = (
    Format("ChatGPT", ("mapping",), conversations.read_chatgpt),
    Format("Claude", ("chat_messages",), conversations.read_claude),
    Format("Claude", ("conversations_memory",), memories.read_claude_memories),
    Format("Claude", ("project_memories",), memories.read_claude_memories),
    Format("Claude", ("memory_files",), memories.read_claude_memories),
    Format("Claude", ("uuid", "name", "docs"), memories.read_claude_project),
    Format("Claude", ("uuid", "name", "prompt_template"), memories.read_claude_project),
    Format("Claude", ("data_files",), memories.refuse_claude_manifest),
    Format("Open WebUI", ("history",), conversations.read_open_webui),
    Format("Open WebUI", ("chat",), conversations.read_open_webui),
    Format("mem0", ("memory",), memories.read_row),
    Format("OpenMemory", ("content", "state"), memories.read_row),
    Format("Open WebUI", ("content", "user_id", "created_at"), memories.read_row),
    Format("MCP memory server", ("name", "observations"), memories.read_entity),
    Format("MCP memory server", ("relationType",), memories.read_relation),
)
# One fork of the MCP server starts its file with a record of this type.
_MARKER_TYPE = "_aim"
_MARKER = Format("MCP memory server", ("type",), lambda _: ())


def format_of(record: object) -> Format | None:
    if not isinstance(record, dict):
        return None
    if record.get("type") in _OUR_TYPES and not {"memory", "content", "mapping"} & record.keys():
        return _OURS
    if record.get("type") == _MARKER_TYPE:
        return _MARKER
    return next(
        (each for each in _FORMATS if all(map(record.__contains__, each.required_fields))), None
    )


def wrapped_records(record: object) -> list[object] | None:
    """The records in an object such as `{"results": [...]}`, if it is one."""
    if not isinstance(record, dict) or format_of(record):
        return None
    lists = [record[name] for name in _WRAPPERS if isinstance(record.get(name), list)]
    return [each for records in lists for each in records] if lists else None
