"""Vectors in the form in which they leave a vault, so that another need not compute them again."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from msgspec import Struct

from keepsake.index.quantised import Quantised
from keepsake.index.segment import Segment


class Embedded(Struct, frozen=True):
    """One model's vectors for the searchable texts of one record."""

    model: str
    ids: list[str]
    checksums: list[int]
    """Of the texts that were embedded: a vector is never used for a text that has changed."""
    codes: bytes
    """One signed byte for each dimension, text after text. Only their direction counts."""

    def __post_init__(self) -> None:
        count = len(self.ids)
        if not 0 < count == len(self.checksums) <= len(self.codes) or len(self.codes) % count:
            raise ValueError("The vectors do not fit their texts.")


class SegmentVectors:
    """Takes a segment's vectors apart, record by record."""

    def __init__(self, segment: Segment | None) -> None:
        self._ids = segment.ids if segment else ()
        self._checksums = segment.rows["checksum"].tolist() if segment else []
        self._codes = {
            model: dict(zip(held.rows.tolist(), held.codes, strict=True))
            for model, held in (segment.vectors.items() if segment else ())
        }

    def of_rows(self, rows: Sequence[int]) -> Iterator[Embedded]:
        for model, codes in self._codes.items():
            if found := [row for row in rows if row in codes]:
                ids = [self._ids[row] for row in found]
                checksums = [self._checksums[row] for row in found]
                yield Embedded(model, ids, checksums, b"".join([codes[row] for row in found]))


def with_embedded(segment: Segment, offers: Iterable[Embedded]) -> Segment:
    """The segment with those offered vectors that it lacks; the same object if there are none."""
    by_space: dict[tuple[str, int], list[Embedded]] = defaultdict(list)
    for offer in offers:
        by_space[offer.model, len(offer.codes) // len(offer.ids)].append(offer)
    for (model, dimensions), alike in by_space.items():
        checksums = segment.rows["checksum"].tolist()
        lacking = {(segment.ids[row], checksums[row]): row for row in segment.lacking(model)}
        keys = (key for offer in alike for key in zip(offer.ids, offer.checksums, strict=True))
        offsets = {lacking[key]: at for at, key in enumerate(keys) if key in lacking}
        if offsets:
            codes = np.frombuffer(b"".join(offer.codes for offer in alike), np.int8)
            rows = np.array(list(offsets), np.uint16)
            chosen = codes.reshape(-1, dimensions).take(list(offsets.values()), 0)
            segment = segment.with_quantised(model, Quantised.of_codes(rows, chosen))
    return segment
