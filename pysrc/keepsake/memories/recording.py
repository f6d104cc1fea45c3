"""Conversations that programs and assistants hold: storing their turns and learning from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from keepsake.core import Core
from keepsake.learning.admission import AdmissionResult
from keepsake.learning.conventions.corrections import corrections_in
from keepsake.learning.conventions.weighing import Conventions
from keepsake.learning.extraction import LanguageModel, ask_model
from keepsake.learning.forgetting import obey_forget
from keepsake.learning.observing import Observer
from keepsake.memories.assistant_writes import masked_session
from keepsake.memories.assistants import Assistants
from keepsake.memories.deliveries import Deliveries
from keepsake.memories.history import History, RecordedChat, Turn
from keepsake.model.callers import Caller, Policy
from keepsake.model.records import Chat, Cue, Memory, Message, Role, new_id, owner_of
from keepsake.model.scopes import Place
from keepsake.model.validation import valid_name
from keepsake.recall.tracing import Tracing
from keepsake.storage.groupings import by_turn


@dataclass(frozen=True)
class Author:
    """The caller that reports a conversation."""

    policy: Policy
    place: Place
    agent: str = ""
    """The name that an assistant gives for itself."""

    @property
    def caller(self) -> Caller:
        return self.policy.at(self.place)


class Recorder:
    def __init__(
        self, core: Core, observer: Observer, deliveries: Deliveries, tracing: Tracing
    ) -> None:
        self._core = core
        self._store = core.store
        self._observer = observer
        self._deliveries = deliveries
        self._tracing = tracing
        self._assistants = Assistants(core)

    async def record(
        self, author: Author, conversation: str, turns: Sequence[Turn]
    ) -> RecordedChat:
        """Store turns, and trace the replies among them to what their author was sent."""
        policy, name = author.policy, conversation
        if policy.is_assistant:
            agent = self._assistants.name_of(policy, author.agent)
            name, turns = masked_session(agent, conversation, turns)
        recorded = await History(self._core).record(
            name,
            turns,
            place=author.place,
            level=policy.situation.level,
            is_name_an_id=bool(policy.assistant),
        )
        self._deliveries.note_for(policy, [])
        given = await self._deliveries.behind_reply(policy, valid_name(conversation))
        await self._tracing.trace_recorded([*recorded.added, *recorded.changed], given)
        return recorded

    async def observe(
        self, author: Author, recorded: RecordedChat, model: LanguageModel | None
    ) -> list[Memory]:
        """Obey any "Forget…" among the added turns, then learn from the user's."""
        chat = recorded.chat
        for turn in recorded.added:
            trusted = self._assistants.speaks_for_user(author.policy)
            await obey_forget(
                self._core, author.caller, self._store.turns(chat.id), turn, trusted=trusted
            )
        turns, added = self._store.turns(chat.id), {turn.id for turn in recorded.added}
        # A turn that waited for its embedding model can lie before some that were learned.
        taught = self._store.grouped(by_turn, Memory)
        untaught = (turn for turn in turns if turn.id not in taught)
        fresh = [turn for turn in untaught if _awaits_learning(turn, chat, is_new=turn.id in added)]
        return await self._learn(author, turns, fresh, model) if fresh else []

    async def learn_unrecorded(self, author: Author, text: str, at: datetime) -> list[Memory]:
        level = author.policy.situation.level
        turn = Message(id=new_id(), position=0, role=Role.USER, text=text, at=at, level=level)
        return await self._learn(author, [turn], [turn], None)

    async def _learn(
        self,
        author: Author,
        turns: Sequence[Message],
        fresh: Sequence[Message],
        model: LanguageModel | None,
    ) -> list[Memory]:
        policy, caller, assistants = author.policy, author.caller, self._assistants
        observation = await self._observer.read(
            caller,
            turns,
            fresh,
            model=partial(ask_model, model) if model else None,
            assistant=assistants.name_of(policy, author.agent) if policy.is_assistant else None,
            trusted=assistants.speaks_for_user(policy),
        )
        async with self._store.change() as change:
            # Asked again, since the user may have paused the assistant while its turns were read.
            trusted = assistants.speaks_for_user(policy)
            saved = self._observer.save(change, caller, observation)
            if chat := change.get(Chat, owner_of(turns[0].id)):
                waiting = (turn.position for turn in observation.waiting)
                change.update(chat, unlearned_from=min(waiting, default=None))
            if trusted and self._core.permissions(policy.situation).extracts:
                for turn in fresh:
                    opinions, turn_id = corrections_in(turn.text), turn.id if chat else None
                    Conventions(self._core).learn(
                        change, caller, opinions, cue=Cue.CORRECTION, turn=turn_id, at=turn.at
                    )
        return [each.memory for _, each in saved if each.result is AdmissionResult.ADDED]


def _awaits_learning(turn: Message, chat: Chat, *, is_new: bool) -> bool:
    """An old turn still does if the embedding model was unavailable when it was recorded."""
    has_waited = chat.unlearned_from is not None and turn.position >= chat.unlearned_from
    is_own = turn.role is Role.USER and not turn.speaker and not turn.taken_back
    return is_own and (is_new or has_waited)
