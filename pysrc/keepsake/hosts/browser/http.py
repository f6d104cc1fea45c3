"""HTTP, on `fetch`."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from keepsake.errors import UnreachableError
from keepsake.hosts.browser.bridge import JsReply, bridge, copy_to_js, js_errors_as

# A browser does not tell a server that is down from one that refuses this page's origin.
_NO_ANSWER = (
    "The server did not answer. Check its address, that it is running, "
    "and that it allows requests from this page (CORS). A hosted page may also need the "
    "browser's leave to reach your own network, and an HTTPS page may not reach an HTTP server."
)
_REDIRECTED = "The server redirects to another address, and Keepsake follows none. Use that one."
_CUT_SHORT = "The connection broke during the answer. Try again."


class BrowserResponse:
    def __init__(self, reply: JsReply) -> None:
        self._reply = reply

    @property
    def status(self) -> int:
        return self._reply.status

    def header(self, name: str) -> str | None:
        return self._reply.header(name)

    async def chunks(self) -> AsyncIterator[bytes]:
        with js_errors_as(UnreachableError, _CUT_SHORT):
            while (chunk := await self._reply.read()) is not None:
                yield chunk.to_bytes()


class BrowserHttp:
    @asynccontextmanager
    async def request(
        self, method: str, url: str, *, headers: Mapping[str, str], body: bytes | None = None
    ) -> AsyncIterator[BrowserResponse]:
        content = None if body is None else copy_to_js(body)
        request = bridge.startRequest(method, url, copy_to_js(list(headers.items())), content)
        try:
            with js_errors_as(UnreachableError, _NO_ANSWER):
                reply = await request.reply
            if reply.redirected:
                raise UnreachableError(_REDIRECTED)
            yield BrowserResponse(reply)
        finally:
            request.abort()
