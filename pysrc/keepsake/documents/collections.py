"""Collections: a folder as one document, each of whose files is stored and replaced by itself."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from keepsake.core import Core
from keepsake.documents import refusals, skipping
from keepsake.documents.catalog import Documents
from keepsake.documents.export_notice import levels_named
from keepsake.documents.folders import (
    UNREADABLE,
    FileTree,
    FolderFile,
    Skipped,
    read_ahead,
)
from keepsake.documents.limits import DocumentLimits, NoRoomError, check_size
from keepsake.errors import DocumentError, InvalidInputError
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.records import (
    FILE_NUMBER_DIGITS,
    CollectedFile,
    Content,
    Document,
    Passage,
    file_id,
    new_id,
)
from keepsake.model.scopes import Place
from keepsake.model.validation import MAX_FILE_NAME_LENGTH, valid_text
from keepsake.pacing import OnProgress, Pace
from keepsake.storage.change import Change

# A search loads all of a collection, at about 3 KB of memory for each passage.
MAX_PASSAGES = 100_000
DIGEST_LENGTH = 32
# The page waits while a commit is indexed, so each holds about this much text.
_BATCH_CHARACTERS = 400_000
_CHARACTERS_PER_FILE = 300
# Two folders of one name that share under a fifth of their paths are not the same folder.
_PATHS_PER_SHARED_PATH = 5
# These take seconds each, so the notes come first.
_SLOW_EXTENSIONS = (".pdf", ".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp", ".gif")
_CAUSES = {
    "empty": "Empty",
    "no-text": "No text",
    "too-large": "Too large",
    "password": "Needs a password",
    "unsupported": "Not a kind of file that Keepsake reads",
}
_HIGHER_EXPORT = "An export of Keepsake with a higher level than this collection’s"
_FULL = f"The collection is full, at {MAX_PASSAGES:,} passages"


class ReadFile(NamedTuple):
    file: CollectedFile
    passages: Sequence[Passage]


@dataclass
class CollectionReport:
    """What importing a folder did."""

    collection: Document | None = None
    """None if it has no file that could be read."""
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    missing: list[str] = field(default_factory=list)
    """The paths that the collection holds and the folder no longer gives. They were kept."""
    skipped: list[Skipped] = field(default_factory=list)
    incomplete: list[Skipped] = field(default_factory=list)
    """Files of which a part was left out."""
    masked: list[str] = field(default_factory=list)
    """Files in which a secret was masked."""
    lacks_room: bool = False
    """Whether a skipped file would fit if the limits were raised."""

    @property
    def skipped_by_reason(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for each in self.skipped:
            paths.setdefault(each.reason, []).append(each.path)
        return paths


class Collections:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._store = core.store
        self._documents = Documents(core)

    async def add(
        self,
        folder: FileTree,
        *,
        place: Place,
        level: Level,
        workbench: bool = False,
        ceiling: Level = Level.ENCRYPTED,
        on_progress: OnProgress | None = None,
    ) -> CollectionReport:
        """Make a collection of a folder, or update the one that it made before. Nothing is removed.

        If it is cancelled, whole files stay, and importing again adds the rest.
        """
        name = valid_text(folder.name, "folder name", MAX_FILE_NAME_LENGTH)
        paths = {each.path for each in folder.files}
        earlier = await self._made_from(name, paths, place, workbench, ceiling)
        self._documents.require_room(place, earlier)
        collection = Document(
            id=earlier.id if earlier else new_id(),
            name=name,
            level=privacy.rewritten_level(level, [earlier.level] if earlier else []),
            place=place,
            added_at=self._core.now(),
            size=0,
            chunks=0,
            workbench=workbench,
            files=0,
        )
        report = CollectionReport(earlier, skipped=[*folder.skipped])
        reader = _FolderReader(self._documents, collection, self.contents(collection.id), report)
        files = sorted(folder.files, key=lambda each: each.path.lower().endswith(_SLOW_EXTENSIONS))
        batch: list[ReadFile] = []
        pace, weight, done = Pace(on_progress), 0, 0
        async for file in read_ahead(files):
            done += 1
            if read := await reader.read(file):
                batch.append(read)
                weight += _CHARACTERS_PER_FILE + sum(len(each.text) for each in read.passages)
            is_slow = file.path.lower().endswith(_SLOW_EXTENSIONS)
            is_due = weight >= _BATCH_CHARACTERS or is_slow or done == len(files)
            if is_due and (report.collection or any(each.passages for each in batch)):
                async with self._store.change() as change:
                    report.collection = self.put(change, collection, batch, ceiling=ceiling)
                batch, weight = [], 0
            await pace.step(done / len(files))
        report.missing = sorted(self.paths(collection.id) - reader.given)
        return report

    def put(
        self,
        change: Change,
        collection: Document,
        files: Iterable[ReadFile],
        *,
        ceiling: Level = Level.ENCRYPTED,
    ) -> Document:
        """Write files into a collection that is loaded, or else make `collection` for them."""
        if change.is_deleted(collection.id):
            raise InvalidInputError("The collection was deleted meanwhile. Import it again.")
        stored = change.get(Document, collection.id)
        self._documents.require_room(collection.place, stored)
        by_path = {each.file.path: each for each in files}
        for each in by_path.values():
            self._documents.require_fit(collection.place, each.passages)
        stored = stored or change.put(self._documents.under_free_name(collection, ceiling))
        kept: set[CollectedFile] = set()
        for content in change.owned(Content, {stored.id}):
            if content.file and (read := by_path.get(content.file.path)):
                if read.file == content.file:
                    kept.add(read.file)
                else:
                    change.delete(content.id)
        for file, passages in (each for each in by_path.values() if each.file not in kept):
            free = (each for each in file_ids(stored.id, file) if change.entry(each) is None)
            change.put(Content(id=next(free), passages=tuple(passages), file=file))
        level = privacy.rewritten_level(collection.level, [stored.level])
        return _recounted(change, change.update(stored, level=level))

    async def remove_files(self, collection_id: str, paths: Collection[str]) -> None:
        await self._store.load([collection_id])
        doomed = set(paths)
        async with self._store.change() as change:
            collection = self._documents.require(collection_id)
            for content in self.contents(collection_id):
                if content.file and content.file.path in doomed:
                    change.delete(content.id)
            _recounted(change, collection)

    def contents(self, collection_id: str) -> list[Content]:
        """Of a loaded collection."""
        return list(self._store.owned(Content, collection_id))

    def paths(self, collection_id: str) -> set[str]:
        """Of a loaded collection's files that have text."""
        contents = self.contents(collection_id)
        return {each.file.path for each in contents if each.file and each.passages}

    async def namesakes(
        self, name: str, place: Place, *, workbench: bool, ceiling: Level
    ) -> list[Document]:
        """The collections of this name, loaded."""
        documents = self._documents.namesakes(name, place, workbench=workbench, ceiling=ceiling)
        found = [each for each in documents if each.files is not None]
        await self._store.load(each.id for each in found)
        return found

    async def _made_from(
        self, name: str, paths: set[str], place: Place, workbench: bool, ceiling: Level
    ) -> Document | None:
        best, most_shared = None, -1
        for each in await self.namesakes(name, place, workbench=workbench, ceiling=ceiling):
            held = self.paths(each.id)
            shared, fewer = len(held & paths), min(len(held), len(paths))
            if shared > most_shared and shared >= fewer // _PATHS_PER_SHARED_PATH:
                best, most_shared = each, shared
        return best


