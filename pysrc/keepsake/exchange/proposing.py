"""Proposing memories from imported conversations, oldest turn first, into quarantine."""

import asyncio
import hashlib
import heapq
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from itertools import takewhile

from msgspec import structs

from keepsake.core import Core
from keepsake.errors import KeepsakeError
from keepsake.exchange.products import CHAT_PRODUCTS
from keepsake.exchange.proposals import Proposals
from keepsake.language import parse_command
from keepsake.learning.extraction import MAX_REPLY_TOKENS, MAX_TURNS, LanguageModel, ask_model
from keepsake.learning.observing import Model, Observer
from keepsake.learning.settling import Settling
from keepsake.model import privacy
from keepsake.model.callers import Caller
from keepsake.model.levels import Level
from keepsake.model.records import ID_LENGTH, Bookmark, Chat, Connection, Memory, Message, Role
from keepsake.model.scopes import Place
from keepsake.model.secrets import MASK
from keepsake.pacing import OnProgress
from keepsake.providers.client import PromptMessage, complete
from keepsake.storage.change import Change
from keepsake.storage.entries import Deleter
from keepsake.storage.groupings import by_product, by_turn

# A reload loses no more work than this.
_SECONDS_PER_COMMIT = 2.0
# Lets a program pass its own model first, and the page open first.
_QUIET_SECONDS = 1.0
# A longer "Remember this…" is a paste for that chat to work on.
_LONGEST_REQUEST = 1_000
# A server that hangs takes minutes to fail, and a history has thousands of turns.
_MOST_FAILURES_IN_A_ROW = 3
_BOOKMARKED = "bookmarked"


def bookmark_at(turns: Sequence[Message], connection: str | None) -> Bookmark | None:
    """At the first of these turns that is the user's."""
    first = next((each for each in turns if each.role is Role.USER), None)
    return Bookmark(first.position, first.at, connection) if first else None


@dataclass
class _Unsaved:
    """What was read since the last commit."""

    started: float = field(default_factory=time.monotonic)
    before: dict[str, Bookmark] = field(default_factory=dict)
    after: dict[str, Bookmark | None] = field(default_factory=dict)
    turns: dict[str, Message] = field(default_factory=dict)


