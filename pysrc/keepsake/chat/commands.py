"""Carrying out "Remember that…" and "Forget…". Neither needs a model."""

from msgspec import structs

from keepsake.chat.conversation import Conversation
from keepsake.chat.requests import searched_text
from keepsake.library.learning import save_statements
from keepsake.memory.commands import Remember
from keepsake.memory.learning.rules import asked_statement
from keepsake.memory.receipts import Receipt, Saved
from keepsake.memory.records import Message
from keepsake.recall.items import Kind

_FACTS = frozenset({Kind.FACT})
_FORGET_CANDIDATES = 3


async def remember(conversation: Conversation, prompt: Message, command: Remember) -> Receipt:
    if refusal := conversation.permissions.why_no_writes:
        return Receipt(note=refusal)
    core = conversation.vault.core
    learned = [(prompt.id, asked_statement(command.words, prompt.at))]
    async with core.ledger.change() as change:
        admitted = save_statements(core, change, conversation.reader(), learned)
    return Receipt(saved=tuple(Saved(each.memory.id, prompt.id) for each in admitted))


async def offer_to_forget(conversation: Conversation, prompt: Message) -> Receipt:
    """Find what the user may mean. Nothing is deleted until they confirm one."""
    if refusal := conversation.permissions.why_no_writes:
        return Receipt(note=refusal)
    recalling, reader = conversation.vault.recalling, conversation.reader()
    question = await recalling.ask(reader, searched_text([prompt]), _FACTS)
    sight = recalling.sight(reader, _FACTS)
    found, withheld = (
        recalling.rank(question, sight, groups, _FORGET_CANDIDATES, only_relevant=True)
        for groups in (sight.allowed, sight.withheld)
    )
    sent = [question.transfer] if question.transfer else []
    return Receipt(
        to_forget=tuple(hit.id for hit in found),
        withheld=tuple(hit.id for hit in withheld),
        transfers=tuple(structs.replace(each, turns=(prompt.id,)) for each in sent),
        note="" if found else "No memory that this chat can see matches that, so none was deleted.",
    )
