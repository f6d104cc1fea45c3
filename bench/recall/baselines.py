"""Plain ways to rank the same texts. Each gives the texts' numbers in order, by question."""

import asyncio
import json
import math
import os
import re
import subprocess
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np
import snowballstemmer  # type: ignore[import-untyped]

from bench.agents.run import MEM0
from bench.peer_environment import python_with
from keepsake.hosts.native.model import native_embedder
from keepsake.language.search_words import FUNCTION_WORDS

BM25_SATURATION = 1.2
BM25_LENGTH_PENALTY = 0.75

Rankings = list[list[int]]

_stem = cache(snowballstemmer.stemmer("english").stemWord)


async def rankings(
    texts: list[str], questions: list[str], *, with_mem0: bool
) -> dict[str, Rankings]:
    rows, asked = await native_embedder().embed(texts), await native_embedder().embed(questions)
    found = {
        "bm25": [_with_a_word(scores) for scores in _bm25(texts, questions)],
        "vectors": np.argsort(-asked @ rows.T, kind="stable").tolist(),
    }
    if with_mem0:
        vectors = dict(zip([*texts, *questions], [*rows.tolist(), *asked.tolist()], strict=True))
        found["mem0"] = await asyncio.to_thread(_mem0, texts, questions, vectors)
    return found


def _with_a_word(scores: list[float]) -> list[int]:
    """A text that shares no word is no result, or the order of storing would count."""
    return sorted((at for at, score in enumerate(scores) if score), key=lambda at: -scores[at])


def _stems(text: str) -> list[str]:
    words = re.findall(r"\w+", text.lower())
    return [_stem(word) for word in words if word not in FUNCTION_WORDS and len(word) > 1]


def _bm25(texts: Sequence[str], questions: Sequence[str]) -> list[list[float]]:
    """The textbook formula, with Snowball's stems and without stop words."""
    bags = [Counter(_stems(text)) for text in texts]
    holders = Counter(word for bag in bags for word in bag)
    average = fmean(bag.total() for bag in bags)
    lengths = [1 - BM25_LENGTH_PENALTY * (1 - bag.total() / average) for bag in bags]

    def score(bag: Counter[str], length: float, words: set[str]) -> float:
        return sum(
            math.log((len(bags) + 1) / (holders[word] + 0.5))
            * bag[word]
            / (bag[word] + BM25_SATURATION * length)
            for word in words
            if word in bag
        )

    asked = (set(_stems(question)) for question in questions)
    return [[score(*row, words) for row in zip(bags, lengths, strict=True)] for words in asked]


def _mem0(texts: list[str], questions: list[str], vectors: dict[str, list[float]]) -> Rankings:
    with TemporaryDirectory() as folder:
        Path(folder, "input.json").write_text(json.dumps([texts, questions, vectors]))
        subprocess.run(
            [
                python_with("mem0-search", MEM0[:2]),
                Path(__file__).with_name("mem0_search.py"),
                folder,
            ],
            env={**os.environ, "MEM0_TELEMETRY": "False", "MEM0_DIR": folder},
            check=True,
        )
        found: Rankings = json.loads(Path(folder, "output.json").read_bytes())
        return found
