"""Telling a client's own requests, as for a title or tags, from the user's prompts."""

import re
from collections.abc import Collection, Sequence

from keepsake.assistants.proxy.apis import HistoryItem
from keepsake.assistants.proxy.bodies import JsonBody, at, list_at
from keepsake.language import (
    are_label_fields,
    asks_for_label,
    holds_history_tag,
    holds_transcript,
    sets_labelling_task,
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


def is_housekeeping(
    body: JsonBody,
    system: str,
    history: Sequence[HistoryItem],
    prompt: str,
    recent_prompts: Collection[str],
) -> bool:
    """Judged by the answer that it allows, and by whether it is about a conversation."""
    if _is_probe(body) or asks_for_label(prompt):
        return True
    if body.get("previous_response_id") or any(item.role is not Role.USER for item in history):
        # A request with a history of its own has no need to quote one.
        return not body.get("tools") and sets_labelling_task(system)
    text = "\n".join(item.text for item in history)
    return (
        holds_transcript(prompt)
        or holds_history_tag(text)
        or any(_quotes(prompt, each) for each in recent_prompts)
        or are_label_fields(_answer_fields(body))
        or (not body.get("tools") and _is_about_a_conversation(system, recent_prompts))
    )


def _is_probe(body: JsonBody) -> bool:
    limits = (body.get(name) for name in _TOKEN_LIMITS)
    return any(isinstance(each, int) and 0 <= each <= _MOST_TOKENS_OF_A_PROBE for each in limits)


def _is_about_a_conversation(system: str, recent_prompts: Collection[str]) -> bool:
    """A transcript alone does not tell here: a persona often comes with a sample of dialogue."""
    quotes_user = holds_transcript(system) and any(_quotes(system, each) for each in recent_prompts)
    return quotes_user or sets_labelling_task(system)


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
