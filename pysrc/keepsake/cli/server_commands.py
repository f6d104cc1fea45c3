"""`keepsake serve`, `keepsake gateway` and `keepsake relay`."""

import asyncio
import threading
import webbrowser
from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass
from functools import partial
from socket import socket
from typing import Any, TypeAlias

import click
from starlette.types import ASGIApp

from keepsake.hosts.native.model import native_embedder
from keepsake.providers.addresses import normalize_url
from keepsake.providers.wire import clean_key
from keepsake.server.access import Access, HostCheck
from keepsake.server.app import create_app
from keepsake.server.listening import allow_many_connections, listen, quiet_server, url_of
from keepsake.server.relay.app import Relay
from keepsake.server.relay.limits import MEBIBYTE, Limits
from keepsake.server.relay.opening import open_relay
from keepsake.server.site import site_app
from keepsake.server.upstream import Upstream

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8737

_Command: TypeAlias = Callable[..., None]

_option = partial(click.option, show_envvar=True)
_SERVER_OPTIONS = (
    _option("--host", envvar="KEEPSAKE_HOST", default=DEFAULT_HOST, help="Address to listen on."),
    _option(
        "--port",
        envvar="KEEPSAKE_PORT",
        type=click.IntRange(0, 65535),
        default=DEFAULT_PORT,
        help="Port to listen on; 0 takes any free one.",
    ),
    _option(
        "--token",
        envvar="KEEPSAKE_GATEWAY_TOKEN",
        default="",
        help="What the gateway's callers, and new vaults on the relay, must send. "
        "Required beyond loopback.",
    ),
    _option(
        "--allow-host",
        "allowed_hosts",
        envvar="KEEPSAKE_ALLOW_HOST",
        metavar="NAME",
        multiple=True,
        help="Another name under which this server is reached.",
    ),
    _option(
        "--allow-origin",
        "allowed_origins",
        envvar="KEEPSAKE_ALLOW_ORIGIN",
        metavar="URL",
        multiple=True,
        help="Another page that may call this server.",
    ),
)
_GATEWAY_OPTIONS = (
    _option(
        "--upstream-url",
        envvar="KEEPSAKE_UPSTREAM_URL",
        metavar="URL",
        default="",
        help="Forward to this OpenAI-compatible server in place of running MiniLM.",
    ),
    _option(
        "--upstream-model",
        envvar="KEEPSAKE_UPSTREAM_MODEL",
        metavar="NAME",
        default="",
        help="The upstream's embedding model.",
    ),
    _option(
        "--upstream-key", envvar="KEEPSAKE_UPSTREAM_KEY", default="", help="The upstream's API key."
    ),
    _option(
        "--upstream-no-store",
        envvar="KEEPSAKE_UPSTREAM_NO_STORE",
        is_flag=True,
        help="Declare that the upstream keeps no text, so that it may receive Private text.",
    ),
)
_RELAY_OPTIONS = (
    _option(
        "--database",
        envvar="KEEPSAKE_RELAY_DATABASE",
        metavar="URL",
        default="",
        help="postgresql://HOST/NAME or sqlite:///PATH. Without it, a file in the data folder.",
    ),
    _option(
        "--quota",
        envvar="KEEPSAKE_RELAY_QUOTA",
        metavar="MIB",
        type=click.IntRange(min=1),
        default=Limits.vault_bytes // MEBIBYTE,
        help="What one vault may keep on the relay.",
    ),
    _option(
        "--max-storage",
        envvar="KEEPSAKE_RELAY_MAX_STORAGE",
        metavar="MIB",
        type=click.IntRange(min=1),
        default=Limits.total_bytes // MEBIBYTE,
        help="What all vaults together may keep on the relay.",
    ),
    _option(
        "--max-vaults",
        envvar="KEEPSAKE_RELAY_MAX_VAULTS",
        type=click.IntRange(min=0),
        default=Limits.vaults,
        help="How many vaults the relay takes.",
    ),
)


@dataclass(frozen=True)
class _ServerOptions:
    host: str
    port: int
    token: str
    allowed_hosts: tuple[str, ...]
    allowed_origins: tuple[str, ...]
    upstream_url: str = ""
    upstream_model: str = ""
    upstream_key: str = ""
    upstream_no_store: bool = False
    database: str = ""
    quota: int = 0
    max_storage: int = 0
    max_vaults: int = 0
    no_open: bool = True


