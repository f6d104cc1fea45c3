"""The repairs that need a whole merge: duplicate places, and references to what moved or went.

Two vaults each begin with their own "Personal", and two devices can each make a project of one
name. Every device merges the newer place into the older, so all reach the same result. The newer
stays as a redirect, because a device that is offline may still be writing to it.
"""

from collections.abc import Iterable
from typing import TypeAlias

from keepsake.model import privacy
from keepsake.model.places import Named
from keepsake.model.records import Convention, Memory, Organization, Profile, Project, owner_of
from keepsake.model.scopes import Place
from keepsake.storage import removal
from keepsake.storage.change import Change
from keepsake.storage.entries import StoredRecord
from keepsake.storage.merge.competing_edits import follow_winners
from keepsake.storage.places import Places
from keepsake.storage.record_store import RecordStore
from keepsake.storage.repositories import is_same_repository
from keepsake.storage.shard_cache import ALWAYS_LOADED

_Redirects: TypeAlias = dict[str, str]

_DISTINGUISHING_DIGITS = 4


async def settle(store: RecordStore) -> None:
    async with store.change() as change:
        redirects: _Redirects = {}
        for named in (store.all(Organization), store.all(Profile), store.all(Project)):
            _merge_duplicates(store, change, named, redirects)
        _follow_redirects(store, change, redirects)
        follow_winners(change)
        _split_histories(change)
        _unquote_deleted_chats(store, change)
    # Two devices can each delete the place that the other kept as its last.
    await Places(store).ensure_profiles()


def _merge_duplicates(
    store: RecordStore, change: Change, named: Iterable[Named], redirects: _Redirects
) -> None:
    """Redirect each place to the oldest one with its name and parent."""
    oldest: dict[tuple[Place | None, str], str] = {}
    for each in sorted(named, key=lambda each: _made_at(store, each.id)):
        parent = None if isinstance(each, Organization) else _followed(each.place, redirects)
        target = each.merged_into
        if target is None or store.is_deleted(target):
            if parent and _is_deleted(store, parent):
                continue
            target = oldest.setdefault((parent, each.name.casefold()), each.id)
            if _are_unrelated(store, each.id, target):
                change.update(each, name=f"{each.name} ({each.id[:_DISTINGUISHING_DIGITS]})")
                target = each.id
        if target != each.id:
            redirects[each.id] = redirects.get(target, target)
        if each.merged_into != redirects.get(each.id):
            change.update(each, merged_into=redirects.get(each.id))


def _are_unrelated(store: RecordStore, one: str, other: str) -> bool:
    """Whether two projects belong to unrelated repositories."""
    first, second = (store.get(Project, each) for each in (one, other))
    if one == other or not (first and first.repository and second and second.repository):
        return False
    return not is_same_repository(first.repository, second.repository)


def _follow_redirects(store: RecordStore, change: Change, redirects: _Redirects) -> None:
    """Move records out of merged places. What was added to a deleted place goes with it."""
    by_place: dict[Place, list[StoredRecord]] = {}
    for partition in ALWAYS_LOADED:
        for entry in store.entries(partition):
            if entry.record and (place := getattr(entry.record, "place", None)):
                by_place.setdefault(place, []).append(entry.record)
    for place, records in by_place.items():
        target = _followed(place, redirects)
        if _is_deleted(store, target):
            for record in records:
                change.delete(record.id)
        elif target != place:
            for record in records:
                change.update(record, place=target)


def _split_histories(change: Change) -> None:
    """Archive old versions whose level or place differs from their successor's after a merge."""
    for memory in change.all(Memory):
        successor = change.get(Memory, memory.superseded_by)
        if successor and not privacy.may_combine(memory, successor):
            removal.leave_history(change, memory)


def _unquote_deleted_chats(store: RecordStore, change: Change) -> None:
    """Remove quotes of deleted chats, which a device that was offline may have added."""
    quoting: list[Memory | Convention] = [*store.all(Memory), *store.all(Convention)]
    chats = {owner_of(turn) for record in quoting for turn in record.turns}
    if deleted := {chat for chat in chats if chat and change.is_deleted(chat)}:
        removal.remove_quotes(change, deleted)


def _made_at(store: RecordStore, named_id: str) -> str:
    entry = store.entry(named_id)
    return entry.clock if entry else ""


def _followed(place: Place, redirects: _Redirects) -> Place:
    inner = (each and redirects.get(each, each) for each in (place.profile, place.project))
    return Place(redirects.get(place.organization, place.organization), *inner)


def _is_deleted(store: RecordStore, place: Place) -> bool:
    ids = (place.organization, place.profile, place.project)
    return any(store.is_deleted(each) for each in ids if each)
