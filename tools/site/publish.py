"""Puts files into the site so that no visitor ever gets half a build, or parts of two."""

import json
import shutil
import time
from collections.abc import Callable
from dataclasses import asdict, astuple, dataclass
from pathlib import Path

from keepsake.server.site_files import (
    ASSETS,
    FOLDERS_FILE,
    PAGE,
    Files,
    compressed_copies,
    current_folders,
    write_files,
)
from tools.paths import CACHE, SITE
from tools.steps import fingerprint

# A page that was open during a build may still ask for its own version's files.
RETIRED_FOLDER_SECONDS = 15 * 60


@dataclass(frozen=True)
class Folders:
    """The URLs of one build's folders, relative to index.html."""

    app: str
    package: str
    runtime: str
    embedder: str
    recogniser: str


def add_folder(site: Path, kind: str, files: Files) -> str:
    """Store files under a name made from their content, and return that folder's URL."""
    contents = (part for name in sorted(files) for part in (name, files[name]))
    url = f"{ASSETS}/{kind}-{fingerprint(*contents)}"
    if not (site / url).is_dir():
        draft = site / ASSETS / f"{kind}-draft"
        if draft.exists():
            shutil.rmtree(draft)
        write_files(draft, {**files, **compressed_copies(files)})
        draft.rename(site / url)
    return url


def cached_folder(kind: str, inputs: str, make: Callable[[], Files]) -> str:
    """Like `add_folder`, but skip making the files if the same inputs already made them."""
    record = CACHE / f"{kind}-{inputs}.url"
    if not (record.is_file() and (SITE / record.read_text()).is_dir()):
        write_files(CACHE, {record.name: add_folder(SITE, kind, make()).encode()})
    return record.read_text()


def publish(site: Path, folders: Folders, page: str) -> None:
    """Switch to a build whose folders are in place, and drop the ones long out of use."""
    previous = current_folders(site).values() if (site / FOLDERS_FILE).exists() else ()
    for url in (*previous, *astuple(folders)):
        if (site / url).is_dir():
            (site / url).touch()
    write_files(site, {PAGE: page.encode(), FOLDERS_FILE: json.dumps(asdict(folders)).encode()})
    for folder in (site / ASSETS).iterdir():
        if time.time() - folder.stat().st_mtime > RETIRED_FOLDER_SECONDS:
            shutil.rmtree(folder)
