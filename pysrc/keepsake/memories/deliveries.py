"""What was sent to callers outside Keepsake, whose replies come back without receipts."""

import asyncio
import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice

from keepsake.core import Core
from keepsake.errors import KeepsakeError
from keepsake.model import privacy
from keepsake.model.callers import CallerKind, Policy
from keepsake.model.lineage import echo_of
from keepsake.model.receipts import Echo
from keepsake.model.records import Assistant, Delivery, Memory, Message, is_edited_after
from keepsake.recall.hits import Hit, find_hit, load_hits

# The record syncs whole after each prompt, so it stays small.
MAX_DELIVERIES = 20
_MOST_HELD = 2000
# Programs, and assistants that were never connected, have no record and share one shorter list.
_UNCONNECTED = ""
_MOST_HELD_UNCONNECTED = 200
# A write takes the vault's lock, which the prompt's own request must not wait for.
_WRITE_DELAY_SECONDS = 2
_GONE = datetime(1970, 1, 1, tzinfo=UTC)
"""The version noted for a text that can no longer be read as it was sent. It matches no edit."""


def session_mark(conversation: str) -> str:
    """A conversation's name is the client's text, so only a digest of it is kept here."""
    digest = hashlib.sha256(conversation.encode(errors="replace")).hexdigest()
    return digest[:12] if conversation else ""


class Deliveries:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._store = core.store
        self._unwritten: dict[str, list[Delivery]] = {}
        self._held: dict[str, dict[tuple[str, Echo], Hit]] = defaultdict(dict)
        """Texts as they were sent, by session. A reply is compared with these, even deleted."""
        self._writing: asyncio.Task[None] | None = None

    def note_for(self, policy: Policy, hits: Iterable[Hit]) -> None:
        if policy.assistant:
            self.note(policy.assistant, hits)
        elif policy.kind in (CallerKind.PROGRAM, CallerKind.ASSISTANT):
            self._hold(_UNCONNECTED, "", hits, _MOST_HELD_UNCONNECTED)

    def note(self, assistant_id: str, hits: Iterable[Hit], conversation: str = "") -> None:
        """Note a use of the assistant, with anything that it was sent. It is stored shortly."""
        session = session_mark(conversation)
        ids = self._hold(assistant_id, session, hits, _MOST_HELD)
        delivery = Delivery(self._core.now(), ids, session)
        self._unwritten.setdefault(assistant_id, []).append(delivery)
        if self._writing is None:
            self._writing = asyncio.create_task(self._write_later())

    def recent(self, assistant_id: str) -> list[Delivery]:
        """Oldest first."""
        assistant = self._store.get(Assistant, assistant_id)
        stored = assistant.deliveries if assistant else ()
        return _latest([*stored, *self._unwritten.get(assistant_id, ())])

    async def texts(self, delivery: Delivery) -> list[Hit]:
        """Those that still exist, as they are now."""
        await load_hits(self._store, delivery.texts)
        return [hit for each in delivery.texts if (hit := find_hit(self._store, each))]

    async def unchanged_texts(self, delivery: Delivery) -> list[Hit]:
        return [hit for hit in await self.texts(delivery) if not _was_edited(hit, delivery.at)]

    async def behind_reply(self, policy: Policy, conversation: str) -> dict[Echo, Hit | None]:
        """All that a reply may be made from. None is a text that can no longer be read as sent."""
        assistant_id = policy.assistant
        if assistant_id is None:
            levels = privacy.levels_in_reach(self._core.settings, policy.situation)
            shared = self._held[_UNCONNECTED].items()
            return {echo: hit for (_, echo), hit in shared if hit.level in levels}
        held, session = self._held[assistant_id], session_mark(conversation)
        found: dict[Echo, Hit | None] = {echo: hit for (_, echo), hit in held.items()}
        known = {echo.id for echo in found}
        for delivery in self.recent(assistant_id):
            if known.issuperset(delivery.texts):
                continue
            readable = {hit.id: hit for hit in await self.unchanged_texts(delivery)}
            for text_id in set(delivery.texts) - known:
                if hit := readable.get(text_id):
                    found[echo_of(text_id, hit.record)] = hit
                elif delivery.session in (session, ""):
                    found[Echo(text_id, _GONE)] = None
        return found

    async def write(self) -> None:
        if not self._unwritten:
            return
        async with self._store.change() as change:
            for assistant_id, unwritten in self._unwritten.items():
                if assistant := change.get(Assistant, assistant_id):
                    deliveries = tuple(self.recent(assistant_id))
                    change.update(assistant, last_used_at=unwritten[-1].at, deliveries=deliveries)
            self._unwritten = {}

    async def aclose(self) -> None:
        if self._writing:
            self._writing.cancel()
        with suppress(KeepsakeError):
            await self.write()

    async def _write_later(self) -> None:
        await asyncio.sleep(_WRITE_DELAY_SECONDS)
        self._writing = None
        # A vault that cannot be written says so at the assistant's next save.
        with suppress(KeepsakeError):
            await self.write()

    def _hold(self, holder: str, session: str, hits: Iterable[Hit], most: int) -> tuple[str, ...]:
        """Keep the texts in memory, dropping the oldest beyond `most`, and return their ids."""
        held, sent = self._held[holder], self._without_summaries(hits)
        for hit in sent:
            key = (session, echo_of(hit.id, hit.record))
            held.pop(key, None)
            held[key] = hit
        for key in list(islice(held, max(len(held) - most, 0))):
            del held[key]
        return tuple(hit.id for hit in sent)

    def _without_summaries(self, hits: Iterable[Hit]) -> list[Hit]:
        """Replace each summary, which is never stored, by the memories that it quotes."""
        found: list[Hit | None] = []
        for hit in hits:
            sources = hit.is_summary and hit.use().summarises
            found += [find_hit(self._store, each) for each in sources] if sources else [hit]
        return list(filter(None, found))


def _was_edited(hit: Hit, since: datetime) -> bool:
    return isinstance(hit.record, Memory | Message) and is_edited_after(hit.record, since)


def _latest(deliveries: Sequence[Delivery]) -> list[Delivery]:
    """A session that is sent the same texts again, as in a tool loop, counts once."""
    distinct = {(each.session, each.texts): each for each in deliveries if each.texts}
    return sorted(distinct.values(), key=lambda each: each.at)[-MAX_DELIVERIES:]
