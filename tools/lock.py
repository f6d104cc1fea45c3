"""Pins every Python dependency by hash. Pins that still fit are kept."""

from tools import paths
from tools.install import BROWSER_PYTHON, PIP, create_venv
from tools.steps import run

OLDEST_PYTHON = "3.11"
COMPILE = [str(paths.PYTHON), "-m", "uv", "pip", "compile", "--system-certs", "--quiet"]
FORMAT = ["--generate-hashes", "--no-annotate", "--custom-compile-command", "python build.py lock"]


def write_locks() -> None:
    create_venv()
    run([*PIP, "install", "uv"])
    native = ["--universal", "--all-extras", "--python-version", OLDEST_PYTHON]
    run([*COMPILE, *FORMAT, *native, paths.PYPROJECT, "-o", paths.NATIVE_LOCK])
    browser = ["--no-deps", "--python-version", BROWSER_PYTHON]
    run([*COMPILE, *FORMAT, *browser, paths.BROWSER_REQUIREMENTS, "-o", paths.BROWSER_LOCK])
