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
    """Whether it opens by asking, in nobody's voice, for this conversation's title or the like."""
    parts = _END_OF_INSTRUCTION.split(text[:_OPENING_CHARACTERS])
    opening = next((each for each in parts if len(each.split()) > 2), "")
    label = rf"{_any('makes')}[^.!?]{{0,60}}{_any('titles', 'labels')}|{_any('labelling')}"
    subject = rf"(?:{_any('pointers')} )+{_any('conversations')}(?! {_any('elsewhere')})"
    is_asked = re.search(rf"(?i)(?:{label})[^.!?]{{0,90}}{subject}", opening)
    return bool(is_asked) and not re.search(rf"(?i){_any('first_person')}", opening)


def sets_labelling_task(system: str) -> bool:
    """A persona may be told to summarise or to suggest follow-ups too, but not before all else."""
    opening = system[:_OPENING_CHARACTERS]
    title = rf"{_any('makes')}[^.!?]{{0,60}}{_any('titles')}|{_any('titles')} generator"
    is_titling = all(re.search(each, opening, re.I) for each in (title, _any("conversations")))
    return is_titling or asks_for_label(opening.partition(". ")[0])


def are_label_fields(names: Collection[str]) -> bool:
    """Whether an answer with these fields can be nothing but a title, tags or the like."""
    lists, fields = _lists(), {name.lower() for name in names}
    labels = {*lists["titles"], *lists["labels"]}
    return bool(fields & labels) and fields <= labels.union(lists["other_fields"])


@cache
def _lists() -> dict[str, list[str]]:
    return read_list("housekeeping")


@cache
def _any(*headings: str) -> str:
    words = (word.replace("_", "[ _]") for each in headings for word in _lists()[each])
    return rf"\b(?:{'|'.join(words)})\b"
