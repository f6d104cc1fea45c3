"""Everything that one port serves, behind one Host check."""

from starlette.routing import BaseRoute, Mount, Route, Router
from starlette.types import ASGIApp

from keepsake.embedding.multilingual_pins import SITE_PATH
from keepsake.server.access import Access, HostCheck
from keepsake.server.gateway import gateway_app
from keepsake.server.model_files import ModelEndpoint
from keepsake.server.upstream import Upstream
from keepsake.sync.protocol import PREFIX


def create_app(
    access: Access,
    upstream: Upstream | None = None,
    *,
    site: ASGIApp | None = None,
    relay: ASGIApp | None = None,
) -> ASGIApp:
    """The gateway, with the relay and, at every other path, the static site if they are given."""
    gateway = gateway_app(access, upstream)
    routes: list[BaseRoute] = [
        Route("/health", gateway),
        Route("/v1/{rest:path}", gateway),
        Route(f"{PREFIX}/{{rest:path}}", relay or gateway),
        Route(f"/{SITE_PATH}/{{name}}", ModelEndpoint().serve if site else gateway),
        Mount("/", site or gateway),
    ]
    return HostCheck(Router(routes), access)
