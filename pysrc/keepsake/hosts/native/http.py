"""HTTP on CPython. httpx is imported on first use, as most commands make no request."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from keepsake.errors import UnreachableError
from keepsake.providers.wire import is_loopback

if TYPE_CHECKING:
    import ssl

    import httpx

CONNECT_SECONDS = 10


class NativeResponse:
    def __init__(self, response: "httpx.Response") -> None:
        self._response = response

    @property
    def status(self) -> int:
        return self._response.status_code

    def header(self, name: str) -> str | None:
        value: str | None = self._response.headers.get(name)
        return value

    async def chunks(self) -> AsyncIterator[bytes]:
        import httpx

        try:
            async for chunk in self._response.aiter_bytes():
                yield chunk
        except httpx.RequestError:
            raise UnreachableError("The connection broke during the answer. Try again.") from None


class NativeHttp:
    """Each request has its own connection, so there is nothing to close and no cookie is kept."""

    @asynccontextmanager
    async def request(
        self, method: str, url: str, *, headers: Mapping[str, str], body: bytes | None = None
    ) -> AsyncIterator[NativeResponse]:
        import httpx

        client = client_for(url)
        try:
            async with client, client.stream(method, url, headers=headers, content=body) as answer:
                yield NativeResponse(answer)
        except (httpx.RequestError, httpx.InvalidURL):
            # The cause is dropped because it can quote a header, and so a key.
            raise UnreachableError(
                "The server did not answer. Check its address, and that it is running."
            ) from None


def client_for(url: str) -> "httpx.AsyncClient":
    import httpx

    try:
        address = urlsplit(url)
        _ = address.port  # Reading it checks its range, which httpx does not.
        return httpx.AsyncClient(
            verify=_trusted_certificates(),
            timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
            # What is meant for this device must not travel to the environment's proxy.
            trust_env=not is_loopback(address.hostname or ""),
        )
    except (ValueError, ImportError):
        raise UnreachableError(
            "The address, or the proxy that the environment names, cannot be used. Check both; "
            "a SOCKS proxy needs the socksio package."
        ) from None


@cache
def _trusted_certificates() -> "ssl.SSLContext":
    import httpx

    return httpx.create_ssl_context()
