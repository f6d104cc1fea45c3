"""Making a request fit its model's context, so that no server cuts what the receipt lists."""

import string
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from itertools import chain, dropwhile, zip_longest

from keepsake.index.items import Kind
from keepsake.model import privacy
from keepsake.model.records import Message, Role
from keepsake.providers.client import PromptMessage
from keepsake.recall.context import Context
from keepsake.recall.hits import Hit, memory_message

# A chat template wraps each message in a few tokens of its own.
_TOKENS_AROUND_A_MESSAGE = 8
_MAX_REPLY_RESERVE = 4096
_MEMORY_SHARE = 2 / 3
_MIN_TAIL_CHARACTERS = 100
_LETTERS = (string.ascii_letters + " ").encode()
_ASCII = bytes(range(128))


@dataclass(frozen=True)
class Replay:
    """The earlier turns that go with a prompt."""

    turns: Sequence[Message] = ()
    tail: int = 0
    """If not 0, only so many characters from the end of each turn go."""


def count_tokens(text: str) -> int:
    """Estimate a message's tokens on the high side, as each model counts its own way."""
    encoded = text.encode(errors="replace")
    others = encoded.translate(None, _LETTERS)
    foreign = len(others.translate(None, _ASCII))
    letters, marks = len(encoded) - len(others), len(others) - foreign
    return letters * 2 // 7 + marks + foreign // 2 + _TOKENS_AROUND_A_MESSAGE


def request_tokens(request: Iterable[PromptMessage]) -> int:
    return sum(count_tokens(message.content) for message in request)


def reply_reserve(context_tokens: int) -> int:
    """The part of a context that is kept free for the reply."""
    return min(context_tokens // 4, _MAX_REPLY_RESERVE)


def fit(context: Context, turns: Sequence[Message], room: int) -> tuple[Context, Replay]:
    """Share `room` tokens between memory and history. Each may use what the other leaves."""
    memory_room = max(int(room * _MEMORY_SHARE), room - sum(map(_turn_tokens, turns)))
    context = _fit_memory(context, memory_room)
    return context, fit_history(turns, room - _memory_tokens(context.used, context.now))


def fit_history(turns: Sequence[Message], room: int) -> Replay:
    """The latest turns. If not even the last exchange fits, the end of it goes."""
    start, left = len(turns), room
    while start and (left := left - _turn_tokens(turns[start - 1])) >= 0:
        start -= 1
    if kept := list(dropwhile(lambda turn: turn.role is not Role.USER, turns[start:])):
        return Replay(kept)
    prompts = [position for position, turn in enumerate(turns) if turn.role is Role.USER]
    last = turns[prompts[-1] :] if prompts else ()
    longest = max((len(turn.text) for turn in last), default=0)
    tails = range(_MIN_TAIL_CHARACTERS, longest)
    fitting = bisect_right(tails, room, key=lambda n: sum(_turn_tokens(each, n) for each in last))
    return Replay(last, tails[fitting - 1]) if fitting else Replay()


def replayed_text(turn: Message, tail: int) -> str:
    """A turn as it is sent. It is masked first, as a cut could part a secret from its label."""
    text = privacy.reusable_text(turn.text)
    return f"…{text[-tail:]}" if 0 < tail < len(text) else text


def _turn_tokens(turn: Message, tail: int = 0) -> int:
    return count_tokens(replayed_text(turn, tail))


def _memory_tokens(hits: Iterable[Hit], now: datetime | None) -> int:
    message = memory_message(hits, now)
    return count_tokens(message) if message else 0


def _fit_memory(context: Context, room: int) -> Context:
    """Cut memory to `room` tokens. Its parts take turns, so that none crowds out another."""
    tokens = partial(_memory_tokens, now=context.now)
    if tokens(context.used) <= room:
        return context
    sources = [hit for hit in context.standing if hit.kind is Kind.PASSAGE]
    standing = [hit for hit in context.standing if hit.kind is not Kind.PASSAGE]
    in_turn = chain(*zip_longest(context.matches, standing, sources, context.conventions))
    ranked = [hit for hit in in_turn if hit and tokens([hit]) <= room]
    count = bisect_right(range(len(ranked)), room, key=lambda n: tokens(ranked[: n + 1]))
    kept = {hit.id for hit in ranked[:count]}
    return replace(
        context,
        standing=[hit for hit in context.standing if hit.id in kept],
        matches=[hit for hit in context.matches if hit.id in kept],
        conventions=[hit for hit in context.conventions if hit.id in kept],
    )
