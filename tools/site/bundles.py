"""What every start loads, joined into three files. Imports would be fetched one level at a time."""

from keepsake.server.site_files import Files
from tools.paths import TOOLS, WEB
from tools.steps import run

ENTRIES = ("shell/main.js", "styles/app.css", "worker.js")
# Only those bundles use these. The worker's modules are also for other people's pages.
BUNDLED_WHOLE = ("shell/", "styles/")


def with_bundles(files: Files) -> Files:
    rest = {name: content for name, content in files.items() if not name.startswith(BUNDLED_WHOLE)}
    return rest | {entry: _bundle(entry) for entry in ENTRIES}


def _bundle(entry: str) -> bytes:
    return run(["node", TOOLS / "node" / "bundle.js", entry], folder=WEB).encode()
