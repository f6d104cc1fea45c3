"""Signs that a text is about a conversation, and no part of one."""

import re
from collections.abc import Collection
from functools import cache

from keepsake.language.word_lists import read_list

_OPENING_CHARACTERS = 400
_END_OF_INSTRUCTION = re.compile(r"\n|:\s")


def holds_transcript(text: str) -> bool:
    """Whether it quotes a conversation, with its speakers labelled."""
    user = re.search(rf'(?im)^[\W\d]{{0,6}}{_any("users")}\W{{0,2}}:\s*(""")?', text)
    model = user and re.search(rf"(?im)^[\W\d]{{0,6}}{_any('models')}\W{{0,2}}:", text)
    return bool(model or (user and user[1]))


def holds_history_tag(text: str) -> bool:
    """Whether a template has a place for a conversation, even an empty one."""
    return any(f"<{name}>" in text and f"</{name}>" in text for name in _lists()["history_tags"])


def asks_for_label(text: str) -> bool:
    """Whether it opens by asking, in nobody's voice, for a conversation's title or the like."""
    parts = _END_OF_INSTRUCTION.split(text[:_OPENING_CHARACTERS])
    opening = next((each for each in parts if len(each.split()) > 2), "")
    if re.search(rf"(?i)\b{_any('first_person')}\b", opening):
        return False
    label, subject = _any("labels"), _any("conversations")
    named = rf"(?i)\b{label}\b[^.!?]{{0,90}}\b{_any('pointers')} (?:\w+ )?{subject}\b"
    return bool(re.search(named, opening))


def are_label_fields(names: Collection[str]) -> bool:
    """Whether an answer with these fields can be nothing but a title, tags or the like."""
    lists, fields = _lists(), {name.lower() for name in names}
    return bool(fields & {*lists["labels"]}) and fields <= {
        *lists["labels"],
        *lists["other_fields"],
    }


@cache
def _lists() -> dict[str, list[str]]:
    return read_list("housekeeping")


@cache
def _any(heading: str) -> str:
    return "(?:{})".format("|".join(each.replace("_", "[ _]") for each in _lists()[heading]))
