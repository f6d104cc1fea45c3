"""The service's routes, behind the checks that every request passes."""

from collections.abc import Sequence

from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from keepsake import errors
from keepsake.assistants.hooks.routes import hook_routes
from keepsake.assistants.proxy.routes import proxy_routes
from keepsake.assistants.service.access import LocalService, status_of
from keepsake.assistants.service.control import control_routes
from keepsake.assistants.service.log import log_failure
from keepsake.assistants.service.mcp_routes import mcp_routes
from keepsake.server.access import Access

# Room for a prompt with images. Anthropic takes 32 MB in a request, and OpenAI 50 MB.
MAX_REQUEST_BYTES = 64 << 20

# Containers reach this machine's loopback under these names, which no web site can have.
_ACCESS = Access(hosts=frozenset({"host.docker.internal", "host.containers.internal"}))


def create_app(service: LocalService, more: Sequence[BaseRoute] = ()) -> ASGIApp:
    """A route raises a `KeepsakeError` to refuse. `more` are those of the command line."""
    routes = [
        *control_routes(service),
        *hook_routes(service),
        *mcp_routes(service),
        *proxy_routes(service),
        *more,
    ]
    handlers = {errors.KeepsakeError: _explain, HTTPException: _explain, Exception: _explain}
    app = Starlette(routes=routes, exception_handlers=handlers)
    app.router.redirect_slashes = False
    return _Guard(app, service)


def _refusal(status: int, message: str, code: str | None = None) -> Response:
    """An error that both OpenAI's and Anthropic's clients can show."""
    kind = "api_error" if status >= 500 else "invalid_request_error"
    error = {"message": message, "type": kind, "param": None, "code": code}
    return JSONResponse({"type": "error", "error": error}, status)


async def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _refusal(error.status_code, error.detail)
    if not isinstance(error, errors.KeepsakeError):
        return _refusal(500, "Keepsake's service failed. Run `keepsake doctor`.")
    status, kind = status_of(error)
    return _refusal(status, str(error), kind.__name__)


class _Guard:
    def __init__(self, app: ASGIApp, service: LocalService) -> None:
        self._app = app
        self._service = service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def receive_bounded() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_REQUEST_BYTES:
                raise HTTPException(413, f"Send at most {MAX_REQUEST_BYTES:,} bytes in a request.")
            return message

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).setdefault("Cache-Control", "no-store")
            await send(message)

        app = _refused(Headers(scope=scope)) or self._app
        self._service.open_requests += 1
        try:
            await app(scope, receive_bounded, send_marked)
        except ClientDisconnect:
            pass
        except Exception as error:  # noqa: BLE001
            # The server would log its message, which can quote the request.
            log_failure(error)
        finally:
            self._service.open_requests -= 1


def _refused(headers: Headers) -> Response | None:
    if not _ACCESS.admits_host(headers):
        return _refusal(400, "Keepsake's service answers only at 127.0.0.1 or localhost.")
    # The service has no page of its own, so any Origin is a foreign one.
    if "origin" in headers:
        return _refusal(403, "No web page may call Keepsake's service.")
    return None
