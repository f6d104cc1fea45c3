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


def embedded_in(segment: Segment, rows: Sequence[int]) -> Iterator[Embedded]:
    """The vectors that a segment holds for these rows."""
    wanted = np.zeros(len(segment.ids), np.bool_)
    wanted[rows] = True
    for model, held in segment.vectors.items():
        chosen = wanted[held.rows]
        if found := held.rows[chosen].tolist():
            ids = [segment.ids[row] for row in found]
            checksums = segment.rows["checksum"][found].tolist()
            yield Embedded(model, ids, checksums, held.codes[chosen].tobytes())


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
