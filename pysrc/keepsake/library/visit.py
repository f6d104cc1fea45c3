"""A stay at one place in a vault, by someone who may read only up to a level."""

from dataclasses import dataclass

from keepsake.index.items import Kind
from keepsake.library.vault import Vault
from keepsake.memories.markdown import FileName
from keepsake.model import privacy
from keepsake.model.privacy import Situation
from keepsake.model.records import Repository
from keepsake.model.scopes import Place, Scope
from keepsake.model.validation import valid_limit, valid_name, valid_turn_text
from keepsake.recall.access import Caller
from keepsake.recall.hits import Hit
from keepsake.recall.searching import HISTORY, KNOWLEDGE, question_text
from keepsake.storage.repositories import Repositories


@dataclass(frozen=True)
class Address:
    """A place by its names. None is the device's current organization or profile, or no project."""

    organization: str | None = None
    profile: str | None = None
    project: str | Repository | None = None


@dataclass(frozen=True)
class Findings:
    hits: list[Hit]
    withheld: int
    """How many relevant matches are above the visitor's level, of those that it may know of."""
    why_none: str | None
    """Set if the privacy rules allow no search at all."""


class Visit:
    """Reading creates nothing. The place is made when it is first written to."""

    def __init__(self, vault: Vault, address: Address, situation: Situation) -> None:
        self.unlocked = situation.ceiling
        """How far the visitor could read if it chose to. It learns of nothing higher."""
        self.vault = vault
        self._core = vault.core
        self._store = vault.core.store
        self._address = address
        self._situation = situation
        self._repositories = Repositories(vault.core.store)
        # Switching profile elsewhere must not move a visit that has begun.
        self._start = vault.core.device_settings.last_place

    @property
    def names(self) -> list[str]:
        """Of the organization, the profile and any project."""
        places, address = self.vault.places, self._address
        organization, profile = (each.name for each in places.path(self._current_profile()))
        names = [address.organization or organization, address.profile or profile]
        project = address.project
        if isinstance(project, Repository):
            project = self._repositories.project_name(places.find(names), project)
        return [valid_name(name) for name in (*names, project) if name is not None]

    async def caller(self) -> Caller:
        await self._store.refresh()
        return await self._at(self.vault.places.find(self.names))

    async def writer(self, scope: Scope = Scope.PROJECT) -> Caller:
        async with self._store.sealed.exclusive():
            await self._store.refresh()
            self._core.permissions(self._situation).require_writes()
            names = self.names if scope is Scope.PROJECT else self.names[:2]
            return await self._at((await self.vault.places.ensure(names)).widened(scope))

    async def recall(self, query: str, limit: int) -> Findings:
        return await self._search(query, KNOWLEDGE, limit)

    async def search_sessions(self, query: str, limit: int) -> Findings:
        return await self._search(query, HISTORY, limit)

    async def read_file(self, name: FileName) -> str:
        return self.vault.files.read(await self.caller(), name)

    async def _search(self, query: str, kinds: frozenset[Kind], limit: int) -> Findings:
        text, limit = question_text(valid_turn_text(query), []), valid_limit(limit)
        caller, recalling = await self.caller(), self.vault.recalling
        question = await recalling.ask(caller, text, kinds)
        access = recalling.access(caller, kinds)
        hits = recalling.rank(question, access, access.allowed, limit)
        above = access.withheld_at(privacy.levels_up_to(self.unlocked))
        withheld = recalling.rank(question, access, above, limit, only_relevant=True)
        return Findings(hits, len(withheld), access.permissions.why_no_reads)

    async def _at(self, place: Place) -> Caller:
        if isinstance(self._address.project, Repository):
            await self._repositories.bind(place, self._address.project)
        return Caller(place, self._situation)

    def _current_profile(self) -> Place:
        places, current = self.vault.places, self.vault.places.nearest(self._start)
        if self._address.organization:
            named = places.find([self._address.organization])
            if places.path(named) and not named.contains(current):
                current = places.nearest(named)
        return current.widened(Scope.PERSONAL)
