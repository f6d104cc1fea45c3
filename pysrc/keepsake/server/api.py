"""What the gateway and the relay have in common: origins, refusals and bounded bodies."""

import asyncio
from collections.abc import Sequence
from io import BytesIO
from typing import IO

from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from keepsake.errors import ServiceError
from keepsake.server.access import Access, OriginCheck, refusal


def api_app(routes: Sequence[Route], access: Access, unrouted: str) -> ASGIApp:
    """`server.app` puts the Host check around this. `unrouted` answers any other path."""

    async def explain(_: Request, error: Exception) -> Response:
        if not isinstance(error, HTTPException):
            return refusal(503, "This server's storage is not working. Try again later.")
        message = unrouted if error.status_code in (404, 405) else error.detail
        response = refusal(error.status_code, message)
        response.headers.update(error.headers or {})
        return response

    cors = Middleware(
        CORSMiddleware,
        allow_origins=access.origins,
        allow_methods=("GET", "POST"),
        allow_headers=("*",),
        allow_private_network=True,
    )
    app = Starlette(
        routes=routes,
        middleware=[Middleware(OriginCheck, access), cors],
        exception_handlers={HTTPException: explain, ServiceError: explain},
    )
    app.router.redirect_slashes = False
    return _NoStore(app)


async def read_body(request: Request, limit: int, seconds: float) -> bytes:
    body = BytesIO()
    await copy_body(request, body, limit, seconds)
    return body.getvalue()


async def copy_body(request: Request, body: IO[bytes], limit: int, seconds: float) -> None:
    """Copy a bounded body. OpenAI's clients cannot show the answer of Starlette's own limit."""
    try:
        async with asyncio.timeout(seconds):
            async for chunk in request.stream():
                body.write(chunk)
                if body.tell() > limit:
                    raise HTTPException(413, f"Send at most {limit:,} bytes in a request.")
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "The request did not arrive whole. Send it again.") from None


class _NoStore:
    """Wraps the whole application, so that it also marks the answer to a crash."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Cache-Control"] = "no-store"
            await send(message)

        await self._app(scope, receive, send_marked)
