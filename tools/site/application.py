"""The folder that changes with every release: web/, its small libraries, and the Python package."""

import re
from pathlib import Path

from tools.paths import NODE_MODULES, PACKAGE, SITE, WEB
from tools.site.archives import tar_of
from tools.site.bytecode import KEEP_EVERYTHING, compiled
from tools.site.publish import Files
from tools.steps import BuildError, files_below

SERVED_SUFFIXES = {".css", ".js", ".png", ".svg", ".webmanifest"}
LIBRARIES = {
    "hash-wasm.js": "hash-wasm/dist/index.esm.min.js",
    "idiomorph.js": "idiomorph/dist/idiomorph.esm.js",
    "inter-latin.woff2": "@fontsource-variable/inter/files/inter-latin-wght-normal.woff2",
    "inter-latin-ext.woff2": "@fontsource-variable/inter/files/inter-latin-ext-wght-normal.woff2",
}
NATIVE_ONLY = ("__main__.py", "agents/", "hosts/native/", "server/")

ICON_USE = re.compile(r"""\b[iI]con\(\s*["']([a-z0-9-]+)["']""")
ICON_SHAPES = re.compile(r"<svg[^>]*>(.*)</svg>", re.DOTALL)
ICON_STYLE = (
    'viewBox="0 0 24 24" fill="none" stroke="currentColor"'
    ' stroke-linecap="round" stroke-linejoin="round"'
)


def application_files(runtime: str, embedder: str, sprite: str) -> Files:
    own = {
        path.relative_to(WEB).as_posix(): path.read_bytes()
        for path in files_below(WEB)
        if path.suffix in SERVED_SUFFIXES
    }
    vendor = {
        f"vendor/{name}": (NODE_MODULES / path).read_bytes() for name, path in LIBRARIES.items()
    }
    package = compiled(browser_package(), optimize=KEEP_EVERYTHING, runtime=SITE / runtime)
    generated = {
        "folders.js": _folders_module(runtime, embedder).encode(),
        "keepsake.tar": tar_of({f"app/{name}": content for name, content in package.items()}),
        "vendor/icons.svg": sprite.encode(),
    }
    return own | vendor | generated


def browser_package() -> Files:
    """The files of the Python package that run in a browser."""
    files = {path.relative_to(PACKAGE).as_posix(): path for path in files_below(PACKAGE)}
    return {
        f"keepsake/{name}": path.read_bytes()
        for name, path in files.items()
        if not name.startswith(NATIVE_ONLY)
    }


def icon_sprite(folder: Path) -> str:
    """The Lucide icons that the views name. Their stroke width is left to the style sheet."""
    views = (path.read_text(encoding="utf-8") for path in files_below(folder))
    names = sorted({name for view in views for name in ICON_USE.findall(view)})
    symbols = (f'<symbol id="{name}" {ICON_STYLE}>{_shapes(name)}</symbol>' for name in names)
    return f'<svg xmlns="http://www.w3.org/2000/svg">{"".join(symbols)}</svg>'


def _shapes(icon: str) -> str:
    path = NODE_MODULES / "lucide-static" / "icons" / f"{icon}.svg"
    drawing = ICON_SHAPES.search(path.read_text(encoding="utf-8")) if path.is_file() else None
    if drawing is None:
        raise BuildError(f'A view uses the icon "{icon}", which Lucide does not have.')
    return "".join(line.strip() for line in drawing[1].splitlines())


def _folders_module(runtime: str, embedder: str) -> str:
    return (
        'export const SITE = new URL("../../", import.meta.url);\n'
        f'export const RUNTIME = new URL("{runtime}/", SITE);\n'
        f'export const EMBEDDER = new URL("{embedder}/", SITE);\n'
    )
