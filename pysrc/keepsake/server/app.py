"""Everything that one port serves, behind one Host check."""

from starlette.routing import BaseRoute, Mount, Route, Router
from starlette.types import ASGIApp

from keepsake.server.access import Access, HostCheck
from keepsake.server.gateway import gateway_app
from keepsake.server.upstream import Upstream


def create_app(
    access: Access, upstream: Upstream | None = None, *, site: ASGIApp | None = None
) -> ASGIApp:
    """The gateway, with the static site at every other path if one is given."""
    gateway = gateway_app(access, upstream)
    routes: list[BaseRoute] = [
        Route("/health", gateway),
        Route("/v1/{rest:path}", gateway),
        Mount("/", site or gateway),
    ]
    return HostCheck(Router(routes), access)
