"""A built checkout of Keepsake to measure: this one, or an earlier commit."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from bench.speed.corpus import FOLDER
from tools import paths
from tools.steps import run, say


@dataclass(frozen=True)
class Process:
    """Answers each line with a line."""

    input: IO[str]
    output: IO[str]

    def read(self) -> str:
        if line := self.output.readline():
            return line.strip()
        raise SystemExit("A measured process failed. Its error is above.")

    def ask(self, line: str) -> str:
        print(line, file=self.input, flush=True)
        return self.read()


@dataclass(frozen=True)
class Version:
    name: str
    root: Path

    def bench_file(self, benchmark: str, part: str) -> Path:
        """Its own code for filling a vault, which depends on its internals."""
        path = self.root / "bench" / benchmark / f"{part}.py"
        return path if path.exists() else self.root / "bench" / f"{benchmark}_{part}.py"

    @contextmanager
    def running(self, script: Path, *arguments: object) -> Iterator[Process]:
        """Run a script of this checkout in that version's environment, until its input ends."""
        python = self.root / paths.PYTHON.relative_to(paths.ROOT)
        with subprocess.Popen(
            [str(python), "-P", str(script), *map(str, arguments)],
            cwd=self.root,
            env={**os.environ, "PYTHONPATH": str(self.root)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as process:
            assert process.stdin and process.stdout
            yield Process(process.stdin, process.stdout)


CURRENT = Version("current", paths.ROOT)


def built_commit(commit: str) -> Version:
    root = (FOLDER / f"commit-{commit}").resolve()
    if not (root / "build.py").exists():
        with tempfile.TemporaryDirectory() as folder:
            archive = Path(folder, "commit.tar")
            run(["git", "archive", f"--output={archive}", commit])
            shutil.unpack_archive(archive, root)
    say(f"Setting up {commit}...")
    run([sys.executable, "build.py", "setup"], folder=root)
    # Version 0.1.0 looks for the embedded texts inside its checkout.
    corpus = root / ".cache" / "speed"
    corpus.unlink(missing_ok=True)
    corpus.symlink_to(FOLDER)
    return Version(commit, root)
