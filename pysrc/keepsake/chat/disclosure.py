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
from keepsake.core import Core
from keepsake.index.segment import embedding_text
from keepsake.model import privacy
from keepsake.model.receipts import Attempt, Purpose, Transfer, Use
from keepsake.model.records import (
    Answer,
    Memory,
    Message,
    Outcome,
    Role,
    is_edited_after,
    turn_mark,
)
from keepsake.providers.client import PromptMessage
from keepsake.recall.hits import hit_of_use, load_hits
from keepsake.storage.record_store import RecordStore
from keepsake.storage.searchable import items_of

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
    core = conversation.vault.core
    await load_hits(core.store, (use.id for attempt in reply.attempts for use in attempt.used))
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


def attempts_of(core: Core, reply: Message) -> list[Attempt]:
    """What a retry must keep of the reply that it replaces."""
    attempts = list(reply.attempts)
    attempts.append(Attempt(reply.at, tuple(map(_indexing, _gateways(core.store, reply.id)))))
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
    sent = _of_reply(conversation.vault.core.store, attempt, transfer, turns)
    if transfer.purpose is Purpose.MERGING:
        return replace(sent, parts=merging_request(list(sent.parts), answers))
    return sent


def _indexed_texts(conversation: Conversation, reply: Message) -> dict[str, list[str]]:
    """By gateway, what of this exchange it embedded so that it can be found later."""
    store = conversation.vault.core.store
    texts = defaultdict(list)
    for text_id in _exchange_ids(conversation, reply):
        for gateway in _gateways(store, text_id):
            texts[gateway].append(_embedded_text(store, text_id))
    return texts


def _exchange_ids(conversation: Conversation, reply: Message) -> list[str]:
    prompts = [
        turn.id
        for turn in conversation.turns
        if turn.role is Role.USER and turn.position < reply.position
    ]
    saved = reply.receipt.saved if reply.receipt else ()
    return [*prompts[-1:], reply.id, *(each.memory for each in saved)]


def was_sent_to_gateway(store: RecordStore, text_id: str) -> bool:
    return bool(_gateways(store, text_id))


def _gateways(store: RecordStore, text_id: str) -> tuple[str, ...]:
    entry = store.entry(text_id)
    return entry.gateways if entry else ()


def _embedded_text(store: RecordStore, text_id: str) -> str:
    entry = store.entry(text_id)
    if entry is None or not isinstance(entry.record, Memory | Message):
        return _DELETED
    items = items_of([entry], None)
    return embedding_text(items[0]) if items else privacy.reusable_text(entry.record.text)


def _of_reply(
    store: RecordStore, attempt: Attempt, transfer: Transfer, turns: Sequence[Message]
) -> Disclosure:
    uses = [*attempt.used, *map(Use, attempt.followed)]
    unchanged = [
        hit
        for use in uses
        if (hit := hit_of_use(store, use)) and not _has_changed(store, use, attempt.at)
    ]
    parts = reply_request(transfer.system_prompt, unchanged, turns, transfer.history_tail)
    return Disclosure(transfer, parts, len(uses) - len(unchanged))


def _has_changed(store: RecordStore, use: Use, since: datetime) -> bool:
    ids = use.summarises or (use.id,)
    records = [store.get(Memory, each) or store.get(Message, each) for each in ids]
    if use.summarises and None in records:
        return True
    return any(is_edited_after(record, since) for record in records if record)
