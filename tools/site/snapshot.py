"""Takes one layer of the memory snapshot that the page starts from."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

from keepsake.server.site_files import Files
from tools.paths import TOOLS, WEB
from tools.steps import run

PRELOAD = TOOLS / "preload"
INTERPRETER_SCRIPTS = (WEB / "interpreter.js", TOOLS / "node" / "snapshot.js")
"""They use the exports of the interpreter's WebAssembly."""
MACHINERY = (*INTERPRETER_SCRIPTS, WEB / "layers.js", TOOLS / "node" / "start.js", Path(__file__))
"""A change to any of these needs a new snapshot."""


@dataclass(frozen=True)
class Layer:
    content: bytes
    imported: frozenset[str]

    def still_needed(self, files: Files) -> Files:
        """The files, less the bytecode that is already in the layer."""
        return {name: files[name] for name in files if f"/{name}" not in self.imported}


def take_layer(runtime: Path, script: Path, package: bytes | None = None) -> Layer:
    """Run `script` afresh, or with the `package` archive on top of the runtime's own layer."""
    with tempfile.TemporaryDirectory() as folder:
        layer, archive = Path(folder, "layer"), Path(folder, "package.tar")
        arguments = [runtime, script, layer]
        if package is not None:
            archive.write_bytes(package)
            arguments.append(archive)
        files = json.loads(run(["node", TOOLS / "node" / "snapshot.js", *arguments]))
        bytecode = frozenset(path for path in files if path and path.endswith(".pyc"))
        return Layer(layer.read_bytes(), bytecode)
