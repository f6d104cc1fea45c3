"""The site for a wheel: the checkout's if that is current, else one built in a scratch copy.

Either way the checkout's own .venv and site stay as they are, as a server may be using them.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from keepsake.server.site_files import Files, current_files, current_folders, write_files
from tools import paths
from tools.install import build_site, site_is_current
from tools.steps import build_lock, files_below, run, say

SOURCES = (paths.PACKAGE, paths.WEB, paths.TOOLS, paths.BROWSER_LOCK.parent)


def stage_site(folder: Path) -> Path:
    """Write the site's files, and return the one that holds other people's licences."""
    write_files(folder, _current_site() or _fresh_site())
    return folder / current_folders(folder)["app"] / "vendor" / "notices.txt"


def _current_site() -> Files | None:
    with build_lock():
        return current_files(paths.SITE) if site_is_current() else None


def _fresh_site() -> Files:
    say("Building the page, which needs Node and takes a minute or two...")
    sources = (path for folder in SOURCES for path in files_below(folder))
    files = {path.relative_to(paths.ROOT).as_posix(): path.read_bytes() for path in sources}
    with TemporaryDirectory() as name:
        scratch = Path(name)
        write_files(scratch, files)
        # pip isolates a build through this variable, so what it holds must stay.
        search = filter(None, [str(scratch / "pysrc"), os.environ.get("PYTHONPATH")])
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(search)}
        run([sys.executable, "-m", "tools.wheel_site"], folder=scratch, environment=environment)
        return current_files(scratch / paths.SITE.relative_to(paths.ROOT))


if __name__ == "__main__":
    build_site(Path(sys.executable))
