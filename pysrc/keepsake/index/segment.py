"""The index of one shard: immutable and free of text. docs/reference/format.md has its bytes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from operator import attrgetter
from typing import Any, ClassVar
from zlib import crc32

import msgspec
import numpy as np
from numpy.typing import NDArray

from keepsake.errors import DamagedError, InvalidInputError, LimitError
from keepsake.index.items import Item, Kind
from keepsake.index.postings import SKETCH_SLOTS, Analysis, SegmentPostings, analyse
from keepsake.index.quantised import Quantised, sign_words
from keepsake.index.terms import CUE_CODES
from keepsake.language import WordClass, gist
from keepsake.model.records import Category
from keepsake.ports import Vectors

MOST_ROWS = 65_535
"""Row numbers are stored in 16 bits."""
LONGEST_EMBEDDED_TEXT = 2_400
"""Characters: room for the longest passage and its heading."""
_LONGEST_EMBEDDED_HEADING = 200
_HIGHEST_CUE_COUNT = 255

LABELS = ("group", "thread", "speaker", "role")
ROW = np.dtype(
    [
        ("at", "<f8"),
        ("position", "<i4"),
        ("length", "<u4"),
        ("checksum", "<u4"),
        ("kind", "<u2"),
        ("importance", "<u2"),
        *((name, "<u4") for name in LABELS),
        ("cues", "u1", (CUE_CODES,)),
        ("sketch", "<u2", (SKETCH_SLOTS,)),
    ]
)


def embedding_text(item: Item) -> str:
    """What is embedded for an item. It holds nothing of any other item."""
    heading = item.heading[:_LONGEST_EMBEDDED_HEADING]
    text = (gist(item.text) if item.kind is Kind.FACT else item.text)[:LONGEST_EMBEDDED_TEXT]
    return (f"{heading}\n{text}" if heading else text)[:LONGEST_EMBEDDED_TEXT]


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Segment:
    VERSION: ClassVar[int] = 4
    """Rises whenever the same text would get other terms or cues, or be masked otherwise."""

    version: int
    ids: Sequence[str]
    labels: Sequence[str]
    """The names to which the `LABELS` fields of `rows` point."""
    rows: NDArray[np.void]
    postings: SegmentPostings
    vectors: Mapping[str, Quantised]

    @classmethod
    def build(cls, items: Sequence[Item], previous: "Segment | None" = None) -> "Segment":
        """Index `items`, keeping the vectors that `previous` has for the unchanged ones."""
        analysis = _analysed(items)
        ids = [item.id for item in items]
        labels, rows = _table(items, analysis)
        vectors = previous._vectors_for(ids, rows) if previous else {}
        return cls(cls.VERSION, ids, labels, rows, analysis.postings, vectors)

    def extended(self, items: Sequence[Item]) -> "Segment":
        """With further rows, at the cost of reading only their texts."""
        if not items:
            return self
        analysis = _analysed(items, len(self.ids))
        labels, rows = _table(items, analysis, self.labels)
        return replace(
            self,
            ids=[*self.ids, *(item.id for item in items)],
            labels=labels,
            rows=np.frombuffer(b"".join(_raw(self.rows, rows)), ROW),
            postings=self.postings.followed_by(analysis.postings, len(self.ids)),
        )

    @property
    def stale(self) -> bool:
        """Whether another tokeniser made it. `build(items, self)` renews it, vectors kept."""
        return self.version != self.VERSION

    @property
    def models(self) -> Collection[str]:
        return self.vectors.keys()

    def lacking(self, model: str, dimensions: int | None = None) -> list[int]:
        """The rows that have no vector of `model`, or none of these `dimensions` if given."""
        held = self.vectors.get(model)
        if held is None or dimensions not in (None, held.dimensions):
            return list(range(len(self.ids)))
        if len(held.rows) == len(self.ids):
            return []
        lacks = np.ones(len(self.ids), np.bool_)
        lacks[held.rows] = False
        rows: list[int] = lacks.nonzero()[0].tolist()
        return rows

    def with_vectors(self, model: str, rows: Sequence[int], vectors: Vectors) -> "Segment":
        """Add or replace vectors. A new dimension under an old name drops the old vectors."""
        if len(rows) == 0:
            return self
        if len(set(rows)) != len(vectors) or min(rows) < 0 or max(rows) >= len(self.ids):
            raise InvalidInputError("Give exactly one vector for each row of the segment named.")
        if vectors.ndim != 2 or vectors.size == 0 or not np.isfinite(vectors).all():
            raise InvalidInputError("A vector is empty or not finite. Check the embedding model.")
        return self.with_quantised(model, Quantised.of(np.array(rows, np.uint16), vectors))

    def with_quantised(self, model: str, added: Quantised) -> "Segment":
        held = self.vectors.get(model)
        if held and held.dimensions == added.dimensions:
            added = held.updated(added)
        return replace(self, vectors={**self.vectors, model: added})

    def only_models(self, models: Collection[str]) -> "Segment":
        kept = {model: held for model, held in self.vectors.items() if model in models}
        return replace(self, vectors=kept)

    def to_bytes(self) -> bytes:
        postings = self.postings
        arrays = _raw(self.rows, postings.terms, postings.sizes, postings.rows, postings.counts)
        vectors = {
            model: _StoredVectors(*_raw(held.rows, held.codes, held.scales, held.signs))
            for model, held in self.vectors.items()
        }
        stored = _Stored(self.version, self.ids, self.labels, vectors, *arrays)
        return msgspec.msgpack.encode(stored)

    @classmethod
    def from_bytes(cls, data: bytes | memoryview) -> "Segment":
        """Undo `to_bytes`. The arrays are views of `data`, not copies."""
        try:
            stored = msgspec.msgpack.decode(data, type=_Stored)
            rows = np.frombuffer(stored.rows, ROW).reshape(len(stored.ids))
            vectors = {model: held.loaded() for model, held in stored.vectors.items()}
            return cls(stored.version, stored.ids, stored.labels, rows, stored.postings(), vectors)
        except (msgspec.DecodeError, ValueError):
            raise DamagedError("A search index cannot be read. Restore a backup.") from None

    def _vectors_for(self, ids: Sequence[str], rows: NDArray[np.void]) -> dict[str, Quantised]:
        new_keys = zip(ids, rows["checksum"].tolist(), strict=True)
        row_of = {key: row for row, key in enumerate(new_keys)}
        old_keys = zip(self.ids, self.rows["checksum"].tolist(), strict=True)
        new_rows = np.array([row_of.get(key, -1) for key in old_keys], np.intp)
        moved = {model: held.moved(new_rows[held.rows]) for model, held in self.vectors.items()}
        return {model: held for model, held in moved.items() if len(held.rows)}


def _analysed(items: Sequence[Item], rows_before: int = 0) -> Analysis:
    if rows_before + len(items) > MOST_ROWS:
        raise LimitError(f"A segment holds at most {MOST_ROWS:,} items. Split them.")
    return analyse([f"{item.heading} {item.text}" for item in items])


def _table(
    items: Sequence[Item], analysis: Analysis, known_labels: Sequence[str] = ("",)
) -> tuple[list[str], NDArray[np.void]]:
    rows = np.zeros(len(items), ROW)
    rows["at"] = [_timestamp(item.at) for item in items]
    rows["position"] = [item.position for item in items]
    rows["checksum"] = [crc32(embedding_text(item).encode(errors="replace")) for item in items]
    rows["kind"] = [int(item.kind) for item in items]
    rows["importance"] = [item.importance for item in items]
    rows["length"] = analysis.lengths
    rows["cues"] = np.minimum(analysis.cues, _HIGHEST_CUE_COUNT)
    # A fact filed as a preference states a stance, whatever its words.
    rows["cues"][:, WordClass.STANCE] |= np.fromiter(
        (item.category is Category.PREFERENCES for item in items), np.uint8
    )
    rows["sketch"] = analysis.sketches
    labels = {label: number for number, label in enumerate(known_labels)}
    for name in LABELS:
        values = list(map(attrgetter(name), items))
        numbers = {
            each: labels.setdefault(each or "", len(labels)) for each in dict.fromkeys(values)
        }
        rows[name] = list(map(numbers.__getitem__, values))
    return [str(label) for label in labels], rows


@lru_cache(maxsize=1)
def _timestamp(at: datetime) -> float:
    """A document's passages share one time, and asking a zone for its offset is slow."""
    return at.timestamp()


