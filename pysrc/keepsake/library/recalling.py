"""Searching stored text on behalf of one reader."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from msgspec import structs

from keepsake.errors import StorageError
from keepsake.library.backfill import Backfill
from keepsake.library.core import Core
from keepsake.library.hits import Hit, find_hit
from keepsake.library.sight import Reader, Sight
from keepsake.memory import privacy
from keepsake.memory.receipts import Purpose, Transfer
from keepsake.memory.records import Chat, Document
from keepsake.memory.scopes import Place
from keepsake.ports import Vectors
from keepsake.recall.followup import standalone
from keepsake.recall.items import Kind, Query

KNOWLEDGE = frozenset({Kind.FACT, Kind.PASSAGE})
HISTORY = frozenset({Kind.TURN})
EVERYTHING = frozenset(Kind)

_REFETCH_FACTOR = 4


@dataclass
class Question:
    """A prompt in the form in which it is searched."""

    text: str
    vectors: dict[str, Vectors] = field(default_factory=dict)
    transfer: Transfer | None = None
    """Set if the text went to the gateway."""


def question_text(prompt: str, earlier_prompts: list[str]) -> str:
    return standalone(
        privacy.reusable_text(prompt), [privacy.reusable_text(each) for each in earlier_prompts]
    )


class Recalling:
    def __init__(self, core: Core, backfill: Backfill) -> None:
        self._core = core
        self._ledger = core.ledger
        self._backfill = backfill
        self._sights: dict[tuple[Reader, frozenset[Kind]], Sight] = {}
        self._sights_revision = -1
        self._loaded_at: dict[tuple[Place, frozenset[Kind]], int] = {}

    async def search(
        self, reader: Reader, text: str, kinds: frozenset[Kind], limit: int
    ) -> list[Hit]:
        question = await self.ask(reader, question_text(text, []), kinds)
        sight = self.sight(reader, kinds)
        return self.rank(question, sight, sight.allowed, limit)

    async def ask(self, reader: Reader, text: str, kinds: frozenset[Kind]) -> Question:
        """Load what the reader can reach, and embed the text wherever its level allows."""
        question = Question(text)
        await self._ledger.refresh()
        if not self._core.permissions(reader.situation).reads:
            return question
        await self.load(reader, kinds)
        if Kind.FACT in kinds:
            # Where vectors cannot be stored, keywords still find the facts that lack them.
            with suppress(StorageError):
                await self._backfill.fill_fresh_facts()
        sight = self.sight(reader, kinds)
        if text and (sight.allowed or sight.withheld):
            wording = text
            if kinds == HISTORY:
                wording = self._ledger.index.wording(text, sight.allowed)
            await self._embed(question, wording, reader, sight)
        return question

    async def load(self, reader: Reader, kinds: frozenset[Kind]) -> None:
        revision = self._ledger.revision
        if self._loaded_at.get((reader.place, kinds)) == revision:
            return
        owners: list[Document | Chat] = []
        if Kind.PASSAGE in kinds:
            owners += self._ledger.all(Document)
        if Kind.TURN in kinds:
            owners += self._ledger.all(Chat)
        await self._ledger.load(each.id for each in owners if reader.place.sees(each.place))
        # On a full disk, an old index is better than no search.
        with suppress(StorageError):
            await self._backfill.renew()
        self._loaded_at[reader.place, kinds] = revision

    def sight(self, reader: Reader, kinds: frozenset[Kind]) -> Sight:
        if self._sights_revision != self._ledger.revision:
            self._sights, self._sights_revision = {}, self._ledger.revision
        if (reader, kinds) not in self._sights:
            self._sights[reader, kinds] = Sight(self._core, reader, kinds)
        return self._sights[reader, kinds]

    def rank(
        self,
        question: Question,
        sight: Sight,
        groups: frozenset[str],
        limit: int,
        *,
        only_relevant: bool = False,
    ) -> list[Hit]:
        if not groups or not sight.permissions.reads:
            return []
        query = Query(question.text, groups, self._core.now(), question.vectors, limit)
        while True:
            matches = self._ledger.index.search(query)
            found = [
                structs.replace(hit, score=match.score, reasons=match.reasons)
                for match in matches
                if (match.relevant or not only_relevant)
                and (hit := find_hit(self._ledger, match.id))
            ]
            hits = sight.current(found)
            if len(hits) >= min(limit, len(found)) or len(matches) < query.limit:
                return hits[:limit]
            query = replace(query, limit=query.limit * _REFETCH_FACTOR)

    async def _embed(self, question: Question, text: str, reader: Reader, sight: Sight) -> None:
        router, level = self._core.router, reader.situation.level
        by_gateway = sight.permissions.query_embedded_by is privacy.EmbeddedBy.GATEWAY
        route = await router.route(level) if by_gateway else None
        if route and router.gateway:
            question.transfer = Transfer(Purpose.RECALL, "Gateway", router.gateway.url, route.model)
            vectors = await router.by_gateway([text], level, route)
            if vectors is not None:
                question.vectors[route.model] = vectors[0]
                in_reach = sight.allowed | sight.withheld
                if route.model == router.device_model or not self._ledger.index.lacks(
                    route.model, vectors.shape[1], in_reach
                ):
                    return
        vectors = await router.on_device([text])
        if vectors is not None:
            question.vectors[router.device_model] = vectors[0]
