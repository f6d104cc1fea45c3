"""Exactly what left the device for one reply, rebuilt from its receipt.

A receipt holds ids rather than text, so a memory that was deleted since shows as a gap.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from msgspec import structs

from keepsake.chat.conversation import Conversation
from keepsake.chat.requests import learning_request, merging_request, reply_request, searched_text
from keepsake.library.vault import Vault
from keepsake.memories.receipts import ReceiptLookup
from keepsake.model.receipts import Attempt, Purpose, Transfer, Use
from keepsake.model.records import (
    Answer,
    Message,
    Outcome,
    Role,
    is_edited_after,
    turn_mark,
)
from keepsake.providers.client import PromptMessage

_EDITED = "[A turn that you have edited since.]"
_REPLACED = "[An answer that a retry has replaced since.]"
_DELETED = "[A memory that you have deleted since.]"
_LOST = (Answer("", "", _REPLACED, Outcome.COMPLETED),)


@dataclass(frozen=True)
class Disclosure:
    transfer: Transfer
    parts: Sequence[PromptMessage]
    changed: int = 0
    """How many of the texts in it were deleted or edited afterwards."""


async def disclose(conversation: Conversation, reply: Message) -> list[Disclosure]:
    used = (use.id for attempt in reply.attempts for use in attempt.used)
    await conversation.vault.receipts.load(used)
    retried = reply.receipt.retried if reply.receipt else ()
    disclosures = [
        _disclosure(conversation, attempt, transfer, _LOST if attempt in retried else reply.answers)
        for attempt in reply.attempts
        for transfer in attempt.transfers
    ]
    for gateway, texts in _indexed_texts(conversation, reply).items():
        parts = [PromptMessage("input", each) for each in texts]
        disclosures.append(Disclosure(_indexing(gateway), parts))
    return disclosures


def attempts_of(vault: Vault, reply: Message) -> list[Attempt]:
    """What a retry must keep of the reply that it replaces."""
    attempts = list(reply.attempts)
    attempts.append(Attempt(reply.at, tuple(map(_indexing, vault.receipts.gateways(reply.id)))))
    return [attempt for attempt in attempts if attempt.transfers]


def _indexing(gateway: str) -> Transfer:
    return Transfer(Purpose.INDEXING, "Gateway", gateway, "")


def _disclosure(
    conversation: Conversation, attempt: Attempt, transfer: Transfer, answers: Sequence[Answer]
) -> Disclosure:
    marks = {*transfer.history.split(), *map(turn_mark, transfer.turns)}
    turns = [
        structs.replace(turn, text=_EDITED) if is_edited_after(turn, attempt.at) else turn
        for turn in conversation.turns
        if turn_mark(turn.id) in marks
    ]
    match transfer.purpose:
        case Purpose.RECALL:
            return Disclosure(transfer, [PromptMessage("input", searched_text(turns))])
        case Purpose.LEARNING:
            known = map(conversation.vault.memories.find, transfer.memories)
            texts = [each.text for each in known if each and not is_edited_after(each, attempt.at)]
            changed = len(transfer.memories) - len(texts)
            return Disclosure(transfer, learning_request(turns, texts), changed)
        case Purpose.INDEXING:
            return Disclosure(transfer, [PromptMessage("input", _REPLACED)])
    sent = _of_reply(conversation.vault.receipts, attempt, transfer, turns)
    if transfer.purpose is Purpose.MERGING:
        return replace(sent, parts=merging_request(list(sent.parts), answers))
    return sent


def _indexed_texts(conversation: Conversation, reply: Message) -> dict[str, list[str]]:
    """By gateway, what of this exchange it embedded so that it can be found later."""
    receipts = conversation.vault.receipts
    texts = defaultdict(list)
    for text_id in _exchange_ids(conversation, reply):
        for gateway in receipts.gateways(text_id):
            texts[gateway].append(receipts.embedded_text(text_id) or _DELETED)
    return texts


def _exchange_ids(conversation: Conversation, reply: Message) -> list[str]:
    prompts = [
        turn.id
        for turn in conversation.turns
        if turn.role is Role.USER and turn.position < reply.position
    ]
    saved = reply.receipt.saved if reply.receipt else ()
    return [*prompts[-1:], reply.id, *(each.memory for each in saved)]


def _of_reply(
    receipts: ReceiptLookup, attempt: Attempt, transfer: Transfer, turns: Sequence[Message]
) -> Disclosure:
    uses = [*attempt.used, *map(Use, attempt.followed)]
    unchanged = [
        hit
        for use in uses
        if (hit := receipts.used(use)) and not receipts.has_changed(use, attempt.at)
    ]
    now = datetime.fromisoformat(transfer.local_time) if transfer.local_time else None
    parts = reply_request(transfer.system_prompt, unchanged, now, turns, transfer.history_tail)
    return Disclosure(transfer, parts, len(uses) - len(unchanged))
