"""The real gateway with the real model, and a record of what reached it.

with RecordingGateway(site=True) as gateway:
    gateway.down()  # the site stays up
    gateway.up()
    gateway.use_upstream("other-model", dimensions=256, no_store=False)
    gateway.use_minilm()
    assert "marker" not in " ".join(gateway.texts)
"""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from zlib import crc32

import numpy as np
from starlette.requests import Request
from starlette.responses import Response

from keepsake.embedding.minilm import DIMENSIONS
from keepsake.embedding.protocol import LEVEL_HEADER
from keepsake.hosts.native.model import native_embedder
from keepsake.server.access import Access
from keepsake.server.app import create_app
from keepsake.server.upstream import Upstream
from tests.support.chat_server import ChatServer, Reply
from tests.support.servers import serving


@dataclass(frozen=True)
class Received:
    texts: list[str]
    level: str | None


class RecordingGateway:
    """`requests` and `texts` hold all that arrived, even if it was refused or came while down.

    `site` is True for the built site, or an ASGI application.
    """

    def __init__(self, *, site=None, token="", origins=()):
        self.requests = []
        self._access = Access(token=token, origins=frozenset(origins))
        self._site = _built_site() if site is True else site or None
        self._failure = None
        self._delay = 0
        self._upstream = ChatServer()
        self.use_minilm()

    def __enter__(self):
        _load_model()
        with ExitStack() as stack:
            stack.enter_context(self._upstream)
            self.url = stack.enter_context(serving(self))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._delay = 0
        self._stack.close()

    @property
    def texts(self):
        return [text for request in self.requests for text in request.texts]

    @property
    def forwarded_texts(self):
        return [text for request in self._upstream.requests for text in request.body["input"]]

    def down(self, status=503):
        """Fail the gateway's routes, as a proxy in front of a stopped gateway does."""
        self._failure = status

    def slow(self, seconds):
        """Hold each request to the gateway this long, or until `up`."""
        self._delay = seconds

    def up(self):
        self._failure = None
        self._delay = 0

    def use_minilm(self):
        self._app = create_app(self._access, site=self._site)

    def use_upstream(self, model, *, dimensions=DIMENSIONS, no_store=True):
        """Forward to a model that finds what MiniLM finds, in a space of its own."""
        self._upstream.script = lambda request: _projected(request.body["input"], model, dimensions)
        upstream = Upstream(self._upstream.url, model, no_store=no_store)
        self._app = create_app(self._access, upstream, site=self._site)

    async def __call__(self, scope, receive, send):
        if scope["path"] != "/health" and not scope["path"].startswith("/v1/"):
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        body = await request.body()
        if body:
            self.requests.append(Received(_inputs(body), request.headers.get(LEVEL_HEADER)))
        await self._hold()

        async def replay():
            return {"type": "http.request", "body": body}

        app = Response(status_code=self._failure) if self._failure else self._app
        return await app(scope, replay, send)

    async def _hold(self):
        clock = asyncio.get_running_loop().time
        start = clock()
        while clock() - start < self._delay:  # noqa: ASYNC110 (another thread ends the wait)
            await asyncio.sleep(0.02)


def _load_model():
    """Ahead of the first request's deadline, and in a thread, as the test may be in a loop."""
    with ThreadPoolExecutor() as pool:
        pool.submit(asyncio.run, native_embedder().embed(["ready"])).result()


def _built_site():
    from keepsake.server.site import site_app

    return site_app()


def _inputs(body):
    texts = json.loads(body)["input"]
    return [texts] if isinstance(texts, str) else texts


def _projected(texts, model, dimensions):
    """MiniLM's vectors under a random projection, which roughly keeps their angles."""
    projection = np.random.default_rng(crc32(model.encode())).normal(size=(DIMENSIONS, dimensions))
    vectors = asyncio.run(native_embedder().embed(texts)) @ projection
    data = [{"index": index, "embedding": row} for index, row in enumerate(vectors.tolist())]
    return Reply(json={"model": model, "data": data})
