"""The site's headers, as configuration for each common web server."""

from keepsake.server.site import CACHE_FOREVER, CACHE_REVALIDATED, MEDIA_TYPES, SECURITY_HEADERS
from keepsake.server.site_files import ASSETS

CADDY_FILE = "keepsake.caddy"

_ASSET_PATTERN = f"/{ASSETS}/[a-z]+-[0-9a-f]+/"


def host_configs(path: str) -> dict[str, bytes]:
    """`path` is where the site lies on its host, with a slash at each end."""
    configs = {
        CADDY_FILE: _caddy(),
        "_headers": _headers_file(path),
        ".htaccess": _apache(),
        "keepsake.nginx.conf": _nginx(),
        # GitHub Pages would otherwise leave out some folders.
        ".nojekyll": [],
    }
    return {name: "".join(f"{line}\n" for line in text).encode() for name, text in configs.items()}


def _headers_file(path: str) -> list[str]:
    # These hosts join the values of all matching rules, and revalidate by default.
    return [
        "# For Netlify and Cloudflare Pages, which read it only at the top of what is published.",
        f"{path}*",
        *(f"  {name}: {value}" for name, value in SECURITY_HEADERS.items()),
        f"{path}{ASSETS}/*",
        f"  Cache-Control: {CACHE_FOREVER}",
    ]


def _apache() -> list[str]:
    is_asset = f"expr=%{{REQUEST_URI}} =~ m#{_ASSET_PATTERN}#"
    return [
        "# For Apache, with mod_headers and `AllowOverride FileInfo`.",
        *(f'Header always set {name} "{value}"' for name, value in SECURITY_HEADERS.items()),
        f'Header set Cache-Control "{CACHE_REVALIDATED}"',
        f'Header set Cache-Control "{CACHE_FOREVER}" "{is_asset}"',
        *(f'AddType "{media_type}" {suffix}' for suffix, media_type in MEDIA_TYPES.items()),
    ]


def _nginx() -> list[str]:
    # `add_header` in the inner block would drop the outer block's headers, and `expires` does not.
    return [
        "# For nginx: include it in the location that serves this folder.",
        *(f'add_header {name} "{value}" always;' for name, value in SECURITY_HEADERS.items()),
        "types {",
        *(f'    "{media_type}" {suffix[1:]};' for suffix, media_type in MEDIA_TYPES.items()),
        "}",
        "default_type application/octet-stream;",
        "gzip_static on;",
        "gzip_vary on;",
        "expires -1;",
        f"location ~ {_ASSET_PATTERN} {{",
        "    expires 1y;",
        "}",
    ]


def _caddy() -> list[str]:
    return [
        "# For Caddy: import it in the block whose root is this folder.",
        *(f'header {name} "{value}"' for name, value in SECURITY_HEADERS.items()),
        "@keepsake_asset {",
        f"\tpath_regexp {_ASSET_PATTERN}",
        "\tfile",
        "}",
        f"@keepsake_page not path_regexp {_ASSET_PATTERN}",
        f'header @keepsake_asset Cache-Control "{CACHE_FOREVER}"',
        f'header @keepsake_page Cache-Control "{CACHE_REVALIDATED}"',
        "file_server {",
        "\tprecompressed br gzip",
        "}",
    ]
