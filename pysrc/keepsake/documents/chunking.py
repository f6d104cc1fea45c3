"""Cuts a document's blocks into passages, at headings, paragraphs and sentences."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice, pairwise

from keepsake.documents import refusals
from keepsake.documents.blocks import BLOCK_SEPARATOR, Block
from keepsake.documents.limits import MAX_CHUNK_CHARACTERS, MAX_CHUNKS, RAISED_LIMITS, past_limit
from keepsake.model.records import Passage

_MAX_COLUMN_NAMES_CHARACTERS = 300
_RECOGNISED = "recognised text"
_VISIBLE = re.compile(r"\S")


@dataclass(frozen=True)
class _Sizing:
    size: int
    """In UTF-8 bytes, which follow the embedder's tokens across scripts as characters do not."""
    least_fill: float = 0.6
    """How full a chunk must be before it may end at a good break."""
    joins_sections: bool = False


# 1,150 bytes are about 190 English words, which fit the embedder's window of 256 tokens.
_SIZES = (1_150, 1_400, 1_700, 2_000, 3_000)
_FULL_SIZE = 4 * MAX_CHUNK_CHARACTERS
# The first plan that needs no more chunks than the limit wins.
_PLANS = (
    *(_Sizing(size) for size in _SIZES),
    _Sizing(_FULL_SIZE, least_fill=0.8),
    *(_Sizing(size, joins_sections=True) for size in _SIZES),
    *(_Sizing(_FULL_SIZE, fill, joins_sections=True) for fill in (0.8, 0.9, 0.99)),
)

_ABBREVIATION = r"(?<!\b[A-Z]\.)(?<!\b(?:Mr|Ms|Dr|St|No|vs|al|\.g|\.e)\.)(?<!\b(?:Mrs|Fig)\.)"
_CLOSERS = "\"'”’»)\\]」』）"
# Best first. The leading `.*` makes each find the last such break.
_BREAKS = tuple(
    re.compile(f".*(?:{pattern})", re.DOTALL)
    for pattern in (
        BLOCK_SEPARATOR,
        rf"[.!?…؟।]{_ABBREVIATION}[{_CLOSERS}]{{0,3}}\s(?![a-z])|[。！？][{_CLOSERS}]{{0,3}}",
        r"\n",
        r"\s|[，、；]",
    )
)


def chunk(blocks: Sequence[Block], limit: int = MAX_CHUNKS) -> list[Passage]:
    """Return every block's text in at most `limit` passages, or refuse the document."""
    layout = _Layout(blocks)
    for plan in _PLANS:
        spans = list(islice(layout.spans(plan), limit + 1))
        if len(spans) <= limit:
            return [layout.passage(start, end) for start, end in spans]
    needed = max(limit + 1, -(-len(layout.text) // MAX_CHUNK_CHARACTERS))
    refusal = refusals.too_large(
        f"its {len(layout.text):,} characters need at least {needed:,} chunks, and a document "
        f"may have {limit:,} chunks of up to {MAX_CHUNK_CHARACTERS:,} characters"
    )
    raise past_limit(refusal, fits_if_raised=needed <= RAISED_LIMITS.chunks)


class _Layout:
    """The blocks as one text, with the offsets at which blocks and sections start."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.text = BLOCK_SEPARATOR.join(block.text for block in blocks)
        self._blocks = blocks
        lengths = (len(block.text) + len(BLOCK_SEPARATOR) for block in blocks)
        self._starts = list(accumulate(lengths, initial=0))
        self._section_ends = [
            self._starts[index]
            for index, (before, block) in enumerate(pairwise(blocks), start=1)
            if _starts_section(before, block)
        ]
        self._section_ends.append(len(self.text))

    def spans(self, plan: _Sizing) -> Iterator[tuple[int, int]]:
        start = 0
        while visible := _VISIBLE.search(self.text, start):
            start = visible.start()
            end = self._end_of_chunk(start, plan)
            yield start, end
            start = end

    def passage(self, start: int, end: int) -> Passage:
        text = self.text[start:end].rstrip()
        first, last = self._index_at(start), self._index_at(start + len(text) - 1)
        is_recognised = any(block.is_recognised for block in self._blocks[first : last + 1])
        # Headings that stand together lead into the last of them.
        while first < last and self._blocks[first].is_heading:
            first += 1
        location = self._blocks[first].location.through(self._blocks[last].location)
        if is_recognised:
            location = f"{location} ({_RECOGNISED})" if location else _RECOGNISED
        return Passage(self._column_names(start) + text, location)

    def _end_of_chunk(self, start: int, plan: _Sizing) -> int:
        room = self._room(start, plan)
        section = -1 if plan.joins_sections else bisect_right(self._section_ends, start)
        remaining = self._section_ends[section] - start
        if remaining <= room:
            return start + remaining
        # Stop early where a full chunk would leave only a scrap for the next.
        reach = min(room, remaining * 2 // 3)
        return self._best_break(start + int(reach * plan.least_fill), start + reach)

    def _room(self, start: int, plan: _Sizing) -> int:
        ahead = self.text[start : start + MAX_CHUNK_CHARACTERS].encode()
        characters = len(ahead[: plan.size].decode(errors="ignore"))
        return min(characters, MAX_CHUNK_CHARACTERS - len(self._column_names(start)))

    def _best_break(self, earliest: int, latest: int) -> int:
        section = bisect_right(self._section_ends, latest) - 1
        if section >= 0 and self._section_ends[section] > earliest:
            return self._section_ends[section]
        for pattern in _BREAKS:
            if match := pattern.match(self.text, earliest, latest):
                return match.end()
        return latest

    def _column_names(self, start: int) -> str:
        """The header to repeat, if a chunk that starts here starts below it."""
        index = self._index_at(start)
        names = self._blocks[index].column_names
        if names and start >= self._starts[index] + len(names):
            return names[:_MAX_COLUMN_NAMES_CHARACTERS] + "\n"
        return ""

    def _index_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1


def _starts_section(before: Block, block: Block) -> bool:
    return not before.is_heading and (block.is_heading or block.location != before.location)
