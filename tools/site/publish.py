"""Puts files into the site so that no visitor ever gets half a build, or parts of two."""

import gzip
import json
import shutil
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, astuple, dataclass
from pathlib import Path
from typing import TypeAlias

from keepsake.server.site import ASSETS
from tools.paths import CACHE, SITE
from tools.steps import fingerprint

Files: TypeAlias = Mapping[str, bytes]

FOLDERS_FILE = "folders.json"
# A page that was open during a build may still ask for its own version's files.
RETIRED_FOLDER_SECONDS = 15 * 60
SMALLEST_COMPRESSED_BYTES = 4096
ALREADY_COMPRESSED = (".png", ".whl", ".woff2", ".zip")
# Level 9 takes several times as long, for one percent.
GZIP_LEVEL = 6


@dataclass(frozen=True)
class Folders:
    """The URLs of one build's folders, relative to index.html."""

    app: str
    package: str
    runtime: str
    embedder: str


def write_files(folder: Path, files: Files) -> None:
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def add_folder(site: Path, kind: str, files: Files) -> str:
    """Store files under a name made from their content, and return that folder's URL."""
    contents = (part for name in sorted(files) for part in (name, files[name]))
    url = f"{ASSETS}/{kind}-{fingerprint(*contents)}"
    if not (site / url).is_dir():
        draft = site / ASSETS / "draft"
        if draft.exists():
            shutil.rmtree(draft)
        write_files(draft, {**files, **_compressed_copies(files)})
        draft.rename(site / url)
    return url


def cached_folder(kind: str, inputs: str, make: Callable[[], Files]) -> str:
    """Like `add_folder`, but skip making the files if the same inputs already made them."""
    record = CACHE / f"{kind}-{inputs}.url"
    if not (record.is_file() and (SITE / record.read_text()).is_dir()):
        replace_file(record, add_folder(SITE, kind, make()).encode())
    return record.read_text()


def publish(site: Path, folders: Folders, page: str) -> None:
    """Switch to a build whose folders are in place, and drop the ones long out of use."""
    listing = site / FOLDERS_FILE
    previous = json.loads(listing.read_bytes()).values() if listing.exists() else ()
    for url in (*previous, *astuple(folders)):
        if (site / url).is_dir():
            (site / url).touch()
    replace_file(site / "index.html", page.encode())
    replace_file(listing, json.dumps(asdict(folders)).encode())
    for folder in (site / ASSETS).iterdir():
        if time.time() - folder.stat().st_mtime > RETIRED_FOLDER_SECONDS:
            shutil.rmtree(folder)


def _compressed_copies(files: Files) -> Files:
    return {
        f"{name}.gz": gzip.compress(content, GZIP_LEVEL, mtime=0)
        for name, content in files.items()
        if len(content) >= SMALLEST_COMPRESSED_BYTES and not name.endswith(ALREADY_COMPRESSED)
    }


def replace_file(path: Path, content: bytes) -> None:
    draft = path.with_suffix(".draft")
    draft.write_bytes(content)
    draft.replace(path)
