"""The contents of web/, with its small libraries, its fonts and its icons."""

import re
from collections.abc import Mapping
from pathlib import Path

from keepsake.server.site_files import Files
from tools.paths import NODE_MODULES, WEB, WEB_ROOT
from tools.site.notices import notices
from tools.steps import BuildError, files_below, run

SERVED_SUFFIXES = {".css", ".js", ".svg"}
LIBRARIES = {
    "hash-wasm.js": "hash-wasm/dist/index.esm.min.js",
    "idiomorph.js": "idiomorph/dist/idiomorph.esm.js",
    "inter-latin.woff2": "@fontsource-variable/inter/files/inter-latin-wght-normal.woff2",
    "inter-latin-ext.woff2": "@fontsource-variable/inter/files/inter-latin-ext-wght-normal.woff2",
}
# A worker has no import map, so a library that imports others is bundled with them.
BUNDLES = {
    "age.js": 'export { Decrypter, Encrypter } from "age-encryption";'
    'export { chacha20poly1305 } from "@noble/ciphers/chacha.js";'
}
ESBUILD: list[str | Path] = [
    NODE_MODULES / ".bin" / "esbuild",
    "--bundle",
    "--format=esm",
    "--minify",
]

ICON_USE = re.compile(r"""\b[iI]con\(\s*["']([a-z0-9-]+)["']""")
ICON_SHAPES = re.compile(r"<svg[^>]*>(.*)</svg>", re.DOTALL)
ICON_STYLE = (
    'viewBox="0 0 24 24" fill="none" stroke="currentColor"'
    ' stroke-linecap="round" stroke-linejoin="round"'
)


def application_files(sprite: str, **folders: str) -> Files:
    """`folders` are the URLs of the other folders, which web/folders.d.ts declares."""
    own = {
        path.relative_to(WEB).as_posix(): path.read_bytes()
        for path in files_below(WEB)
        if path.suffix in SERVED_SUFFIXES and path.parent != WEB_ROOT
    }
    vendor = {
        f"vendor/{name}": (NODE_MODULES / path).read_bytes() for name, path in LIBRARIES.items()
    }
    generated = {
        "folders.js": _folders_module(folders),
        "vendor/icons.svg": sprite,
        "vendor/notices.txt": notices(),
    }
    for name, entry in BUNDLES.items():
        generated[f"vendor/{name}"] = run(ESBUILD, folder=WEB, stdin=entry)
    return own | vendor | {name: text.encode() for name, text in generated.items()}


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


def _folders_module(folders: Mapping[str, str]) -> str:
    lines = ['export const SITE = new URL("../../", import.meta.url);\n']
    for name, url in folders.items():
        lines.append(f'export const {name.upper()} = new URL("{url}/", SITE);\n')
    return "".join(lines)
