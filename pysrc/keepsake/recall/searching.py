"""Searching stored text on behalf of one caller."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from msgspec import structs

from keepsake.core import Core
from keepsake.embedding.minilm import MODEL, MULTILINGUAL_MODEL
from keepsake.errors import StorageError
from keepsake.index.items import Kind, Query
from keepsake.language import fits_multilingual
from keepsake.model import privacy
from keepsake.model.callers import Caller
from keepsake.model.levels import Level
from keepsake.model.receipts import Purpose, Transfer
from keepsake.model.records import Chat, Document
from keepsake.model.scopes import Place
from keepsake.ports import Vectors
from keepsake.recall.access import AccessFilter
from keepsake.recall.backfill import Backfill
from keepsake.recall.followup import standalone
from keepsake.recall.hits import Hit, find_hit
from keepsake.recall.languages import Languages
from keepsake.recall.ranking import rank
from keepsake.recall.speakers import question_to_embed

FACTS = frozenset({Kind.FACT})
KNOWLEDGE = frozenset({Kind.FACT, Kind.PASSAGE})
HISTORY = frozenset({Kind.TURN})
EVERYTHING = frozenset(Kind)

_REFETCH_FACTOR = 4


@dataclass
class Question:
    """A prompt in the form in which it is searched."""

    text: str
    vectors: dict[str, Vectors] = field(default_factory=dict)
    turn_vectors: dict[str, Vectors] = field(default_factory=dict)
    transfer: Transfer | None = None
    """Set if the text went to the gateway."""


@dataclass(frozen=True)
class SearchResult:
    hits: list[Hit]
    withheld: int
    """How many relevant matches are above the caller's level, of those that it may know of."""
    why_none: str | None
    """Set if the privacy rules allow no search at all."""


def question_text(prompt: str, earlier_prompts: list[str]) -> str:
    return standalone(
        privacy.reusable_text(prompt), [privacy.reusable_text(each) for each in earlier_prompts]
    )


