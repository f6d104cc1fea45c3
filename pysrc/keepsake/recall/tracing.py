"""Finding which of its sources a reply may repeat, in their words or in others."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import compress, dropwhile, islice
from typing import Any

import numpy as np
from msgspec import structs

from keepsake.core import Core
from keepsake.errors import KeepsakeError
from keepsake.language import (
    FactText,
    Utterance,
    may_repeat,
    sentences,
)
from keepsake.model.lineage import Ancestry, given_to, has_changed, needs_trace
from keepsake.model.receipts import Echo, Trace
from keepsake.model.records import Chat, Memory, Message, Origin, Role, owner_of
from keepsake.ports import Vectors
from keepsake.recall.hits import Hit, find_hit
from keepsake.storage.change import Change
from keepsake.storage.lineage import StoredRecords, load_sources

# With MiniLM, a sentence that restates a fact is closer to it than this, and advice that merely
# suits the fact is not. A fact in the first person separates the two better.
_SAME_MEANING = 0.5
# A sentence that speaks of the user is the likelier to restate a fact about them.
_BONUS_IF_ADDRESSED = 0.14
_SAME_SUBJECT = 0.36
# A longer reply is embedded in this many parts.
_MOST_PARTS = 100
# Learning is at most three replies behind, unless it was held up.
_MOST_TRACED_AGAIN = 12
_MOST_FACTS_COMPARED = 200
_MOST_KEPT_VECTORS = 2000
# After this long a caller goes on, and an untraced reply counts as repeating all it was given.
_PATIENCE_SECONDS = 3


class Tracing:
    """Traces replies in the background with the on-device model, so no reply waits for it."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._store = core.store
        self._tasks: set[asyncio.Task[None]] = set()
        self._vectors: dict[str, Vectors] = {}
        self._upgrading = asyncio.Lock()
        self._store.on_commit.append(self._follow)

    async def start(
        self, reply: Message, turns: Sequence[Message], save: Callable[[Trace], Awaitable[None]]
    ) -> None:
        """Trace one of a chat's turns. Its sources are read now, before any can be deleted."""
        await load_sources(self._store, turns, documents=True)
        records = StoredRecords(self._store, turns)
        echoes, doubtful = self._by_words(records, reply)

        async def finish() -> None:
            if trace := await self._by_meaning(reply, echoes, doubtful):
                await save(trace)

        missed = [turn for turn in turns if turn.id != reply.id and needs_trace(turn)]
        for turn in missed[-_MOST_TRACED_AGAIN:] if not self._tasks else ():
            self._spawn(self._trace_again(turn, *self._by_words(records, turn)))
        if doubtful:
            self._spawn(finish())
        else:
            await finish()

    async def trace_recorded(
        self, turns: Iterable[Message], given: Mapping[Echo, Hit | None]
    ) -> None:
        """Trace replies that have no receipt. A `given` text that is None counts as repeated."""
        traces = {}
        for turn in (turn for turn in turns if turn.role is not Role.USER and given):
            echoes = {e for e, hit in given.items() if not hit or may_repeat(turn.text, hit.text)}
            facts = [
                (echo, FactText(hit.text).in_first_person)
                for echo, hit in given.items()
                if hit and isinstance(hit.record, Memory) and echo not in echoes
            ]
            is_prose = turn.role is Role.ASSISTANT and sentences(turn.text)
            doubtful = dict(facts[-_MOST_FACTS_COMPARED:] if is_prose else ())
            trace = await self._by_meaning(turn, echoes, doubtful)
            traces[turn.id] = trace or Trace(len(turn.text), (*echoes, *doubtful))
        if traces := {turn: trace for turn, trace in traces.items() if trace.echoes}:
            await self._save(traces)

    def _follow(self, change: Change) -> None:
        """Trace again the replies that were made before a memory was learned from their chat."""
        written = (entry for entry in change.entries.values() if not entry.edits)
        memories = (entry.record for entry in written if isinstance(entry.record, Memory))
        taught = {each.source.turn for each in memories if each.source.origin is Origin.CHAT}
        records = StoredRecords(self._store)
        for chat in {owner_of(turn) or "" for turn in taught if turn}:
            turns = records.turns(chat)
            later = dropwhile(lambda turn: turn.id not in taught, turns)
            for reply in islice(
                (turn for turn in later if turn.trace and turn.receipt), _MOST_TRACED_AGAIN
            ):
                self._spawn(self._trace_again(reply, *self._by_words(records, reply)))

    async def _trace_again(
        self, reply: Message, echoes: set[Echo], doubtful: dict[Echo, str]
    ) -> None:
        known = reply.trace.echoes if reply.trace else ()
        trace = await self._by_meaning(reply, echoes.union(known), doubtful)
        if trace and trace != reply.trace:
            await self._save({reply.id: trace})

    async def are_about(self, subject: str, texts: Sequence[str]) -> list[bool]:
        """Whether a sentence of each text is about a subject, such as "my pay", in any words."""
        found = [await self._closeness([subject], _parts(text)) for text in texts]
        return [each is not None and each[0] >= _SAME_SUBJECT for each in found]

    def upgrade(self) -> None:
        """Start tracing the chats of format 1, which a restore or a sync can bring at any time."""
        if not self._upgrading.locked() and self._untraced_chats():
            self._spawn(self._upgrade())

    async def wait(self) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_PATIENCE_SECONDS)

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        await self.wait()

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        async def quietly() -> None:
            # The reply stays untraced, which withholds more and never less.
            with suppress(KeepsakeError):
                await work

        task = asyncio.create_task(quietly())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: work.close())

    def _untraced_chats(self) -> list[Chat]:
        return self._store.grouped(_if_untraced, Chat)["untraced"]

    async def _upgrade(self) -> None:
        async with self._upgrading:
            for chat in sorted(self._untraced_chats(), key=lambda chat: chat.updated_at):
                await self._upgrade_chat(chat)

    async def _upgrade_chat(self, chat: Chat) -> None:
        await self._store.load([chat.id])
        turns = list(StoredRecords(self._store).turns(chat.id))
        await load_sources(self._store, turns, documents=True)
        traces = {}
        for position, reply in enumerate(turns):
            if needs_trace(reply):
                found = self._by_words(StoredRecords(self._store, turns), reply)
                traces[reply.id] = await self._by_meaning(reply, *found)
                if traces[reply.id] is None:
                    return
                turns[position] = structs.replace(reply, trace=traces[reply.id])
        await self._save(traces, chat)

    async def _save(self, traces: Mapping[str, Trace | None], whole: Chat | None = None) -> None:
        async with self._store.change() as change:
            for reply_id, trace in traces.items():
                if stored := change.get(Message, reply_id):
                    change.update(stored, trace=trace)
            if whole:
                change.update(whole, traced=True)

    def _by_words(
        self, records: StoredRecords, reply: Message
    ) -> tuple[set[Echo], dict[Echo, str]]:
        """The sources whose words a reply may repeat, and the facts to compare by meaning."""
        ancestry = Ancestry(records)
        # A source that is gone cannot be read, so the replies that brought it stand in for it.
        through_replies = {
            echo
            for turn in ancestry.turns_behind(reply)
            if ancestry.echoes(turn) and may_repeat(reply.text, turn.text)
            for echo in ancestry.echoes(turn)
        }
        in_doubt = given_to(reply) | through_replies
        echoes, doubtful = set(), {}
        for echo in ancestry.candidates(reply):
            hit = find_hit(self._store, echo.id) if self._is_readable(echo) else None
            source = hit and hit.record
            if hit is None or (
                isinstance(source, Memory | Message) and has_changed(source, echo, reply)
            ):
                echoes.update(in_doubt & {echo})
            elif may_repeat(reply.text, hit.text):
                echoes.add(echo)
            elif isinstance(source, Memory):
                doubtful[echo] = FactText(hit.text).in_first_person
        return echoes, doubtful

    def _is_readable(self, echo: Echo) -> bool:
        owner = owner_of(echo.id)
        return owner is None or self._store.is_loaded(owner)

    async def _by_meaning(
        self, reply: Message, echoes: set[Echo], doubtful: dict[Echo, str]
    ) -> Trace | None:
        """Add the facts that a reply restates. None while the model cannot run."""
        if doubtful:
            closeness = await self._closeness(list(doubtful.values()), _parts(reply.text))
            if closeness is None:
                return None
            echoes = echoes.union(compress(doubtful, closeness >= _SAME_MEANING))
        return Trace(len(reply.text), tuple(sorted(echoes, key=lambda echo: echo.id)))

    async def _closeness(self, facts: list[str], parts: list[str]) -> Vectors | None:
        """Each fact's similarity to the nearest part, or None if the model cannot run."""
        known = {fact: self._vectors[fact] for fact in facts if fact in self._vectors}
        new = [fact for fact in facts if fact not in known]
        vectors = await self._core.router.on_device([*new, *parts])
        if vectors is None:
            return None
        known.update(zip(new, vectors, strict=False))
        self._vectors = known if len(self._vectors) > _MOST_KEPT_VECTORS else self._vectors | known
        similarities = np.stack([known[fact] for fact in facts]) @ vectors[len(new) :].T
        bonuses = [_BONUS_IF_ADDRESSED if Utterance(part).addresses_user else 0 for part in parts]
        closeness: Vectors = (similarities + bonuses).max(axis=1)
        return closeness


def _parts(text: str) -> list[str]:
    found = sentences(text)
    size = -(-len(found) // _MOST_PARTS)
    return [" ".join(found[start : start + size]) for start in range(0, len(found), size)]


def _if_untraced(chat: Chat) -> list[str]:
    """A conversation that was recorded or imported has no receipts to trace."""
    return [] if chat.traced or chat.external_id is not None else ["untraced"]
