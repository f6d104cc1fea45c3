"""Takes one layer of the memory snapshot that the page starts from."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

from keepsake.server.site_files import Files
from tools.paths import TOOLS, WEB
from tools.steps import run

PRELOAD = TOOLS / "preload"
MACHINERY = (WEB / "interpreter.js", WEB / "layers.js", TOOLS / "node", Path(__file__))
"""A change to any of these needs a new snapshot."""


@dataclass(frozen=True)
class Layer:
    content: bytes
    imported: frozenset[str]

    def still_needed(self, files: Files, folder: str = "") -> Files:
        """The files of `folder`, less the bytecode that is already in the layer."""
        return {name: files[name] for name in files if f"/{folder}{name}" not in self.imported}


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
