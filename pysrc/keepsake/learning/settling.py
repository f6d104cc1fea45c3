"""Finding a memory's nearest neighbours, and letting the judge settle it among them."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from heapq import nlargest
from itertools import chain, zip_longest

from msgspec import structs

from keepsake.core import Core
from keepsake.embedding.minilm import MODEL, MULTILINGUAL_MODEL
from keepsake.index.items import Kind
from keepsake.language import fits_multilingual, gist, is_surely_english, needs_multilingual
from keepsake.learning.admission import Admission, may_settle
from keepsake.learning.describe import category_of, importance_of
from keepsake.learning.features import Embedded
from keepsake.learning.judge import Judge, JudgeUnavailableError
from keepsake.learning.replacing import Effect, Ruling, rulings
from keepsake.learning.statements import Exchange
from keepsake.model import privacy
from keepsake.model.callers import Caller
from keepsake.model.records import Category, Memory, Origin, State, Topic
from keepsake.model.scopes import Scope
from keepsake.pacing import Pace
from keepsake.ports import Vectors
from keepsake.storage.searchable import AccessGroup

_MODELS = {"english": MODEL, "multilingual": MULTILINGUAL_MODEL}
_NEAREST = 6
_LATEST_OF_TOPIC = 4
_SHOWN_TO_A_MODEL = 24
_VECTORS_KEPT = 1024
_LONGEST_JUDGED = 2000


class Settling:
    """The judge embeds on this device only, so learning sends nothing to the gateway."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._store = core.store
        self._vectors: dict[bytes, Vectors] = {}
        """By a hash, so that no deleted text lingers here."""

    def judge_for(self, text: str, nearby: Sequence[str] = ()) -> Judge:
        """A few words alone may fit any language. Then the texts `nearby` decide."""
        router = self._core.router
        if needs_multilingual(text):
            router.add_multilingual()
        is_foreign = router.is_multilingual and (
            fits_multilingual(text)
            or (not is_surely_english(text) and any(map(fits_multilingual, nearby)))
        )
        name = "multilingual" if is_foreign else "english"
        return Judge(name, partial(self._embed, _MODELS[name]))

    async def judged(
        self,
        memory: Memory,
        pending: Sequence[Memory] = (),
        claimed: Collection[str] | None = None,
        *,
        among: Callable[[Memory], bool] = bool,
    ) -> tuple[Memory, list[Ruling]]:
        """The memory with its topic, and what it does to those stored and those `pending`."""
        text = gist(privacy.reusable_text(memory.text))
        if len(text) > _LONGEST_JUDGED:
            return memory, []
        judge = self.judge_for(text, [each.quote for each in memory.context])
        try:
            memory = memory if memory.topic else await self._with_topic(judge, memory, text)
            stored = (self._store.get(Memory, each) for each in claimed or ())
            near = [*filter(None, stored), *await self._near(judge, memory, text), *pending]
            short = (each for each in near if len(each.text) <= _LONGEST_JUDGED and among(each))
            rivals = {each.id: each for each in short if may_settle(memory, each, self._core.now())}
            if foreign := next((each for each in rivals.values() if self._is_foreign(each)), None):
                judge = self.judge_for(gist(foreign.text))
            return memory, await rulings(judge, memory, list(rivals.values()), claimed)
        except JudgeUnavailableError:
            return memory, []

    async def settle(
        self,
        memory_ids: Collection[str],
        rivals: Collection[str] | None = None,
        *,
        announced: bool = False,
    ) -> None:
        """Settle memories that are stored already, among all others or only among `rivals`.

        What was `announced` as saved can offer no Undo any more, so it asks and never replaces.
        """
        arrived = filter(None, (self._store.get(Memory, each) for each in memory_ids))
        live = [each for each in arrived if each.state is State.LIVE]
        pace, ids = Pace(), frozenset(memory_ids)

        def is_rival(other: Memory) -> bool:
            return other.id not in ids and (rivals is None or other.id in rivals)

        for memory in sorted(live, key=lambda each: each.last_said_at):
            await pace.step()
            judged, found = await self.judged(memory, among=is_rival)
            kept = [each for each in found if each.effect is not Effect.REPEATS]
            kept = [Ruling(each.old, Effect.MAY_REPLACE) for each in kept] if announced else kept
            if kept or (rivals is None and judged != memory):
                async with self._store.change() as change:
                    if change.get(Memory, memory.id) == memory:
                        Admission(self._core, change).settle(judged, kept)

    async def known(
        self, caller: Caller, exchanges: Sequence[tuple[Exchange, Judge]]
    ) -> list[Memory]:
        """The memories nearest to each turn, up to the caller's level and never above it."""
        recalls = self._core.permissions(caller.situation).recalls
        groups = frozenset(
            AccessGroup(Kind.FACT, level=level, place=caller.place.widened(scope)).key
            for level in recalls & privacy.levels_up_to(caller.situation.level)
            for scope in Scope
        )
        found = []
        for exchange, judge in exchanges:
            question = exchange.question.quote if exchange.question else ""
            text = f"{question} {exchange.text[:_LONGEST_JUDGED]}".strip()
            found.append(await self._search(judge, text, groups, _SHOWN_TO_A_MODEL))
        in_turn = filter(None, chain.from_iterable(zip_longest(*found)))
        current = {each.id: each for each in in_turn if not each.has_expired(self._core.now())}
        return list(current.values())[:_SHOWN_TO_A_MODEL]

    def _is_foreign(self, memory: Memory) -> bool:
        return self._core.router.is_multilingual and fits_multilingual(gist(memory.text))

    async def _with_topic(self, judge: Judge, memory: Memory, text: str) -> Memory:
        """The importance and category that a user chose are theirs."""
        kind = await judge.kind(text)
        memory = structs.replace(memory, topic=kind.topic)
        if memory.source.origin not in (Origin.CHAT, Origin.AGENT):
            return memory
        if kind.topic is Topic.HEALTH:
            return structs.replace(memory, importance=max(memory.importance, importance_of(kind)))
        is_plain = memory.category is Category.FACT and kind.topic is not Topic.PROJECT
        return structs.replace(memory, category=category_of(kind.topic)) if is_plain else memory

    async def _near(self, judge: Judge, memory: Memory, text: str) -> list[Memory]:
        """A change often shares no word with what it replaces, but it shares its topic."""
        groups = frozenset({AccessGroup.of_memory(memory).key})
        of_topic = self._store.grouped(_by_topic, Memory)[_topic_key(memory)]
        latest = nlargest(_LATEST_OF_TOPIC, of_topic, key=lambda each: each.last_said_at)
        return [*await self._search(judge, text, groups, _NEAREST), *latest]

    async def _search(
        self, judge: Judge, text: str, groups: frozenset[str], limit: int
    ) -> list[Memory]:
        vector, index = (await judge.embed([text]))[text], self._store.index
        by_meaning = index.vector_search(_MODELS[judge.name], vector, groups, limit)
        by_words = index.keyword_search(text, groups, limit // 2)
        ids = dict.fromkeys(filter(None, chain.from_iterable(zip_longest(by_meaning, by_words))))
        return [self._store.require(Memory, each) for each in ids]

    async def _embed(self, model: str, texts: Iterable[str]) -> Embedded:
        keys = {
            text: hashlib.sha256(f"{model} {text}".encode(errors="replace")).digest()
            for text in texts
        }
        found = {text: self._vectors.pop(key) for text, key in keys.items() if key in self._vectors}
        if missing := [text for text in keys if text not in found]:
            vectors = await self._core.router.on_device(missing, model)
            if vectors is None:
                raise JudgeUnavailableError
            found.update(zip(missing, vectors, strict=True))
        self._vectors.update((keys[text], vector) for text, vector in found.items())
        for key in list(self._vectors)[:-_VECTORS_KEPT]:
            del self._vectors[key]
        return found


def _topic_key(memory: Memory) -> str:
    return f"{memory.topic} {AccessGroup.of_memory(memory).key}"


def _by_topic(memory: Memory) -> list[str]:
    return [_topic_key(memory)] if memory.topic and memory.state is State.LIVE else []
