"""Taking a port and serving an application on it."""

import errno
import socket
import sys
from collections.abc import Callable
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp

from keepsake.errors import ServiceError

SHUTDOWN_SECONDS = 2
_WANTED_OPEN_FILES = 65_536


def listen(host: str, port: int) -> socket.socket:
    """Take exactly this port. Connections queue from now on, until a server takes the socket."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise ServiceError(
                f"Port {port} is in use. If Keepsake is already running, open {url_of(host, port)}."
                " If not, stop the other program or choose a port with --port. A browser keeps a "
                "separate vault for each port."
            ) from None
        raise ServiceError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Check --host and --port."
        ) from None
    # Connections inherit this. Without it, each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def allow_many_connections() -> None:
    """Each waiting device holds a socket, and a process often starts with room for 1,024."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _WANTED_OPEN_FILES if hard == resource.RLIM_INFINITY else hard
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def url_of(host: str, port: int) -> str:
    """The address at which this device reaches the server."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, on_stop: Callable[[], None] | None) -> None:
        super().__init__(config)
        self._on_stop = on_stop

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        if self._on_stop:
            self._on_stop()
        await super().shutdown(sockets)


def quiet_server(app: ASGIApp, on_stop: Callable[[], None] | None = None) -> uvicorn.Server:
    """A server with no access log: a path or a query could hold text.

    `on_stop` can end long requests before the server waits for them.
    """
    config = uvicorn.Config(
        app,
        access_log=False,
        log_config=None,
        log_level="warning",
        server_header=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    return _Server(config, on_stop)
