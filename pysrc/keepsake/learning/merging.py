"""What learning adds to `storage.merge`, which does not judge what a text means."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable
from datetime import datetime

from msgspec import structs

from keepsake.core import Core
from keepsake.language import Relation, comparable, relation
from keepsake.learning.admission import absorbed
from keepsake.learning.reconcile import relation_to_earlier
from keepsake.learning.settling import Settling
from keepsake.learning.statements import asked_statement
from keepsake.model import privacy
from keepsake.model.records import Memory, Origin, Source, State
from keepsake.storage.change import Change
from keepsake.storage.merge.scopes import settle
from keepsake.storage.record_store import RecordStore


async def after_merge(core: Core, ours: Collection[str] = (), theirs: Collection[str] = ()) -> None:
    """Runs once a sync, a restore or a repair has committed all that it merged.

    `ours` and `theirs` are the memories of each side that the other knew nothing of.
    """
    await settle(core.store)
    if not (ours and theirs):
        return
    async with core.store.change() as change:
        _merge_repeats(change, ours, theirs, core.now())
        arrived = filter(None, (change.get(Memory, each) for each in theirs))
        others = {each.id for each in core.store.all(Memory)}.difference(ours)
        supersede_contradicted(core.store, change, arrived, others)
    await Settling(core).settle(*sorted((ours, theirs), key=len))


def _merge_repeats(
    change: Change, ours: Collection[str], theirs: Collection[str], now: datetime
) -> None:
    """What both sides learned becomes one memory, or deleting it would leave the other."""
    own = {_wording_key(each): each.id for each in _mergeable(change, ours)}
    for arrived in _mergeable(change, theirs):
        key = _wording_key(arrived)
        if twin := change.get(Memory, own.get(key)):
            kept, repeat = sorted((twin, arrived), key=_weakness)
            # Raising its importance could write over a choice that another device has yet to send.
            merged = structs.replace(absorbed(kept, repeat, now), importance=kept.importance)
            own[key] = change.put(merged).id
            change.update(repeat, state=State.SUPERSEDED, superseded_by=kept.id)


def _mergeable(change: Change, memory_ids: Iterable[str]) -> list[Memory]:
    """Seed lines are the user's own list, which only they shorten."""
    found = filter(None, (change.get(Memory, each) for each in memory_ids))
    live = (each for each in found if each.state is State.LIVE)
    return [each for each in live if each.source.origin is not Origin.SEED]


def _wording_key(memory: Memory) -> tuple[object, ...]:
    return memory.level, memory.place, comparable(memory.text)


def _weakness(memory: Memory) -> tuple[object, ...]:
    """The same order on every device, in which the user's own rule or words come first."""
    return not privacy.is_instruction(memory), privacy.is_foreign(memory), memory.said_at, memory.id


def supersede_contradicted(
    store: RecordStore, change: Change, added: Iterable[Memory], known: Container[str]
) -> None:
    """Of an added memory and a stored one that its source had not `known`, the later stands."""
    by_subject = defaultdict(list)
    for memory in store.all(Memory):
        if memory.subject and memory.id not in known:
            by_subject[memory.subject].append(memory.id)
    for memory in added:
        for rival in by_subject[memory.subject]:
            _supersede_earlier(change, memory.id, rival)


def _supersede_earlier(change: Change, *memory_ids: str) -> None:
    found = (change.get(Memory, memory_id) for memory_id in memory_ids)
    live = [memory for memory in found if memory and memory.state is State.LIVE]
    if len(live) == len(memory_ids) and privacy.may_combine(*live):
        earlier, later = sorted(live, key=lambda memory: memory.last_said_at)
        if (
            privacy.may_overrule(later, earlier)
            and relation_to_earlier(later, earlier) is Relation.CONTRADICTION
        ):
            change.update(earlier, state=State.SUPERSEDED, superseded_by=later.id)


def wording_without(memory: Memory, turn: str) -> str:
    """If that turn's repeat gave the memory its wording, the other quotes give the earlier one."""
    undone = [each for each in memory.repeats if each.turn == turn]
    others = [each for each in memory.repeats if each.turn != turn]
    earlier = _wordings(memory, [memory.source, *others])
    if earlier and memory.text in _wordings(memory, undone) - earlier:
        return max(sorted(earlier), key=len)
    return memory.text


def _wordings(memory: Memory, sources: Iterable[Source]) -> set[str]:
    said = (asked_statement(each.quote, memory.said_at).text for each in sources if each.quote)
    return {text for text in said if relation(text, memory.text) is Relation.REPEAT}