class HistoryLearning:
    """Each conversation's bookmark is committed with its proposals, so work can stop anywhere."""

    def __init__(self, core: Core, observer: Observer, settling: Settling) -> None:
        self._core = core
        self._store = core.store
        self._observer = observer
        self._settling = settling
        self._one_at_a_time = asyncio.Lock()
        self._woken = asyncio.Event()
        self._imports_running = 0
        self._failures_in_a_row: Counter[str] = Counter()
        """By connection, in this reading."""
        self._unanswered: set[str] = set()

    def unread(self, within: Place | None = None) -> list[Chat]:
        """The conversations that are still to be read, of those whose level allows learning."""
        marked = self._store.grouped(_if_bookmarked, Chat)[_BOOKMARKED]
        return self._that_may_teach(marked, within)

    def imported(self, within: Place) -> list[Chat]:
        chats = self._store.grouped(by_product, Chat)
        return self._that_may_teach(
            [each for name in CHAT_PRODUCTS for each in chats[name]], within
        )

    def unanswered(self, within: Place | None = None) -> list[Chat]:
        """Those read since unlocking in which the judge stood in for the model that was picked."""
        chats = filter(None, (self._store.get(Chat, each) for each in self._unanswered))
        return [each for each in chats if within is None or within.contains(each.place)]

    def may_learn(self, level: Level) -> bool:
        return self._core.permissions(privacy.Situation(level)).extracts

    def wake(self) -> None:
        self._woken.set()

    @contextmanager
    def held_back(self) -> Iterator[None]:
        """Pause learning during an import, whose oldest conversation may be yet to come."""
        self._imports_running += 1
        try:
            yield
        finally:
            self._imports_running -= 1
            self.wake()

    async def keep_learning(self) -> None:
        self.wake()
        while await self._woken.wait():
            await asyncio.sleep(_QUIET_SECONDS)
            self._woken.clear()
            # A vault that cannot be written tells the user at their own next save.
            with suppress(KeepsakeError):
                if not self._imports_running and self.unread():
                    await self.learn()

    async def learn(
        self, *, model: LanguageModel | None = None, on_progress: OnProgress | None = None
    ) -> None:
        """Read all that is unread. A conversation whose embedding model is not here yet waits."""
        async with self._one_at_a_time:
            await self._store.refresh()
            proposals, waiting = Proposals(self._core, self._settling), set[str]()
            total = len(self.unread())
            self._failures_in_a_row.clear()
            while queue := self._queue(waiting):
                if on_progress:
                    on_progress(1 - len(queue) / max(total, len(queue)))
                proposals.take_stored()
                batch = _Unsaved()
                while queue and time.monotonic() - batch.started < _SECONDS_PER_COMMIT:
                    await self._read_earliest(queue, batch, proposals, model, waiting)
                async with self._store.change() as change:
                    self._save(change, batch, proposals)

    async def stop(self, chats: Sequence[Chat]) -> None:
        """What was proposed so far stays."""
        async with self._store.change() as change:
            for chat in filter(None, (change.get(Chat, each.id) for each in chats)):
                change.update(chat, bookmark=None)

    async def start_over(self, chats: Sequence[Chat]) -> None:
        """Read these again on this device. What was proposed before is not proposed twice."""
        await self._store.load(each.id for each in chats)
        async with self._store.change() as change:
            for chat in filter(None, (change.get(Chat, each.id) for each in chats)):
                change.update(chat, bookmark=bookmark_at(self._store.turns(chat.id), None))
        self.wake()

    def _that_may_teach(self, chats: Sequence[Chat], within: Place | None) -> list[Chat]:
        levels = set(filter(self.may_learn, Level))
        return [
            each
            for each in chats
            if each.level in levels and (within is None or within.contains(each.place))
        ]

    def _queue(self, waiting: set[str]) -> list[tuple[datetime, str, Bookmark]]:
        chats = (each for each in self.unread() if each.id not in waiting)
        return sorted((each.bookmark.at, each.id, each.bookmark) for each in chats if each.bookmark)

    async def _read_earliest(
        self,
        queue: list[tuple[datetime, str, Bookmark]],
        batch: _Unsaved,
        proposals: Proposals,
        model: LanguageModel | None,
        waiting: set[str],
    ) -> None:
        """Go on with the conversation that is furthest back, until another one is."""
        _, chat_id, bookmark = heapq.heappop(queue)
        await self._store.load([chat_id])
        await asyncio.sleep(0)
        chat = self._store.get(Chat, chat_id)
        if chat is None or chat.bookmark != batch.before.setdefault(chat_id, bookmark):
            return
        turns = self._store.turns(chat_id)
        ahead = [each for each in turns if each.position >= bookmark.position and _is_typed(each)]
        sooner = takewhile(lambda each: not queue or each.at <= queue[0][0], ahead[1:MAX_TURNS])
        due = [*ahead[:1], *sooner]
        unjudged = await self._propose(chat, turns, due, proposals, self._model(chat, model))
        batch.turns.update((each.id, each) for each in turns)
        mark = batch.after[chat_id] = bookmark_at(
            unjudged or ahead[len(due) :], bookmark.connection
        )
        if unjudged:
            waiting.add(chat_id)
        elif mark:
            heapq.heappush(queue, (mark.at, chat_id, mark))

    async def _propose(
        self,
        chat: Chat,
        turns: Sequence[Message],
        due: Sequence[Message],
        proposals: Proposals,
        model: Model | None,
    ) -> Sequence[Message]:
        """Returns the turns whose embedding model is not here yet."""
        caller = Caller(chat.place, privacy.Situation(chat.level))
        lineage, taught = self._observer.lineage(caller), self._store.grouped(by_turn, Memory)
        fresh = {
            # "Remember that…" keeps a secret, but an imported turn is no command.
            each.id: structs.replace(each, text=privacy.reusable_text(each.text))
            for each in due
            if each.searchable
            and not (len(each.text) > _LONGEST_REQUEST and parse_command(each.text))
            and lineage.allows(each)
            and not any(memory.source.quote for memory in taught[each.id])
        }
        read = [fresh.get(each.id, each) for each in turns]
        observation = await self._observer.read(caller, read, [*fresh.values()], model=model)
        is_picked = bool(chat.bookmark and chat.bookmark.connection)
        if observation.model_failed or (is_picked and model is None):
            self._unanswered.add(chat.id)
        for lesson in observation.lessons:
            memory = structs.replace(lesson.memory, id=self._id_for(lesson.memory))
            if MASK not in memory.text and self._store.entry(memory.id) is None:
                await proposals.add(memory, by_product(chat)[0])
        return observation.waiting

    def _id_for(self, memory: Memory) -> str:
        """The same on each device and at each reading, unless an earlier one expired."""
        series = hashlib.sha256(f"{memory.source.turn} {memory.text}".encode())
        while (entry := self._store.entry(series.hexdigest()[:ID_LENGTH])) and (
            entry.deleted_by is Deleter.TIMER
        ):
            series.update(b"\0")
        return series.hexdigest()[:ID_LENGTH]

    def _model(self, chat: Chat, given: LanguageModel | None) -> Model | None:
        """A picked connection is asked only while its level still allows this conversation."""
        if given:
            return partial(ask_model, given)
        connection = self._store.get(
            Connection, chat.bookmark.connection if chat.bookmark else None
        )
        if connection is None or privacy.is_above(chat.level, connection.level):
            return None
        return partial(ask_model, partial(self._complete, connection))

    async def _complete(self, connection: Connection, messages: list[dict[str, str]]) -> str:
        request = [PromptMessage(**each) for each in messages]
        if self._failures_in_a_row[connection.id] >= _MOST_FAILURES_IN_A_ROW:
            return ""
        try:
            reply = await complete(
                self._core.host.http, connection, request, max_tokens=MAX_REPLY_TOKENS
            )
        except KeepsakeError:
            self._failures_in_a_row[connection.id] += 1
            return ""
        del self._failures_in_a_row[connection.id]
        return reply

    def _save(self, change: Change, batch: _Unsaved, proposals: Proposals) -> None:
        """Commit a batch, unless another tab or the user changed it. Then it is read again."""
        chats = [change.get(Chat, each) for each in batch.after]
        is_current = all(
            each and each.bookmark == batch.before[each.id] and self.may_learn(each.level)
            for each in chats
        )
        is_unedited = all(change.get(Message, each) == turn for each, turn in batch.turns.items())
        if is_current and is_unedited and proposals.save(change):
            for chat in filter(None, chats):
                change.update(chat, bookmark=batch.after[chat.id])


def _if_bookmarked(chat: Chat) -> list[str]:
    return [_BOOKMARKED] if chat.bookmark else []


def _is_typed(turn: Message) -> bool:
    return turn.role is Role.USER and not turn.speaker
