"""An OpenAI-compatible embedding server to which the gateway forwards."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec
import numpy as np

from keepsake.embedding.protocol import read_vectors
from keepsake.errors import ServiceError, UnreachableError
from keepsake.hosts.native.http import NativeHttp
from keepsake.ports import Vectors
from keepsake.providers.wire import authorization

DEADLINE_SECONDS = 60.0

BATCH_TEXTS = 128
"""Keeps each answer, which is JSON numbers, to a few megabytes."""


@dataclass(frozen=True)
class Upstream:
    """An `Embedder`. It passes on the text alone, and passes back none of the upstream's words."""

    url: str
    model: str
    key: str = field(default="", repr=False)
    no_store: bool = False
    """The operator's declaration that the upstream keeps no text. Nothing verifies it."""

    async def embed(self, texts: Sequence[str]) -> Vectors:
        parts = [
            await self._embed_batch(texts[start : start + BATCH_TEXTS])
            for start in range(0, len(texts), BATCH_TEXTS)
        ]
        if len({part.shape[1] for part in parts}) > 1:
            raise ServiceError("The upstream changed its dimension. Check its model.")
        return np.concatenate(parts)

    async def _embed_batch(self, texts: Sequence[str]) -> Vectors:
        request = NativeHttp().request(
            "POST",
            f"{self.url}/embeddings",
            headers={"Content-Type": "application/json", **authorization(self.key)},
            body=msgspec.json.encode({"model": self.model, "input": texts}),
        )
        try:
            async with asyncio.timeout(DEADLINE_SECONDS), request as response:
                if response.status != 200:
                    raise ServiceError(
                        f"The upstream answered with status {response.status}. The gateway's "
                        "operator should check its address, key, model and limits."
                    )
                _, vectors = await read_vectors(response, len(texts))
        except (TimeoutError, UnreachableError):
            raise UnreachableError(
                "The upstream did not answer. The gateway's operator should check that it is up."
            ) from None
        return vectors
