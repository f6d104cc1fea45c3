"""Organizations, their profiles and those profiles' projects."""

from collections.abc import Sequence

from keepsake.errors import InvalidInputError, NotFoundError
from keepsake.model.places import Named, inside, place_of
from keepsake.model.records import Chat, Organization, Profile, Project, new_id
from keepsake.model.scopes import Place
from keepsake.model.validation import valid_name
from keepsake.storage import removal
from keepsake.storage.change import Change
from keepsake.storage.record_store import RecordStore

DEFAULT_ORGANIZATION = "Personal"
DEFAULT_PROFILE = "Default"


# The id of a place that has only been named so far. Nothing is stored there.
_UNMADE = "unmade"


class Places:
    def __init__(self, store: RecordStore) -> None:
        self._store = store

    def children(self, parent: Place | None) -> list[Named]:
        """The organizations, one organization's profiles, or one profile's projects."""
        return [each for each in self._all() if _parent(each) == parent and not each.merged_into]

    def path(self, place: Place) -> list[Named]:
        """The records of a place, from its organization inward, as far as they still exist."""
        found = (
            self._followed(Organization, place.organization),
            self._followed(Profile, place.profile),
            self._followed(Project, place.project),
        )
        return [each for each in found if each]

    def nearest(self, place: Place | None) -> Place:
        """A place to work in: this one if it exists and has a profile, else the closest such."""
        path = self.path(place) if place else []
        nearest = place_of(path[-1] if path else self.children(None)[0])
        return nearest if nearest.profile else place_of(self.children(nearest)[0])

    def find(self, names: Sequence[str]) -> Place:
        """The place with these names, outermost first. Reading from it creates nothing."""
        place = None
        for name in names:
            child = self._named(place, name)
            place = inside(place, child.id if child else _UNMADE)
        return place or Place(_UNMADE)

    async def ensure(self, names: Sequence[str]) -> Place:
        async with self._store.change() as change:
            place = None
            for name in names:
                place = place_of(self._named(place, name) or self._make(change, place, name))
            return place or Place(_UNMADE)

    async def create(self, parent: Place | None, name: str) -> Place:
        async with self._store.change() as change:
            self._require_unused(parent, name)
            place = place_of(self._make(change, parent, name))
            if parent is None:
                place = place_of(self._make(change, place, DEFAULT_PROFILE))
            return place

    async def rename(self, named_id: str, name: str) -> None:
        async with self._store.change() as change:
            named = self.require(named_id)
            if valid_name(name).casefold() != named.name.casefold():
                self._require_unused(_parent(named), name)
            change.update(named, name=valid_name(name))

    async def ensure_profiles(self) -> None:
        """Make sure that there is an organization, and that each one has a profile."""
        for name in [each.name for each in self.children(None)] or [DEFAULT_ORGANIZATION]:
            if not self.children(self.find([name])):
                await self.ensure([name, DEFAULT_PROFILE])

    async def delete(self, named_id: str) -> None:
        """Delete a place with everything in it, chats too."""
        async with self._store.change() as change:
            named = self.require(named_id)
            if not isinstance(named, Project) and len(self.children(_parent(named))) == 1:
                kind = type(named).__name__.lower()
                raise InvalidInputError(f"This is the only {kind}. Create another one first.")
            place = place_of(named)
            chats = [chat for chat in self._store.all(Chat) if place.contains(chat.place)]
            removal.delete_chats(self._store, change, chats)
            await removal.clear(self._store, change, place)
            self._delete_tree(change, named)

    def require(self, named_id: str) -> Named:
        entry = self._store.entry(named_id)
        if entry is None or not isinstance(entry.record, Organization | Profile | Project):
            raise NotFoundError("That organization, profile or project was deleted.")
        return entry.record

    def _delete_tree(self, change: Change, named: Named) -> None:
        change.delete(named.id)
        for each in self._all():
            if _parent(each) == place_of(named) or each.merged_into == named.id:
                self._delete_tree(change, each)

    def _all(self) -> list[Named]:
        store = self._store
        return [*store.all(Organization), *store.all(Profile), *store.all(Project)]

    def _followed(self, kind: type[Named], named_id: str | None) -> Named | None:
        named = self._store.get(kind, named_id)
        return self._store.get(kind, named.merged_into) if named and named.merged_into else named

    def _named(self, parent: Place | None, name: str) -> Named | None:
        wanted = valid_name(name).casefold()
        return next(
            (each for each in self.children(parent) if each.name.casefold() == wanted), None
        )

    def _require_unused(self, parent: Place | None, name: str) -> None:
        if self._named(parent, name):
            raise InvalidInputError("That name is taken. Choose another.")

    def _make(self, change: Change, parent: Place | None, name: str) -> Named:
        name = valid_name(name)
        if parent is None:
            return change.put(Organization(id=new_id(), name=name))
        if parent.profile is None:
            return change.put(Profile(id=new_id(), name=name, place=parent))
        return change.put(Project(id=new_id(), name=name, place=parent))


def _parent(named: Named) -> Place | None:
    return None if isinstance(named, Organization) else named.place
