"""Finding the JSON in a model's reply."""

import json
import re
from dataclasses import dataclass

# Far more than the reply's token limit allows; a server that ignores the limit is cut off here.
MAX_REPLY_CHARACTERS = 32_000
MAX_PROPOSALS = 40
MAX_PROPOSAL_CHARACTERS = 600
# How many opening brackets are tried as the start of the JSON.
_MAX_ATTEMPTS = 200

_OPENING = re.compile(r'\{\s*"|\[\s*[{\]]')
_TRAILING_COMMA = re.compile(r",(?=\s{0,40}[}\]])")


@dataclass(frozen=True)
class ProposedFact:
    text: str
    quote: str
    replaces: tuple[str, ...] | None


def read_proposals(reply: str) -> list[ProposedFact] | None:
    """None if the reply holds no JSON of the shape that was asked for."""
    answer = re.split(r"</think(?:ing)?>", reply)[-1]
    answer = re.split(r"<think(?:ing)?>", answer)[0][:MAX_REPLY_CHARACTERS]
    answer = _TRAILING_COMMA.sub("", answer)
    found: list[ProposedFact] | None = None
    position = 0
    for _ in range(_MAX_ATTEMPTS):
        opening = _OPENING.search(answer, position)
        if opening is None:
            break
        try:
            value, position = json.JSONDecoder().raw_decode(answer, opening.start())
        except (ValueError, RecursionError):
            # A reply that was cut off still holds whole items further in.
            position = opening.start() + 1
            continue
        if (proposals := _proposals(value)) is not None:
            found = (found or []) + proposals
    return None if found is None else found[:MAX_PROPOSALS]


def _proposals(value: object) -> list[ProposedFact] | None:
    if isinstance(value, dict):
        value = [value] if "text" in value else value.get("memories")
    if not isinstance(value, list):
        return None
    items = [{"text": item} if isinstance(item, str) else item for item in value]
    proposals = [
        ProposedFact(_text(item["text"]), _text(item.get("quote")), _texts(item.get("replaces")))
        for item in items
        if isinstance(item, dict) and "text" in item
    ]
    return proposals if proposals or not items else None


def _texts(value: object) -> tuple[str, ...] | None:
    if value is None:
        return None
    return tuple(filter(None, map(_text, value if isinstance(value, list) else [value])))


def _text(value: object) -> str:
    is_usable = isinstance(value, str | int) and len(str(value)) <= MAX_PROPOSAL_CHARACTERS
    return " ".join(str(value).split()) if is_usable else ""
