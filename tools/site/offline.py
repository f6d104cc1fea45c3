"""What lets the site be installed and run with no network: its manifest and its service worker."""

import json
from dataclasses import astuple
from pathlib import Path

from keepsake.server.site_files import folder_urls, write_files
from tools.paths import WEB_ROOT
from tools.site.publish import Folders

SERVICE_WORKER = "service-worker.js"
ZONES = "zoneinfo"
# The page is kept under its folder's address.
PAGE = ""


def publish_offline(site: Path, folders: Folders) -> None:
    """Put web/root beside index.html. Browsers need these names to stay the same."""
    fixed = [path for path in sorted(WEB_ROOT.iterdir()) if path.name != SERVICE_WORKER]
    write_files(site, {path.name: path.read_bytes() for path in fixed})
    zones = f"{folders.runtime}/{ZONES}"
    files = {folder: _listed(site, folder, zones) for folder in astuple(folders)}
    files[folders.app] += [PAGE, *(path.name for path in fixed)]
    # Most people never import a scan, so the recogniser is kept only once it has been used.
    del files[folders.recogniser]
    on_use = [zones, folders.recogniser]
    build = json.dumps({"app": folders.app, "zones": zones, "onUse": on_use, "files": files})
    source = (WEB_ROOT / SERVICE_WORKER).read_bytes()
    write_files(site, {SERVICE_WORKER: f"self.BUILD = {build};\n".encode() + source})


def _listed(site: Path, folder: str, zones: str) -> list[str]:
    """A browser needs one time zone of the hundreds."""
    return [url for url in folder_urls(site, folder) if not url.startswith(zones)]
