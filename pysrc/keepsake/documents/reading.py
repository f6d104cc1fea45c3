"""Reads a file of any supported format. The caller brings the bytes."""

import asyncio
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from keepsake.documents import limits, refusals
from keepsake.documents.blocks import (
    BLOCK_SEPARATOR,
    Block,
    Omission,
    Piece,
    Requirement,
    Scan,
    shortened,
)
from keepsake.documents.dispatch import read_pieces
from keepsake.documents.limits import check_size
from keepsake.model.validation import valid_file
from keepsake.pacing import OnProgress, Pace
from keepsake.ports import Host, Recogniser

if TYPE_CHECKING:
    from keepsake.documents.formats.scans import ScanReader

_MAX_NAMES_LISTED = 10
_STRAY_BYTE = Omission("bytes that are not text, shown as \ufffd")
# Terminal colours, control codes, soft hyphens, zero-width spaces and halves of surrogate pairs.
_INVISIBLE = re.compile(
    "\x1b\\[[0-9;]*m|[\0-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\ud800-\udfff\ufeff\ufffe\uffff]"
)


@dataclass(frozen=True)
class Reading:
    blocks: list[Block]
    left_out: tuple[str, ...]
    """A phrase for each kind of thing that was not read."""


async def read_file(
    host: Host, name: str, data: bytes, on_progress: OnProgress | None = None
) -> Reading:
    """Read a file between other tasks, or raise a `DocumentError` that names the cause."""
    collector, pace = _Collector(on_progress), Pace(on_progress)
    for piece in read_pieces(name, data):
        if isinstance(piece, Scan):
            await collector.recognise(piece, host.recogniser)
        elif isinstance(piece, Requirement) and host.install:
            await host.install(piece.package)
        else:
            collector.add(piece)
        await pace.step(collector.progress)
    return collector.finish()


def read_blocks(name: str, data: bytes, recogniser: Recogniser | None = None) -> list[Block]:
    """Read a file at one go. Without a recogniser, scans are left out."""
    collector = _Collector()
    for piece in read_pieces(name, data):
        if isinstance(piece, Scan) and recogniser:
            from concurrent.futures import ThreadPoolExecutor

            # In another thread, since this one may be running an event loop already.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(asyncio.run, collector.recognise(piece, recogniser)).result()
        else:
            collector.add(piece)
    return collector.finish().blocks


def read_document(name: str, data: bytes, recogniser: Recogniser | None = None) -> str:
    name, data = valid_file(name, data)
    check_size(len(data))
    return BLOCK_SEPARATOR.join(block.text for block in read_blocks(name, data, recogniser))


class _Collector:
    """Gathers a file's pieces within the bounds that hold for every format."""

    def __init__(self, on_progress: OnProgress | None = None) -> None:
        self.progress = 0.0
        self._on_progress = on_progress
        self._blocks: list[Block] = []
        self._omissions: Counter[Omission] = Counter()
        self._pieces = self._characters = 0
        self._scans: ScanReader | None = None

    def add(self, piece: Piece) -> None:
        if isinstance(piece, Omission):
            self._omissions[piece] += 1
        elif isinstance(piece, Block):
            self._add_block(piece)

    async def recognise(self, scan: Scan, recogniser: Recogniser) -> None:
        from keepsake.documents.formats.scans import ScanReader

        self._scans = self._scans or ScanReader(recogniser)
        start = self.progress

        def report(share: float) -> None:
            self.progress = max(self.progress, start + share * (scan.progress - start))
            if self._on_progress:
                self._on_progress(self.progress)

        for piece in await self._scans.read(scan, report):
            self.add(piece)
        report(1)

    def finish(self) -> Reading:
        if not self._blocks:
            raise self._scans.refusal if self._scans else refusals.no_text()
        return Reading(self._blocks, tuple(_phrases(self._omissions)))

    def _add_block(self, block: Block) -> None:
        self._pieces += 1
        limits.check_count(self._pieces, limits.MAX_BLOCKS, "paragraphs and rows")
        self.progress = max(self.progress, block.progress)
        if text := _INVISIBLE.sub("", block.text).rstrip().lstrip("\n"):
            self._characters += len(text)
            limits.check_text_length(self._characters)
            self._blocks.append(block if text == block.text else replace(block, text=text))
            if flaws := text.count("\ufffd"):
                self._omissions[_STRAY_BYTE] += flaws


def _phrases(omissions: Counter[Omission]) -> Iterator[str]:
    """Such as "pictures (3)" and "attachments: plan.zip, logo.eps"."""
    kinds: dict[str, list[Omission]] = {}
    for omission in omissions:
        kinds.setdefault(omission.kind, []).append(omission)
    for kind, alike in kinds.items():
        if names := [omission.name for omission in alike if omission.name]:
            yield f"{kind}: {', '.join(_listed(names))}"
        else:
            yield f"{kind} ({omissions[alike[0]]:,})"


def _listed(names: list[str]) -> Iterable[str]:
    yield from (shortened(_INVISIBLE.sub("", name)) for name in names[:_MAX_NAMES_LISTED])
    if len(names) > _MAX_NAMES_LISTED:
        yield f"and {len(names) - _MAX_NAMES_LISTED:,} more"
