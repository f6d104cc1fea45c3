"""Putting a chat right, by a correction or an edit, and what that teaches about style."""

from collections.abc import Iterable
from dataclasses import replace

from keepsake.chat.conversation import Conversation
from keepsake.chat.extraction import learn_again
from keepsake.errors import InvalidInputError
from keepsake.learning.conventions.corrections import corrections_in
from keepsake.learning.conventions.edits import opinions_of_edit
from keepsake.model import privacy
from keepsake.model.lineage import taken_back_by_edit
from keepsake.model.receipts import Saved
from keepsake.model.records import Convention, Cue, Message, Role
from keepsake.model.validation import valid_turn_text
from keepsake.storage.receipts import amend_receipt


async def learn_from_correction(conversation: Conversation, prompt: Message) -> tuple[Saved, ...]:
    """It comes before the reply, which would otherwise be told to do what was just corrected."""
    opinions = corrections_in(prompt.text) if prompt.searchable else []
    if not opinions:
        return ()
    vault = conversation.vault
    async with vault.core.store.change() as change:
        weighed = vault.conventions.learn(
            change,
            conversation.caller(),
            opinions,
            cue=Cue.CORRECTION,
            turn=prompt.id,
            at=prompt.at,
        )
    return _taught(weighed, prompt)


async def edit_turn(conversation: Conversation, turn_id: str, text: str) -> None:
    """Reword any turn. What it taught goes with its words, and the new words are learned."""
    turn = conversation.turn(turn_id)
    if turn.role is Role.ASSISTANT:
        await edit_reply(conversation, turn_id, text)
    elif (text := valid_turn_text(text)) != turn.text:
        await _reword(conversation, turn, text)
        await learn_again(conversation, conversation.turn(turn_id))


async def _reword(conversation: Conversation, turn: Message, text: str) -> None:
    if conversation.incognito:
        others = [each for each in conversation.turns if each.id != turn.id]
        taken_back = taken_back_by_edit(turn, text, others)
        now = conversation.vault.core.now()
        await conversation.amend(turn.id, text=text, edited_at=now, taken_back=taken_back)
    else:
        searchable = turn.searchable and conversation.permissions.writes
        await conversation.vault.history.reword(turn, text, searchable=searchable)
    await conversation.trace(conversation.turn(turn.id))


async def edit_reply(conversation: Conversation, reply_id: str, text: str) -> None:
    """The edit stands for the reply from now on. No copy of the old text is kept."""
    vault, reply = conversation.vault, conversation.turn(reply_id)
    if reply.role is not Role.ASSISTANT or not reply.text:
        raise InvalidInputError("Only a model's reply can be edited.")
    text, now = valid_turn_text(text), vault.core.now()
    if text == reply.text:
        return
    await _reword(conversation, reply, text)
    caller = conversation.caller()
    level = privacy.derived_level([caller.situation.level, reply.level])
    caller = replace(caller, situation=replace(caller.situation, level=level))
    opinions = opinions_of_edit(reply.text, text) if conversation.permissions.extracts else []
    async with vault.core.store.change() as change:
        weighed = vault.conventions.learn(
            change, caller, opinions, cue=Cue.EDIT, turn=reply.id, at=now
        )
        known = reply.receipt.taught if reply.receipt else ()
        if taught := tuple(each for each in _taught(weighed, reply) if each not in known):
            amend_receipt(change, reply.id, taught=taught)


def _taught(conventions: Iterable[Convention], turn: Message) -> tuple[Saved, ...]:
    return tuple(Saved(convention.id, turn.id) for convention in conventions)
