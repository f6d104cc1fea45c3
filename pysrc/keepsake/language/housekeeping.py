"""Signs that a text is about a conversation, and no part of one."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

from keepsake.language.word_lists import read_list

_OPENING_CHARACTERS = 400
_END_OF_INSTRUCTION = re.compile(r"\n|:\s")
_SENTENCE_END = re.compile(r"[.!?]\s")
_JSON_TURN = re.compile(r'"role":\s*"user"')


@dataclass(frozen=True)
class ClientText:
    """A prompt or a system message that a client sent."""

    text: str

    @property
    def holds_transcript(self) -> bool:
        """Whether it quotes a conversation, with its speakers labelled."""
        user = re.search(rf'(?im)^[\W\d]{{0,6}}{_any("users")}\W{{0,2}}:\s*(""")?', self.text)
        model = user and re.search(rf"(?im)^[\W\d]{{0,6}}{_any('models')}\W{{0,2}}:", self.text)
        return bool(model or (user and user[1]) or _JSON_TURN.search(self.text))

    @property
    def packed_turns(self) -> list[tuple[bool, str]]:
        """Of a transcript for the model to continue: if each is the user's, and its text."""
        if not self.text.rstrip().endswith(":"):
            return []
        speaker = rf"(?im)^[#* ]{{0,4}}(?:({_any('users')})|{_any('models')})\**:"
        instruction, *parts = re.split(speaker, self.text)
        turns = [
            (bool(user), said.strip()) for user, said in zip(parts[::2], parts[1::2], strict=True)
        ]
        awaits_reply = len(turns) > 1 and turns[-2][0] and turns[-1] == (False, "")
        return turns[:-1] if awaits_reply and not ClientText(instruction).names_label else []

    @property
    def holds_history_tag(self) -> bool:
        """Whether a template has a place for a conversation, even an empty one."""
        return any(
            f"<{name}>" in self.text and f"</{name}>" in self.text
            for name in _lists()["history_tags"]
        )

    @property
    def names_label(self) -> bool:
        """Whether it opens, in nobody's voice, with a title, tags or the like."""
        return _holds(_any("titles", "labels"), _impersonal_opening(self.text))

    @property
    def asks_for_label(self) -> bool:
        """Whether it opens by asking, in nobody's voice, for this chat's title or the like."""
        return _holds(_request_for("titles", "labels"), _impersonal_opening(self.text))

    @property
    def may_ask_for_label(self) -> bool:
        """Whether it opens with a conversation and a label or summary, in any order and grammar."""
        label = _any("titles", "labels", "summaries", "summarising", "vague_labels")
        subject = _subject("pointers", "vague_pointers")
        sentences = _SENTENCE_END.split(_impersonal_opening(self.text))
        return any(_holds(label, each) and _holds(subject, each) for each in sentences)

    @property
    def sets_labelling_task(self) -> bool:
        """A persona may be told to summarise or suggest follow-ups too, but not before all else."""
        opening = self.text[:_OPENING_CHARACTERS]
        titling = rf"{_request_for('titles')}|{_any('titles')} generator"
        summarising = rf"{_any('summarising')}[^.!?]{{0,90}}{_subject('pointers')}"
        labelling = f"{_request_for('labels', 'summaries')}|{summarising}"
        is_titling = _holds(titling, opening) and _holds(_any("conversations"), opening)
        return is_titling or _holds(labelling, _impersonal_opening(opening.partition(". ")[0]))


def are_label_fields(names: Collection[str]) -> bool:
    """Whether an answer with these fields can be nothing but a title, tags or the like."""
    lists, fields = _lists(), {name.lower() for name in names}
    labels = {*lists["titles"], *lists["labels"], *lists["summaries"]}
    return bool(fields & labels) and fields <= labels.union(lists["other_fields"])


def _impersonal_opening(text: str) -> str:
    """Its first line of words, up to any material. Empty if someone speaks of themselves there."""
    parts = _END_OF_INSTRUCTION.split(text[:_OPENING_CHARACTERS])
    opening = next((each for each in parts if len(each.split()) > 2), "")
    return "" if _holds(_any("first_person"), opening) else opening


def _request_for(*labels: str) -> str:
    return rf"{_any('makes')}[^.!?]{{0,60}}{_any(*labels)}[^.!?]{{0,90}}{_subject('pointers')}"


def _subject(*pointers: str) -> str:
    return rf"(?:{_any(*pointers)} )+{_any('conversations')}(?! {_any('elsewhere')})"


def _holds(pattern: str, text: str) -> bool:
    return bool(re.search(pattern, text, re.IGNORECASE))


@cache
def _lists() -> dict[str, list[str]]:
    return read_list("housekeeping")


@cache
def _any(*headings: str) -> str:
    words = (word.replace("_", "[ _]") for each in headings for word in _lists()[each])
    return rf"\b(?:{'|'.join(words)})\b"
