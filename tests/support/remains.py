"""Tries to get deleted text back, as someone with the passphrase and a copy of the folder would."""

import re
from contextlib import suppress
from itertools import product

from cryptography.exceptions import InvalidTag

from keepsake.index.segment import Segment
from keepsake.index.terms import terms_of
from tests.support.reader import Reader

KEY_FILE = re.compile(rb'\{"format":\d+,"vault":"[ -~]*?"manifest":"[^"]*"\}')


def every_byte(folder):
    """Of a folder that may be in use, in which a file can go at any moment."""
    files = []
    for path in folder.rglob("*"):
        with suppress(OSError):
            files.append(path.read_bytes())
    return b"\n".join(files)


def readers_of(copy, passphrase):
    """One for each key file, current or not, that is anywhere in the copy and opens."""
    readers = []
    for key_file in set(KEY_FILE.findall(copy)):
        with suppress(InvalidTag):
            readers.append(Reader(key_file, {}, passphrase=passphrase))
    return readers


def recoverable(copy, rows, passphrase):
    """The shards among `rows` that any salt left in the copy opens, under any name."""
    shards = []
    for reader in readers_of(copy, passphrase):
        for row, (name, salt) in product(rows, reader.salts.items()):
            with suppress(InvalidTag):
                shards.append((name, reader.open(row, salt, "shard", name)))
    assert shards, "What was not deleted should open."
    return [shard for name, shard in shards if not name.startswith("attachments/")]


def segments_of(shards):
    sizes = ((shard, int.from_bytes(shard[:8], "little")) for shard in shards)
    return [Segment.from_bytes(shard[8 : 8 + size]) for shard, size in sizes if size]


def traces(word, shards):
    """How a word shows in some shards: as text, as a term of the index, or both."""
    terms = {int(term) for segment in segments_of(shards) for term in segment.postings.terms}
    found = {"text"} if any(word.encode() in shard for shard in shards) else set()
    return found | ({"term"} if terms & terms_of(word).keys() else set())


def vectors_of(word, shards):
    """The stored vectors of the texts that have this word."""
    vectors = []
    for segment in segments_of(shards):
        postings = segment.postings
        terms = postings.terms.repeat(postings.sizes).tolist()
        rows = {
            row
            for term, row in zip(terms, postings.rows.tolist(), strict=True)
            if term in terms_of(word)
        }
        for held in segment.vectors.values():
            pairs = zip(held.rows.tolist(), held.codes, strict=True)
            vectors += [codes.tobytes() for row, codes in pairs if row in rows]
    return vectors
