"""The file in which a repository shares its project's memory."""

import io
from collections.abc import Iterable, Iterator
from datetime import datetime

from msgspec import structs

from keepsake.documents.signatures import ZIP_SIGNATURE
from keepsake.errors import InvalidInputError
from keepsake.exchange.exporter import Export
from keepsake.exchange.items import Portable, PortableConvention, PortableMemory, PortableSource
from keepsake.exchange.reading import Found, read_export
from keepsake.model import privacy
from keepsake.model.records import State
from keepsake.model.scopes import Scope

SHARED_FILE = ".keepsake/memory.ndjson"
# It is read without being asked for, from a repository that anyone may have written.
MAX_SHARED_BYTES = 8 * 1024 * 1024

_SOURCE = PortableSource(name=SHARED_FILE)


def shareable(items: Iterable[Portable]) -> Iterator[Portable]:
    """The live memories and conventions, bound to their project and without anything personal."""
    for item in items:
        bare: PortableMemory | PortableConvention
        if isinstance(item, PortableMemory) and item.state is State.LIVE:
            bare = structs.replace(
                item, source=_SOURCE, repeats=(), history=(), pinned=False, rule=False
            )
        elif isinstance(item, PortableConvention) and item.state is State.LIVE and not item.ignored:
            signals = tuple(structs.replace(each, source=_SOURCE) for each in item.signals)
            bare = structs.replace(item, signals=signals)
        else:
            continue
        yield structs.replace(bare, text=privacy.reusable_text(bare.text), scope=Scope.PROJECT)


def encode(items: Iterable[Portable], now: datetime) -> bytes:
    return "".join(Export(list(items), [], now).ndjson()).encode()


def sanitise(data: bytes, now: datetime) -> bytes:
    """Whoever wrote the file, only what sharing would have written is kept."""
    if data.startswith(ZIP_SIGNATURE):
        raise InvalidInputError("It is an archive. If you trust it, use `keepsake import`.")
    findings = read_export(SHARED_FILE, io.BytesIO(data), now)
    items = (each.item for each in findings if isinstance(each, Found) and each.item)
    return encode(shareable(items), now)
