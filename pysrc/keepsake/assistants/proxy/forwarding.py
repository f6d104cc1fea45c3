"""Passing one request to the provider, and its answer back as it arrives."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import aclosing, suppress
from urllib.parse import unquote

import httpx
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from keepsake.assistants.proxy.bodies import ENCODINGS
from keepsake.assistants.proxy.refusals import refusal
from keepsake.assistants.proxy.replies import ReplyListener
from keepsake.errors import ServiceError, UnreachableError
from keepsake.model.records import ProviderAccess

RawHeaders = list[tuple[bytes, bytes]]

# RFC 9110, section 7.6.1.
_HOP_BY_HOP = frozenset(
    b"connection keep-alive proxy-connection proxy-authenticate proxy-authorization te trailer"
    b" transfer-encoding upgrade".split()
)
_NOT_FORWARDED = frozenset(b"host content-length expect accept-encoding".split())
_CREDENTIALS = frozenset({b"authorization", b"x-api-key"})
_REDIRECTS = (301, 302, 303, 307, 308)
_UNREACHABLE = (
    "Keepsake's proxy got no answer from the provider. Check that it is running, and the address "
    "that `keepsake connect --upstream` was given."
)
_REDIRECTED = (
    "The provider answered with a redirect, which Keepsake's proxy does not follow. Give its final "
    "address to `keepsake connect --upstream`."
)


def path_of(request: Request) -> str:
    """Below the provider's base address, still encoded. It cannot lead out of there."""
    path: str = request.scope["raw_path"].decode("latin-1")
    # Anthropic's clients add a /v1 of their own to the base address.
    path = path.removeprefix("/v1").removeprefix("/v1/").removeprefix("/").removesuffix("/")
    # Some servers decode twice, and some drop what follows a semicolon.
    plain = unquote(unquote(path))
    steps = {each.partition(";")[0].strip() for each in plain.split("/")}
    if steps & {"", ".", ".."} or "\\" in plain or "#" in path or not plain.isprintable():
        raise HTTPException(400, "Keepsake's proxy forwards only plain paths below /v1/.")
    return path


def provider_request(
    request: Request, provider: ProviderAccess, token: str, body: bytes, *, is_rewritten: bool
) -> httpx.Request:
    query = request.scope["query_string"].decode("latin-1")
    if token in unquote(query):
        raise HTTPException(400, "Send Keepsake's key in a header only, not in the address.")
    stale = {b"content-encoding", b"content-md5", b"content-digest"} if is_rewritten else set()
    headers = _without(request.headers.raw, _NOT_FORWARDED | stale)
    offered = request.headers.get("accept-encoding", "").lower().split(",")
    readable = [each.strip() for each in offered if each.partition(";")[0].strip() in ENCODINGS]
    headers.append((b"accept-encoding", ", ".join(readable or ["identity"]).encode("latin-1")))
    url = f"{provider.url}/{path_of(request)}" + (f"?{query}" if query else "")
    try:
        swapped = _with_key(headers, token.encode(), provider.key.encode())
        return httpx.Request(request.method, url, headers=swapped, content=body)
    except httpx.InvalidURL:
        raise HTTPException(400, "That address cannot be forwarded.") from None


class ForwardedResponse(Response):
    """A client that leaves ends the provider's request too, so that it stops generating."""

    def __init__(
        self,
        client: httpx.AsyncClient,
        request: httpx.Request,
        listen: Callable[[httpx.Headers], ReplyListener] | None = None,
    ) -> None:
        super().__init__()
        self._client = client
        self._request = request
        self._listen = listen

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        relaying = asyncio.create_task(self._relay(scope, receive, send))
        leaving = asyncio.create_task(_disconnection(receive))
        try:
            await asyncio.wait([relaying, leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            leaving.cancel()
            relaying.cancel()
            with suppress(asyncio.CancelledError):
                await relaying

    async def _relay(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            answer = await self._client.send(self._request, stream=True, follow_redirects=False)
        except httpx.RequestError:
            # The cause is dropped because it can quote a header, and so a key.
            await refusal(Request(scope), UnreachableError(_UNREACHABLE))(scope, receive, send)
            return
        async with aclosing(answer):
            if answer.status_code in _REDIRECTS:
                # A client would follow it, and take its token along.
                await refusal(Request(scope), ServiceError(_REDIRECTED))(scope, receive, send)
                return
            # An answer that is left unfinished breaks the client's connection as ours broke.
            with suppress(httpx.RequestError):
                await self._pass_on(answer, send)

    async def _pass_on(self, answer: httpx.Response, send: Send) -> None:
        # The server adds a date of its own.
        headers = _without(answer.headers.raw, frozenset({b"date"}))
        listener = self._listen(answer.headers) if self._listen and answer.is_success else None
        await send(
            {"type": "http.response.start", "status": answer.status_code, "headers": headers}
        )
        try:
            async for chunk in answer.aiter_raw():
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
                if listener:
                    listener.feed(chunk)
        finally:
            if listener:
                listener.end()
        await send({"type": "http.response.body"})


async def _disconnection(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


def _without(headers: Iterable[tuple[bytes, bytes]], names: frozenset[bytes]) -> RawHeaders:
    lowered = [(name.lower(), value) for name, value in headers]
    listed = b",".join(value for name, value in lowered if name == b"connection")
    dropped = names | _HOP_BY_HOP | {each.strip() for each in listed.lower().split(b",")}
    return [(name, value) for name, value in lowered if name not in dropped]


def _with_key(headers: RawHeaders, token: bytes, key: bytes) -> RawHeaders:
    """The provider's key goes wherever the client put our token, and no other credential goes."""
    return [
        (name, value.replace(token, key))
        for name, value in headers
        if (key if token in value else name not in _CREDENTIALS)
    ]
