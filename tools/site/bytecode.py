"""Replaces Python source by bytecode, so that no browser has to compile it."""

import json
from pathlib import Path

from keepsake.server.site_files import Files, write_files
from tools.paths import CACHE, NODE_MODULES, TOOLS
from tools.steps import fingerprint, run

COMPILER = TOOLS / "preload" / "compiler.py"


def compiled(files: Files, *, runtime: Path | None = None) -> dict[str, bytes]:
    """Swap each `.py` file for a `.pyc` file. Only what no earlier build has seen is compiled."""
    folder = CACHE / f"bytecode-{fingerprint(NODE_MODULES / 'pyodide' / 'package.json', COMPILER)}"
    keys = {
        name: fingerprint(name, source) for name, source in files.items() if name.endswith(".py")
    }
    missing = {name: key for name, key in keys.items() if not (folder / f"{key}.pyc").exists()}
    if missing:
        write_files(folder, {f"{key}.py": files[name] for name, key in missing.items()})
        jobs = [{"key": key, "name": name} for name, key in missing.items()]
        start = [runtime] if runtime else []
        run(["node", TOOLS / "node" / "compile.js", folder, *start], stdin=json.dumps(jobs))
    bytecode = {f"{name}c": (folder / f"{key}.pyc").read_bytes() for name, key in keys.items()}
    return {name: content for name, content in files.items() if name not in keys} | bytecode
