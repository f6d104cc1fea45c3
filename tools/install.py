"""The set-up: Python packages, npm packages, the browser's wheels, and then the site."""

import json
import shutil
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools import paths
from tools.steps import BuildError, build_lock, fingerprint, is_done, run, step

OLDEST_NODE = 20
PIP_MODULE = ["-m", "pip", "--disable-pip-version-check"]
PIP = [str(paths.PYTHON), *PIP_MODULE]
SITE_STAMP = paths.SITE / ".stamp"
BROWSER_PYTHON = "3.14"
BROWSER_PLATFORM = "pyemscripten_2026_0_wasm32"
# MarkupSafe and chardet have no wheel for the browser. Their Python files work alone.
NATIVE_PLATFORM = "manylinux2014_x86_64"


def set_up() -> None:
    install_packages()
    with build_lock():
        build_site(paths.PYTHON)


def install_packages() -> None:
    with build_lock(), ThreadPoolExecutor() as threads:
        npm = threads.submit(install_npm_packages, paths.WEB)
        _install_python_packages()
        npm.result()


def build_site(python: Path) -> None:
    """`python` has Keepsake and its dependencies, pip and pyodide-lock."""
    install_npm_packages(paths.WEB)
    step(
        "Downloading the browser's wheels",
        lambda: _download_wheels(python),
        stamp=paths.WHEELS / ".stamp",
        inputs=fingerprint(paths.BROWSER_LOCK),
    )
    step(
        "Building the site",
        lambda: run([python, "-m", "tools.site"]),
        stamp=SITE_STAMP,
        inputs=_site_inputs(),
    )


def site_is_current() -> bool:
    return is_done(SITE_STAMP, _site_inputs())


def _site_inputs() -> str:
    return fingerprint(paths.PACKAGE, paths.WEB, paths.TOOLS, paths.BROWSER_LOCK)


def install_npm_packages(folder: Path) -> None:
    step(
        "Installing npm packages",
        lambda: _run_npm(folder),
        stamp=folder / "node_modules" / ".stamp",
        inputs=fingerprint(folder / "package.json", folder / "package-lock.json"),
    )


def create_venv() -> None:
    if not paths.PYTHON.exists():
        run([sys.executable, "-m", "venv", paths.VENV])


def _install_python_packages() -> None:
    def install_locked() -> None:
        create_venv()
        # Compiling every module takes most of the time, and few of them are ever imported.
        options = ["--require-hashes", "--no-deps", "--no-compile"]
        run([*PIP, "install", *options, "-r", paths.NATIVE_LOCK])

    step(
        "Installing Python packages",
        install_locked,
        stamp=paths.VENV / ".packages-stamp",
        inputs=fingerprint(paths.NATIVE_LOCK),
    )
    project = tomllib.loads(paths.PYPROJECT.read_text(encoding="utf-8"))["project"]
    step(
        "Installing Keepsake",
        lambda: run([*PIP, "install", "--no-deps", "--no-build-isolation", "--editable", "."]),
        stamp=paths.VENV / ".project-stamp",
        inputs=fingerprint(json.dumps(project), str(paths.ROOT)),
    )


def _run_npm(folder: Path) -> None:
    version = run(["node", "--version"]).strip()
    if int(version.removeprefix("v").partition(".")[0]) < OLDEST_NODE:
        raise BuildError(f"Node {OLDEST_NODE} or newer is needed, and this is {version}.")
    run(["npm", "ci", "--include=dev"], folder=folder)


def _download_wheels(python: Path) -> None:
    if paths.WHEELS.exists():
        shutil.rmtree(paths.WHEELS)
    target = ["--python-version", BROWSER_PYTHON, "--only-binary", ":all:"]
    target += ["--platform", BROWSER_PLATFORM, "--platform", NATIVE_PLATFORM]
    source = ["--require-hashes", "--no-deps", "-r", str(paths.BROWSER_LOCK)]
    run([python, *PIP_MODULE, "download", *target, *source, "--dest", paths.WHEELS])
