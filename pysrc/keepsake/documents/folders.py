"""A folder's files, whether it was picked in a browser, named by its path or zipped."""

import asyncio
import io
import os
import re
import stat
import zipfile
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from posixpath import dirname, join
from typing import IO
from unicodedata import normalize

from keepsake.documents import refusals, skipping
from keepsake.documents.limits import MAX_UNPACKED_BYTES
from keepsake.documents.signatures import ZIP_SIGNATURE
from keepsake.documents.skipping import IGNORE_FILE, MAX_IGNORE_BYTES, SkipRules
from keepsake.documents.zips import ZIP_ERRORS, require_readable
from keepsake.errors import DocumentError, InvalidInputError, KeepsakeError
from keepsake.model.validation import MAX_FILE_NAME_LENGTH, valid_path

MAX_FOLDER_DEPTH = 64
MAX_FOLDER_ENTRIES = 200_000
# Text packs about tenfold.
MAX_PACKING_RATIO = 500

UNREADABLE = "It could not be opened"
_TOO_DEEP = "Its path is too long"
# Office files have the first, and EPUB and OpenDocument files the others.
_DOCUMENT_PARTS = frozenset({"[Content_Types].xml", "mimetype", "META-INF/container.xml"})
_ZIP_ENDING = re.compile(r"(?: ?\(\d+\))?\.zip$", re.IGNORECASE)
_UTF8_FLAG = 0x800
_FILES_AHEAD = 200
_MOST_BYTES_FETCHED = 256 * 1024


@dataclass(frozen=True)
class FolderFile:
    path: str
    """Within the folder, with forward slashes."""
    size: int
    open: Callable[[], IO[bytes]]
    is_regular: bool = True
    fetch: Callable[[], Awaitable[bytes]] | None = None
    """Gives it whole, where a read waits for another process and many can wait together."""

    def read(self) -> bytes:
        """No more than its size, since a file may grow and a zip may lie."""
        with self.open() as stream, zip_errors_as_damage():
            return stream.read(self.size)


@dataclass(frozen=True)
class Skipped:
    path: str
    """A folder's ends with a slash."""
    reason: str


@dataclass(frozen=True)
class FileTree:
    name: str
    files: Sequence[FolderFile]
    skipped: Sequence[Skipped] = ()

    @property
    def size(self) -> int:
        return sum(each.size for each in self.files)


@dataclass(frozen=True)
class _Children:
    """What lies directly in one folder."""

    files: Sequence[FolderFile]
    folders: Iterable[str]


def folder_of_files(name: str, files: Iterable[FolderFile]) -> FileTree:
    held: dict[str, dict[str, FolderFile]] = defaultdict(dict)
    inner: dict[str, set[str]] = defaultdict(set)
    for file in files:
        path = _plain_path(file.path) or "unnamed"
        held[dirname(path)][path] = replace(file, path=path)
        while (path := dirname(path)) and path not in inner[dirname(path)]:
            inner[dirname(path)].add(path)
    return _walk(name, lambda path: _Children([*held[path].values()], inner[path]), SkipRules())


@contextmanager
def opened_folder(given: str | os.PathLike[str] | FileTree) -> Iterator[FileTree]:
    if isinstance(given, FileTree):
        yield given
    elif (path := valid_path(given)).is_file():
        with path.open("rb") as stream:
            yield folder_in_zip(path.name, stream)
    else:
        yield folder_at(path)


def folder_at(root: Path) -> FileTree:
    """Links are not followed, so that nothing outside it is read and no loop is walked."""
    root = root.resolve()
    if not root.is_dir():
        raise InvalidInputError("No folder is at that path. Give a folder or a zip.")
    on_disk = {"": root}

    def list_folder(folder: str) -> _Children:
        files, folders = [], []
        with os.scandir(on_disk[folder]) as entries:
            for entry in entries:
                path, status = _plain_path(join(folder, entry.name)), os.lstat(entry)
                if stat.S_ISDIR(status.st_mode) and not getattr(status, "st_reparse_tag", 0):
                    on_disk[path] = Path(entry)
                    folders.append(path)
                else:
                    opener = opener_of(Path(entry))
                    files.append(
                        FolderFile(path, status.st_size, opener, stat.S_ISREG(status.st_mode))
                    )
        return _Children(files, folders)

    return _walk(_plain_path(root.name) or "Folder", list_folder, *_rules_around(root))


