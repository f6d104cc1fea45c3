"""Gathers everything that the example loads, so that it asks no other server."""

import tempfile
from pathlib import Path

from keepsake.server.site_files import Files, current_folders, folder_files
from tools import paths
from tools.install import install_npm_packages
from tools.site.archives import read_zip, zip_of
from tools.site.interpreter import PYODIDE
from tools.site.runtime import PYODIDE_FILES, lock_file
from tools.steps import build_lock, run

PAGE_FILES = ("index.html", "main.py", "pyscript.toml", "style.css")
PYSCRIPT = paths.PYSCRIPT_EXAMPLE / "node_modules" / "@pyscript" / "core" / "dist"


def example_files() -> Files:
    with build_lock():
        install_npm_packages(paths.PYSCRIPT_EXAMPLE)
        parts = {"pyscript": _pyscript(), "pyodide": _pyodide(), "keepsake": _keepsake()}
    page = {name: (paths.PYSCRIPT_EXAMPLE / name).read_bytes() for name in PAGE_FILES}
    return page | {
        f"{folder}/{name}": content
        for folder, files in parts.items()
        for name, content in files.items()
    }


def _pyscript() -> Files:
    return {path.name: path.read_bytes() for path in PYSCRIPT.glob("*.js")}


def _pyodide() -> Files:
    core = {name: (PYODIDE / name).read_bytes() for name in (*PYODIDE_FILES, "python_stdlib.zip")}
    with tempfile.TemporaryDirectory() as folder:
        wheels = [
            _without_extensions(path, Path(folder)) if "manylinux" in path.name else path
            for path in sorted(paths.WHEELS.glob("*.whl"))
        ]
        return {**core, **lock_file(wheels)}


def _without_extensions(native: Path, folder: Path) -> Path:
    name, version, *_ = native.name.split("-")
    files = {path: data for path, data in read_zip(native).items() if not path.endswith(".so")}
    pure = folder / f"{name}-{version}-py3-none-any.whl"
    pure.write_bytes(zip_of(files))
    return pure


def _keepsake() -> Files:
    folders = current_folders(paths.SITE)
    bridge = f'export * from "./{folders["app"]}/bridges/index.js";\n'
    return {
        **_library_wheel(),
        **folder_files(paths.SITE, folders["app"]),
        **folder_files(paths.SITE, folders["embedder"]),
        **folder_files(paths.SITE, folders["recogniser"]),
        "bridge.js": bridge.encode(),
    }


def _library_wheel() -> Files:
    """The project's wheel as it is without its hook: all of the Python, and none of the site."""
    with tempfile.TemporaryDirectory() as folder:
        options = ["--target", "wheel", "--no-hooks", "--directory", folder]
        run([paths.PYTHON, "-m", "hatchling", "build", *options])
        return {path.name: path.read_bytes() for path in Path(folder).iterdir()}
