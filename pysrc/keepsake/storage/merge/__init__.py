"""The one merge of records from elsewhere, which sync, restore and repair all call.

`storage.entries` merges two copies of one record, field by field. The modules here then repair
what spans several records. Once the last replica is committed, `scopes.settle` runs.
"""

from collections.abc import Awaitable, Callable, Collection, Container

from keepsake.model.records import owner_of
from keepsake.storage.change import Change
from keepsake.storage.entries import Entry
from keepsake.storage.merge.competing_edits import keep_losing_wordings
from keepsake.storage.merge.purges import undo_purges
from keepsake.storage.merge.sources import repair_sources
from keepsake.storage.merge.turns import order_turns
from keepsake.storage.merge.withdrawals import Relayed, follow_withdrawals
from keepsake.storage.record_store import RecordStore
from keepsake.storage.replicas import LOCAL_RECORD, Replica
from keepsake.storage.shard import partition_of
from keepsake.storage.unlearning import Reword


async def merge_replicas(
    store: RecordStore,
    change: Change,
    replicas: Collection[Replica],
    reword: Reword,
    *,
    unshared: Container[str] = (),
    is_complete: bool = True,
    relayed: Relayed | None = None,
    originals: Collection[Entry] | None = None,
    amend: Callable[[], Awaitable[None]] | None = None,
) -> None:
    """Merge replicas into a change, in any order and any number of times.

    Each repair compares three versions: the store's, the incoming one and the change's.

    For sync: `unshared` are the ids whose edits the relay had not carried to or from this device,
    `is_complete` is false while more replicas are to come, and `relayed` shows what is unsent.

    For a restore: `originals` are the entries before any was left out or given another id, and
    `amend` makes its own writes, which the repairs then cover too.
    """
    entries = [replica.entry for replica in replicas]
    await _load_owners(store, entries)
    for replica in replicas:
        if replica.entry.id != LOCAL_RECORD:
            change.merge(replica.entry)
            change.offer_vectors(replica.entry.id, replica.vectors)
    undo_purges(store, change, entries, unshared, is_complete=is_complete)
    if amend:
        await amend()
    incoming = entries if originals is None else originals
    order_turns(change, incoming)
    await repair_sources(store, change, incoming, reword)
    if relayed:
        await follow_withdrawals(store, change, incoming, relayed)
    keep_losing_wordings(store, change, incoming)


async def _load_owners(store: RecordStore, entries: list[Entry]) -> None:
    """Load the chats and documents that these entries belong to, or whose content came before them.

    Passages that arrive before their document are indexed when it comes. Their vectors are used
    only if they are offered again by then.
    """
    stored = {partition_of(name) for name in store.sealed.manifest.salts}
    ids = [entry.id for entry in entries]
    late_owners = {each for each in ids if each in stored and store.entry(each) is None}
    await store.load(late_owners.union(filter(None, map(owner_of, ids))))
