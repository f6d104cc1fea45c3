"""The client of the embedding gateway. It fails fast and never retries: the device can embed."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

import msgspec
import numpy as np

from keepsake.embedding.minilm import DIMENSIONS, MODEL, MULTILINGUAL_MODEL, embedded_part
from keepsake.embedding.protocol import LEVEL_HEADER, Health, read_vectors
from keepsake.errors import PrivacyError, ServiceError, TokenError, UnreachableError
from keepsake.model.levels import Level
from keepsake.model.privacy import Retention, gateway_may_embed
from keepsake.ports import Http, Response, Vectors
from keepsake.providers.wire import authorization, decode_json, read_body

# Far below the gateway's limits: a batch takes about a second, so a stall is soon noticed.
BATCH_TEXTS = 128
BATCH_CHARACTERS = 64_000

DEADLINE_SECONDS = 4.0
SLOWEST_CHARACTERS_PER_SECOND = 4000
"""A tenth of what one core embeds. It lengthens the deadline of a large batch."""

LOADING_SECONDS = 1800.0
"""A gateway may have to download the model first."""

_MAX_HEALTH_BYTES = 65_536
_REFUSALS = {
    401: "The gateway’s token is missing or wrong. Enter the one that it was started with.",
    403: "The gateway refuses this page or this level of text. Ask its operator what it allows.",
    404: "There is no gateway at this address. Check the address.",
    429: "The gateway is busy. Try again in a moment.",
    502: "The gateway's upstream failed. Ask the gateway's operator to check it.",
}


@dataclass(frozen=True)
class GatewayInfo:
    model: str
    retention: Retention
    forwards: bool
    offered: frozenset[str] = frozenset()
    """Other models that it runs on request."""
    loaded: frozenset[str] = frozenset()
    """Those of them that answer at once."""


class GatewayClient:
    def __init__(self, http: Http, url: str, token: str = "") -> None:
        self.url = url.strip().rstrip("/").removesuffix("/v1")
        self._http = http
        self._authorization = authorization(token)
        self._dimensions = {MODEL: DIMENSIONS, MULTILINGUAL_MODEL: DIMENSIONS}

    async def describe(self) -> GatewayInfo:
        async with self._request("GET", "/health", {}, seconds=DEADLINE_SECONDS) as response:
            health = decode_json(await read_body(response, _MAX_HEALTH_BYTES), Health)
        if health is None or not health.model:
            raise ServiceError(_REFUSALS[404])
        if health.token_needed:
            raise TokenError(_REFUSALS[401])
        others = health.other_models
        loaded = frozenset(filter(others.get, others))
        return GatewayInfo(
            health.model, health.retention, health.forwards, frozenset(others), loaded
        )

    async def load(self, model: str) -> None:
        """Have the gateway load a model that it offers. None of the user's text is sent."""
        await self._embed_batch(["ready"], model, Level.ANONYMOUS, LOADING_SECONDS)

    async def embed(self, texts: Sequence[str], *, model: str, level: Level) -> Vectors:
        """Vectors in the space `model`. `level` is the highest among the texts."""
        if not gateway_may_embed(level, Retention.NO_STORE):
            raise PrivacyError(f"{level.label} text goes to no gateway. Embed it on this device.")
        parts = [await self._embed_batch(batch, model, level) for batch in _batches(texts)]
        if not parts:
            return np.zeros((0, self._dimensions.get(model, 0)), np.float32)
        return np.concatenate(parts)

    async def _embed_batch(
        self, texts: list[str], model: str, level: Level, seconds: float = DEADLINE_SECONDS
    ) -> Vectors:
        body = msgspec.json.encode({"model": model, "input": texts, "encoding_format": "base64"})
        headers = {"Content-Type": "application/json", LEVEL_HEADER: level.value}
        seconds += sum(map(len, texts)) / SLOWEST_CHARACTERS_PER_SECOND
        async with self._request("POST", "/v1/embeddings", headers, body, seconds=seconds) as reply:
            answering_model, vectors = await read_vectors(reply, len(texts))
        if answering_model != model:
            raise ServiceError("The gateway has changed its model. Try again.")
        if self._dimensions.setdefault(model, vectors.shape[1]) != vectors.shape[1]:
            raise ServiceError(
                "The gateway sent vectors of the wrong dimension. Ask its operator to check the "
                "model."
            )
        return vectors

    @asynccontextmanager
    async def _request(
        self,
        method: str,
        path: str,
        headers: Mapping[str, str],
        body: bytes | None = None,
        *,
        seconds: float,
    ) -> AsyncIterator[Response]:
        request = self._http.request(
            method, self.url + path, headers={**headers, **self._authorization}, body=body
        )
        try:
            async with asyncio.timeout(seconds), request as response:
                if response.status != 200:
                    unknown = f"The gateway failed with status {response.status}. Restart it."
                    raise ServiceError(_REFUSALS.get(response.status, unknown))
                yield response
        except (TimeoutError, UnreachableError):
            raise UnreachableError(
                f"The gateway at {self.url} did not answer. Check that it is running, and that "
                "it allows this page (--allow-origin)."
            ) from None


def _batches(texts: Sequence[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    characters = 0
    for text in map(embedded_part, texts):
        if len(batch) == BATCH_TEXTS or characters + len(text) > BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
        batch.append(text)
        characters += len(text)
    if batch:
        yield batch
