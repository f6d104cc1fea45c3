"""Which project belongs to a source repository."""

from itertools import count

from msgspec import structs

from keepsake.model.records import Project, Repository
from keepsake.model.scopes import Place
from keepsake.storage.places import Places
from keepsake.storage.record_store import RecordStore


def is_same_repository(known: Repository, found: Repository) -> bool:
    """Clones share a first commit or, if one is shallow, an origin."""
    if set(known.roots) & set(found.roots):
        return True
    if found.origin and found.origin in (known.origin, known.folder):
        return True
    # A folder is proof only until the first commit: later, another repository may take its place.
    return found.folder == known.origin or (found.folder == known.folder and not known.roots)


class Repositories:
    def __init__(self, store: RecordStore) -> None:
        self._store = store
        self._places = Places(store)

    def project_name(self, profile: Place, repository: Repository) -> str:
        """The name of its project, which need not exist yet.

        A project that was made by hand under the repository's name is taken to be its own.
        """
        projects = [each for each in self._places.children(profile) if isinstance(each, Project)]
        taken = set()
        for project in projects:
            if project.repository:
                if is_same_repository(project.repository, repository):
                    return project.name
                taken.add(project.name.casefold())
        names = (f"{repository.name} ({n})" if n > 1 else repository.name for n in count(1))
        return next(name for name in names if name.casefold() not in taken)

    async def bind(self, place: Place, repository: Repository) -> None:
        """Tie a project to its repository, and keep up with a first commit or a first origin."""
        project = self._store.get(Project, place.project)
        if project is None:
            return
        known = project.repository or repository
        roots = tuple(sorted({*known.roots, *repository.roots}))
        latest = structs.replace(known, roots=roots, origin=known.origin or repository.origin)
        if latest != project.repository:
            async with self._store.change() as change:
                change.update(project, repository=latest)
