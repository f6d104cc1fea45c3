"""Corrections and edits in a chat, and the conventions that are learned from them."""

from dataclasses import replace

from keepsake.chat.conversation import Conversation
from keepsake.errors import InvalidInputError
from keepsake.learning.conventions.corrections import corrections_in
from keepsake.learning.conventions.edits import opinions_of_edit
from keepsake.model import privacy
from keepsake.model.lineage import taken_back_by_edit
from keepsake.model.receipts import Saved
from keepsake.model.records import Message, Role
from keepsake.model.validation import valid_turn_text


async def learn_from_correction(conversation: Conversation, prompt: Message) -> tuple[Saved, ...]:
    """Runs before the reply, so that the model is not sent the convention just corrected."""
    opinions = corrections_in(prompt.text) if prompt.searchable else []
    if not opinions:
        return ()
    conventions, caller = conversation.vault.conventions, conversation.memory().caller
    return await conventions.learn_from_prompt(caller, prompt, opinions)


async def edit_turn(conversation: Conversation, turn_id: str, text: str) -> None:
    """Reword any turn. What it taught goes with its words, and the new words are learned."""
    turn = conversation.turn(turn_id)
    if turn.role is Role.ASSISTANT:
        await edit_reply(conversation, turn_id, text)
    elif (text := valid_turn_text(text)) != turn.text:
        await _reword(conversation, turn, text)
        await conversation.vault.chat_learning.learn_again(
            conversation.caller(), conversation.turn(turn_id)
        )


async def _reword(conversation: Conversation, turn: Message, text: str) -> None:
    if conversation.incognito:
        others = [each for each in conversation.turns if each.id != turn.id]
        taken_back = taken_back_by_edit(turn, text, others)
        now = conversation.vault.now()
        await conversation.amend(turn.id, text=text, edited_at=now, taken_back=taken_back)
    else:
        searchable = turn.searchable and conversation.permissions.writes
        await conversation.vault.chats.reword(turn, text, searchable=searchable)
    await conversation.trace(conversation.turn(turn.id))


async def edit_reply(conversation: Conversation, reply_id: str, text: str) -> None:
    """The edit stands for the reply from now on. No copy of the old text is kept."""
    vault, reply = conversation.vault, conversation.turn(reply_id)
    if reply.role is not Role.ASSISTANT or not reply.text:
        raise InvalidInputError("Only a model's reply can be edited.")
    text, now = valid_turn_text(text), vault.now()
    if text == reply.text:
        return
    await _reword(conversation, reply, text)
    caller = conversation.memory().caller
    level = privacy.derived_level([caller.situation.level, reply.level])
    caller = replace(caller, situation=replace(caller.situation, level=level))
    opinions = opinions_of_edit(reply.text, text) if conversation.permissions.extracts else []
    await vault.conventions.learn_from_edit(caller, reply, opinions, now)
