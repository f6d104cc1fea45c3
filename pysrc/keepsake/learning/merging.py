"""What learning adds to `storage.merge`, which does not judge what a text means."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable

from keepsake.core import Core
from keepsake.learning.reconcile import Relation, relation, relation_to_earlier
from keepsake.learning.settling import Settling
from keepsake.learning.statements import asked_statement
from keepsake.model import privacy
from keepsake.model.records import Memory, Source, State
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
        arrived = filter(None, (change.get(Memory, each) for each in theirs))
        others = {each.id for each in core.store.all(Memory)}.difference(ours)
        supersede_contradicted(core.store, change, arrived, others)
    await Settling(core).settle(*sorted((ours, theirs), key=len))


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
