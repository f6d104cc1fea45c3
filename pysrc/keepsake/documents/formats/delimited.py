"""CSV and TSV, as a table whose rows keep their column names."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from keepsake.documents import limits, refusals
from keepsake.documents.blocks import Block, Location
from keepsake.documents.decoding import decode_text
from keepsake.documents.office.tables import Row, table_lines

# Of two that fit equally the first wins: commas also stand within numbers and sentences.
_SEPARATORS = "\t;|,"
_SAMPLE_CHARACTERS = 64 * 1024
# A quotation that is never closed is read to its end, and its lines are then read again.
_MAX_READINGS = 10
_NAMED_SEPARATOR = re.compile(r'"?sep=([^\w\r\n"])"?[^\w\r\n]*+(?:\r\n?|\n)')


def read_delimited(data: bytes) -> Iterator[Block]:
    text = decode_text(data)
    if named := _NAMED_SEPARATOR.match(text):
        separator, text = named[1], text[named.end() :]
    else:
        separator = max(_SEPARATORS, key=partial(_fit, text[:_SAMPLE_CHARACTERS]))
    stream = io.StringIO(text, newline=None)
    for line in table_lines(_rows(_records(stream, separator))):
        yield Block(line, stream.tell() / len(text), Location())


def _records(stream: io.StringIO, separator: str) -> Iterator[list[str]]:
    """A line whose quotation marks do not enclose cells, as in `"Big" TV`, keeps them as text."""
    read = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    allowance, start = _MAX_READINGS * len(stream.getvalue()), 0
    while True:
        with suppress(csv.Error):
            for record in read(stream, strict=True):
                start = stream.tell()
                yield record
            return
        if (allowance := allowance - (stream.tell() - start)) < 0:
            raise csv.Error
        stream.seek(start)
        yield from read([stream.readline()], quoting=csv.QUOTE_NONE)
        start = stream.tell()


def _fit(sample: str, separator: str) -> int:
    """How many records have the same width, less those with quotation marks left over.

    `csv.Sniffer` is misled by title rows and by decimal commas.
    """
    if separator == "," and not re.search(r"\D,|,\D", sample):
        # These may all be decimal commas, and lines that are kept whole lose nothing.
        return -1
    records: list[list[str]] = []
    with suppress(csv.Error):
        records.extend(_records(io.StringIO(sample, newline=None), separator))
    widths = Counter(len(record) for record in records if len(record) > 1)
    return max(widths.values(), default=0) - sum('"' in "".join(record) for record in records)


def _rows(records: Iterator[list[str]]) -> Iterator[Row]:
    cells = 0
    try:
        for record in records:
            row = {column: text for column, cell in enumerate(record) if (text := cell.strip())}
            cells += max(1, len(row))
            limits.check_count(cells, limits.MAX_CELLS, "cells")
            yield row
    except csv.Error:
        raise refusals.too_large(
            f"a cell has more than {csv.field_size_limit():,} characters, "
            "or many quotation marks are never closed"
        ) from None
