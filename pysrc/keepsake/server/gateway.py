"""The embedding gateway: OpenAI's embeddings API, with nothing kept.

Text lives only in the memory of one request. Nothing here logs, caches or writes, and no answer
repeats what was sent.
"""

import asyncio
import math
from collections.abc import Sequence

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from keepsake.embedding.minilm import MULTILINGUAL_MODEL
from keepsake.embedding.protocol import LEVEL_HEADER, EmbeddingList, Health, Usage, write_vectors
from keepsake.errors import InvalidInputError, ServiceError
from keepsake.hosts.native.model import native_embedder
from keepsake.hosts.native.multilingual import native_multilingual
from keepsake.model.levels import Level
from keepsake.model.privacy import gateway_may_embed
from keepsake.ports import Embedder, Vectors
from keepsake.server.access import Access
from keepsake.server.api import api_app
from keepsake.server.embedding_request import read_embedding_request
from keepsake.server.upstream import Upstream

MAX_REQUESTS_AT_ONCE = 64
"""Bounds memory. Past it, a caller is better served by embedding on its own device."""

_CHARACTERS_PER_TOKEN = 4
_MULTILINGUAL_NAMES = (MULTILINGUAL_MODEL, MULTILINGUAL_MODEL.removesuffix("-q8"))


class Gateway:
    def __init__(self, access: Access, upstream: Upstream | None) -> None:
        self._access = access
        self._embedder: Embedder = upstream or native_embedder()
        self._health = Health(
            model=self._embedder.model,
            forwards=upstream is not None,
            no_store=upstream is None or upstream.no_store,
            other_models={} if upstream else {MULTILINGUAL_MODEL: False},
        )
        self._slots = asyncio.Semaphore(MAX_REQUESTS_AT_ONCE)
        self._one_download_at_a_time = asyncio.Lock()

    async def health(self, request: Request) -> Response:
        token_needed = not self._access.admits_token(request.headers)
        return _json(msgspec.structs.replace(self._health, token_needed=token_needed))

    async def models(self, request: Request) -> Response:
        self._require_token(request)
        models = [
            {"id": name, "object": "model", "created": 0, "owned_by": "keepsake"}
            for name in (self._health.model, *self._health.other_models)
        ]
        return _json({"object": "list", "data": models})

    async def embeddings(self, request: Request) -> Response:
        self._require_token(request)
        self._require_level(request)
        if self._slots.locked():
            raise HTTPException(429, "The gateway is busy. Try again soon.", {"Retry-After": "1"})
        async with self._slots:
            asked = await read_embedding_request(request)
            model, vectors = await self._embed(asked.texts, asked.model)
        if asked.dimensions not in (None, vectors.shape[1]):
            raise HTTPException(400, f'Leave "dimensions" out: this model has {vectors.shape[1]}.')
        data = write_vectors(vectors, as_base64=asked.encoding_format == "base64")
        return _json(EmbeddingList(data=data, model=model, usage=_usage(asked.texts)))

    async def _embed(self, texts: Sequence[str], model: object) -> tuple[str, Vectors]:
        """A name that the gateway does not know gets the default model."""
        try:
            if self._health.other_models and str(model).rpartition("/")[2] in _MULTILINGUAL_NAMES:
                return MULTILINGUAL_MODEL, await self._embed_multilingual(texts)
            return self._embedder.model, await self._embedder.embed(texts)
        except ServiceError as error:
            raise HTTPException(502 if self._health.forwards else 503, str(error)) from None

    async def _embed_multilingual(self, texts: Sequence[str]) -> Vectors:
        embedder = native_multilingual()
        async with self._one_download_at_a_time:
            if not await embedder.is_stored():
                await embedder.download(lambda progress: None)
        vectors = await embedder.embed(texts)
        self._health.other_models[MULTILINGUAL_MODEL] = True
        return vectors

    def _require_token(self, request: Request) -> None:
        if not self._access.admits_token(request.headers):
            raise HTTPException(
                401, "Send the gateway's token as the API key.", {"WWW-Authenticate": "Bearer"}
            )

    def _require_level(self, request: Request) -> None:
        """Refuse before the body is read. Other programs state no level, and claim no privacy."""
        try:
            level = Level.parse(request.headers.get(LEVEL_HEADER, Level.ANONYMOUS))
        except InvalidInputError as error:
            raise HTTPException(400, f"{LEVEL_HEADER} is not a level. {error}") from None
        if not gateway_may_embed(level, self._health.retention):
            raise HTTPException(
                403, f"This gateway may not receive {level.label} text. Embed it on your device."
            )


def gateway_app(access: Access, upstream: Upstream | None = None) -> ASGIApp:
    gateway = Gateway(access, upstream)
    routes = [
        Route("/health", gateway.health),
        Route("/v1/models", gateway.models),
        Route("/v1/embeddings", gateway.embeddings, methods=["POST"]),
    ]
    unrouted = "The gateway serves only POST /v1/embeddings, GET /v1/models and GET /health."
    return api_app(routes, access, unrouted)


def _usage(texts: Sequence[str]) -> Usage:
    """An estimate. OpenAI's clients require the field, and nothing is billed."""
    tokens = math.ceil(sum(map(len, texts)) / _CHARACTERS_PER_TOKEN)
    return Usage(prompt_tokens=tokens, total_tokens=tokens)


def _json(content: object) -> Response:
    return Response(msgspec.json.encode(content), media_type="application/json")
