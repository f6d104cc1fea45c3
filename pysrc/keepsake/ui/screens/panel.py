"""The Memory panel beside the chat."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice

from keepsake.learning.conventions.confidence import ConventionStatus
from keepsake.model.records import Category, Memory, Message
from keepsake.ui.events import Form
from keepsake.ui.fragments import Fragments
from keepsake.ui.registry import action, region
from keepsake.ui.screens.conventions import ConventionView, convention_views
from keepsake.ui.screens.open_chat import conversation_of
from keepsake.ui.screens.search import TurnSearch
from keepsake.ui.session import Session

FILTERS = (
    Category.PREFERENCES,
    Category.PROJECT,
    Category.CORRECTIONS,
    Category.PATTERNS,
    Category.SESSION,
)
_ITEMS_AT_A_TIME = 30


@dataclass
class Panel:
    category: Category | None = None
    shown: int = _ITEMS_AT_A_TIME
    search: TurnSearch = field(default_factory=TurnSearch)
    fragments: Fragments = field(default_factory=Fragments)


@region("panel")
def view(session: Session) -> Mapping[str, object]:
    if session.screen.path != "chat":
        return {"state": None}
    state = session.state(Panel)
    state.search.follow(session.place)
    searching = state.category is Category.SESSION and bool(state.search.text)
    items = [] if searching else list(islice(_items(session, state.category), state.shown + 1))
    return {
        "state": state,
        "fragments": state.fragments.for_next_redraw(),
        "filters": FILTERS,
        "conventions": [item for item in items[: state.shown] if isinstance(item, ConventionView)],
        "memories": [item for item in items[: state.shown] if isinstance(item, Memory)],
        "turns": [item for item in items[: state.shown] if isinstance(item, Message)],
        "results": list(state.search.results(session)) if searching else None,
        "has_more": len(items) > state.shown,
    }


def _items(
    session: Session, category: Category | None
) -> Iterator[ConventionView | Memory | Message]:
    vault, place = session.vault, session.place
    if category in (None, Category.PATTERNS):
        yield from (
            each for each in convention_views(session) if each.status is ConventionStatus.ACTIVE
        )
    for memory in vault.memories.around(place):
        if category in (None, memory.category) and place.sees(memory.place):
            yield memory
    if category is Category.SESSION:
        yield from _searchable_turns(session)
    elif category is None:
        yield from _turns_shown_nowhere_else(session)


def _searchable_turns(session: Session, *, but_chat: str = "") -> Iterator[Message]:
    for chat in session.vault.chats.at(session.place):
        if chat.id == but_chat:
            continue
        turns = reversed(session.vault.chats.turns(chat.id))
        yield from (turn for turn in turns if turn.searchable)


def _turns_shown_nowhere_else(session: Session) -> Iterator[Message]:
    """Leaves out the open chat, and turns that are shown as what was learned from them."""
    turns = _searchable_turns(session, but_chat=conversation_of(session).chat.id)
    return (turn for turn in turns if not session.vault.chats.has_taught(turn.id))


@action("panel.filter")
async def choose_filter(session: Session, form: Form) -> None:
    state = session.state(Panel)
    state.category = form.choice("category", Category) if form["category"] else None
    state.shown = _ITEMS_AT_A_TIME


@action("panel.search")
async def search(session: Session, form: Form) -> None:
    await session.state(Panel).search.ask(session, form["query"])


@action("panel.more_results")
async def show_more_results(session: Session, form: Form) -> None:
    await session.state(Panel).search.show_more(session)


@action("panel.more")
async def show_more(session: Session, form: Form) -> None:
    session.state(Panel).shown += _ITEMS_AT_A_TIME


@action("panel.retire_turn")
async def retire_turn(session: Session, form: Form) -> None:
    text = "The turn stays in its chat, but is no longer sent, recalled or learned from."
    if await session.confirm("Remove this turn from memory?", text, "Remove"):
        await session.vault.chats.take_back([form["id"]])
