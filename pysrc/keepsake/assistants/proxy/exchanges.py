"""One assistant's requests as conversations: memory before each, and learning after it."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Container, Coroutine, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from keepsake.assistants.proxy.apis import ChatApi, ModelReply
from keepsake.assistants.proxy.bodies import JsonBody, text_at
from keepsake.assistants.proxy.housekeeping import RequestKind, kind_of
from keepsake.assistants.proxy.prompts import (
    Prompt,
    answer_in,
    digest_of,
    latest_prompts,
    reply_mark,
    unpacked,
    untyped_prompts,
)
from keepsake.language import sentences
from keepsake.library.scoped import ScopedMemory
from keepsake.memories.history import Turn
from keepsake.memories.sessions import Conversations
from keepsake.model.privacy import reusable_text
from keepsake.model.records import Role
from keepsake.model.validation import MAX_TURN_LENGTH

_MOST_MARKS = 5000
_RECENT_PROMPTS = 20
# Of a longer prompt, so much of each end is searched for. The question is at one of them.
_SEARCHED_CHARACTERS = 1000
_MASKED_CHARACTERS = 5000
_PATIENCE_SECONDS = 1
_PAUSE_SECONDS = 0.2
_LONGEST_DELAY_SECONDS = 2
_POLL_SECONDS = 0.02
_LONGEST_TURN = MAX_TURN_LENGTH // 3

Spawn = Callable[[Coroutine[Any, Any, object]], None]


class PromptPosition(NamedTuple):
    """Where a prompt stands in its conversation. An edit of it stands in the same place."""

    text: str
    prompt_mark: str
    mark: str
    earlier_prompt_mark: str | None


@dataclass(frozen=True)
class ProxiedExchange:
    memory: ScopedMemory
    conversation: str
    prompts: Sequence[Prompt]
    """The latest, oldest first. None of them, if the request only answers a stored tool call."""
    previous_response: str
    is_recorded: bool

    @property
    def prompt_mark(self) -> str:
        return self.prompts[-1].mark(self.previous_response) if self.prompts else ""

    @property
    def positions(self) -> list[PromptPosition]:
        """Of each prompt that follows a reply, oldest first."""
        if self.previous_response and self.prompts:
            position = digest_of("after", self.previous_response)
            return [PromptPosition(self.prompts[-1].text, self.prompt_mark, position, None)]
        return [
            PromptPosition(
                later.text,
                later.mark(),
                digest_of("after", earlier.text, later.previous_reply),
                earlier.mark(),
            )
            for earlier, later in pairwise(self.prompts)
            if later.previous_reply != earlier.previous_reply and not later.follows_tool
        ]


class ProxiedAssistant:
    """Turns are recorded under their marks, so a conversation is found after a restart too."""

    def __init__(self, spawn: Spawn) -> None:
        self._spawn = spawn
        self._conversations: dict[str, str] = {}
        """By mark. A request can come before the last is recorded, and a tool call never is."""
        self._recent: deque[str] = deque(maxlen=_RECENT_PROMPTS)
        self._searched: deque[tuple[str, str]] = deque(maxlen=_RECENT_PROMPTS)
        self._learning: dict[asyncio.Event, str] = {}
        """The conversation of each prompt that may state something, until it is learned from."""
        self._recording = asyncio.Lock()
        self._last_active = 0.0

    async def read(
        self, memory: ScopedMemory, api: ChatApi, body: JsonBody
    ) -> ProxiedExchange | None:
        """None for a request that neither gets memory nor teaches."""
        self._last_active = time.monotonic()
        history, previous = unpacked(api.history(body)), text_at(body.get("previous_response_id"))
        prompts = latest_prompts(history)
        typed, system = prompts[-1].text if prompts else "", api.system_text(body)
        kind = kind_of(body, system, history, typed, self._recent)
        if not history or kind is RequestKind.HOUSEKEEPING:
            return None
        if not prompts and (prompts := untyped_prompts(history)):
            kind = RequestKind.DOUBTFUL
        if typed and kind is RequestKind.PROMPT and typed not in self._recent:
            self._recent.append(typed)
        stored = body.get("conversation")
        if named := text_at(stored) or text_at(stored, "id"):
            name = digest_of("conversation", named)
        else:
            name = await self._recognise(await memory.conversations(), prompts, previous)
        exchange = ProxiedExchange(memory, name, prompts, previous, kind is RequestKind.PROMPT)
        if previous or (prompts and prompts[-1].previous_reply):
            self._know(name, [exchange.prompt_mark])
        return exchange

    async def memory_message(self, exchange: ProxiedExchange) -> str | None:
        await self._wait_for_other_conversations(exchange.conversation)
        *earlier, prompt = [_ends_of(each.text) for each in exchange.prompts] or [""]
        key = (exchange.conversation, exchange.prompt_mark)
        continues = key in self._searched and all(each.is_answered for each in exchange.prompts)
        session = await exchange.memory.session(exchange.conversation)
        context = await session.standing_and_matches(prompt, earlier, continues=continues)
        if key not in self._searched:
            self._searched.append(key)
        return context.message

    def observe(self, exchange: ProxiedExchange, reply: ModelReply) -> None:
        """Record and learn in the background. Of a reply that broke off, only its prompt counts."""
        prompt = exchange.prompts[-1].text if exchange.prompts else ""
        answer = answer_in(reply.text)
        marks = [reply_mark(prompt, answer)] if answer else []
        marks += [digest_of("response", reply.id)] if reply.id else []
        self._know(exchange.conversation, marks)
        if not exchange.is_recorded:
            return
        turns = _prompt_turns(exchange)
        if answer and reply.is_complete and not reply.calls_tools:
            turns.append(Turn(" ".join(marks), Role.ASSISTANT, answer[:_LONGEST_TURN]))
        if turns and (answer or reply.is_complete) and exchange.memory.permissions.writes:
            done = asyncio.Event()
            self._last_active = time.monotonic()
            if not _only_asks(prompt):
                self._learning[done] = exchange.conversation
            self._spawn(self._record(exchange, turns, done))

    async def _record(
        self, exchange: ProxiedExchange, turns: list[Turn], done: asyncio.Event
    ) -> None:
        memory, name = exchange.memory, exchange.conversation
        latest = time.monotonic() + _LONGEST_DELAY_SECONDS
        try:
            async with self._recording:
                await self._wait_for_a_pause(latest)
                recorded = await memory.conversations()
                known = await recorded.marks_in(name)
                for edit in (each for each in exchange.positions if _is_edit(each, known)):
                    await recorded.replace_prompts(name, edit.mark, edit.text[:_LONGEST_TURN])
                if new := [each for each in turns if _is_new(each, known)]:
                    await memory.observe(name, new)
        finally:
            self._learning.pop(done, None)
            done.set()

    async def _wait_for_a_pause(self, latest: float) -> None:
        """Put off recording until requests pause, since it shares its thread with them."""
        while not self._learning:
            if time.monotonic() >= min(latest, self._last_active + _PAUSE_SECONDS):
                return
            await asyncio.sleep(_POLL_SECONDS)

    async def _wait_for_other_conversations(self, own: str) -> None:
        """Wait briefly until what was just said in other conversations has been learned."""
        waits = [done.wait() for done, name in self._learning.items() if name != own]
        if waits:
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.gather(*waits), _PATIENCE_SECONDS)

    async def _recognise(
        self, recorded: Conversations, prompts: Sequence[Prompt], previous: str
    ) -> str:
        marks = [digest_of("response", previous)] if previous else []
        for earlier, later in reversed(list(pairwise(prompts))):
            if later.previous_reply:
                marks += [later.mark(), reply_mark(earlier.text, later.previous_reply)]
        lately = next(filter(None, map(self._conversations.get, marks)), None)
        if name := lately or await recorded.holding(marks):
            return name
        if previous:
            return marks[0]
        # A first prompt that comes again is a regeneration, unless its conversation has gone on.
        opening = prompts[0].mark() if prompts else digest_of()
        number = 0
        while await recorded.count_prompts(f"{opening}-{number}") > 1:
            number += 1
        return f"{opening}-{number}"

    def _know(self, conversation: str, marks: Sequence[str]) -> None:
        self._conversations.update(dict.fromkeys(marks, conversation))
        while len(self._conversations) > _MOST_MARKS:
            del self._conversations[next(iter(self._conversations))]


def _prompt_turns(exchange: ProxiedExchange) -> list[Turn]:
    """The latest prompt, after any question that it answers. Earlier ones may be examples."""
    if not exchange.prompts or exchange.prompts[-1].follows_tool:
        return []
    *earlier, prompt = exchange.prompts
    marks = [each.mark for each in exchange.positions if each.prompt_mark == exchange.prompt_mark]
    turns = [
        Turn(" ".join([exchange.prompt_mark, *marks[-1:]]), Role.USER, prompt.text[:_LONGEST_TURN])
    ]
    reply = prompt.previous_reply
    # If that reply did not pass through here, nothing tells what the rest of it may repeat.
    if questions := [each for each in sentences(reply[-_SEARCHED_CHARACTERS:]) if "?" in each]:
        asked = (each.text for each in reversed(earlier) if each.previous_reply != reply)
        turns.insert(0, Turn(reply_mark(next(asked, ""), reply), Role.ASSISTANT, questions[-1]))
    return turns


def _is_edit(position: PromptPosition, known: Container[str]) -> bool:
    """Prompts that follow the same examples are no edits: examples are never recorded."""
    earlier = position.earlier_prompt_mark
    is_taken = position.mark in known and position.prompt_mark not in known
    return is_taken and (earlier is None or earlier in known)


def _is_new(turn: Turn, known: Container[str]) -> bool:
    """A known reply is recorded again only to be found by the id of a new response."""
    first, *others = turn.id.split()
    return first not in known or (turn.speaker == Role.ASSISTANT and bool(others))


def _only_asks(prompt: str) -> bool:
    return all(each.endswith("?") and "," not in each for each in sentences(_ends_of(prompt)))


def _ends_of(text: str) -> str:
    if len(text) <= 2 * _SEARCHED_CHARACTERS:
        return text
    # More is masked than is kept, so that the cut parts no secret from its label.
    start, end = reusable_text(text[:_MASKED_CHARACTERS]), reusable_text(text[-_MASKED_CHARACTERS:])
    return f"{start[:_SEARCHED_CHARACTERS]}\n{end[-_SEARCHED_CHARACTERS:]}"
