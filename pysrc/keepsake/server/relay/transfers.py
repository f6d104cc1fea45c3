"""Large requests and answers, buffered so that a slow vault delays no other.

A body waits in a temporary file while it crosses the network. What all vaults share, which is
memory and the database's connections, is taken only for the work in between.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from http import HTTPStatus
from io import SEEK_END
from tempfile import SpooledTemporaryFile
from typing import IO

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from keepsake.server.api import copy_body
from keepsake.sync import protocol

TRANSFER_SECONDS = 300
_BYTES_IN_MEMORY = 64 * 1024


def busy() -> HTTPException:
    return HTTPException(HTTPStatus.TOO_MANY_REQUESTS, "Slow down.", {"Retry-After": "1"})


class VaultQueues:
    """Lets each vault run a few requests at once. Some more wait, and the rest are refused."""

    def __init__(self, running: int, waiting: int) -> None:
        self._running = running
        self._most = running + waiting
        self._semaphores: dict[str, asyncio.Semaphore] = {}
        self._counts: Counter[str] = Counter()

    @asynccontextmanager
    async def turn(self, vault: str) -> AsyncIterator[None]:
        if self._counts[vault] >= self._most:
            raise busy()
        self._counts[vault] += 1
        try:
            async with self._semaphores.setdefault(vault, asyncio.Semaphore(self._running)):
                yield
        finally:
            self._counts[vault] -= 1
            if not self._counts[vault]:
                del self._counts[vault], self._semaphores[vault]


def spool() -> IO[bytes]:
    return SpooledTemporaryFile(_BYTES_IN_MEMORY)


@asynccontextmanager
async def uploaded(request: Request, limit: int) -> AsyncIterator[IO[bytes]]:
    with spool() as file:
        await copy_body(request, file, limit, TRANSFER_SECONDS)
        file.seek(0)
        yield file


class Download(Response):
    """Sends the file that `prepared` gives, and stays inside that context until it has gone."""

    def __init__(self, prepared: AbstractAsyncContextManager[IO[bytes]]) -> None:
        super().__init__(media_type=protocol.MEDIA_TYPE)
        self._prepared = prepared

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._prepared as file:
            self.headers["Content-Length"] = str(file.seek(0, SEEK_END))
            file.seek(0)
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            with suppress(TimeoutError):
                async with asyncio.timeout(TRANSFER_SECONDS):
                    while chunk := file.read(_BYTES_IN_MEMORY):
                        await send({"type": "http.response.body", "body": chunk, "more_body": True})
                        # Lets the server notice a caller that has hung up.
                        await asyncio.sleep(0)
                    await send({"type": "http.response.body"})
