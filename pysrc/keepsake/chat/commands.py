"""Carrying out "Remember that…" and "Forget…". Neither needs a model."""

from dataclasses import replace

from msgspec import structs

from keepsake.chat.conversation import Conversation
from keepsake.chat.requests import searched_text
from keepsake.language import Forget, Remember, may_repeat, restates
from keepsake.learning.forgetting import turns_about
from keepsake.model.receipts import Receipt
from keepsake.model.records import Memory, Message, Role
from keepsake.recall.searching import FACTS, HISTORY

_FORGET_CANDIDATES = 3
_FORGET_TURNS = 20
_NO_MATCH = "Nothing that this chat can see matches that, so nothing was forgotten."


async def remember(conversation: Conversation, prompt: Message, command: Remember) -> Receipt:
    if refusal := conversation.permissions.why_no_writes:
        return Receipt(note=refusal)
    learning = conversation.vault.chat_learning
    return Receipt(saved=await learning.remember(conversation.caller(), prompt, command.words))


async def offer_to_forget(conversation: Conversation, prompt: Message, command: Forget) -> Receipt:
    """Find what the user may mean. Nothing is deleted until they confirm it."""
    if refusal := conversation.permissions.why_no_writes:
        return Receipt(note=refusal)
    if not command.words:
        return await _forget_last_prompt(conversation, prompt)
    recalling = conversation.vault.recalling
    # This chat's own turns are offered too.
    caller = replace(conversation.caller(), chat=None)
    question = await recalling.ask(caller, searched_text([prompt]), FACTS | HISTORY)
    access = recalling.access(caller, FACTS)
    found, withheld = (
        recalling.rank(question, access, groups, _FORGET_CANDIDATES, only_relevant=True)
        for groups in (access.allowed, access.withheld)
    )
    if any(restates(hit.text, command.words) for hit in found):
        # The user has named one, so a memory that is only on a like subject is not meant.
        found = [hit for hit in found if may_repeat(hit.text, command.words)] or found
    offered = [hit.id for hit in found]
    if not command.may_be_idiom or command.is_about_the_user:
        taught = {
            turn for hit in found if isinstance(hit.record, Memory) for turn in hit.record.turns
        }
        offered += await _take_back_unlearned(conversation, command, taught)
        access = recalling.access(caller, HISTORY)
        turns = recalling.rank(question, access, access.allowed, _FORGET_TURNS)
        offered += (
            hit.id
            for hit in turns
            if hit.id not in (*taught, *offered) and restates(hit.text, command.words)
        )
    sent = [question.transfer] if question.transfer else []
    return Receipt(
        to_forget=tuple(offered),
        withheld=tuple(hit.id for hit in withheld),
        transfers=tuple(structs.replace(each, turns=(prompt.id,)) for each in sent),
        note="" if offered else _NO_MATCH,
    )


async def _forget_last_prompt(conversation: Conversation, order: Message) -> Receipt:
    """Offer what it taught, or take it back if it has taught nothing."""
    earlier = [turn for turn in conversation.turns if turn.position < order.position]
    prompts = [turn.id for turn in earlier if turn.role is Role.USER][-1:]
    saved = (each for turn in earlier if turn.receipt for each in turn.receipt.saved)
    taught = tuple(each.memory for each in saved if each.turn in prompts)
    if not taught:
        await conversation.vault.chats.take_back(prompts)
    return Receipt(to_forget=taught or tuple(prompts), note="" if prompts else _NO_MATCH)


async def _take_back_unlearned(
    conversation: Conversation, command: Forget, taught: set[str]
) -> list[str]:
    """Take back, unasked, this chat's turns on the subject that would soon be learned from."""
    start = conversation.chat.unlearned_from
    waiting = [
        turn
        for turn in conversation.turns
        if start is not None
        and turn.position >= start
        and turn.role is Role.USER
        and turn.searchable
        and turn.id not in taught
    ]
    texts = [turn.text for turn in waiting]
    are_about = await conversation.vault.tracing.are_about(command.words, texts)
    named = await turns_about(conversation.vault.settling, command.words, waiting)
    said = [
        turn.id
        for turn, is_about in zip(waiting, are_about, strict=True)
        if is_about or turn.id in named
    ]
    await conversation.vault.chats.take_back(said)
    return said
