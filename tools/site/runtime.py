"""Pyodide with Keepsake's libraries already imported, and the wheels that it installs later."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from email import message_from_bytes
from fnmatch import fnmatchcase
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from pyodide_lock import PyodideLockSpec
from pyodide_lock.spec import InfoSpec, PackageSpec
from pyodide_lock.utils import parse_top_level_import_name, update_package_sha256

from keepsake.server.site_files import Files, write_files
from tools import paths
from tools.site.archives import read_zip, tar_of, zip_of
from tools.site.bytecode import COMPILER, compiled
from tools.site.interpreter import PYODIDE, RECIPE, interpreter_files
from tools.site.publish import cached_folder
from tools.site.snapshot import MACHINERY, PRELOAD, take_layer
from tools.steps import fingerprint

PYODIDE_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm")
STANDARD_LIBRARY = "lib/python3.14/"
SITE_PACKAGES = f"{STANDARD_LIBRARY}site-packages/"
SCRIPT = PRELOAD / "libraries.py"

START_UP_WHEELS = (
    "chardet",
    "jinja2",
    "markdown_it_py",
    "markupsafe",
    "mdurl",
    "msgspec",
    "numpy",
    "pathspec",
    "snowballstemmer",
)
FIRST_USE_WHEELS = ("micropip", "pypdfium2", "segno")

# Each one is linked at every start. The others are tests, or have Python twins, or are left out.
EXTENSIONS = ("msgspec/_core.*wasm32*.so", "numpy/_core/_multiarray_umath.*wasm32*.so")
STEMMERS = [f"*/{name}_stemmer.py" for name in ("arabic", "english", "greek", "hindi", "russian")]
DATA = ("chardet/models/*.bin",)
LEFT_OUT_OF_NUMPY = ("f2py", "fft", "ma", "polynomial", "random", "testing")
STAND_INS = {
    # It would import some forty stemmers, of which the page needs a few.
    "snowballstemmer/__init__.py": b"",
    # These two only attach docstrings.
    "numpy/_core/_add_newdocs.py": b"",
    "numpy/_core/_add_newdocs_scalars.py": b"",
    # LAPACK, which `linalg.norm` does not use.
    "numpy/linalg/_umath_linalg.py": b"",
    # `unique` and `median` ask whether their argument is a masked array.
    "numpy/ma.py": b"is_masked = isMaskedArray = lambda array: False",
}
# Large, and not needed to sign in or to chat. Each is fetched when it is first imported.
DEFERRED = """
    argparse chardet configparser ctypes email encodings fractions gettext gzip html http mimetypes
    pathspec profile pstats pyodide statistics stringprep tarfile urllib xml
