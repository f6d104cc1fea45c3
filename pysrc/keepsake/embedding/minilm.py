"""MiniLM sentence vectors: windows, special tokens and pooling, the same on every host."""

import asyncio
import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from keepsake.ports import Vectors

MODEL = "all-MiniLM-L6-v2-q8"
"""The name of the vector space. Any change to how a vector is made needs a new name."""

DIMENSIONS = 384

WINDOW_TOKENS = 254
"""The model's authors cut input at 256 tokens, two of which are the special ones."""

MAX_TEXT_CHARACTERS = 32_000
"""About 30 windows. A mean over more says nothing new, so the rest is left to keyword search."""

_START_TOKEN = 101
_END_TOKEN = 102
_TEXTS_TOKENIZED_AT_ONCE = 256


class Runtime(Protocol):
    """A host's tokenizer and ONNX session."""

    async def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        """Token ids, with no special tokens, padding or truncation."""

    async def run(self, ids: Sequence[int]) -> NDArray[np.float32]:
        """The last hidden state of one window: a row for each token."""


class MiniLM:
    """An `Embedder`. `lanes` is how many windows one call may have in the runtime at once.

    Each window runs alone. The model is quantised dynamically, over all that one run holds, so in
    a batch a text's vector would depend on its neighbours.
    """

    def __init__(self, runtime: Runtime, *, lanes: int = 1) -> None:
        self._runtime = runtime
        self._lanes = lanes

    @property
    def model(self) -> str:
        return MODEL

    async def embed(self, texts: Sequence[str]) -> Vectors:
        vectors = np.zeros((len(texts), DIMENSIONS), np.float32)
        for start in range(0, len(texts), _TEXTS_TOKENIZED_AT_ONCE):
            part = slice(start, start + _TEXTS_TOKENIZED_AT_ONCE)
            tokens = await self._runtime.tokenize([embedded_part(text) for text in texts[part]])
            await self._sum_states(tokens, into=vectors[part])
        # A mean differs from a sum only in length.
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    async def _sum_states(self, tokens: Sequence[Sequence[int]], *, into: Vectors) -> None:
        waiting = enumerate(tokens)

        async def lane() -> None:
            for row, ids in waiting:
                for window in windows(ids):
                    states = await self._runtime.run(window)
                    into[row] += states.sum(axis=0)

        await asyncio.gather(*(lane() for _ in range(min(self._lanes, len(tokens)))))


def embedded_part(text: str) -> str:
    """What any embedder is given of a text: bounded, valid UTF-8 and never empty."""
    return text[:MAX_TEXT_CHARACTERS].encode(errors="replace").decode() or " "


def windows(ids: Sequence[int]) -> list[list[int]]:
    """Split tokens evenly, so that no window is a scrap without context."""
    count = max(1, math.ceil(len(ids) / WINDOW_TOKENS))
    return [
        [
            _START_TOKEN,
            *ids[len(ids) * index // count : len(ids) * (index + 1) // count],
            _END_TOKEN,
        ]
        for index in range(count)
    ]
