"""The command palette: every screen, common action, chat and memory, by keyboard."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from markupsafe import Markup

from keepsake.ui.events import Form
from keepsake.ui.registry import ACTIONS, action
from keepsake.ui.session import SCREENS, Session, settings_menu
from keepsake.ui.templating import icon

_MOST_OF_A_KIND = 6


@dataclass(frozen=True)
class Command:
    label: str
    symbol: Markup
    action: str
    values: dict[str, str] = field(default_factory=dict)
    kind: str = ""


_ACTIONS = (
    Command("Start a new chat", icon("square-pen"), "chat.new"),
    Command("Enter or leave Incognito", icon("venetian-mask"), "chat.incognito"),
    Command("Switch organization, profile or project", icon("chevrons-up-down"), "places.open"),
    Command("Lock the vault", icon("lock"), "session.lock"),
)


def _going(label: str, symbol: Markup, path: str, kind: str) -> Command:
    return Command(label, symbol, "palette.go", {"path": path}, kind)


def _commands(session: Session, typed: str) -> Iterator[Command]:
    def matches(text: str) -> bool:
        return all(word in text.casefold() for word in typed.casefold().split())

    vault, place = session.vault, session.place
    pages = [each for each in SCREENS.values() if not each.section]
    screens = [
        *(_going(each.title, icon("arrow-right"), each.path, "Go to") for each in pages),
        *(
            _going(each.title, icon("settings"), each.path, each.section)
            for each in settings_menu()
        ),
    ]
    yield from (each for each in (*_ACTIONS, *screens) if matches(f"{each.label} {each.kind}"))
    if not typed.strip():
        return
    chats = (chat for chat in vault.chats.at(place) if matches(chat.title))
    for chat in islice(chats, _MOST_OF_A_KIND):
        yield _going(chat.title, icon("message-circle"), f"chat/{chat.id}", "Conversation")
    for memory in vault.memories.containing(vault.memories.around(place), typed)[:_MOST_OF_A_KIND]:
        yield Command(memory.text, icon("library-big"), "memory.open", {"id": memory.id}, "Saved")


@action("palette.open")
async def open_palette(session: Session, form: Form) -> None:
    session.open_dialog("palette", commands=list(_commands(session, form["typed"])))


@action("palette.run")
async def run(session: Session, form: Form) -> None:
    """Enter in the field runs the first command for what is typed by then."""
    commands = dict(enumerate(_commands(session, form["typed"])))
    if command := commands.get(form.number("number") if form["number"] else 0):
        session.close_dialog()
        values = {name: [value] for name, value in command.values.items()}
        await ACTIONS[command.action](session, Form(values))


@action("palette.go")
async def go(session: Session, form: Form) -> None:
    await session.go(form["path"])
