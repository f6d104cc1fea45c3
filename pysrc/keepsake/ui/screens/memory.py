"""The Memory page: adding by hand, and the searchable list with its bulk changes."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

from keepsake.learning.admission import AdmissionResult
from keepsake.model.levels import Level
from keepsake.model.records import Category, Memory, State
from keepsake.model.scopes import Place, Scope
from keepsake.ui.events import Form
from keepsake.ui.fragments import Fragments
from keepsake.ui.registry import action, screen
from keepsake.ui.screens.about_you import about_you_values, keep_for_one_frame
from keepsake.ui.screens.documents import document_values
from keepsake.ui.screens.memory_editing import announce_saving
from keepsake.ui.screens.overview import load_receipts, overview_values
from keepsake.ui.screens.places import contents_of
from keepsake.ui.session import Session
from keepsake.ui.wording import counted, listed

_PAGE_SIZE = 50


@dataclass
class MemoryList:
    search: str = ""
    level: Level | None = None
    home: str = ""
    """The id of a project, a scope, or nothing for all."""
    page: int = 0
    selected: set[str] = field(default_factory=set)


def _projects(session: Session) -> dict[str, str]:
    """The names of the profile's projects, by id."""
    profile = session.place.widened(Scope.PERSONAL)
    return {each.id: each.name for each in session.vault.places.children(profile)}


def _home(memory: Memory) -> str:
    return memory.place.project or memory.place.scope


def _home_filter(session: Session) -> str:
    """A project that was deleted, or is another profile's, filters nothing."""
    home = session.state(MemoryList).home
    return home if home in (Scope.PERSONAL, Scope.GLOBAL, *_projects(session)) else ""


def _found(session: Session) -> list[Memory]:
    listing = session.state(MemoryList)
    found = session.vault.memories.around(session.place)
    if listing.level:
        found = [memory for memory in found if memory.level is listing.level]
    if home := _home_filter(session):
        found = [memory for memory in found if _home(memory) == home]
    return session.vault.memories.containing(found, listing.search)


def _selected(session: Session) -> list[str]:
    """Only what the list shows: a bulk change never reaches what a filter hides."""
    selected = session.state(MemoryList).selected
    return [memory.id for memory in _found(session) if memory.id in selected] if selected else []


async def _enter(session: Session, address: list[str]) -> None:
    session.spawn_once_drawn(session.vault.memories.prepare_search)
    session.spawn_once_drawn(partial(load_receipts, session))


@screen("memory", "Memory", enter=_enter)
def view(session: Session) -> Mapping[str, object]:
    listing, found = session.state(MemoryList), _found(session)
    listing.page = min(listing.page, max(len(found) - 1, 0) // _PAGE_SIZE)
    start = listing.page * _PAGE_SIZE
    return {
        "listing": listing,
        "projects": _projects(session),
        "home": _home_filter(session),
        "memories": found[start : start + _PAGE_SIZE],
        "fragments": session.state(Fragments).for_next_redraw(),
        "start": start,
        "total": len(found),
        "selected": len(_selected(session)),
        "awaiting": session.vault.memories.around(session.place, State.AWAITING_APPROVAL),
        "competing": session.vault.syncing.competing_edits.pending(session.place),
        "conflicts": session.vault.conflicts.pending(session.place),
        "quarantined": len(session.vault.quarantine.waiting(session.place)),
        **about_you_values(session),
        **document_values(session),
        **overview_values(session),
    }


@action("memory.add")
async def add(session: Session, form: Form) -> None:
    admitted = await session.memory.add(
        form["text"],
        scope=form.choice("scope", Scope),
        level=form.level(),
        importance=form.number("importance"),
        category=form.choice("category", Category),
    )
    repeated = admitted.result is AdmissionResult.REPEATED
    text = "Keepsake knew that already, and holds it more firmly." if repeated else "Saved."
    replaced = session.vault.memories.replaced_by([admitted])
    announce_saving(session, text, replaced)
    if not replaced:
        keep_for_one_frame(session)
    session.spawn(session.vault.settling.settle([admitted.memory.id], announced=True))


@action("memory.filter")
async def set_filter(session: Session, form: Form) -> None:
    listing = session.state(MemoryList)
    listing.search, listing.page = form["search"], 0
    listing.home = form["home"]
    listing.level = form.level() if form["level"] else None


@action("memory.page")
async def turn_page(session: Session, form: Form) -> None:
    session.state(MemoryList).page = max(form.number("page"), 0)
    session.page.effect("reveal", id="saved", block="start")


@action("memory.select")
async def select(session: Session, form: Form) -> None:
    listing = session.state(MemoryList)
    ids = {form["id"]} if form["id"] else {memory.id for memory in _found(session)}
    listing.selected = listing.selected | ids if form.flag("selected") else listing.selected - ids


@action("memory.change_selected")
async def change_selected(session: Session, form: Form) -> None:
    ids = _selected(session)
    await session.memory.edit(
        ids,
        level=form.level() if form["level"] else None,
        importance=form.number("importance") if form["importance"] else None,
        category=form.choice("category", Category) if form["category"] else None,
    )
    session.state(MemoryList).selected.clear()
    session.close_dialog()
    session.toast(f"Changed {counted(len(ids), 'memory')}.")


@action("memory.ask_changes")
async def ask_changes(session: Session, form: Form) -> None:
    session.open_dialog("bulk_change", count=len(_selected(session)))


@action("memory.delete_selected")
async def delete_selected(session: Session, form: Form) -> None:
    ids = _selected(session)
    title = f"Delete {counted(len(ids), 'memory')}?"
    text = "These go for good, with their history. This cannot be undone."
    if await session.confirm(title, text, "Delete", items=_counts_by_home(session, ids)):
        await session.memory.delete(ids)


def _counts_by_home(session: Session, ids: list[str]) -> list[str]:
    homes: dict[str, str] = {
        Scope.PERSONAL: "of this profile, which all of its projects recall",
        Scope.GLOBAL: "of the whole organization, which every profile recalls",
    }
    homes |= {key: f"of the project “{name}”" for key, name in _projects(session).items()}
    counts = Counter(_home(each) for each in map(session.vault.memories.find, ids) if each)
    return [
        f"{counted(count, 'memory')} {homes.get(home, 'of another project')}"
        for home, count in counts.most_common()
    ]


@action("memory.clear_all")
async def clear_all(session: Session, form: Form) -> None:
    organization = Place(session.place.organization)
    name = session.vault.places.path(organization)[0].name
    memories = session.vault.memories
    unlisted = memories.count_live(organization) - len(memories.around(session.place))
    others = f" Other profiles hold {unlisted:,} of those memories." if unlisted else ""
    text = (
        f"This removes {listed(contents_of(session, organization))} from every profile and "
        f"project, with seed lines and imported conversations.{others} "
        "Your chats stay readable but are no longer recalled. This cannot be undone."
    )
    if await session.confirm(f"Clear all memory in “{name}”?", text, "Clear everything"):
        await session.memory.clear(organization)
        session.toast("Memory cleared.")