def _with_options(*options: Callable[[_Command], _Command]) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


@click.command()
@_with_options(*_SERVER_OPTIONS, *_GATEWAY_OPTIONS, *_RELAY_OPTIONS)
@_option("--no-open", envvar="KEEPSAKE_NO_OPEN", is_flag=True, help="Do not open a browser.")
def serve(**options: Any) -> None:
    """Serve the page, its embedding gateway and its sync relay."""
    _run(_serve, _ServerOptions(**options))


@click.command()
@_with_options(*_SERVER_OPTIONS, *_GATEWAY_OPTIONS)
def gateway(**options: Any) -> None:
    """Serve the embedding gateway alone."""
    _run(_serve_gateway, _ServerOptions(**options))


@click.command()
@_with_options(*_SERVER_OPTIONS, *_RELAY_OPTIONS)
def relay(**options: Any) -> None:
    """Serve the sync relay alone. Any number can share one PostgreSQL database."""
    _run(_serve_relay, _ServerOptions(**options))


@dataclass(frozen=True)
class _Port:
    options: _ServerOptions
    access: Access
    listener: socket
    url: str

    async def serve(self, app: ASGIApp, on_stop: Callable[[], None] | None = None) -> None:
        await quiet_server(app, on_stop).serve([self.listener])


def _run(main: Callable[[_Port], Coroutine[None, None, None]], options: _ServerOptions) -> None:
    access = Access.parse(
        bind=options.host,
        token=options.token,
        hosts=options.allowed_hosts,
        origins=options.allowed_origins,
    )
    with listen(options.host, options.port) as listener, suppress(KeyboardInterrupt):
        url = url_of(options.host, listener.getsockname()[1])
        asyncio.run(main(_Port(options, access, listener, url)))


async def _serve(port: _Port) -> None:
    site, upstream = site_app(), await _ready_upstream(port.options)
    async with _open_relay(port) as opened:
        _announce("Keepsake", port, _describe(upstream))
        if not port.options.no_open:
            # A browser that runs in the terminal would block until it quits.
            threading.Thread(target=webbrowser.open, args=(port.url,), daemon=True).start()
        app = create_app(port.access, upstream, site=site, relay=opened.app())
        await port.serve(app, opened.release)


async def _serve_gateway(port: _Port) -> None:
    upstream = await _ready_upstream(port.options)
    _announce("The gateway", port, _describe(upstream))
    await port.serve(create_app(port.access, upstream))


async def _serve_relay(port: _Port) -> None:
    async with _open_relay(port) as opened:
        await opened.check()
        _announce("The relay", port, "It keeps sealed blobs and logs nothing.")
        await port.serve(HostCheck(opened.app(), port.access), opened.release)


def _open_relay(port: _Port) -> AbstractAsyncContextManager[Relay]:
    allow_many_connections()
    limits = Limits(
        vaults=port.options.max_vaults,
        vault_bytes=port.options.quota * MEBIBYTE,
        total_bytes=port.options.max_storage * MEBIBYTE,
    )
    return open_relay(port.options.database, port.access, limits)


def _announce(name: str, port: _Port, promise: str) -> None:
    click.echo(f"{name} is at {port.url}")
    click.echo(f"{promise} Press Ctrl+C to stop.")


async def _ready_upstream(options: _ServerOptions) -> Upstream | None:
    upstream = _upstream(options)
    if upstream is None:
        # A missing model should stop the start, not fail the first request.
        await native_embedder().embed(["ready"])
    return upstream


def _upstream(options: _ServerOptions) -> Upstream | None:
    if not (options.upstream_url or options.upstream_model):
        return None
    if not (options.upstream_url and options.upstream_model):
        raise click.UsageError("Give --upstream-url and --upstream-model together.")
    return Upstream(
        normalize_url(options.upstream_url),
        options.upstream_model,
        clean_key(options.upstream_key),
        options.upstream_no_store,
    )


def _describe(upstream: Upstream | None) -> str:
    if upstream is None:
        return "Text is embedded on this machine and not kept."
    levels = "Anonymous and Private" if upstream.no_store else "Only Anonymous"
    return f"{levels} text is forwarded to {upstream.url}."
