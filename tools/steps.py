"""Running a step: only if its inputs changed, one build at a time, and naming what failed."""

import hashlib
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from tools.paths import CACHE, ROOT, SITE

SHOWN_OUTPUT_LINES = 30
LOCK_WAIT_SECONDS = 3600
FINGERPRINT_LENGTH = 16
GENERATED_FOLDERS = {"__pycache__", "node_modules"}


class BuildError(Exception):
    """A step failed. The message says which, and why."""


def say(message: str) -> None:
    """Report progress apart from standard output, which belongs to the command being run."""
    print(message, file=sys.stderr, flush=True)


def run(
    command: Sequence[str | Path],
    *,
    folder: Path = ROOT,
    stdin: str = "",
    environment: Mapping[str, str] | None = None,
) -> str:
    """Run a program quietly and return what it printed."""
    program, *arguments = map(str, command)
    found = shutil.which(program)
    if found is None:
        raise BuildError(f"`{program}` was not found. Install it, and try again.")
    result = subprocess.run(
        [found, *arguments],
        cwd=folder,
        env=environment,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if result.returncode != 0:
        ending = (result.stdout + result.stderr).splitlines()[-SHOWN_OUTPUT_LINES:]
        heading = f"`{' '.join([program, *arguments])}` ended with status {result.returncode}:"
        raise BuildError("\n".join([heading, *ending]))
    return result.stdout


def files_below(folder: Path) -> Iterator[Path]:
    """Yield the source files in a tree, in a fixed order."""
    for path in sorted(folder.iterdir()):
        if path.is_file():
            yield path
        elif path.is_dir() and path.name not in GENERATED_FOLDERS and path != SITE:
            yield from files_below(path)


def fingerprint(*inputs: Path | str | bytes) -> str:
    """Hash values, and the names and contents of files and trees."""
    digest = hashlib.sha256()
    for item in inputs:
        for part in _parts(item):
            digest.update(len(part).to_bytes(8) + part)
    return digest.hexdigest()[:FINGERPRINT_LENGTH]


def _parts(item: Path | str | bytes) -> Iterator[bytes]:
    if isinstance(item, Path):
        for file in files_below(item) if item.is_dir() else [item]:
            yield file.relative_to(item.parent).as_posix().encode()
            yield file.read_bytes()
    else:
        yield item.encode() if isinstance(item, str) else item


def is_done(stamp: Path, inputs: str) -> bool:
    return stamp.is_file() and stamp.read_text() == inputs


def step(title: str, action: Callable[[], object], *, stamp: Path, inputs: str) -> None:
    """Run `action` unless it last succeeded on the same inputs.

    The stamp lives inside what the step makes, so that deleting the one deletes the other.
    """
    if is_done(stamp, inputs):
        return
    say(f"{title}...")
    stamp.unlink(missing_ok=True)
    try:
        action()
    except (BuildError, OSError) as error:
        raise BuildError(f"{title} failed. {error}") from error
    stamp.write_text(inputs)


@contextmanager
def build_lock(folder: Path = CACHE) -> Iterator[None]:
    """Wait for other builds. SQLite's is the one portable file lock in the standard library."""
    folder.mkdir(exist_ok=True)
    with closing(sqlite3.connect(folder / "build.lock", timeout=LOCK_WAIT_SECONDS)) as lock:
        lock.execute("BEGIN EXCLUSIVE")
        yield
