"""Who may call the server: which hosts, which pages and with which token."""

import secrets
from dataclasses import dataclass, field

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from keepsake.errors import InvalidInputError
from keepsake.providers.addresses import normalize_url
from keepsake.providers.wire import clean_key, is_loopback

MIN_TOKEN_CHARACTERS = 16

_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


@dataclass(frozen=True)
class Access:
    """The default admits this device, from the server's own page or from no page."""

    token: str = field(default="", repr=False)
    hosts: frozenset[str] = frozenset()
    """Names besides loopback under which the server is reached."""
    origins: frozenset[str] = frozenset()
    """Pages besides its own that may call it."""

    @classmethod
    def parse(
        cls, *, bind: str, token: str, hosts: tuple[str, ...], origins: tuple[str, ...]
    ) -> "Access":
        """Read what the operator typed, and refuse to face a network without a token."""
        token = clean_key(token)
        names = frozenset(_host_name(_origin(host).partition("://")[2]) for host in hosts)
        if not is_loopback(bind) and len(token) < MIN_TOKEN_CHARACTERS:
            raise InvalidInputError(
                f"Listening on {bind} lets other machines in, so it needs a token of at least "
                f"{MIN_TOKEN_CHARACTERS} characters. Set KEEPSAKE_GATEWAY_TOKEN."
            )
        return cls(token, names | {bind.lower()}, frozenset(map(_origin, origins)))

    def admits_host(self, headers: Headers) -> bool:
        """Whether the Host header is one of our names. This defeats DNS rebinding."""
        name = _host_name(headers.get("host", ""))
        return is_loopback(name) or name in self.hosts

    def admits_origin(self, headers: Headers) -> bool:
        origin = headers.get("origin")
        if origin is None or origin in self.origins:
            return True
        return origin.partition("://")[2] == headers.get("host")

    def admits_token(self, headers: Headers) -> bool:
        scheme, _, offered = headers.get("authorization", "").partition(" ")
        matches = secrets.compare_digest(offered.encode(), self.token.encode())
        return not self.token or (scheme.lower() == "bearer" and matches)


def _host_name(host_and_port: str) -> str:
    if host_and_port.startswith("["):
        return host_and_port[1:].partition("]")[0].lower()
    return host_and_port.partition(":")[0].lower()


def _origin(typed: str) -> str:
    """An address as a browser writes it in the Origin header."""
    try:
        scheme, _, host, *_ = normalize_url(typed).split("/")
    except InvalidInputError:
        raise InvalidInputError(
            f"“{typed}” is not a host or an origin. Name each one, as in https://example.org."
        ) from None
    return f"{scheme}//{host.removesuffix(_DEFAULT_PORTS[scheme.removesuffix(':')])}"


def refusal(status: int, message: str) -> JSONResponse:
    """An error in OpenAI's shape, which its clients show to their users."""
    kind = "server_error" if status >= 500 else "invalid_request_error"
    error = {"message": message, "type": kind, "param": None, "code": None}
    return JSONResponse({"error": error}, status, {"Cache-Control": "no-store"})


class HostCheck:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or self._access.admits_host(Headers(scope=scope)):
            await self._app(scope, receive, send)
        else:
            message = "This server does not answer to that name. Start it with --allow-host NAME."
            await refusal(400, message)(scope, receive, send)


class OriginCheck:
    """CORS only hides an answer from a foreign page. This keeps the request from running."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or self._access.admits_origin(Headers(scope=scope)):
            await self._app(scope, receive, send)
        else:
            message = "That page may not call this server. Start it with --allow-origin URL."
            await refusal(403, message)(scope, receive, send)
