"""The one path from an exchange to memories, for chats, programs and assistants alike."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from weakref import WeakValueDictionary

from msgspec import structs

from keepsake.core import Core
from keepsake.language import is_rare, parse_command, terms
from keepsake.learning import extraction
from keepsake.learning.admission import Admission, Admitted
from keepsake.learning.conventions.corrections import only_corrects_style
from keepsake.learning.describe import Statement
from keepsake.learning.judge import Judge, JudgeUnavailableError, question_in
from keepsake.learning.own_words import own_sentences
from keepsake.learning.proposals import read_proposals
from keepsake.learning.replacing import Effect, Ruling
from keepsake.learning.settling import Settling
from keepsake.learning.statements import Exchange, statements
from keepsake.model import privacy
from keepsake.model.callers import Caller
from keepsake.model.lineage import Audience, Lineage
from keepsake.model.records import (
    Category,
    Memory,
    Message,
    Origin,
    Role,
    Source,
    State,
    new_id,
    owner_of,
)
from keepsake.model.validation import valid_memory_text
from keepsake.storage.change import Change
from keepsake.storage.lineage import StoredRecords

_EARLIER_TURNS = 3
_LATEST_LESSONS = 6
_EARLIER_CHARACTERS = 600
# Where a model has read a turn, the judge adds only what it is this sure of.
_SURE_ABOVE = 0.7

Model = Callable[[Sequence[Message], Sequence[Memory]], Awaitable[str | None]]
"""Asks a language model about some turns and the memories nearest to them. None if that fails."""


@dataclass(frozen=True)
class Lesson:
    """A new memory that is not yet saved, with what it does to older ones."""

    memory: Memory
    rulings: Sequence[Ruling] = ()


@dataclass(frozen=True)
class Observation:
    lessons: Sequence[Lesson] = ()
    turns: Sequence[Message] = ()
    """Those that were read, as they were then."""
    waiting: Sequence[Message] = ()
    """Those whose embedding model is not here yet."""
    model_failed: bool = False


class Observer:
    """Reading can take long, so it comes before the change in which `save` is called."""

    def __init__(self, core: Core, settling: Settling) -> None:
        self._core = core
        self._settling = settling
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def one_at_a_time(self, chat_id: str) -> asyncio.Lock:
        """Leaving a chat while it is being learned from must not ask its model twice."""
        return self._locks.setdefault(chat_id, asyncio.Lock())

    async def read(
        self,
        caller: Caller,
        chat: Sequence[Message],
        fresh: Sequence[Message],
        *,
        model: Model | None = None,
        assistant: str | None = None,
        trusted: bool = False,
    ) -> Observation:
        """`fresh` are the turns of `chat` to learn from.

        An `assistant` may pose as the user, unless it is `trusted`.
        """
        lineage, extracts = self.lineage(caller), self._core.permissions(caller.situation).extracts
        positions = {turn.id: position for position, turn in enumerate(chat)}
        exchanges: list[tuple[Exchange, Judge]] = []
        found: list[tuple[Exchange, Statement]] = []
        waiting: list[Message] = []
        for turn in fresh:
            is_command = parse_command(turn.text) is not None
            if not (is_command or extracts) or only_corrects_style(turn.text):
                continue
            before = chat[max(positions[turn.id] - 2 * _EARLIER_TURNS, 0) : positions[turn.id]]
            exchange = _exchange(
                turn, [each for each in before if _may_quote(each, lineage)], before
            )
            judge = self._settling.judge_for(exchange.text, [each.text for each in before])
            try:
                told = await statements(judge, exchange, tentative=True)
                found += [(exchange, each) for each in told]
                if _may_quote(turn, lineage) and extraction.teaching_sentences(turn.text):
                    exchanges.append((exchange, judge))
            except JudgeUnavailableError:
                waiting.append(turn)
        proposed = await self._ask(model, caller, chat, exchanges) if model and exchanges else []
        if model and proposed is not None:
            read = {exchange.turn for exchange, _ in exchanges[-extraction.MAX_TURNS :]}
            kept = [each for each in found if each[0].turn not in read or _adds(each, proposed)]
            found = sorted([*proposed, *kept], key=lambda each: positions[each[0].turn])
        lessons: list[Lesson] = []
        for exchange, statement in found:
            memory = self.memory_of(caller, statement, exchange.turn, assistant, trusted=trusted)
            pending = [each.memory for each in lessons[-_LATEST_LESSONS:]]
            memory, rulings = await self._settling.judged(memory, pending, statement.replaces)
            replaces = any(each.effect is Effect.REPLACES and each.is_sure for each in rulings)
            if replaces or not statement.is_tentative:
                lessons.append(Lesson(memory, rulings))
        return Observation(lessons, chat, waiting, model_failed=proposed is None)

    def save(
        self, change: Change, caller: Caller, observation: Observation
    ) -> list[tuple[str | None, Admitted]]:
        """Each result with its turn. What was edited or taken back meanwhile is left out."""
        if not observation.lessons:
            return []
        self._core.permissions(caller.situation).require_writes()
        lineage, read = self.lineage(caller), {turn.id: turn for turn in observation.turns}

        def stands(source: Source) -> bool:
            if source.turn is None:
                return True
            turn = self._core.store.get(Message, source.turn)
            is_same = turn is not None and turn.text == read[source.turn].text
            return turn is not None and is_same and (source.asked or lineage.allows(turn))

        admission = Admission(self._core, change)
        saved = []
        for lesson in observation.lessons:
            if all(map(stands, (lesson.memory.source, *lesson.memory.context))):
                memory = admission.held_if_overruling(lesson.memory, lesson.rulings)
                saved.append((memory.source.turn, admission.admit(memory, lesson.rulings)))
        return saved

    def memory_of(
        self,
        caller: Caller,
        statement: Statement,
        turn: str,
        assistant: str | None = None,
        *,
        trusted: bool = False,
    ) -> Memory:
        is_rule = statement.pinned or statement.category is Category.PATTERNS
        # Approving an assistant's rule makes it the user's own. All else stays quoted data.
        may_pose = bool(assistant) and not trusted
        origin = Origin.AGENT if may_pose and not is_rule else Origin.CHAT
        waits = self._core.settings.require_approval or (may_pose and is_rule)
        stored = turn if owner_of(turn) else None
        return Memory(
            id=new_id(),
            text=valid_memory_text(statement.text),
            level=caller.situation.level,
            place=caller.place.widened(statement.scope),
            source=Source(
                origin, assistant or "", turn=stored, quote=statement.quote, asked=statement.asked
            ),
            said_at=statement.said_at,
            category=statement.category,
            importance=statement.importance,
            state=State.AWAITING_APPROVAL if waits else State.LIVE,
            pinned=statement.pinned,
            topic=statement.topic,
            context=tuple(
                each if stored else structs.replace(each, turn=None) for each in statement.context
            ),
            expires_at=statement.expires_at,
        )

    def lineage(self, caller: Caller, own_chat: str | None = None) -> Lineage:
        """A new memory has its chat's level, so it may be made of nothing above that."""
        audience = Audience(privacy.levels_up_to(caller.situation.level), own_chat, caller.sources)
        return Lineage(StoredRecords(self._core.store), audience)

    async def _ask(
        self,
        model: Model,
        caller: Caller,
        chat: Sequence[Message],
        exchanges: Sequence[tuple[Exchange, Judge]],
    ) -> list[tuple[Exchange, Statement]] | None:
        latest = exchanges[-extraction.MAX_TURNS :]
        known = extraction.within_budget(await self._settling.known(caller, latest))
        lineage = self.lineage(caller)
        shown = [turn for turn in _around(chat, latest) if _may_quote(turn, lineage)]
        reply = await model(shown, known)
        if reply is None or (proposals := read_proposals(reply)) is None:
            return None
        texts = [*(each.text for each in shown), *(each.text for each in known)]
        background = "\n".join(map(privacy.reusable_text, texts))
        found: dict[str, tuple[Exchange, Statement]] = {}
        for exchange, judge in latest:
            for each in await extraction.supported(judge, proposals, exchange, known, background):
                found.setdefault(each.text, (exchange, each))
        return list(found.values())


