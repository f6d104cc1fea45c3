"""Learning from the chats that are held here, which keep a mark of what is yet to be read."""

from collections.abc import Sequence
from dataclasses import replace

from keepsake.core import Core
from keepsake.language import Remember, parse_command
from keepsake.learning.observing import Lesson, Model, Observation, Observer
from keepsake.learning.statements import asked_statement
from keepsake.model import privacy
from keepsake.model.callers import Caller
from keepsake.model.receipts import Saved, Transfer
from keepsake.model.records import Chat, Memory, Message, Role
from keepsake.storage.groupings import by_turn
from keepsake.storage.receipts import amend_receipt

_UNREADABLE = "The model gave no usable answer when asked what to learn, so Keepsake judged alone."


class ChatLearning:
    def __init__(self, core: Core, observer: Observer) -> None:
        self._core = core
        self._store = core.store
        self._observer = observer

    async def remember(self, caller: Caller, prompt: Message, words: str) -> tuple[Saved, ...]:
        """Save at once, without the judge, whose model may take a while to load."""
        memory = self._observer.memory_of(caller, asked_statement(words, prompt.at), prompt.id)
        async with self._store.change() as change:
            saved = self._observer.save(change, caller, Observation([Lesson(memory)], [prompt]))
            # Only with its memory, so that the lineage rule can withhold it from the start.
            stored = change.get(Message, prompt.id)
            if saved and stored and privacy.reusable_text(stored.text) == stored.text:
                change.update(stored, searchable=True)
        return tuple(Saved(each.memory.id, prompt.id) for _, each in saved)

    async def learn(self, caller: Caller, last: Message, model: Model | None) -> tuple[Saved, ...]:
        """Learn from a chat's unread turns, and note the result on the receipt of its `last`."""
        async with self._observer.one_at_a_time(last.chat):
            turns = self._store.turns(last.chat)
            fresh = [
                each for each in self._unlearned(caller, last) if each.position <= last.position
            ]
            observation = await self._observer.read(caller, turns, fresh, model=model)
            return await self._save(caller, last, observation)

    async def learn_again(self, caller: Caller, turn: Message) -> None:
        """Learn what an edited turn says now, if its old text had been learned from already."""
        chat, permissions = (
            self._store.get(Chat, turn.chat),
            self._core.permissions(caller.situation),
        )
        if chat is None or not self._observer.lineage(caller, chat.id).allows(turn):
            return
        was_read = chat.unlearned_from is None or turn.position < chat.unlearned_from
        was_read = (
            was_read and turn.searchable and chat.external_id is None and permissions.extracts
        )
        if was_read or (isinstance(parse_command(turn.text), Remember) and permissions.writes):
            observation = await self._observer.read(caller, self._store.turns(chat.id), [turn])
            async with self._store.change() as change:
                known = {each.text for each in self._store.grouped(by_turn, Memory)[turn.id]}
                lessons = [each for each in observation.lessons if each.memory.text not in known]
                self._observer.save(change, caller, replace(observation, lessons=lessons))

    async def note_transfer(self, reply: Message, transfer: Transfer) -> None:
        async with self._store.change() as change:
            amend_receipt(change, reply.id, transfers=(transfer,))

    async def _save(
        self, caller: Caller, last: Message, observation: Observation
    ) -> tuple[Saved, ...]:
        async with self._store.change() as change:
            # Another tab may have learned these turns meanwhile, or the user may have deleted them.
            unlearned = {turn.id: turn.position for turn in self._unlearned(caller, last)}
            lessons = [each for each in observation.lessons if each.memory.source.turn in unlearned]
            admitted = self._observer.save(change, caller, replace(observation, lessons=lessons))
            saved = tuple(Saved(each.memory.id, turn) for turn, each in admitted if turn)
            if saved:
                amend_receipt(change, last.id, saved=saved)
            if observation.model_failed:
                amend_receipt(change, last.id, learning_note=_UNREADABLE)
            waiting = {turn.id for turn in observation.waiting}
            left = (at for turn, at in unlearned.items() if at > last.position or turn in waiting)
            if chat := change.get(Chat, last.chat):
                change.update(chat, unlearned_from=min(left, default=None))
        return saved

    def _unlearned(self, caller: Caller, last: Message) -> Sequence[Message]:
        chat = self._store.get(Chat, last.chat)
        start = chat.unlearned_from if chat else None
        if start is None or not self._core.permissions(caller.situation).extracts:
            return []
        lineage, taught = self._observer.lineage(caller), self._store.grouped(by_turn, Memory)
        return [
            turn
            for turn in self._store.turns(last.chat)
            if turn.position >= start
            and turn.role is Role.USER
            and turn.searchable
            # A recorded turn is not surely the user's, even in a chat that they go on with here.
            and turn.external_id is None
            and lineage.allows(turn)
            # A turn that waited for its embedding model can lie before some that were learned.
            and turn.id not in taught
            and parse_command(turn.text) is None
        ]
