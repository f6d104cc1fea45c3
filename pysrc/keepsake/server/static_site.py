"""Writes the page into a folder, for a web server that knows nothing of Keepsake."""

import hashlib
import json
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from keepsake.embedding.multilingual_pins import SERVED, SITE_PATH
from keepsake.errors import InvalidInputError, StorageError
from keepsake.hosts.native.multilingual_files import multilingual_files, served_file
from keepsake.server.host_configs import CADDY_FILE, host_configs
from keepsake.server.site import PAGE_POLICY, SECURITY_HEADERS
from keepsake.server.site_files import (
    ASSETS,
    FOLDERS_FILE,
    PAGE,
    SITE_FOLDER,
    Files,
    compressed_copies,
    current_files,
    current_folders,
    write_files,
)

_URL_PATH = re.compile(r"[\w.~%/-]*", re.ASCII)
_DIGEST_LENGTH = 16
_ASSET_FOLDER = re.compile(rf"[a-z]+-[0-9a-f]{{{_DIGEST_LENGTH}}}")
_CHARSET_TAG = b'<meta charset="utf-8">'
_POLICY_TAGS = f"""
  <meta http-equiv="Content-Security-Policy" content="{PAGE_POLICY}">
  <meta name="referrer" content="{SECURITY_HEADERS["Referrer-Policy"]}">""".encode()


@dataclass(frozen=True)
class ServiceUrls:
    """The addresses that the page starts with. An empty one means that there is none."""

    gateway: str = ""
    relay: str = ""

    def module(self) -> bytes:
        """The script that replaces web/services.js."""
        return (
            f"export const GATEWAY = {json.dumps(self.gateway)};\n"
            f"export const RELAY = {json.dumps(self.relay)};\n"
        ).encode()


def write_site(
    folder: Path,
    services: ServiceUrls,
    *,
    path: str = "/",
    multilingual: bool = False,
    built: Path = SITE_FOLDER,
) -> None:
    """Write the site, or update an earlier one in place. `path` is where its host will serve it."""
    configs = host_configs(_folder_path(path))
    files = _pointed_at(services, current_files(built))
    files[PAGE] = files[PAGE].replace(_CHARSET_TAG, _CHARSET_TAG + _POLICY_TAGS, 1)
    assets = {name: content for name, content in files.items() if name.startswith(f"{ASSETS}/")}
    try:
        earlier = _earlier_folders(folder)
        model = _multilingual_model() if multilingual else {}
        write_files(folder, {**configs, **model, **compressed_copies(assets), **files})
        # A page that is open now may still ask for the files of the version before.
        _remove_assets(folder, keep={*earlier, *current_folders(folder).values()})
    except OSError as error:
        raise StorageError(
            f"The site could not be written to {folder}: {error.strerror}. "
            "Name a folder that you may write to, on a disk that has room."
        ) from error


def _multilingual_model() -> Files:
    multilingual_files()
    return {f"{SITE_PATH}/{pin.name}": part for pin in SERVED if (part := served_file(pin))}


def _folder_path(typed: str) -> str:
    if not _URL_PATH.fullmatch(typed):
        raise InvalidInputError("Give only the path of the site's address, such as /memory/.")
    return "/" + "".join(f"{part}/" for part in typed.split("/") if part)


def _pointed_at(services: ServiceUrls, files: Files) -> dict[str, bytes]:
    """The site's files with these addresses, under a new folder name, as browsers cache the old."""
    old = json.loads(files[FOLDERS_FILE])["app"]
    digest = hashlib.sha256(old.encode() + services.module()).hexdigest()
    new = f"{ASSETS}/app-{digest[:_DIGEST_LENGTH]}"
    renamed = {
        name.replace(old, new): text if "/" in name else text.replace(old.encode(), new.encode())
        for name, text in files.items()
    }
    return renamed | {f"{new}/services.js": services.module()}


def _earlier_folders(folder: Path) -> list[str]:
    # This file is written first, so it also marks what an interrupted run has left.
    if any(folder.glob("[!.]*")) and not (folder / CADDY_FILE).is_file():
        raise InvalidInputError(
            f"{folder} holds other files. Name an empty folder, or one that this command wrote."
        )
    return list(current_folders(folder).values()) if (folder / FOLDERS_FILE).exists() else []


def _remove_assets(folder: Path, *, keep: set[str]) -> None:
    for each in (folder / ASSETS).iterdir():
        if _ASSET_FOLDER.fullmatch(each.name) and f"{ASSETS}/{each.name}" not in keep:
            shutil.rmtree(each)
