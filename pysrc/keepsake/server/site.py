"""Serves the built page, with the headers that its security rests on."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Scope

from keepsake.server.site_files import ASSETS, COPY_SUFFIXES, PAGE, SITE_FOLDER, require_built

PAGE_POLICY = "; ".join(
    [
        "default-src 'none'",
        "script-src 'self' 'wasm-unsafe-eval'",
        "worker-src 'self'",
        "style-src 'self'",
        "font-src 'self'",
        "img-src 'self'",
        "manifest-src 'self'",
        # The user chooses the chat provider, the gateway and the relay after the page has loaded.
        "connect-src 'self' http: https:",
        "base-uri 'none'",
        "form-action 'none'",
    ]
)
"""All of the policy that a <meta> tag can state."""

# Every response carries these, because a worker takes its policy from its own script's response.
SECURITY_HEADERS = {
    "Content-Security-Policy": f"{PAGE_POLICY}; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
CACHE_FOREVER = "public, max-age=31536000, immutable"
CACHE_REVALIDATED = "no-cache"

# Stated here because the system's own table can be wrong, and `nosniff` makes that fatal.
MEDIA_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".mjs": "text/javascript; charset=utf-8",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".txt": "text/plain; charset=utf-8",
    ".wasm": "application/wasm",
    ".webmanifest": "application/manifest+json",
    ".woff2": "font/woff2",
}


def site_app(folder: Path = SITE_FOLDER, headers: Mapping[str, str] = SECURITY_HEADERS) -> ASGIApp:
    """Return an application that serves the site in `folder`, wherever it is mounted."""
    require_built(folder)
    return _SiteFiles(folder, headers)


class _SiteFiles(StaticFiles):
    def __init__(self, folder: Path, headers: Mapping[str, str]) -> None:
        super().__init__(directory=folder)
        self._headers = headers

    async def get_response(self, path: str, scope: Scope) -> Response:
        file = Path(PAGE if path == "." else path)
        try:
            response = await self._smallest_copy(file, scope)
        except HTTPException as refusal:
            response = PlainTextResponse(refusal.detail, refusal.status_code, refusal.headers)
        else:
            _describe(file, response.headers)
        response.headers.update(self._headers)
        return response

    async def _smallest_copy(self, file: Path, scope: Scope) -> Response:
        accepted = Headers(scope=scope).get("Accept-Encoding", "").replace(" ", "").split(",")
        for coding in filter(accepted.__contains__, COPY_SUFFIXES):
            # The build compresses only the files that gain by it.
            with suppress(HTTPException):
                response = await super().get_response(f"{file}{COPY_SUFFIXES[coding]}", scope)
                response.headers["Content-Encoding"] = coding
                return response
        return await super().get_response(str(file), scope)


def _describe(file: Path, headers: MutableHeaders) -> None:
    headers["Content-Type"] = MEDIA_TYPES.get(file.suffix, "application/octet-stream")
    headers["Cache-Control"] = CACHE_FOREVER if file.parts[0] == ASSETS else CACHE_REVALIDATED
    headers["Vary"] = "Accept-Encoding"
