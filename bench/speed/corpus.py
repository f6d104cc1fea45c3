"""Real text that every checkout has after set-up: the prose in its installed packages.

Embedding it takes minutes, so the first run keeps the text and its vectors in the user's cache.
"""

import asyncio
import json
import re
import sysconfig
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain, count, cycle, filterfalse, islice
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from keepsake.hosts.native.model import native_embedder
from keepsake.language.detection import needs_multilingual
from keepsake.ports import Vectors
from tools import paths
from tools.steps import say

FOLDER = user_cache_path("keepsake") / "speed"
CHUNKS = 25_000
QUERIES = 750
_WORDS_IN_A_CHUNK = 120
_WORDS_IN_A_QUERY = range(4, 12)
_LEAST_SHARE_OF_PLAIN_WORDS = 0.75

_WHOLE_FILE = [r"(?s)(.+)"]
_DOCSTRINGS_AND_COMMENTS = [r'(?s)"""(.*?)"""', r"# (.*)"]
_BLOCK_COMMENTS = [r"(?s)/\*(.*?)\*/"]
_PROSE_BY_ENDING = {
    (".md", ".rst", ".txt", "METADATA"): _WHOLE_FILE,
    (".py", ".pyi"): _DOCSTRINGS_AND_COMMENTS,
    (".ts", ".h", ".js"): _BLOCK_COMMENTS,
}


@dataclass(frozen=True)
class Texts:
    texts: list[str]
    vectors: Vectors


@cache
def chunks() -> Texts:
    return cached("chunks", _distinct_chunks())


def queries(among: Texts) -> Texts:
    return cached("queries", islice(english(_phrases(among.texts)), QUERIES))


def english(texts: Iterable[str]) -> Iterator[str]:
    """One text in another language would have a whole vault embedded by a second model."""
    return filterfalse(needs_multilingual, texts)


def stretches(words: int) -> Iterator[str]:
    """The chunks' text without end, in parts of this many words."""
    source = chain.from_iterable(map(str.split, cycle(chunks().texts)))
    return english(" ".join(islice(source, words)) for _ in count())


def cached(name: str, source: Iterator[str]) -> Texts:
    text_file, vector_file = FOLDER / f"{name}.json", FOLDER / f"{name}.f32"
    if not text_file.exists():
        texts = list(source)
        say(f"Embedding {len(texts):,} {name}, once...")
        FOLDER.mkdir(parents=True, exist_ok=True)
        asyncio.run(native_embedder().embed(texts)).tofile(vector_file)
        text_file.write_text(json.dumps(texts), encoding="utf-8")
    texts = json.loads(text_file.read_bytes())
    return Texts(texts, np.fromfile(vector_file, np.float32).reshape(len(texts), -1))


def _phrases(texts: list[str]) -> Iterator[str]:
    """One from the middle of each of some evenly spread chunks."""
    for number, text in enumerate(texts[:: len(texts) // QUERIES - 1]):
        words = text.split()[_WORDS_IN_A_CHUNK // 2 :]
        yield " ".join(islice(words, _WORDS_IN_A_QUERY[number % len(_WORDS_IN_A_QUERY)]))


def _distinct_chunks() -> Iterator[str]:
    seen: set[str] = set()
    for prose in _prose():
        for chunk in english(_chunks_of(prose)):
            if chunk not in seen:
                seen.add(chunk)
                yield chunk
            if len(seen) == CHUNKS:
                return
    raise SystemExit(f"The installed packages hold only {len(seen):,} chunks of prose.")


def _prose() -> Iterator[str]:
    installed = sysconfig.get_paths()
    for root in (Path(installed["purelib"]), paths.NODE_MODULES, Path(installed["stdlib"])):
        for path in sorted(root.rglob("*")):
            for endings, patterns in _PROSE_BY_ENDING.items():
                if path.name.endswith(endings) and path.is_file():
                    source = path.read_text(encoding="utf-8", errors="replace")
                    yield from (" ".join(re.findall(each, source)) for each in patterns)


def _chunks_of(prose: str) -> Iterator[str]:
    words = [word for word in prose.split() if word.strip("*")]
    for end in range(_WORDS_IN_A_CHUNK, len(words) + 1, _WORDS_IN_A_CHUNK):
        chunk = words[end - _WORDS_IN_A_CHUNK : end]
        plain = sum(word.strip(".,:;()`'\"").isalpha() for word in chunk)
        if plain > _LEAST_SHARE_OF_PLAIN_WORDS * len(chunk):
            yield " ".join(chunk)
