"""Other products are installed apart from Keepsake, each once, under .cache/."""

import venv
from collections.abc import Sequence
from pathlib import Path

from tools import paths
from tools.steps import fingerprint, run, say


def python_with(name: str, requirements: Sequence[str]) -> Path:
    folder = paths.CACHE / f"{name}-{fingerprint(*requirements)}"
    python = folder / paths.PYTHON.relative_to(paths.VENV)
    finished = folder / "installed"
    if not finished.exists():
        say(f"Installing {name}, once...")
        venv.create(folder, clear=True, with_pip=True)
        run([python, "-m", "pip", "install", *requirements])
        finished.touch()
    return python