async def read_ahead(files: Sequence[FolderFile]) -> AsyncIterator[FolderFile]:
    """The same files, with each small one in memory by its turn."""
    for start in range(0, len(files), _FILES_AHEAD):
        for file in await asyncio.gather(*map(_fetched, files[start : start + _FILES_AHEAD])):
            yield file


async def _fetched(file: FolderFile) -> FolderFile:
    """A small file with its bytes in memory. If fetching fails, reading it later says why."""
    if file.fetch and file.size <= _MOST_BYTES_FETCHED:
        with suppress(KeepsakeError):
            return replace(file, open=partial(io.BytesIO, await file.fetch()))
    return file


def opener_of(path: Path) -> Callable[[], IO[bytes]]:
    return lambda: path.open("rb")


def reason_to_skip(path: Path) -> str | None:
    """For one of several paths, which a pattern such as `*` may have given unseen."""
    if path.name in ("", ".."):
        return None
    folder = path.absolute().parent.resolve()
    rules, within = _rules_around(folder)
    if (own := folder / IGNORE_FILE).is_file():
        rules.add_ignore_file(within, _ignore_text(opener_of(own)))
    return rules.reason(join(within, path.name), is_folder=path.is_dir())


def is_zipped_folder(stream: IO[bytes]) -> bool:
    """A DOCX or an EPUB is a zip too. One that is damaged is left to the document readers."""
    stream.seek(0)
    if stream.read(len(ZIP_SIGNATURE)) != ZIP_SIGNATURE:
        return False
    with suppress(*ZIP_ERRORS, OSError), zipfile.ZipFile(stream) as archive:
        return _DOCUMENT_PARTS.isdisjoint(archive.namelist())
    return False


def folder_in_zip(name: str, stream: IO[bytes]) -> FileTree:
    """Its files are unpacked only as they are read, in the order in which they are stored."""
    packed = stream.seek(0, io.SEEK_END)
    with zip_errors_as_damage():
        archive = zipfile.ZipFile(stream)
        _check_entries(len(archive.infolist()))
        entries = sorted(archive.infolist(), key=lambda each: each.header_offset)
        files = [_zipped_file(archive, each) for each in entries if _is_zipped_file(each)]
        # A zip that holds just one folder stands for that folder.
        tops = {each.path.partition("/")[:2] for each in files}
        top, slash = tops.pop() if len(tops) == 1 else ("", "")
        if slash:
            files = [replace(each, path=each.path.partition("/")[2]) for each in files]
        folder = folder_of_files(top if slash else _ZIP_ENDING.sub("", name) or name, files)
    check_packing(folder.size, packed, MAX_UNPACKED_BYTES)
    order = {each.path: position for position, each in enumerate(files)}
    return replace(folder, files=sorted(folder.files, key=lambda each: order[each.path]))


def check_packing(unpacked: int, packed: int, always_allowed: int) -> None:
    if unpacked > max(packed * MAX_PACKING_RATIO, always_allowed):
        raise refusals.too_large(f"it unpacks to over {MAX_PACKING_RATIO} times its size")


@contextmanager
def zip_errors_as_damage() -> Iterator[None]:
    try:
        yield
    except KeepsakeError:
        raise
    except (*ZIP_ERRORS, OSError):
        raise refusals.damaged() from None


