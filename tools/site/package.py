"""Keepsake's own Python: a snapshot layer with the page's code imported, and the other files."""

from functools import partial
from pathlib import Path
from posixpath import basename

from keepsake.server.site_files import Files
from tools.paths import PACKAGE, SITE
from tools.site.archives import tar_of, zip_of
from tools.site.bytecode import compiled
from tools.site.publish import cached_folder
from tools.site.snapshot import PRELOAD, take_layer
from tools.steps import files_below, fingerprint

NATIVE_ONLY = ("__main__.py", "assistants/", "cli/", "hosts/native/", "hosts/opening.py", "server/")
# Fetched with the first file that is not plain text.
READERS = ("keepsake/documents/formats/", "keepsake/documents/office/")
# Each is fetched when it is first opened (web/boot.js).
DEFERRED_SUFFIX = "-multilingual.head"
# The layer holds them compiled.
TEMPLATES = "app/keepsake/ui/templates/"
SCRIPT = PRELOAD / "package.py"


def build_package(runtime: str) -> str:
    sources = browser_package()
    inputs = fingerprint(runtime, tar_of(sources), SCRIPT, Path(__file__))
    return cached_folder("package", inputs, partial(_package_files, sources, SITE / runtime))


def browser_package() -> Files:
    """The files of the Python package that run in a browser."""
    files = {path.relative_to(PACKAGE).as_posix(): path for path in files_below(PACKAGE)}
    return {
        f"keepsake/{name}": path.read_bytes()
        for name, path in files.items()
        if not name.startswith(NATIVE_ONLY)
    }


def _package_files(sources: Files, runtime: Path) -> Files:
    bytecode = compiled(sources, runtime=runtime)
    readers = {name: content for name, content in bytecode.items() if name.startswith(READERS)}
    installed = {f"app/{name}": bytecode[name] for name in bytecode if name not in readers}
    layer = take_layer(runtime, SCRIPT, tar_of(installed))
    needed = layer.still_needed(installed)
    files = {name: content for name, content in needed.items() if not name.startswith(TEMPLATES)}
    deferred = [name for name in files if name.endswith(DEFERRED_SUFFIX)]
    return {
        **{f"deferred/{basename(name)}": files[name] for name in deferred},
        "keepsake.layer": layer.content,
        "keepsake.tar": tar_of(files | dict.fromkeys(deferred, b"")),
        "readers.zip": zip_of(readers),
    }