class Recalling:
    def __init__(self, core: Core, backfill: Backfill, languages: Languages) -> None:
        self._languages = languages
        self._core = core
        self._store = core.store
        self._backfill = backfill

    async def search(
        self, caller: Caller, text: str, kinds: frozenset[Kind], limit: int
    ) -> list[Hit]:
        question = await self.ask(caller, question_text(text, []), kinds)
        access = self.access(caller, kinds)
        return self.rank(question, access, access.allowed, limit)

    async def search_and_count(
        self, caller: Caller, text: str, kinds: frozenset[Kind], limit: int, *, counted_up_to: Level
    ) -> SearchResult:
        """Like `search`, with a count of the matches that are withheld, up to a level."""
        question = await self.ask(caller, question_text(text, []), kinds)
        access = self.access(caller, kinds)
        hits = self.rank(question, access, access.allowed, limit)
        above = access.withheld_at(privacy.levels_up_to(counted_up_to))
        withheld = self.rank(question, access, above, limit, only_relevant=True)
        return SearchResult(hits, len(withheld), access.permissions.why_no_reads)

    async def ask(
        self, caller: Caller, text: str, kinds: frozenset[Kind], *, awaits_download: bool = True
    ) -> Question:
        """Load what the caller can reach, and embed the text wherever its level allows."""
        question = Question(text)
        await self._store.refresh()
        if not self._core.permissions(caller.situation).reads:
            return question
        await self.load(caller, kinds)
        self._languages.notice([text])
        skips_model = not awaits_download and await self._core.router.is_downloading()
        if not skips_model:
            # Where vectors cannot be stored, keywords still find the texts that lack them.
            with suppress(StorageError):
                if Kind.FACT in kinds:
                    await self._backfill.fill_fresh_facts()
                await self._backfill.fill_small_multilingual_backlog()
        access = self.access(caller, kinds)
        if text and (access.allowed or access.withheld):
            wording = text
            if kinds == HISTORY:
                wording = question_to_embed(self._store.index.views(access.allowed), text)
            await self._embed(question, wording, caller, access, for_heads=Kind.FACT in kinds)
            if self._core.router.is_multilingual and not skips_model:
                await self._embed_multilingual(question, wording, caller, access)
            if Kind.TURN in kinds and kinds != HISTORY:
                await self._embed_for_turns(question, access)
        return question

    async def _embed_for_turns(self, question: Question, access: AccessFilter) -> None:
        """On the device, so that the gateway gets just what the receipt says."""
        wording = question_to_embed(self._store.index.views(access.allowed), question.text)
        pinned = [model for model in question.vectors if model in (MODEL, MULTILINGUAL_MODEL)]
        for model in pinned if wording != question.text else ():
            if (vectors := await self._core.router.on_device([wording], model)) is not None:
                question.turn_vectors[model] = vectors[0]

    async def load(self, caller: Caller, kinds: frozenset[Kind]) -> None:
        loaded = self._store.views.get(self.load, set[tuple[Place, frozenset[Kind]]])
        if (caller.place, kinds) in loaded:
            return
        owners: list[Document | Chat] = []
        if Kind.PASSAGE in kinds:
            owners += self._store.all(Document)
        if Kind.TURN in kinds:
            owners += self._store.all(Chat)
        await self._store.load(each.id for each in owners if caller.place.sees(each.place))
        # On a full disk, an old index is better than no search.
        with suppress(StorageError):
            await self._backfill.renew()
        self._store.index.prepare()
        loaded.add((caller.place, kinds))

    def access(self, caller: Caller, kinds: frozenset[Kind]) -> AccessFilter:
        key = (AccessFilter, caller, kinds)
        return self._store.views.get(key, lambda: AccessFilter(self._core, caller, kinds))

    def query(self, question: Question, groups: frozenset[str]) -> Query:
        return Query(
            question.text,
            groups,
            self._core.now(),
            question.vectors,
            turn_vectors=question.turn_vectors,
        )

    def rank(
        self,
        question: Question,
        access: AccessFilter,
        groups: frozenset[str],
        limit: int,
        *,
        only_relevant: bool = False,
    ) -> list[Hit]:
        if not groups or not access.permissions.reads:
            return []
        query = replace(self.query(question, groups), limit=limit)
        while True:
            matches = rank(self._store.index.views(groups), query)
            found = [
                structs.replace(hit, score=match.score, reasons=match.reasons)
                for match in matches
                if (match.relevant or not only_relevant)
                and (hit := find_hit(self._store, match.id))
            ]
            hits = access.current(found)
            if len(hits) >= min(limit, len(found)) or len(matches) < query.limit:
                return hits[:limit]
            query = replace(query, limit=query.limit * _REFETCH_FACTOR)

    async def _embed(
        self,
        question: Question,
        text: str,
        caller: Caller,
        access: AccessFilter,
        *,
        for_heads: bool,
    ) -> None:
        router, level = self._core.router, caller.situation.level
        by_gateway = access.permissions.query_embedded_by is privacy.EmbeddedBy.GATEWAY
        route = await router.route(level) if by_gateway else None
        if route and router.gateway:
            question.transfer = Transfer(Purpose.RECALL, "Gateway", router.gateway.url, route.model)
            vectors = await router.by_gateway([text], level, route)
            if vectors is not None:
                question.vectors[route.model] = vectors[0]
                # The heads read only the device's model, whichever the gateway serves.
                in_reach = access.allowed | access.withheld
                if route.model == router.device_model or not (
                    for_heads or self._store.index.lacks(route.model, vectors.shape[1], in_reach)
                ):
                    return
        vectors = await router.on_device([text])
        if vectors is not None:
            question.vectors[router.device_model] = vectors[0]

    async def _embed_multilingual(
        self, question: Question, text: str, caller: Caller, access: AccessFilter
    ) -> None:
        router, level, model = self._core.router, caller.situation.level, MULTILINGUAL_MODEL
        by_gateway = access.permissions.query_embedded_by is privacy.EmbeddedBy.GATEWAY
        route = await router.route_for(model, level) if by_gateway else None
        vectors = None
        if route and router.gateway:
            transfer = Transfer(Purpose.RECALL, "Gateway", router.gateway.url, model)
            question.transfer = question.transfer or transfer
            vectors = await router.by_gateway([text], level, route, model)
        if vectors is None:
            vectors = await router.on_device([text], model)
        if vectors is None:
            return
        if fits_multilingual(question.text):
            question.vectors = {model: vectors[0], **question.vectors}
        else:
            question.vectors[model] = vectors[0]