"""
# Servers, mail, processes and tools for developers. None of them can serve a page in a browser.
LEFT_OUT_OF_THE_LIBRARY = """
    antigravity bdb cmd compileall ftplib http/cookiejar http/server imaplib logging/config
    logging/handlers mailbox modulefinder optparse pickletools plistlib poplib pty pyclbr pydoc
    smtplib socketserver tabnanny trace wave zipapp asyncio/proactor_events asyncio/windows_events
    asyncio/windows_utils concurrent/futures/process concurrent/futures/interpreter
    concurrent/interpreters/* fileinput filecmp rlcompleter sched shelve symtable this timeit
"""
# The interpreter holds its own copy of each.
FROZEN = """
    _collections_abc _sitebuiltins abc codecs genericpath importlib/_bootstrap
    importlib/_bootstrap_external importlib/machinery importlib/util io ntpath os posixpath runpy
    site stat zipimport
"""
LEFT_OUT = (
    *(f"{name}.py" for name in (LEFT_OUT_OF_THE_LIBRARY + FROZEN).split()),
    *("multiprocessing/*", "sqlite3/*", "numpy/ctypeslib/*"),
    *(f"numpy/{name}/*" for name in LEFT_OUT_OF_NUMPY),
    *("*/tests/*", "*/conftest.py", "*/cli/*", "*/__main__.py", "numpy/_pyinstaller/*"),
    *("numpy/core/*", "numpy/lib/recfunctions.py", "asyncio/tools.py"),
    *("__phello__/*", "_pyrepl/*", "unittest/*", "wsgiref/*", "xmlrpc/*"),
    *("_pydatetime.py", "_pydecimal.py", "_pyio.py", "doctest.py", "pdb.py"),
)


def build_runtime() -> str:
    pins = (PYODIDE / "package.json", paths.BROWSER_LOCK)
    inputs = fingerprint(*pins, *MACHINERY, *RECIPE, COMPILER, SCRIPT, Path(__file__))
    return cached_folder("runtime", inputs, _runtime_files)


def wheel(name: str) -> Path:
    return next(paths.WHEELS.glob(f"{name}-*.whl"))


def lock_file(wheels: Sequence[Path]) -> Files:
    """Wheels, and the lock file through which micropip finds and verifies them."""
    stock = json.loads((PYODIDE / "pyodide-lock.json").read_bytes())["info"]
    version = json.loads((PYODIDE / "package.json").read_bytes())["version"]
    packages = {entry.name: entry for entry in map(_lock_entry, wheels)}
    lock = PyodideLockSpec(info=InfoSpec(version=version, **stock), packages=packages)
    files = {path.name: path.read_bytes() for path in wheels}
    return files | {"pyodide-lock.json": lock.model_dump_json().encode()}


def _lock_entry(path: Path) -> PackageSpec:
    # The last pyodide-lock for Python 3.11 has `add_wheels_to_spec`, but refuses pyemscripten tags.
    name, version, *_ = path.name.split("-")
    entry = PackageSpec(
        name=name.replace("_", "-"),
        version=version,
        file_name=path.name,
        install_dir="site",
        imports=sorted(parse_top_level_import_name(path) or []),
        depends=_dependencies(path),
    )
    return update_package_sha256(entry, path)


def _dependencies(path: Path) -> list[str]:
    [metadata] = read_zip(path, pattern="*.dist-info/METADATA").values()
    wanted = map(Requirement, message_from_bytes(metadata).get_all("Requires-Dist", []))
    return sorted(canonicalize_name(each.name) for each in wanted if each.marker is None)


def _runtime_files() -> Files:
    first_use = [wheel(name) for name in FIRST_USE_WHEELS]
    library = _trimmed_bytecode(read_zip(PYODIDE / "python_stdlib.zip"))
    packages = _trimmed_bytecode(_start_up_packages())
    core = {**interpreter_files([packages, *map(read_zip, first_use)]), **lock_file(first_use)}
    # Pyodide insists on this archive. The library compresses better among the packages.
    core["python_stdlib.zip"] = zip_of({})
    installed = {STANDARD_LIBRARY + name: content for name, content in library.items()}
    installed |= {SITE_PACKAGES + name: content for name, content in packages.items()}
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), {**core, "packages.tar": tar_of(installed)})
        layer = take_layer(Path(folder), SCRIPT)
    archives = _archives(layer.still_needed(installed))
    return {**core, **archives, "libraries.layer": layer.content, **_time_zones()}


def _start_up_packages() -> Files:
    files = {name: data for item in START_UP_WHEELS for name, data in read_zip(wheel(item)).items()}
    return {
        name: data
        for name, data in (files | STAND_INS).items()
        if not fnmatchcase(name, "snowballstemmer/*_stemmer.py") or _matches(name, STEMMERS)
    }


def _trimmed_bytecode(files: Files) -> Files:
    kept = {
        name: content
        for name, content in files.items()
        if _matches(name, ("*.py", *EXTENSIONS, *DATA)) and not _matches(name, LEFT_OUT)
    }
    return compiled(kept)


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _archives(installed: Files) -> Files:
    """One archive for each deferred package, and one for all that every start needs."""
    groups: dict[str, dict[str, bytes]] = defaultdict(dict)
    for path, content in installed.items():
        module = path.removeprefix(SITE_PACKAGES).removeprefix(STANDARD_LIBRARY)
        package = module.removesuffix(".pyc").partition("/")[0]
        if package in DEFERRED.split():
            groups[f"deferred/{package}.tar"][path] = content
            # keepsake/hosts/browser/packages.py looks for this mark.
            groups["packages.tar"][f"deferred/{package}"] = b""
        else:
            groups["packages.tar"][path] = content
    return {name: tar_of(files) for name, files in groups.items()}


def _time_zones() -> Files:
    """One small file for each zone, of which a browser fetches only its own."""
    files = read_zip(wheel("tzdata"))
    zones = files["tzdata/zones"].decode().split()
    return {f"zoneinfo/{zone}": files[f"tzdata/zoneinfo/{zone}"] for zone in zones}
