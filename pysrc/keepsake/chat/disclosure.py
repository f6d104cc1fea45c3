"""Exactly what left the device for one reply, rebuilt from its receipt.

A receipt holds ids rather than text, so a memory that was deleted since shows as a gap.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec import structs

from keepsake.chat.conversation import Conversation
from keepsake.chat.requests import learning_request, merging_request, reply_request, searched_text
from keepsake.library.hits import hit_of_use, load_hits
from keepsake.memory import privacy
from keepsake.memory.records import Memory, Message, Purpose, Receipt, Role, Transfer, Use
from keepsake.providers.client import PromptMessage
from keepsake.recall.segment import embedding_text
from keepsake.vault.ledger import Ledger
from keepsake.vault.searchable import items_of

_EDITED = "[A reply that you have edited since.]"


@dataclass(frozen=True)
class Disclosure:
    transfer: Transfer
    parts: Sequence[PromptMessage]
    changed: int = 0
    """How many of the texts in it were deleted or edited afterwards."""


async def disclose(conversation: Conversation, reply: Message) -> list[Disclosure]:
    receipt = reply.receipt or Receipt()
    ledger = conversation.vault.core.ledger
    await load_hits(ledger, (use.id for use in receipt.used))
    by_id = {turn.id: turn for turn in conversation.turns}
    disclosures = []
    for transfer in receipt.transfers:
        turns = [by_id[turn] for turn in transfer.turns if turn in by_id]
        if transfer.purpose in (Purpose.REPLY, Purpose.MERGING):
            disclosures.append(_of_reply(ledger, reply, transfer, turns))
        elif transfer.purpose is Purpose.LEARNING:
            disclosures.append(Disclosure(transfer, learning_request(turns)))
        else:
            disclosures.append(Disclosure(transfer, [PromptMessage("input", searched_text(turns))]))
    gateway = conversation.vault.core.router.gateway
    if gateway and (indexed := _indexed_texts(conversation, reply)):
        transfer = Transfer(Purpose.INDEXING, "Gateway", gateway.url, "")
        disclosures.append(Disclosure(transfer, [PromptMessage("input", each) for each in indexed]))
    return disclosures


def _indexed_texts(conversation: Conversation, reply: Message) -> list[str]:
    """What of this exchange the gateway embedded so that it can be found later."""
    ledger = conversation.vault.core.ledger
    return [text for each in _exchange_ids(conversation, reply) for text in _sent(ledger, each)]


def _exchange_ids(conversation: Conversation, reply: Message) -> list[str]:
    prompts = [
        turn.id
        for turn in conversation.turns
        if turn.role is Role.USER and turn.position < reply.position
    ]
    saved = reply.receipt.saved if reply.receipt else ()
    return [*prompts[-1:], reply.id, *(each.memory for each in saved)]


def was_sent_to_gateway(ledger: Ledger, text_id: str) -> bool:
    shard = ledger.shard(ledger.home(text_id))
    return shard is not None and text_id in shard.sent_to_gateway


def _sent(ledger: Ledger, text_id: str) -> Iterator[str]:
    entry = ledger.entry(text_id)
    if (
        entry
        and isinstance(entry.record, Memory | Message)
        and was_sent_to_gateway(ledger, text_id)
    ):
        items = items_of([entry], None)
        yield embedding_text(items[0]) if items else privacy.reusable_text(entry.record.text)


def _of_reply(
    ledger: Ledger, reply: Message, transfer: Transfer, turns: Sequence[Message]
) -> Disclosure:
    receipt = reply.receipt or Receipt()
    uses = [*receipt.used, *map(Use, receipt.followed)]
    unchanged = [
        hit
        for use in uses
        if (hit := hit_of_use(ledger, use)) and not _has_changed(ledger, use, reply)
    ]
    as_sent = [
        structs.replace(turn, text=_EDITED) if _is_edited_after(turn, reply) else turn
        for turn in turns
    ]
    parts = reply_request(transfer.system_prompt, unchanged, as_sent)
    if transfer.purpose is Purpose.MERGING:
        parts = merging_request(parts, reply.answers)
    return Disclosure(transfer, parts, len(uses) - len(unchanged))


def _has_changed(ledger: Ledger, use: Use, reply: Message) -> bool:
    memories = [ledger.get(Memory, each) for each in use.summarises or (use.id,)]
    if use.summarises and None in memories:
        return True
    return any(_is_edited_after(memory, reply) for memory in memories if memory)


def _is_edited_after(record: Memory | Message, reply: Message) -> bool:
    return record.edited_at is not None and record.edited_at > reply.at
