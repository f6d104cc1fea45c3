"""Puts right what no single record's merge can, after records from elsewhere were merged in.

Two vaults each begin with their own "Personal", and two devices can each make a project of one
name. Every device folds the younger place into the older, so they agree without talking. The
younger stays as a signpost, because a device that is offline may still be writing to it.
"""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from keepsake.library import divergence, removal
from keepsake.library.competing_edits import follow_winners, keep_losing_wordings
from keepsake.library.core import Core
from keepsake.library.places import DEFAULT_ORGANIZATION, DEFAULT_PROFILE, Named, Places
from keepsake.library.repositories import is_same_repository
from keepsake.library.turn_merging import order_turns
from keepsake.memory import privacy
from keepsake.memory.records import Convention, Memory, Organization, Profile, Project, owner_of
from keepsake.memory.scopes import Place
from keepsake.vault.change import Change
from keepsake.vault.entries import Entry, StoredRecord
from keepsake.vault.ledger import Ledger
from keepsake.vault.shelves import ALWAYS_LOADED

_Signposts: TypeAlias = dict[str, str]

_DISTINGUISHING_DIGITS = 4


async def reconcile(ledger: Ledger, change: Change, incoming: Sequence[Entry]) -> None:
    """Call this in the change that has merged `incoming`, while the ledger has the old entries."""
    order_turns(change, incoming)
    await divergence.reconcile(ledger, change, incoming)
    keep_losing_wordings(ledger, change, incoming)


async def settle(core: Core) -> None:
    ledger = core.ledger
    async with ledger.change() as change:
        signposts: _Signposts = {}
        for named in (ledger.all(Organization), ledger.all(Profile), ledger.all(Project)):
            _fold_twins(ledger, change, named, signposts)
        _rehome(ledger, change, signposts)
        follow_winners(change)
        _part_histories(change)
        _unquote_deleted_chats(ledger, change)
    # Two devices can each delete the place that the other kept as its last.
    places = Places(core)
    for name in [each.name for each in places.children(None)] or [DEFAULT_ORGANIZATION]:
        if not places.children(places.find([name])):
            await places.ensure([name, DEFAULT_PROFILE])


def _fold_twins(
    ledger: Ledger, change: Change, named: Iterable[Named], signposts: _Signposts
) -> None:
    """Oldest first, so that a signpost's target has been dealt with before it."""
    eldest: dict[tuple[Place | None, str], str] = {}
    for each in sorted(named, key=lambda each: _made_at(ledger, each.id)):
        parent = None if isinstance(each, Organization) else _followed(each.place, signposts)
        target = each.merged_into
        if target is None or ledger.is_deleted(target):
            if parent and _is_deleted(ledger, parent):
                continue
            target = eldest.setdefault((parent, each.name.casefold()), each.id)
            if _are_namesakes(ledger, each.id, target):
                change.update(each, name=f"{each.name} ({each.id[:_DISTINGUISHING_DIGITS]})")
                target = each.id
        if target != each.id:
            signposts[each.id] = signposts.get(target, target)
        if each.merged_into != signposts.get(each.id):
            change.update(each, merged_into=signposts.get(each.id))


def _are_namesakes(ledger: Ledger, one: str, other: str) -> bool:
    """Whether two projects belong to unrelated repositories."""
    first, second = (ledger.get(Project, each) for each in (one, other))
    if one == other or not (first and first.repository and second and second.repository):
        return False
    return not is_same_repository(first.repository, second.repository)


def _rehome(ledger: Ledger, change: Change, signposts: _Signposts) -> None:
    """Move records out of folded places. What was added to a deleted place goes with it."""
    by_place: dict[Place, list[StoredRecord]] = {}
    for shelf in ALWAYS_LOADED:
        for entry in ledger.entries(shelf):
            if entry.record and (place := getattr(entry.record, "place", None)):
                by_place.setdefault(place, []).append(entry.record)
    for place, records in by_place.items():
        home = _followed(place, signposts)
        if _is_deleted(ledger, home):
            for record in records:
                change.delete(record.id)
        elif home != place:
            for record in records:
                change.update(record, place=home)


def _part_histories(change: Change) -> None:
    """One device may have changed a memory's level or place while another superseded it."""
    for memory in change.all(Memory):
        successor = change.get(Memory, memory.superseded_by)
        if successor and not privacy.may_combine(memory, successor):
            removal.leave_history(change, memory)


def _unquote_deleted_chats(ledger: Ledger, change: Change) -> None:
    """A device that had not heard of a chat's deletion may have quoted it again."""
    quoting: list[Memory | Convention] = [*ledger.all(Memory), *ledger.all(Convention)]
    chats = {owner_of(turn) for record in quoting for turn in record.turns}
    if deleted := {chat for chat in chats if chat and change.is_deleted(chat)}:
        removal.remove_quotes(change, deleted)


def _made_at(ledger: Ledger, named_id: str) -> str:
    entry = ledger.entry(named_id)
    return entry.clock if entry else ""


def _followed(place: Place, signposts: _Signposts) -> Place:
    inner = (each and signposts.get(each, each) for each in (place.profile, place.project))
    return Place(signposts.get(place.organization, place.organization), *inner)


def _is_deleted(ledger: Ledger, place: Place) -> bool:
    ids = (place.organization, place.profile, place.project)
    return any(ledger.is_deleted(each) for each in ids if each)
