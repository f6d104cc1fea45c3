"""The built site as files: which of them are current, and how they are written."""

import gzip
import json
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

import brotli

from keepsake.errors import NotFoundError

Files: TypeAlias = Mapping[str, bytes]

SITE_FOLDER = Path(__file__).parent.parent / "site"
PAGE = "index.html"
FOLDERS_FILE = "folders.json"
ASSETS = "assets"
"""Each folder in here is named for its content, so a URL below it never changes its meaning."""

_SMALLEST_COMPRESSED_BYTES = 4096
_ALREADY_COMPRESSED = (".png", ".whl", ".woff2", ".zip")
# The highest take ten times as long, for a twentieth.
_LEVEL = 7
_LARGEST_BROTLI_WINDOW = 24
COPY_SUFFIXES = {"br": ".br", "gzip": ".gz"}
"""Of the compressed copies, by content coding, smallest first."""


def require_built(site: Path) -> None:
    if not (site / PAGE).is_file():
        raise NotFoundError("The page has not been built. Run `python build.py setup` first.")


def current_folders(site: Path) -> dict[str, str]:
    """The URL of each asset folder that the page uses, by its kind."""
    folders: dict[str, str] = json.loads((site / FOLDERS_FILE).read_bytes())
    return folders


def folder_urls(site: Path, folder: str) -> list[str]:
    """Without the compressed copies, which nobody asks for by name."""
    files = (path for path in (site / folder).rglob("*") if path.is_file())
    kept = (path for path in files if path.suffix not in COPY_SUFFIXES.values())
    return sorted(path.relative_to(site).as_posix() for path in kept)


def folder_files(site: Path, folder: str) -> dict[str, bytes]:
    return {url: (site / url).read_bytes() for url in folder_urls(site, folder)}


def current_files(site: Path) -> dict[str, bytes]:
    """One copy of each file of the newest build. Assets come before the files that name them."""
    require_built(site)
    files: dict[str, bytes] = {}
    for folder in current_folders(site).values():
        files |= folder_files(site, folder)
    top = (path for path in sorted(site.glob("[!.]*")) if path.is_file())
    return files | {path.name: path.read_bytes() for path in top}


def compressed_copies(files: Files) -> Files:
    copies = {}
    for name, content in files.items():
        if len(content) >= _SMALLEST_COMPRESSED_BYTES and not name.endswith(_ALREADY_COMPRESSED):
            copies[f"{name}.gz"] = gzip.compress(content, _LEVEL, mtime=0)
            copies[f"{name}.br"] = brotli.compress(
                content, quality=_LEVEL, lgwin=_LARGEST_BROTLI_WINDOW
            )
    return copies


def write_files(folder: Path, files: Files) -> None:
    """Write in the given order, each file whole or not at all, as a server may be reading."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.draft")
        draft.write_bytes(content)
        draft.replace(path)
