"""Storing conversations that took place outside Keepsake, as chats."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from msgspec import structs

from keepsake.core import Core
from keepsake.language import without_inserted
from keepsake.model import privacy
from keepsake.model.chats import title_of
from keepsake.model.levels import Level
from keepsake.model.lineage import taken_back_by_edit
from keepsake.model.records import ID_LENGTH, Chat, Message, Role, new_id, owned_id
from keepsake.model.scopes import Place
from keepsake.model.validation import (
    MAX_NAME_LENGTH,
    valid_list,
    valid_name,
    valid_text,
    valid_time,
    valid_turn_text,
)
from keepsake.recall.message import without_memory_message
from keepsake.storage.change import Change


@dataclass(frozen=True)
class Turn:
    """One turn of a conversation that took place outside Keepsake."""

    id: str
    speaker: str
    """A name, or one of "user", "assistant", "tool" and "file"."""
    text: str
    at: datetime | None = None


@dataclass(frozen=True)
class RecordedChat:
    chat: Chat
    added: list[Message]
    changed: list[Message]
    """Known turns that came again with another text."""


def recorded_turn_id(chat_id: str, external_id: str) -> str:
    """Derived from the turn's own id, so that an imported quote can point at it."""
    return owned_id(chat_id, hashlib.sha256(external_id.encode()).hexdigest()[:ID_LENGTH])


class History:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._store = core.store

    async def record(
        self,
        name: str,
        turns: Sequence[Turn],
        *,
        place: Place,
        level: Level,
        is_name_an_id: bool = False,
    ) -> RecordedChat:
        """Add turns to the conversation of this name. A turn that it already has is updated."""
        name, turns = valid_name(name), [_as_typed(each) for each in valid_list(turns, Turn)]
        async with self._store.change() as change:
            self._core.permissions(privacy.Situation(level)).require_writes()
            known = (
                chat
                for chat in self._store.all(Chat)
                if (chat.external_id, chat.place, chat.level) == (name, place, level)
            )
            chat = next(known, None) or Chat(
                id=new_id(),
                title=(is_name_an_id and _title_from(turns)) or name,
                level=level,
                place=place,
                updated_at=self._core.now(),
                external_id=name,
            )
            await self._store.load([chat.id])
            before = {turn.id: turn.text for turn in self._store.owned(Message, chat.id)}
            chat = self.add_turns(change, chat, [(turn, level) for turn in turns])
        written = [turn for turn in self._store.turns(chat.id) if before.get(turn.id) != turn.text]
        return RecordedChat(
            chat,
            added=[turn for turn in written if turn.id not in before],
            changed=[turn for turn in written if turn.id in before],
        )

    def add_turns(self, change: Change, chat: Chat, turns: Iterable[tuple[Turn, Level]]) -> Chat:
        """Write a recorded conversation, which must be new or loaded, into a change."""
        # A turn that was added on the page has no external id.
        stored = {turn.external_id or turn.id: turn for turn in self._store.owned(Message, chat.id)}
        for turn, level in turns:
            message = self._message(chat, turn, level, position=len(stored))
            if old := stored.get(message.external_id or ""):
                message = _updated(old, message)
                if not message.text.startswith(old.text):
                    others = [each for each in stored.values() if each is not old]
                    taken_back = taken_back_by_edit(old, message.text, others)
                    message = structs.replace(message, taken_back=taken_back)
            stored[message.external_id or ""] = change.put(message)
        latest = max((turn.at for turn in stored.values()), default=chat.updated_at)
        return change.put(structs.replace(chat, updated_at=latest))

    def _message(self, chat: Chat, turn: Turn, level: Level, position: int) -> Message:
        external_id = valid_text(turn.id, "turn's id", MAX_NAME_LENGTH)
        speaker = valid_text(turn.speaker, "speaker", MAX_NAME_LENGTH, may_be_empty=True)
        role = next((role for role in Role if role == speaker.casefold()), None)
        return Message(
            id=recorded_turn_id(chat.id, external_id),
            position=position,
            role=role or Role.USER,
            speaker="" if role else speaker,
            text=without_memory_message(valid_turn_text(turn.text, may_be_empty=True)),
            at=valid_time(turn.at, self._core.now()),
            level=level,
            external_id=external_id,
        )


def _title_from(turns: Sequence[Turn]) -> str:
    """A title from the first turn, which then follows an edit of it and is withheld with it."""
    return title_of(turns[0].text) if turns and turns[0].speaker == Role.USER else ""


def _as_typed(turn: Turn) -> Turn:
    if not isinstance(turn.speaker, str) or turn.speaker.strip().casefold() != Role.USER:
        return turn
    text = without_memory_message(valid_turn_text(turn.text, may_be_empty=True))
    return replace(turn, text=without_inserted(text))


def _updated(old: Message, new: Message) -> Message:
    """A turn recorded again. The user's own edit wins, and new text resets a lowered level."""
    if old.edited_at:
        return old
    level = old.level if new.text == old.text else privacy.derived_level([old.level, new.level])
    return structs.replace(old, text=new.text, speaker=new.speaker, level=level)
