"""Session search, on its own page and in the Memory panel."""

import asyncio
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from keepsake.library.scoped import ScopedMemory
from keepsake.model import privacy
from keepsake.model.callers import Policy
from keepsake.model.lineage import Lineage
from keepsake.model.records import Chat, Message, new_id
from keepsake.model.scopes import Place
from keepsake.recall.searching import HISTORY
from keepsake.ui.events import Form
from keepsake.ui.registry import action, screen
from keepsake.ui.session import Session

_RESULTS_AT_A_TIME = 20


@dataclass(frozen=True)
class _FoundTurn:
    """By id, so that a turn that is deleted leaves the results too."""

    id: str
    reasons: tuple[str, ...]
    before: str | None
    after: str | None


@dataclass(frozen=True)
class Excerpt:
    turn: Message
    text: str
    """With keys and passwords masked, as it was searched."""


@dataclass(frozen=True)
class TurnResult:
    title: str
    """Empty if it may repeat something that was taken back."""
    match: Excerpt
    reasons: tuple[str, ...]
    before: Excerpt | None
    after: Excerpt | None


@dataclass
class TurnSearch:
    """One search field and what it has found."""

    place: Place | None = None
    field_id: str = ""
    """A new one makes the page show a new, empty field."""
    text: str = ""
    limit: int = _RESULTS_AT_A_TIME
    _found: list[_FoundTurn] = field(default_factory=list)
    _running: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def is_running(self) -> bool:
        return self._running.locked()

    @property
    def has_more(self) -> bool:
        return len(self._found) > self.limit

    def follow(self, place: Place) -> None:
        """A search stays in the profile or project in which it was typed."""
        if place != self.place:
            self.place, self.text, self._found = place, "", []
            self.field_id = f"search-{new_id()}"

    async def ask(self, session: Session, text: str) -> None:
        self.follow(session.place)
        self.text, self.limit = text.strip(), _RESULTS_AT_A_TIME
        await self.run(session)

    async def show_more(self, session: Session) -> None:
        self.limit += _RESULTS_AT_A_TIME
        await self.run(session)

    async def run(self, session: Session) -> None:
        """Queries typed while a search runs are skipped, except for the last."""
        wanted = (self.place, self.text, self.limit)
        session.redraw_soon()
        async with self._running:
            if wanted == (self.place, self.text, self.limit):
                found = await _search(session, self.text, self.limit + 1) if self.text else []
                self._found = found if self.place == wanted[0] else []

    def results(self, session: Session) -> Iterator[TurnResult]:
        lineage = _searcher(session).lineage()
        for found in self._found[: self.limit]:
            before, match, after = (
                _excerpt(session, lineage, each) for each in (found.before, found.id, found.after)
            )
            if match and (chat := session.vault.chats.find(match.turn.chat)):
                title = chat.title if lineage.allows_title(chat.id, chat.title) else ""
                yield TurnResult(title, match, found.reasons, before, after)


def _searcher(session: Session) -> ScopedMemory:
    """The owner with every Workbench source picked, so that replies that drew on one are found."""
    sources = session.vault.documents.seen_from(session.place, workbench=True)
    policy = replace(Policy.for_owner(), sources=tuple(each.id for each in sources))
    return session.vault.scoped(session.place, policy)


async def _search(session: Session, text: str, limit: int) -> list[_FoundTurn]:
    hits = (await _searcher(session).search(text, HISTORY, limit)).hits
    neighbours = session.vault.chats.neighbours([hit.id for hit in hits])
    return [_FoundTurn(hit.id, hit.reasons, *neighbours[hit.id]) for hit in hits]


def _excerpt(session: Session, lineage: Lineage, turn_id: str | None) -> Excerpt | None:
    turn = session.vault.chats.find_turn(turn_id)
    if turn is None or not turn.searchable or not turn.text or not lineage.allows(turn):
        return None
    return Excerpt(turn, privacy.reusable_text(turn.text))


async def _enter(session: Session, parts: list[str]) -> None:
    """Search again, as more may have been said since the page was left."""
    search = session.state(TurnSearch)
    search.follow(session.place)
    session.page.effect("focus", id=search.field_id)
    session.spawn(search.run(session))
    if session.vault.count(Chat):
        session.spawn_once_drawn(session.vault.router.prepare_device)


@screen("search", "Search", enter=_enter)
def view(session: Session) -> Mapping[str, object]:
    search = session.state(TurnSearch)
    search.follow(session.place)
    return {"search": search, "results": list(search.results(session))}


@action("search.ask")
async def ask(session: Session, form: Form) -> None:
    await session.state(TurnSearch).ask(session, form["query"])


@action("search.more")
async def show_more(session: Session, form: Form) -> None:
    await session.state(TurnSearch).show_more(session)
