"""Finding the place that an address names."""

from keepsake.core import Core
from keepsake.model.callers import Address
from keepsake.model.records import Repository
from keepsake.model.scopes import Place, Scope
from keepsake.model.validation import valid_name
from keepsake.storage.places import Places
from keepsake.storage.repositories import Repositories


class Locator:
    """Reading creates nothing. A named place is created when it is first written to."""

    def __init__(self, core: Core, where: Address | Place) -> None:
        self._places = Places(core.store)
        self._repositories = Repositories(core.store)
        self._where = where
        # Switching profile elsewhere must not move a caller that has already started.
        self._views = core.store.views
        self._start = core.device_settings.last_place

    def names(self) -> list[str]:
        """The names of the organization, the profile and any project."""
        places, where = self._places, self._where
        if isinstance(where, Place):
            return [each.name for each in places.path(where)]
        organization, profile, project = where.organization, where.profile, where.project
        if not (organization and profile):
            current = places.path(self._current_profile(organization))
            organization, profile = organization or current[0].name, profile or current[1].name
        if isinstance(project, Repository):
            project = self._repositories.project_name(places.find([organization, profile]), project)
        return [valid_name(name) for name in (organization, profile, project) if name is not None]

    def find(self) -> Place:
        if isinstance(self._where, Place):
            return self._where
        key = (Locator, self._where, self._start)
        return self._views.get(key, lambda: self._places.find(self.names()))

    async def ensure(self, scope: Scope) -> Place:
        if isinstance(self._where, Place):
            return self._where.widened(scope)
        names = self.names() if scope is Scope.PROJECT else self.names()[:2]
        return (await self._places.ensure(names)).widened(scope)

    async def bind_repository(self, place: Place) -> None:
        if isinstance(self._where, Address) and isinstance(self._where.project, Repository):
            await self._repositories.bind(place, self._where.project)

    def _current_profile(self, organization: str | None) -> Place:
        places, current = self._places, self._places.nearest(self._start)
        if organization:
            named = places.find([organization])
            if places.path(named) and not named.contains(current):
                current = places.nearest(named)
        return current.widened(Scope.PERSONAL)
