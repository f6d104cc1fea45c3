"""The set-up: Python packages, npm packages, the browser's wheels, and then the site."""

import json
import shutil
import sys
import tomllib

from tools import paths
from tools.steps import BuildError, build_lock, fingerprint, run, step

OLDEST_NODE = 20
PIP = [str(paths.PYTHON), "-m", "pip", "--disable-pip-version-check"]
BROWSER_PYTHON = "3.14"
BROWSER_PLATFORM = "pyemscripten_2026_0_wasm32"
# MarkupSafe has no wheel for the browser. Its Python files work alone, and are in every wheel.
MARKUPSAFE_PLATFORM = "manylinux2014_x86_64"


def set_up() -> None:
    with build_lock():
        _install_python_packages()
        step(
            "Installing npm packages",
            _install_npm_packages,
            stamp=paths.NODE_MODULES / ".stamp",
            inputs=fingerprint(paths.WEB / "package.json", paths.WEB / "package-lock.json"),
        )
        step(
            "Downloading the browser's wheels",
            _download_wheels,
            stamp=paths.WHEELS / ".stamp",
            inputs=fingerprint(paths.BROWSER_LOCK),
        )
        step(
            "Building the site",
            lambda: run([paths.PYTHON, "-m", "tools.site"]),
            stamp=paths.SITE / ".stamp",
            inputs=fingerprint(paths.PACKAGE, paths.WEB, paths.TOOLS, paths.BROWSER_LOCK),
        )


def create_venv() -> None:
    if not paths.PYTHON.exists():
        run([sys.executable, "-m", "venv", paths.VENV])


def _install_python_packages() -> None:
    def install_locked() -> None:
        create_venv()
        run([*PIP, "install", "--require-hashes", "--no-deps", "-r", paths.NATIVE_LOCK])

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


def _install_npm_packages() -> None:
    version = run(["node", "--version"]).strip()
    if int(version.removeprefix("v").partition(".")[0]) < OLDEST_NODE:
        raise BuildError(f"Node {OLDEST_NODE} or newer is needed, and this is {version}.")
    run(["npm", "ci", "--include=dev"], folder=paths.WEB)


def _download_wheels() -> None:
    if paths.WHEELS.exists():
        shutil.rmtree(paths.WHEELS)
    target = ["--python-version", BROWSER_PYTHON, "--only-binary", ":all:"]
    target += ["--platform", BROWSER_PLATFORM, "--platform", MARKUPSAFE_PLATFORM]
    source = ["--require-hashes", "--no-deps", "-r", str(paths.BROWSER_LOCK)]
    run([*PIP, "download", *target, *source, "--dest", paths.WHEELS])