def _walk(
    name: str, list_folder: Callable[[str], _Children], rules: SkipRules, within: str = ""
) -> FileTree:
    """`within` is the folder's own path, as `rules` know it."""
    files: list[FolderFile] = []
    skipped: list[Skipped] = []
    waiting = [""]
    while waiting:
        folder = waiting.pop()
        try:
            listing = list_folder(folder)
            for file in listing.files:
                if file.path == join(folder, IGNORE_FILE) and file.is_regular:
                    rules.add_ignore_file(join(within, folder).strip("/"), _ignore_text(file.open))
        except OSError:
            skipped.append(Skipped(f"{folder or name}/", UNREADABLE))
            continue
        for file in listing.files:
            reason = rules.reason(join(within, file.path)) or _unusable(file.path, file.is_regular)
            if reason:
                skipped.append(Skipped(file.path[:MAX_FILE_NAME_LENGTH], reason))
            else:
                files.append(file)
        for path in listing.folders:
            if reason := rules.reason(join(within, path), is_folder=True) or _unusable(path, True):
                skipped.append(Skipped(f"{path[:MAX_FILE_NAME_LENGTH]}/", reason))
            else:
                waiting.append(path)
        _check_entries(len(files) + len(skipped) + len(waiting))
    files.sort(key=lambda each: each.path)
    return FileTree(name, files, sorted(skipped, key=lambda each: each.path))


def _unusable(path: str, is_regular: bool) -> str | None:
    if len(path) > MAX_FILE_NAME_LENGTH or path.count("/") >= MAX_FOLDER_DEPTH:
        return _TOO_DEEP
    return None if is_regular else skipping.LINK


def _rules_around(root: Path) -> tuple[SkipRules, str]:
    """What the enclosing repository ignores, and the folder's path in that repository."""
    rules = SkipRules()
    top = next((each for each in (root, *root.parents) if (each / ".git").exists()), root)
    sources = [(top, top / ".git" / "info" / "exclude")]
    sources += [(each, each / IGNORE_FILE) for each in root.parents if each.is_relative_to(top)]
    for folder, path in sources:
        if path.is_file():
            within = "/".join(folder.relative_to(top).parts)
            rules.add_ignore_file(within, _ignore_text(opener_of(path)))
    within = "/".join(root.relative_to(top).parts)
    # A folder that the user names is wanted, even if its repository ignores all of it.
    is_ignored = within and rules.reason(within, is_folder=True) == skipping.IGNORED
    return (SkipRules(), "") if is_ignored else (rules, within)


def _ignore_text(open_file: Callable[[], IO[bytes]]) -> bytes:
    with open_file() as stream:
        return stream.read(MAX_IGNORE_BYTES + 1)


def _check_entries(count: int) -> None:
    if count > MAX_FOLDER_ENTRIES:
        raise DocumentError(
            "too-large",
            f"This folder has more than {MAX_FOLDER_ENTRIES:,} files. Import a part of it.",
        )


def _plain_path(path: str) -> str:
    """The same on every system, and never leading out of the folder."""
    path = normalize("NFC", path.encode(errors="replace").decode()).replace("\\", "/")
    # Cut, a path is still too long to be read, and takes no time to take apart.
    names = path[: 2 * MAX_FILE_NAME_LENGTH].split("/")
    return "/".join(name for name in names if name not in ("", ".", ".."))


def _is_zipped_file(entry: zipfile.ZipInfo) -> bool:
    """macOS adds a twin of every file, which is none of the user's."""
    name = entry.filename
    is_twin = name.startswith("__MACOSX/")
    return bool(_plain_path(name)) and not (name.endswith(("/", "\\")) or is_twin)


def _zipped_file(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> FolderFile:
    def open_entry() -> IO[bytes]:
        require_readable(entry)
        with zip_errors_as_damage():
            return archive.open(entry)

    path = entry.filename
    if not entry.flag_bits & _UTF8_FLAG:
        # macOS writes names in UTF-8 without saying so.
        with suppress(UnicodeError):
            path = path.encode("cp437").decode()
    is_link = stat.S_ISLNK(entry.external_attr >> 16)
    return FolderFile(_plain_path(path), entry.file_size, open_entry, not is_link)
