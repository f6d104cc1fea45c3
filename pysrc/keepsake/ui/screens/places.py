"""The switcher of organizations, profiles and projects."""

from keepsake.library.sample import find_sample
from keepsake.model.places import place_of
from keepsake.model.records import Chat, Convention, Document, Memory
from keepsake.model.scopes import Place
from keepsake.ui.events import Form
from keepsake.ui.registry import action
from keepsake.ui.session import Session
from keepsake.ui.wording import counted, listed


def contents_of(session: Session, place: Place) -> list[str]:
    """What a place holds, counted, for a question that must name what goes."""
    vault = session.vault
    live = vault.memories.count_live(place)
    memories = counted(live, "memory")
    if unlisted := vault.count(Memory, place) - live:
        memories += f" (and {unlisted:,} more in history, the archive or review)"
    nouns = ((Convention, "convention"), (Document, "document"))
    return [memories, *(counted(vault.count(kind, place), noun) for kind, noun in nouns)]


@action("places.open")
async def open_switcher(session: Session, form: Form) -> None:
    places, here = session.vault.places, session.place
    organization, profile = Place(here.organization), Place(here.organization, here.profile)
    session.open_dialog(
        "places",
        here=here,
        offers_sample=session.vault.settings.workspace_memory and not find_sample(session.vault),
        organizations=places.children(None),
        profiles=places.children(organization),
        projects=places.children(profile),
    )


@action("places.switch")
async def switch(session: Session, form: Form) -> None:
    await move(session, place_of(session.vault.places.require(form["id"])))
    if form.flag("keepOpen"):
        await open_switcher(session, form)


@action("places.ask_name")
async def ask_name(session: Session, form: Form) -> None:
    named = session.vault.places.require(form["id"]) if form["id"] else None
    session.open_dialog("place_name", kind=form["kind"], parent=form["parent"], named=named)


@action("places.save_name")
async def save_name(session: Session, form: Form) -> None:
    places = session.vault.places
    if form["id"]:
        await places.rename(form["id"], form["name"])
        await open_switcher(session, form)
    else:
        parent = place_of(places.require(form["parent"])) if form["parent"] else None
        await move(session, await places.create(parent, form["name"]))


@action("places.delete")
async def delete(session: Session, form: Form) -> None:
    named = session.vault.places.require(form["id"])
    place = place_of(named)
    chats = session.vault.count(Chat, place)
    contents = listed([*contents_of(session, place), counted(chats, "chat")])
    text = f"Its {contents} go with it. This cannot be undone."
    if await session.confirm(f"Delete “{named.name}”?", text, "Delete"):
        await session.vault.places.delete(named.id)
    await open_switcher(session, form)


async def move(session: Session, place: Place) -> None:
    await session.move_to(session.vault.places.nearest(place))
    await session.go(session.screen.path, replace=True)
