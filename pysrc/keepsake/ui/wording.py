"""Numbers, dates and excerpts as the page words them."""

import re
from datetime import datetime
from functools import lru_cache

from markupsafe import Markup, escape

from keepsake.language import FUNCTION_WORDS
from keepsake.memories.line_edits import FileChanges
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.records import Memory, Message, Role, Settings
from keepsake.ui.markdown import without_markdown

LEVEL_PROMISES = {
    Level.ANONYMOUS: "The provider may keep prompts",
    Level.PRIVATE: "The provider keeps nothing",
    Level.CONFIDENTIAL: "Runs in an attested enclave",
    Level.ENCRYPTED: "End to end, or on this device",
}

_PLURALS = {"memory": "memories", "match": "matches", "reply": "replies", "entry": "entries"}
_SENTENCE_END = re.compile(r"(?<=[.!?·])\s+|(?<=[。！？])")
_LONG_WORD = re.compile(r"\w{4,}")
_CLOSING_MARKS = tuple(".,:;!?…。！？")
_LONGEST_DROPPED_WORD = 20
_STEM_LENGTH = 6
_REPLACED_NAMED = 3
_REPLACED_LENGTH = 120
_MAX_HIGHLIGHTED_WORDS = 24


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else _PLURALS.get(noun, noun + 's')}"


def listed(names: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def kept_levels(changes: FileChanges) -> str:
    """What to add to the notice of a save that gave lines a higher level than was offered."""
    elsewhere = [memory.level for memory in changes.raised_elsewhere]
    groups = {"": changes.raised, " that you just saved in another file": elsewhere}
    told = [
        f" {counted(len(levels), 'line')}{where} may hold "
        f"{listed([level.label for level in privacy.in_order(levels)])} text, and got that level."
        for where, levels in groups.items()
        if levels
    ]
    return "".join(told) + (" To lower a line, change only its mark." if told else "")


def replaced_texts(replaced: list[Memory]) -> str:
    """What to add to the notice of a save that replaced these memories."""
    named = [f"“{clipped(each.text, _REPLACED_LENGTH)}”" for each in replaced[:_REPLACED_NAMED]]
    if unnamed := len(replaced) - len(named):
        named.append(f"{unnamed:,} more")
    return f" It replaced {listed(named)}" if named else ""


def clipped(text: str, length: int) -> str:
    """Cut between words, where one ends near enough."""
    if len(text) <= length:
        return text
    space = text.rfind(" ", max(length - _LONGEST_DROPPED_WORD, 0), length + 1)
    return text[: space if space > 0 else length].rstrip() + "…"


def as_read(text: str, record: object) -> str:
    """A record's text as its chat shows it: a reply is Markdown, and all else is as typed."""
    is_reply = isinstance(record, Message) and record.role is Role.ASSISTANT
    return without_markdown(text) if is_reply else text


def opening(text: str, record: object, length: int) -> str:
    """The first words of a record's text, on one line."""
    # Twice the length is read, as Markdown's marks are then removed.
    return clipped(_on_one_line(as_read(clipped(text, 2 * length), record)), length)


def _on_one_line(text: str) -> str:
    """Headings, items and rows are set apart, where a wrapped sentence simply goes on."""
    pieces: list[str] = []
    for words in filter(None, map(str.split, text.splitlines())):
        goes_on = words[0][0].islower() or words[0] == "·"
        if pieces and not goes_on and not pieces[-1].endswith(_CLOSING_MARKS):
            pieces.append("·")
        pieces += words
    return " ".join(pieces)


def day(at: datetime, now: datetime) -> str:
    at = at.astimezone(now.tzinfo)
    nearby = {0: "Today", 1: "Yesterday"}.get((now.date() - at.date()).days)
    return nearby or f"{at.day} {at:%b}" + ("" if at.year == now.year else f" {at.year}")


def audience(level: Level, settings: Settings) -> str:
    """Who can receive text of this level, in plain words."""
    switches = Settings(workspace_memory=True, tier_aware=settings.tier_aware)
    chats = [
        chat
        for chat in Level
        if level in privacy.permissions(switches, privacy.Situation(chat)).recalls
    ]
    if Level.ANONYMOUS in chats:
        who = "Any chat that recalls can send it, even to a provider that keeps prompts."
    else:
        who = f"Only {listed([chat.label for chat in chats])} chats can send it to their model."
    if privacy.gateway_may_embed(level, privacy.Retention.NO_STORE):
        return f"{who} The gateway may embed it."
    return f"{who} The gateway never sees it."


# Each redraw asks again, and finding the best part of a pasted book takes half a second.
@lru_cache(maxsize=512)
def excerpt(text: str, words: str, length: int) -> Markup:
    """The part of `text` that has the most of `words`, with those words marked."""
    topical = set(_LONG_WORD.findall(words[:1000].casefold())) - FUNCTION_WORDS
    stems = {word[:_STEM_LENGTH] for word in topical}
    wanted = "|".join(map(re.escape, sorted(stems)[:_MAX_HIGHLIGHTED_WORDS])) or "(?!)"
    pattern = re.compile(rf"\b((?:{wanted})\w*)", re.IGNORECASE)
    text = _on_one_line(text)
    if len(text) > length:
        sentences = _SENTENCE_END.split(text)
        scores = [len(set(pattern.findall(sentence.casefold()))) for sentence in sentences]
        best = scores.index(max(scores))
        text = ("… " if best else "") + clipped(" ".join(sentences[best:]), length)
    pieces = pattern.split(text)
    return Markup().join(
        Markup("<mark>{}</mark>").format(piece) if index % 2 else escape(piece)
        for index, piece in enumerate(pieces)
    )