class _FolderReader:
    """Reads the files that are new or changed, and notes in the report what became of each."""

    def __init__(
        self,
        documents: Documents,
        collection: Document,
        stored: Sequence[Content],
        report: CollectionReport,
    ) -> None:
        self.given: set[str] = set()
        self._documents = documents
        self._level = collection.level
        self._limits: DocumentLimits = documents.limits(collection.place)
        self._report = report
        self._passages = sum(len(each.passages) for each in stored)
        self._stored: dict[str, list[Content]] = {}
        for content in stored:
            self._stored.setdefault(content.file.path if content.file else "", []).append(content)

    async def read(self, file: FolderFile) -> ReadFile | None:
        try:
            return await self._read(file)
        except NoRoomError:
            self._report.lacks_room = True
            self._skip(file, _CAUSES["too-large"])
            self.given.add(file.path)
        except DocumentError as error:
            self._skip(file, _cause(error))
        except (OSError, InvalidInputError):
            self._skip(file, UNREADABLE)
        return None

    async def _read(self, file: FolderFile) -> ReadFile | None:
        check_size(file.size, self._limits.file_bytes)
        data = file.read()
        if skipping.is_key(data):
            return self._skip(file, skipping.KEY)
        digest = hashlib.sha256(data).hexdigest()[:DIGEST_LENGTH]
        collected = CollectedFile(file.path, len(data), digest)
        versions = self._stored.get(file.path, [])
        # Two devices may each have stored a version.
        if [each.file for each in versions] == [collected]:
            if not versions[0].passages:
                raise refusals.no_text()
            self._report.unchanged += 1
            self.given.add(file.path)
            return None
        try:
            read = await self._documents.read(file.path, data, self._limits, masks_secrets=True)
        except DocumentError as error:
            if error.cause != "no-text" or versions:
                raise
            # Its digest is kept, so that a picture is not recognised again at each import.
            self._skip(file, _cause(error))
            return ReadFile(collected, ())
        if privacy.is_above(privacy.highest(levels_named(read.passages[0].text)), self._level):
            return self._skip(file, _HIGHER_EXPORT)
        self.given.add(file.path)
        growth = len(read.passages) - sum(len(each.passages) for each in versions)
        if self._passages + growth > MAX_PASSAGES:
            return self._skip(file, _FULL)
        self._passages += growth
        self._report.changed += bool(versions)
        self._report.added += not versions
        if read.is_masked:
            self._report.masked.append(file.path)
        if read.left_out:
            self._report.incomplete.append(Skipped(file.path, "; ".join(read.left_out)))
        return ReadFile(collected, read.passages)

    def _skip(self, file: FolderFile, reason: str) -> ReadFile | None:
        self._report.skipped.append(Skipped(file.path, reason))
        return None


def file_ids(collection_id: str, file: CollectedFile) -> Iterator[str]:
    """The ids that a file may have, the same on every device. A deletion uses one up."""
    for generation in count():
        digest = hashlib.sha256(f"{generation} {file.digest} {file.path}".encode()).digest()
        yield file_id(collection_id, int.from_bytes(digest[:8]) % 10**FILE_NUMBER_DIGITS)


def _recounted(change: Change, collection: Document) -> Document:
    contents = [each for each in change.owned(Content, {collection.id}) if each.passages]
    return change.update(
        collection,
        files=len(contents),
        size=sum(each.file.size for each in contents if each.file),
        chunks=sum(len(each.passages) for each in contents),
    )


def _cause(error: DocumentError) -> str:
    """Why a file was refused, in a few words and without the advice for a single file."""
    return _CAUSES.get(error.cause) or str(error).partition(". ")[0].removesuffix(".")