def _raw(*arrays: NDArray[Any]) -> list[memoryview]:
    return [np.ascontiguousarray(array).reshape(-1).view(np.uint8).data for array in arrays]


class _StoredVectors(msgspec.Struct):
    rows: memoryview
    codes: memoryview
    scales: memoryview
    signs: memoryview

    def loaded(self) -> Quantised:
        rows = np.frombuffer(self.rows, "<u2")
        codes = np.frombuffer(self.codes, np.int8).reshape(len(rows), -1)
        scales = np.frombuffer(self.scales, "<f4").reshape(len(rows))
        signs = np.frombuffer(self.signs, "<u8").reshape(len(rows), sign_words(codes.shape[1]))
        return Quantised(rows, codes, scales, signs)


class _Stored(msgspec.Struct):
    version: int
    ids: Sequence[str]
    labels: Sequence[str]
    vectors: dict[str, _StoredVectors]
    rows: memoryview
    terms: memoryview
    term_sizes: memoryview
    term_rows: memoryview
    term_counts: memoryview

    def postings(self) -> SegmentPostings:
        return SegmentPostings(
            np.frombuffer(self.terms, "<u4"),
            np.frombuffer(self.term_sizes, "<u2"),
            np.frombuffer(self.term_rows, "<u2"),
            np.frombuffer(self.term_counts, np.uint8),
        )
