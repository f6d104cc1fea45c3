"""What each client tells a hook, and how it takes the answer.

A hook's process imports this, so it does without `dataclasses` and `typing`, which load slowly.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The moments of a session.
START, PROMPT, TOOL, REPLY, COMPACT = "start", "prompt", "tool", "reply", "compact"
# `keepsake doctor` sends this in place of a client's event.
CHECK, CHECK_EVENT = "check", "KeepsakeCheck"

# Codex writes more than 10,000 bytes to a plain file, and Claude Code and Cursor more than 10,000
# characters. This leaves room for JSON's escapes.
MAX_CONTEXT_BYTES = 8000
CLIENT_SECONDS = 10


class HookContract:
    def __init__(
        self,
        moments: Mapping[str, str],
        reply_field: str,
        losses: Mapping[str, tuple[str, ...]],
        foreign_fields: tuple[str, ...],
        unheard_starts: tuple[str, ...] = (),
        is_flat: bool = False,
    ) -> None:
        self.moments = moments
        """By the client's name for the event."""
        self.reply_field = reply_field
        self.losses = losses
        """By the cause of a start or a compaction, the moments whose context the model loses."""
        self.foreign_fields = foreign_fields
        """Fields that only other clients send. Several of them can run Claude Code's hooks."""
        self.unheard_starts = unheard_starts
        """The causes of a start at which it drops a hook's context."""
        self.is_flat = is_flat
        """Cursor's form, of settings and of answers. The others share Claude Code's."""


_BOTH = (START, PROMPT)
_CLAUDE_MOMENTS = {
    "SessionStart": START,
    "UserPromptSubmit": PROMPT,
    "PostToolUse": TOOL,
    "Stop": REPLY,
}

CONTRACTS = {
    "claude-code": HookContract(
        _CLAUDE_MOMENTS,
        "last_assistant_message",
        {"clear": _BOTH, "compact": _BOTH},
        ("cursor_version", "conversation_id", "timestamp", "turn_id"),
    ),
    "codex": HookContract(
        _CLAUDE_MOMENTS,
        "last_assistant_message",
        {"clear": _BOTH, "compact": _BOTH},
        ("cursor_version", "conversation_id", "timestamp"),
    ),
    "gemini": HookContract(
        {
            "SessionStart": START,
            "BeforeAgent": PROMPT,
            "AfterTool": TOOL,
            "AfterAgent": REPLY,
            "PreCompress": COMPACT,
        },
        "prompt_response",
        # It resumes without the start's context, and announces an "auto" compression before
        # every request, whether or not one follows.
        {"clear": _BOTH, "resume": (START,), "manual": _BOTH},
        ("cursor_version", "conversation_id", "turn_id"),
        unheard_starts=("clear",),
    ),
    "cursor": HookContract(
        {
            "sessionStart": START,
            "beforeSubmitPrompt": PROMPT,
            "postToolUse": TOOL,
            "afterAgentResponse": REPLY,
            "preCompact": COMPACT,
        },
        "text",
        # The start's context stays in the system prompt.
        {"auto": (PROMPT,), "manual": (PROMPT,)},
        (),
        is_flat=True,
    ),
}

# Gemini CLI's stand-in for a reply without text.
_NO_REPLY = "[no response text]"
# Without a terminal, Gemini CLI puts the start's context before the prompt, and loses both at once.
_START_IN_PROMPT = "<hook_context>"
_CODEX_TRANSCRIPT = "rollout-"
_LONGEST_TEXT = 200_000
_LONGEST_ID = 120


