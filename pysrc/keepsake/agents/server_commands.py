"""`keepsake serve` and `keepsake gateway`."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from starlette.types import ASGIApp

    from keepsake.server.upstream import Upstream

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8737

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
        help="API key that callers must send. Required beyond loopback.",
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
        help="Another page that may call the gateway.",
    ),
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


@dataclass(frozen=True)
class _ServerOptions:
    host: str
    port: int
    token: str
    allowed_hosts: tuple[str, ...]
    allowed_origins: tuple[str, ...]
    upstream_url: str
    upstream_model: str
    upstream_key: str
    upstream_no_store: bool


def _with_server_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_SERVER_OPTIONS):
        command = option(command)
    return command


@click.command()
@_with_server_options
@_option("--no-open", envvar="KEEPSAKE_NO_OPEN", is_flag=True, help="Do not open a browser.")
def serve(no_open: bool, **options: Any) -> None:
    """Serve the page and its embedding gateway."""
    from keepsake.server.site import site_app

    _run(_ServerOptions(**options), site=site_app(), open_browser=not no_open)


@click.command()
@_with_server_options
def gateway(**options: Any) -> None:
    """Serve the embedding gateway alone."""
    _run(_ServerOptions(**options), site=None, open_browser=False)


COMMANDS = (serve, gateway)


def _run(options: _ServerOptions, *, site: "ASGIApp | None", open_browser: bool) -> None:
    import asyncio
    import threading
    import webbrowser

    from keepsake.hosts.native.model import native_embedder
    from keepsake.server.access import Access
    from keepsake.server.app import create_app
    from keepsake.server.listening import listen, quiet_server, url_of

    access = Access.parse(
        bind=options.host,
        token=options.token,
        hosts=options.allowed_hosts,
        origins=options.allowed_origins,
    )
    upstream = _upstream(options)
    with listen(options.host, options.port) as listener, suppress(KeyboardInterrupt):
        if upstream is None:
            # A missing model should stop the start, not fail the first request.
            asyncio.run(native_embedder().embed(["ready"]))
        url = url_of(options.host, listener.getsockname()[1])
        click.echo(f"{'Keepsake' if site else 'The gateway'} is at {url}")
        click.echo(f"{_describe(upstream)} Press Ctrl+C to stop.")
        if open_browser:
            # A browser that runs in the terminal would block until it quits.
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        quiet_server(create_app(access, upstream, site=site)).run([listener])


def _upstream(options: _ServerOptions) -> "Upstream | None":
    from keepsake.providers.addresses import normalize_url
    from keepsake.providers.wire import clean_key
    from keepsake.server.upstream import Upstream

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


def _describe(upstream: "Upstream | None") -> str:
    if upstream is None:
        return "Text is embedded on this machine and not kept."
    levels = "Anonymous and Private" if upstream.no_store else "Only Anonymous"
    return f"{levels} text is forwarded to {upstream.url}."
