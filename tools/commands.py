"""The commands of `build.py`."""

import argparse
import os
import shutil
import subprocess
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools import paths
from tools.chromium import ensure_chromium
from tools.install import install_packages, set_up
from tools.lock import write_locks
from tools.steps import BuildError, say

INTERRUPTED = 130
TYPED_SOURCE = ["pysrc", "tools", "bench", "training", "build.py"]
# More would starve each other: every browser test keeps more than one core busy.
TWO_FILES_AT_A_TIME = ("--numprocesses=2", "--dist=loadfile")


def run(arguments: Sequence[str]) -> int:
    """[--port N] [--no-open]: set up, build and serve the page"""
    set_up()
    return _hand_over([paths.VENV_SCRIPTS / "keepsake", "serve", *arguments])


def test(arguments: Sequence[str]) -> int:
    """[pytest arguments]: set up, then run the tests"""
    set_up()
    ensure_chromium()
    # The packages are installed uncompiled, and the tests start hundreds of processes.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    return _hand_over([paths.PYTHON, "-m", "pytest", *TWO_FILES_AT_A_TIME, *arguments])


def setup(_: Sequence[str]) -> int:
    """only create .venv and build the page"""
    set_up()
    return 0


def bench(arguments: Sequence[str]) -> int:
    """NAME [arguments]: run a benchmark, whose last line of output is JSON"""
    names = _benchmark_names()
    if not arguments or arguments[0] not in names:
        raise BuildError(f"Name a benchmark: {', '.join(names)}.")
    set_up()
    ensure_chromium()
    return _hand_over([paths.PYTHON, "-m", f"bench.{arguments[0]}.run", *arguments[1:]])


def example(arguments: Sequence[str]) -> int:
    """[--port N] [--no-open]: set up, then serve the PyScript example"""
    set_up()
    return _hand_over([paths.PYTHON, "-m", "tools.example", *arguments])


def lint(_: Sequence[str]) -> int:
    """check format, style, types and the direction of imports"""
    install_packages()
    npm = [shutil.which("npm") or "npm", "--prefix", str(paths.WEB), "--silent", "run"]
    checks: dict[str, Sequence[str | Path]] = {
        "ruff check": [paths.PYTHON, "-m", "ruff", "check"],
        "ruff format": [paths.PYTHON, "-m", "ruff", "format", "--check"],
        "mypy": [paths.PYTHON, "-m", "mypy", *TYPED_SOURCE],
        "import-linter": [paths.VENV_SCRIPTS / "lint-imports"],
        "biome": [*npm, "lint"],
        "tsc": [*npm, "types"],
    }
    # No check reads the site. Tests usually follow, and building it takes as long as the checks.
    with ThreadPoolExecutor() as threads:
        site = threads.submit(set_up)
        failed = [name for name, check in checks.items() if subprocess.call(check, cwd=paths.ROOT)]
    site.result()
    if failed:
        raise BuildError(f"These checks failed: {', '.join(failed)}.")
    return 0


def lock(_: Sequence[str]) -> int:
    """pin the Python dependencies again, after a change to them"""
    write_locks()
    return 0


COMMANDS: dict[str, Callable[[Sequence[str]], int]] = {
    command.__name__: command for command in (run, test, setup, bench, example, lint, lock)
}


def main(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="python build.py",
        epilog="\n".join(f"{name:7} {command.__doc__}" for name, command in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=COMMANDS)
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    chosen = parser.parse_args(argv)
    try:
        return COMMANDS[chosen.command](chosen.arguments)
    except BuildError as error:
        say(str(error))
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED


def _benchmark_names() -> list[str]:
    return sorted(path.parent.name for path in (paths.ROOT / "bench").glob("*/run.py"))


def _hand_over(command: Sequence[str | Path]) -> int:
    """Become the command, so that a signal sent to the build reaches it. Windows can only wait."""
    os.chdir(paths.ROOT)
    if os.name == "posix":
        os.execv(command[0], tuple(command))
    return subprocess.call(command)
