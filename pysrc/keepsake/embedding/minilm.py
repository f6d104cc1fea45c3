"""MiniLM sentence vectors: windows, special tokens and pooling, the same on every host."""

import asyncio
import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from keepsake.ports import Vectors

MODEL = "all-MiniLM-L6-v2-q8"
"""The name of the vector space. Any change to how a vector is made needs a new name."""

MULTILINGUAL_MODEL = "paraphrase-multilingual-MiniLM-L12-v2-q8"
"""The space of the model that other languages than English need."""

DIMENSIONS = 384

WINDOW_TOKENS = 254
"""The model's authors cut input at 256 tokens, two of which are the special ones."""

MAX_TEXT_CHARACTERS = 32_000
"""About 30 windows. A mean over more says nothing new, so the rest is left to keyword search."""

_TEXTS_TOKENIZED_AT_ONCE = 256


@dataclass(frozen=True)
class Framing:
    """How a model's tokens are cut into windows."""

    start_token: int
    end_token: int
    window_tokens: int


_FRAMINGS = {MODEL: Framing(101, 102, WINDOW_TOKENS), MULTILINGUAL_MODEL: Framing(0, 2, 126)}


class Runtime(Protocol):
    """A host's tokenizer and ONNX session."""

    async def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        """Token ids, with no special tokens, padding or truncation."""

    async def run(self, windows: Sequence[Sequence[int]]) -> list[NDArray[np.float32]]:
        """The last hidden state of each window, run alone: a row for each token."""


class MiniLM:
    """An `Embedder`. `lanes` is how many jobs one call may have in the runtime at once.

    Each window runs alone. The model is quantised dynamically, over all that one run holds, so in
    a batch a text's vector would depend on its neighbours.
    """

    def __init__(self, runtime: Runtime, model: str = MODEL, *, lanes: int = 1) -> None:
        self._runtime = runtime
        self._model = model
        self._lanes = lanes

    @property
    def model(self) -> str:
        return self._model

    async def embed(self, texts: Sequence[str]) -> Vectors:
        vectors = np.zeros((len(texts), DIMENSIONS), np.float32)
        for start in range(0, len(texts), _TEXTS_TOKENIZED_AT_ONCE):
            part = slice(start, start + _TEXTS_TOKENIZED_AT_ONCE)
            tokens = await self._runtime.tokenize(
                [tokenized_form(text, self._model) for text in texts[part]]
            )
            await self._sum_states(tokens, into=vectors[part])
        # A mean differs from a sum only in length.
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    async def _sum_states(self, tokens: Sequence[Sequence[int]], *, into: Vectors) -> None:
        share = sum(map(len, tokens)) // self._lanes
        jobs = _jobs(tokens, min(share, _FRAMINGS[self._model].window_tokens))
        waiting = iter(jobs)

        async def lane() -> None:
            for rows in waiting:
                # Only a text that is alone in its job has a second window.
                for step in zip(*(windows(tokens[row], self._model) for row in rows), strict=True):
                    for row, states in zip(rows, await self._runtime.run(step), strict=True):
                        into[row] += states.sum(axis=0)

        lanes = [lane() for _ in range(min(self._lanes, len(jobs)))]
        # A question is spared the turns of the event loop that a task takes.
        await (lanes[0] if len(lanes) == 1 else asyncio.gather(*lanes))


def _jobs(tokens: Sequence[Sequence[int]], most_tokens: int) -> list[list[int]]:
    """The rows that go to the runtime together, which spares short texts a round trip each."""
    jobs: list[list[int]] = []
    room = -1
    for row, ids in enumerate(tokens):
        if len(ids) > room:
            jobs.append([])
            room = most_tokens
        jobs[-1].append(row)
        room -= len(ids)
    return jobs


def embedded_part(text: str) -> str:
    """What any embedder is given of a text: bounded, valid UTF-8 and never empty."""
    return text[:MAX_TEXT_CHARACTERS].encode(errors="replace").decode() or " "


def tokenized_form(text: str, model: str) -> str:
    """What a host's tokenizer is given. The hosts' SentencePiece normalisers differ otherwise."""
    part = embedded_part(text)
    if model != MULTILINGUAL_MODEL:
        return part
    return " ".join(unicodedata.normalize("NFKC", part).split())[:MAX_TEXT_CHARACTERS]


def windows(ids: Sequence[int], model: str = MODEL) -> list[list[int]]:
    """Split tokens evenly, so that no window is a scrap without context."""
    framing = _FRAMINGS[model]
    count = max(1, math.ceil(len(ids) / framing.window_tokens))
    return [
        [
            framing.start_token,
            *ids[len(ids) * index // count : len(ids) * (index + 1) // count],
            framing.end_token,
        ]
        for index in range(count)
    ]
