"""Finding which of its sources a reply may repeat, in their words or in others."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import compress, dropwhile, islice
from typing import Any

import numpy as np
from msgspec import structs

from keepsake.core import Core
from keepsake.embedding.minilm import MODEL, MULTILINGUAL_MODEL
from keepsake.errors import KeepsakeError
from keepsake.language import (
    FactText,
    Utterance,
    fits_multilingual,
    gist,
    may_repeat,
    needs_multilingual,
    sentences,
)
from keepsake.model.lineage import Ancestry, given_to, has_changed, needs_trace
from keepsake.model.receipts import Echo, Trace
from keepsake.model.records import Chat, Convention, Memory, Message, Origin, Role, owner_of
from keepsake.ports import Vectors
from keepsake.recall.hits import Hit, find_hit
from keepsake.storage.change import Change
from keepsake.storage.lineage import StoredRecords, load_sources

# With MiniLM, a sentence that restates a fact is closer to it than this, and advice that merely
# suits the fact is not. A fact in the first person separates the two better.
_SAME_MEANING = 0.5
# A sentence that speaks of the user is the likelier to restate a fact about them.
_BONUS_IF_ADDRESSED = 0.14
# With the multilingual model, which puts a translated fact further from its source.
_SAME_ACROSS_LANGUAGES = 0.33
_SAME_SUBJECT = {MODEL: 0.36, MULTILINGUAL_MODEL: 0.4}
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
        self._vectors: dict[str, dict[str, Vectors]] = {}
        """By model and text."""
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
        replies = [turn for turn in turns if turn.role is not Role.USER]
        if not replies:
            return
        recalled = [hit.record for hit in given.values() if hit and isinstance(hit.record, Message)]
        earlier = self._store.turns(replies[0].chat)
        await load_sources(self._store, [*earlier, *recalled], documents=True)
        ancestry, traces = Ancestry(StoredRecords(self._store)), {}
        carriers = {
            echo: turn for turn in (*recalled, *earlier) for echo in ancestry.carried_by(turn)
        }
        carried = {echo: self._as_it_was(echo, turn) for echo, turn in carriers.items()}
        for reply in replies if given or carried else ():
            # A source that is gone cannot be read, so the turn that brought it stands in for it.
            sources = {
                echo: hit
                for echo, hit in carried.items()
                if hit or may_repeat(reply.text, carriers[echo].text)
            }
            echoes, doubtful = self._compare(reply, {**sources, **given})
            latest = [*doubtful.items()][-_MOST_FACTS_COMPARED:]
            doubtful = dict(latest if reply.role is Role.ASSISTANT else ())
            trace = await self._by_meaning(reply, echoes, doubtful)
            traces[reply.id] = trace or Trace(len(reply.text), (*echoes, *doubtful))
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
        found = []
        for text in texts:
            # To the default model, unrelated texts in another language look alike.
            model = MULTILINGUAL_MODEL if any(map(self._is_foreign, (subject, text))) else MODEL
            closeness = await self._closeness([subject], _parts(text), model)
            found.append(closeness is not None and closeness[0] >= _SAME_SUBJECT[model])
        return found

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
        sources = {echo: self._as_it_was(echo, reply) for echo in ancestry.candidates(reply)}
        return self._compare(reply, {e: hit for e, hit in sources.items() if hit or e in in_doubt})

    def _as_it_was(self, echo: Echo, reply: Message) -> Hit | None:
        """None if the text can no longer be read as that reply's model had it."""
        owner = owner_of(echo.id)
        is_readable = owner is None or self._store.is_loaded(owner)
        hit = find_hit(self._store, echo.id) if is_readable else None
        source = hit and hit.record
        is_changed = isinstance(source, Memory | Message) and has_changed(source, echo, reply)
        return None if is_changed else hit

    def _compare(
        self, reply: Message, sources: Mapping[Echo, Hit | None]
    ) -> tuple[set[Echo], dict[Echo, str]]:
        echoes, doubtful, is_foreign = set(), {}, self._is_foreign(reply.text)
        for echo, hit in sources.items():
            if hit is None or may_repeat(reply.text, hit.text):
                echoes.add(echo)
            elif isinstance(hit.record, Memory):
                doubtful[echo] = FactText(hit.text).in_first_person
            elif not isinstance(hit.record, Convention) and (
                is_foreign or (self._core.router.is_multilingual and self._is_foreign(hit.text))
            ):
                # A translation of a passage or a turn need share no word with it.
                echoes.add(echo)
        return echoes, doubtful

    def _is_foreign(self, text: str) -> bool:
        return _fits(text) if self._core.router.is_multilingual else needs_multilingual(text)

    async def _by_meaning(
        self, reply: Message, echoes: set[Echo], doubtful: dict[Echo, str]
    ) -> Trace | None:
        """Add the facts that a reply restates. None while the default model cannot run."""
        parts = _parts(reply.text)
        english = dict(doubtful if parts else ())
        is_foreign = bool(english) and self._is_foreign(reply.text)
        foreign = {
            echo: gist(english.pop(echo))
            for echo, fact in [*english.items()]
            if is_foreign or (self._core.router.is_multilingual and self._is_foreign(gist(fact)))
        }
        if english:
            closeness = await self._closeness(list(english.values()), parts)
            if closeness is None:
                return None
            echoes = echoes.union(compress(english, closeness >= _SAME_MEANING))
        if foreign:
            echoes = echoes.union(await self._across_languages(foreign, parts))
        return Trace(len(reply.text), tuple(sorted(echoes, key=lambda echo: echo.id)))

    async def _across_languages(self, facts: dict[Echo, str], parts: list[str]) -> Iterable[Echo]:
        """Without the multilingual model, the reply may repeat them all."""
        closeness = await self._closeness(list(facts.values()), parts, MULTILINGUAL_MODEL)
        return facts if closeness is None else compress(facts, closeness >= _SAME_ACROSS_LANGUAGES)

    async def _closeness(
        self, facts: list[str], parts: list[str], model: str = MODEL
    ) -> Vectors | None:
        """Each fact's similarity to the nearest part, or None if the model cannot run."""
        router = self._core.router
        if model != MODEL and (not router.is_multilingual or await router.is_downloading()):
            return None
        kept = self._vectors.get(model, {})
        known = {fact: kept[fact] for fact in facts if fact in kept}
        new = [fact for fact in facts if fact not in known]
        vectors = await router.on_device([*new, *parts], model) if parts else None
        if vectors is None:
            return None
        known.update(zip(new, vectors, strict=False))
        self._vectors[model] = known if len(kept) > _MOST_KEPT_VECTORS else kept | known
        similarities = np.stack([known[fact] for fact in facts]) @ vectors[len(new) :].T
        bonuses = [
            _BONUS_IF_ADDRESSED * (model == MODEL and Utterance(p).addresses_user) for p in parts
        ]
        closeness: Vectors = (similarities + bonuses).max(axis=1)
        return closeness


# Each reply is compared with many of the same sources as the one before.
_fits = lru_cache(maxsize=2048)(fits_multilingual)


def _parts(text: str) -> list[str]:
    found = sentences(text)
    size = max(-(-len(found) // _MOST_PARTS), 1)
    return [" ".join(found[start : start + size]) for start in range(0, len(found), size)]


def _if_untraced(chat: Chat) -> list[str]:
    """A conversation that was recorded or imported has no receipts to trace."""
    return [] if chat.traced or chat.external_id is not None else ["untraced"]
