"""Telling a client's own requests, as for a title or tags, from the user's prompts."""

import re
from collections.abc import Collection, Sequence
from enum import Enum, auto

from keepsake.assistants.proxy.apis import HistoryItem
from keepsake.assistants.proxy.bodies import JsonBody, at, list_at
from keepsake.language import (
    ClientText,
    are_label_fields,
)
from keepsake.model.records import Role

# No answer to a person fits in this. Clients use it to test a key, or to ask for an emoji.
_MOST_TOKENS_OF_A_PROBE = 4
_TOKEN_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
_SHORTEST_QUOTATION = 8
_SHORTEST_INSTRUCTION = 20
# Clients cut a long prompt before they quote it.
_QUOTED_CHARACTERS = 100
_SETS_OFF = re.compile(r"[:\n>\"“'`]\s*\Z")


class RequestKind(Enum):
    PROMPT = auto()
    DOUBTFUL = auto()
    """It gets memory, which does a client's own request no harm, and teaches nothing."""
    HOUSEKEEPING = auto()


def kind_of(
    body: JsonBody,
    system: str,
    history: Sequence[HistoryItem],
    prompt: str,
    recent_prompts: Collection[str],
) -> RequestKind:
    """Judged by the answer that it allows, and by whether it is about a conversation."""
    # A request with a history of its own has no need to quote one.
    is_first = not body.get("previous_response_id") and all(
        item.role is Role.USER for item in history
    )
    is_template = is_first and (
        ClientText("\n".join(item.text for item in history)).holds_history_tag
        or are_label_fields(_answer_fields(body))
    )
    quotes = is_first and (
        ClientText(prompt).holds_transcript
        or _quotes_any(prompt, recent_prompts)
        # A transcript alone does not tell here: a persona often comes with a sample of dialogue.
        or (ClientText(system).holds_transcript and _quotes_any(system, recent_prompts))
    )
    wants_label = not body.get("tools") and (
        ClientText(system).sets_labelling_task
        or ClientText(prompt).asks_for_label
        or (quotes and ClientText(prompt).names_label)
    )
    if _is_probe(body) or is_template or wants_label:
        return RequestKind.HOUSEKEEPING
    return (
        RequestKind.DOUBTFUL
        if quotes or ClientText(prompt).may_ask_for_label
        else RequestKind.PROMPT
    )


def _is_probe(body: JsonBody) -> bool:
    limits = (body.get(name) for name in _TOKEN_LIMITS)
    return any(isinstance(each, int) and 0 <= each <= _MOST_TOKENS_OF_A_PROBE for each in limits)


def _quotes_any(text: str, prompts: Collection[str]) -> bool:
    return any(_quotes(text, each) for each in prompts)


def _quotes(text: str, prompt: str) -> bool:
    """Whether an instruction sets off a prompt that the user has just sent."""
    start = text.find(prompt[:_QUOTED_CHARACTERS]) if len(prompt) >= _SHORTEST_QUOTATION else -1
    before = text[: max(start, 0)]
    return bool(_SETS_OFF.search(before[-8:])) and len(before) >= _SHORTEST_INSTRUCTION


def _answer_fields(body: JsonBody) -> list[str]:
    """Of the structured answer, or of the one tool that must be called."""
    tools = list_at(body.get("tools"))
    is_forced = len(tools) == 1 and body.get("tool_choice") not in (None, "auto", {"type": "auto"})
    tool = tools[0] if is_forced else None
    schemas = (
        at(body.get("response_format"), "json_schema", "schema"),
        at(body.get("text"), "format", "schema"),
        at(body.get("output_config"), "format", "schema"),
        at(tool, "function", "parameters") or at(tool, "parameters") or at(tool, "input_schema"),
    )
    fields = (at(schema, "properties") for schema in schemas)
    return next((list(each) for each in fields if isinstance(each, dict)), [])
