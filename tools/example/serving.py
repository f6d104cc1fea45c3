"""The example's own server. PyScript needs `eval`, so it must never share the vault's origin."""

from pathlib import Path

from starlette.types import ASGIApp

from keepsake.server.access import Access, HostCheck
from keepsake.server.site import site_app

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; "
    "script-src 'self' 'unsafe-eval' blob:; worker-src 'self' blob:; frame-ancestors 'none'",
    # With these two, PyScript's worker can reach the page's elements.
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Embedder-Policy": "require-corp",
    "X-Content-Type-Options": "nosniff",
}


def example_app(folder: Path) -> ASGIApp:
    return HostCheck(site_app(folder, HEADERS), Access())
