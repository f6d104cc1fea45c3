"""Sorting the files that were given together into exports, folders and single documents."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

from keepsake.documents import skipping
from keepsake.documents.folders import (
    FileTree,
    FolderFile,
    Skipped,
    folder_in_zip,
    is_zipped_folder,
)
from keepsake.documents.skipping import SkipRules
from keepsake.errors import DocumentError
from keepsake.exchange.products import CHAT_PRODUCTS
from keepsake.exchange.reading import ExportSource
from keepsake.exchange.sorting import product_of_file, product_of_folder

_OPENING_BYTES = 4096


@dataclass(frozen=True)
class Arrival:
    """A file, a folder, or a zip, which is both."""

    name: str
    file: FolderFile | None = None
    folder: FileTree | None = None

    @property
    def size(self) -> int:
        return self.file.size if self.file else self.folder.size if self.folder else 0

    def opened(self) -> AbstractContextManager[ExportSource]:
        return (
            self.file.open() if self.file else nullcontext(self.folder or FileTree(self.name, ()))
        )


@dataclass
class Arrivals:
    exports: list[Arrival] = field(default_factory=list)
    documents: list[Arrival] = field(default_factory=list)
    """Those that have a folder become collections."""
    skipped: list[Skipped] = field(default_factory=list)
    refused: list[tuple[str, DocumentError]] = field(default_factory=list)
    are_several: bool = False
    """Several files are treated as a folder's are: some are skipped, and secrets are masked."""


def sort_arrivals(
    given: Sequence[FolderFile | FileTree | Skipped], *, as_exports: bool | None
) -> Arrivals:
    """With `as_exports` true, whatever can be read as an export is one. With false, nothing is."""
    arrivals = Arrivals(are_several=len(given) > 1)
    by_product: dict[str, list[Arrival]] = defaultdict(list)
    for each in given:
        if isinstance(each, Skipped):
            arrivals.skipped.append(each)
            continue
        if isinstance(each, FolderFile) and arrivals.are_several and (reason := _skip_reason(each)):
            arrivals.skipped.append(Skipped(each.path, reason))
            continue
        try:
            arrival = _arrival(each)
        except DocumentError as error:
            arrivals.refused.append(
                (each.path if isinstance(each, FolderFile) else each.name, error)
            )
            continue
        product = None if as_exports is False else _product(arrival, bool(as_exports))
        (by_product[product] if product else arrivals.documents).append(arrival)
    for product, alike in by_product.items():
        arrivals.exports += _joined(product, alike) if product in CHAT_PRODUCTS else alike
    return arrivals


def _skip_reason(file: FolderFile) -> str | None:
    if reason := SkipRules().reason(file.path):
        return reason
    with file.open() as stream:
        return skipping.KEY if skipping.is_key(stream.read(_OPENING_BYTES)) else None


def _arrival(given: FolderFile | FileTree) -> Arrival:
    if isinstance(given, FileTree):
        return Arrival(given.name, folder=given)
    stream = given.open()
    if is_zipped_folder(stream):
        # The folder reads from the stream for as long as it is in use.
        return Arrival(given.path, given, folder_in_zip(given.path, stream))
    stream.close()
    return Arrival(given.path, given)


def _product(arrival: Arrival, offered_as_export: bool) -> str | None:
    if arrival.file is None or arrival.folder:
        folder = arrival.folder or FileTree(arrival.name, ())
        return product_of_folder(folder, offered_as_export=offered_as_export)
    with arrival.file.open() as stream:
        return product_of_file(arrival.name, stream, offered_as_export=offered_as_export)


def _joined(product: str, arrivals: Sequence[Arrival]) -> Iterable[Arrival]:
    """Join one product's files into one arrival, since an export can come as many files."""
    files = [each.file for each in arrivals if each.file]
    if len(files) < 2:
        return arrivals
    name = f"{len(files):,} files of {product}"
    return [
        Arrival(name, folder=FileTree(name, files)),
        *(each for each in arrivals if not each.file),
    ]