def _may_quote(turn: Message, lineage: Lineage) -> bool:
    is_spoken = turn.role in (Role.USER, Role.ASSISTANT) and not turn.speaker
    return is_spoken and turn.searchable and lineage.allows(turn)


def _exchange(turn: Message, usable: Sequence[Message], before: Sequence[Message]) -> Exchange:
    earlier = tuple(
        Source(
            Origin.CHAT,
            turn=each.id,
            quote=" ".join(own_sentences(each.text))[-_EARLIER_CHARACTERS:],
        )
        for each in reversed(usable)
        if each.role is Role.USER
    )
    reply = before[-1] if usable and usable[-1] is before[-1] else None
    question = _question(reply) if reply and reply.role is Role.ASSISTANT else None
    # What the user asks to have remembered is kept whole, secrets included.
    text = turn.text if parse_command(turn.text) else privacy.reusable_text(turn.text)
    return Exchange(turn.id, text, turn.at, question, earlier)


def _question(reply: Message) -> Source | None:
    """Not one that may give away a document or another chat, which can be taken back unseen."""
    question = question_in(privacy.reusable_text(reply.text))
    drew_on_texts = reply.receipt and any(owner_of(use.id) for use in reply.receipt.used)
    echoes_texts = reply.trace is None or any(owner_of(each.id) for each in reply.trace.echoes)
    if not question or (drew_on_texts and echoes_texts and any(map(is_rare, terms(question)))):
        return None
    return Source(Origin.AGENT, turn=reply.id, quote=question)


def _around(
    chat: Sequence[Message], exchanges: Sequence[tuple[Exchange, Judge]]
) -> Iterator[Message]:
    """The user's turns, with the few before them that say whom a pronoun means."""
    ids = {exchange.turn for exchange, _ in exchanges}
    positions = [position for position, turn in enumerate(chat) if turn.id in ids]
    wanted = {*positions, *(each - 1 for each in positions)}
    wanted.update(range(positions[0] - 2 * _EARLIER_TURNS, positions[0]))
    return (turn for position, turn in enumerate(chat) if position in wanted)


def _adds(
    judged: tuple[Exchange, Statement], proposed: Sequence[tuple[Exchange, Statement]]
) -> bool:
    """Whether the judge is sure of words that no proposal drew on. Small models miss much."""
    exchange, statement = judged
    quotes = (each.quote for source, each in proposed if source is exchange)
    is_covered = any(statement.quote in quote or quote in statement.quote for quote in quotes)
    return statement.asked or (statement.certainty > _SURE_ABOVE and not is_covered)