def read_event(
    client: str, sent: Mapping[str, Any], environment: Mapping[str, str]
) -> dict[str, Any] | None:
    """The event as the service takes it, or None if it needs no answer.

    A tool's output is never read, so it does not leave the hook's process.
    """
    contract = CONTRACTS[client]
    moment = contract.moments.get(_text(sent, "hook_event_name"))
    session = _text(sent, "conversation_id", "session_id")[:_LONGEST_ID].strip()
    if not (moment and session) or _is_run_by_another(client, sent, environment):
        return None
    # What a subagent is asked was written by a model.
    if sent.get("agent_id") and moment != TOOL:
        return None
    cause = _text(sent, "source", "trigger")
    event: dict[str, Any] = {
        "moment": COMPACT if cause in contract.unheard_starts else moment,
        "session": session,
        "folder": _folder(sent),
        "id": _text(sent, "tool_use_id", "turn_id", "prompt_id", "generation_id"),
        "lost": contract.losses.get(cause, ()),
        "prompt": "" if sent.get("stop_hook_active") else _text(sent, "prompt"),
    }
    if moment == PROMPT:
        event["joins_start"] = event["prompt"].startswith(_START_IN_PROMPT)
    elif moment == REPLY:
        event["reply"] = _text(sent, contract.reply_field).removeprefix(_NO_REPLY)
    elif moment == TOOL:
        event |= {"tool": _text(sent, "tool_name"), "arguments": _arguments(sent)}
    elif moment == COMPACT and not event["lost"]:
        return None
    return event


def answer(client: str, event_name: str, context: str = "", notice: str = "") -> dict[str, Any]:
    """`context` is for the model, and `notice` for the user. It never stops anything."""
    contract = CONTRACTS[client]
    if contract.is_flat:
        goes_on = {"continue": True} if contract.moments.get(event_name) == PROMPT else {}
        return {**goes_on, "additional_context": context} if context else goes_on
    if context:
        return {"hookSpecificOutput": {"hookEventName": event_name, "additionalContext": context}}
    return {"systemMessage": notice} if notice else {}


def _is_run_by_another(
    client: str, sent: Mapping[str, Any], environment: Mapping[str, str]
) -> bool:
    """Whether another client ran this hook. Its provider may deserve a lower level."""
    transcript = _text(sent, "transcript_path").replace("\\", "/").rpartition("/")[2]
    return (
        any(name in sent for name in CONTRACTS[client].foreign_fields)
        # Cursor sets this for hooks, and not for its terminals.
        or (client != "cursor" and "CURSOR_VERSION" in environment)
        or (client != "codex" and transcript.startswith(_CODEX_TRANSCRIPT))
    )


def _folder(sent: Mapping[str, Any]) -> str:
    roots = sent.get("workspace_roots")
    if not (isinstance(roots, list) and roots and isinstance(roots[0], str)):
        return _text(sent, "cwd")
    # On Windows, Cursor gives "/c:/project".
    return roots[0][1:] if roots[0][2:3] == ":" else roots[0]


def _arguments(sent: Mapping[str, Any]) -> dict[str, str]:
    """Those of a tool's arguments that are text, numbers or lists of words."""
    given = sent.get("tool_input")
    if isinstance(given, str):
        # Cursor gives the arguments of an MCP tool as JSON text.
        with suppress(ValueError):
            given = json.loads(given)
    arguments = {}
    for name, value in (given if isinstance(given, dict) else {"command": given}).items():
        parts = value if isinstance(value, list) else [value]
        if words := [str(each) for each in parts if isinstance(each, str | int | float)]:
            arguments[_valid(name)] = _valid(" ".join(words))
    return arguments


def _text(sent: Mapping[str, Any], *names: str) -> str:
    """The first of these fields that holds text."""
    values = (sent.get(name) for name in names)
    return _valid(next((each for each in values if each and isinstance(each, str)), ""))


def _valid(text: str) -> str:
    if len(text) > _LONGEST_TEXT:
        # The end stays, since a tag there may show that the client wrote all of it.
        text = f"{text[: _LONGEST_TEXT // 2]}\n…\n{text[-_LONGEST_TEXT // 2 :]}"
    # JavaScript's strings can hold half a character.
    return text.encode(errors="replace").decode()
