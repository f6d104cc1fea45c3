"""Exactly what left the device for one reply, rebuilt from its receipt.

A receipt holds ids rather than text, so a memory that was deleted since shows as a gap.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from keepsake.chat.conversation import Conversation
from keepsake.chat.requests import learning_request, reply_request, searched_text
from keepsake.library.hits import find_hit, load_hits
from keepsake.memory import privacy
from keepsake.memory.records import Memory, Message, Purpose, Receipt, Role, Transfer
from keepsake.providers.client import PromptMessage
from keepsake.recall.segment import embedding_text
from keepsake.vault.ledger import Ledger
from keepsake.vault.searchable import items_of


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
        if transfer.purpose is Purpose.REPLY:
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
    uses = reply.receipt.used if reply.receipt else ()
    unchanged = [
        hit
        for use in uses
        if (hit := find_hit(ledger, use.id))
        and not (isinstance(hit.record, Memory) and (hit.record.edited_at or reply.at) > reply.at)
    ]
    parts = reply_request(transfer.system_prompt, unchanged, turns)
    return Disclosure(transfer, parts, len(uses) - len(unchanged))
