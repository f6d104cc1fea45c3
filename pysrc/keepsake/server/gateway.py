"""The embedding gateway: OpenAI's embeddings API, with nothing kept.

Text lives only in the memory of one request. Nothing here logs, caches or writes, and no answer
repeats what was sent.
"""

import asyncio
import math
from collections.abc import Sequence

import msgspec
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from keepsake.embedding.protocol import LEVEL_HEADER, EmbeddingList, Health, Usage, write_vectors
from keepsake.errors import InvalidInputError, ServiceError
from keepsake.hosts.native.model import native_embedder
from keepsake.memory.levels import Level
from keepsake.memory.privacy import gateway_may_embed
from keepsake.ports import Embedder, Vectors
from keepsake.server.access import Access, OriginCheck, refusal
from keepsake.server.embedding_request import read_embedding_request
from keepsake.server.upstream import Upstream

MAX_REQUESTS_AT_ONCE = 64
"""Bounds memory. Past it, a caller is better served by embedding on its own device."""

_CHARACTERS_PER_TOKEN = 4


class Gateway:
    def __init__(self, access: Access, upstream: Upstream | None) -> None:
        self._access = access
        self._embedder: Embedder = upstream or native_embedder()
        self._health = Health(
            model=self._embedder.model,
            forwards=upstream is not None,
            no_store=upstream is None or upstream.no_store,
        )
        self._slots = asyncio.Semaphore(MAX_REQUESTS_AT_ONCE)

    async def health(self, _: Request) -> Response:
        return _json(self._health)

    async def models(self, request: Request) -> Response:
        self._require_token(request)
        model = {"id": self._health.model, "object": "model", "created": 0, "owned_by": "keepsake"}
        return _json({"object": "list", "data": [model]})

    async def embeddings(self, request: Request) -> Response:
        self._require_token(request)
        self._require_level(request)
        if self._slots.locked():
            raise HTTPException(429, "The gateway is busy. Try again soon.", {"Retry-After": "1"})
        async with self._slots:
            asked = await read_embedding_request(request)
            vectors = await self._embed(asked.texts)
        if asked.dimensions not in (None, vectors.shape[1]):
            raise HTTPException(400, f'Leave "dimensions" out: this model has {vectors.shape[1]}.')
        data = write_vectors(vectors, as_base64=asked.encoding_format == "base64")
        return _json(EmbeddingList(data=data, model=self._health.model, usage=_usage(asked.texts)))

    async def _embed(self, texts: Sequence[str]) -> Vectors:
        try:
            return await self._embedder.embed(texts)
        except ServiceError as error:
            raise HTTPException(502 if self._health.forwards else 503, str(error)) from None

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


class NoStore:
    """Wraps the whole application, so that it also marks the answer to a crash."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Cache-Control"] = "no-store"
            await send(message)

        await self._app(scope, receive, send_marked)


def gateway_app(access: Access, upstream: Upstream | None = None) -> ASGIApp:
    """The gateway's routes. `server.app` puts the Host check around them."""
    gateway = Gateway(access, upstream)
    cors = Middleware(
        CORSMiddleware,
        allow_origins=access.origins,
        allow_methods=("GET", "POST"),
        allow_headers=("*",),
        allow_private_network=True,
    )
    app = Starlette(
        routes=[
            Route("/health", gateway.health),
            Route("/v1/models", gateway.models),
            Route("/v1/embeddings", gateway.embeddings, methods=["POST"]),
        ],
        middleware=[Middleware(OriginCheck, access), cors],
        exception_handlers={HTTPException: _explain},
    )
    app.router.redirect_slashes = False
    return NoStore(app)


async def _explain(_: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    unrouted = "The gateway serves only POST /v1/embeddings, GET /v1/models and GET /health."
    message = unrouted if error.status_code in (404, 405) else error.detail
    response = refusal(error.status_code, message)
    response.headers.update(error.headers or {})
    return response


def _usage(texts: Sequence[str]) -> Usage:
    """An estimate. OpenAI's clients require the field, and nothing is billed."""
    tokens = math.ceil(sum(map(len, texts)) / _CHARACTERS_PER_TOKEN)
    return Usage(prompt_tokens=tokens, total_tokens=tokens)


def _json(content: object) -> Response:
    return Response(msgspec.json.encode(content), media_type="application/json")
