"""Pyodide's own files, changed so that they start sooner. Its version is pinned."""

from collections.abc import Iterable
from pathlib import Path

from keepsake.server.site_files import Files
from tools.paths import NODE_MODULES
from tools.site.exports import without_unused_exports
from tools.site.snapshot import INTERPRETER_SCRIPTS
from tools.steps import BuildError

PYODIDE = NODE_MODULES / "pyodide"
RECIPE = (Path(__file__), Path(__file__).with_name("exports.py"))

_IMPORT = "API._pyodide._base.import_module"
# Pyodide runs five lines of Python source at each start, for which the browser would have to
# compile Python's own compiler. These do the same by calls. `t` is the snapshot, if there is one.
WITHOUT_SOURCE = {
    'API.rawRun("import _pyodide_core")': 't?[]:API.rawRun("import _pyodide_core")',
    'API._pyodide._base.eval_code("{}")': f'{_IMPORT}("builtins").dict()',
    'API.runPythonInternal("import importlib; importlib")': f'{_IMPORT}("importlib")',
    'API.runPythonInternal("import __main__; __main__.__dict__")': (
        f'{_IMPORT}("__main__").__dict__'
    ),
    'API.runPythonInternal("import builtins; builtins.__dict__")': (
        f'{_IMPORT}("builtins").__dict__'
    ),
}


def interpreter_files(packages: Iterable[Files]) -> Files:
    """Fit to run these packages' extension modules, and no others."""
    scripts = [PYODIDE / "pyodide.mjs", *INTERPRETER_SCRIPTS]
    loader, code = without_unused_exports(
        _patched((PYODIDE / "pyodide.asm.mjs").read_text(encoding="utf-8")),
        (PYODIDE / "pyodide.asm.wasm").read_bytes(),
        scripts="".join(path.read_text(encoding="utf-8") for path in scripts),
        extensions=(files[name] for files in packages for name in files if name.endswith(".so")),
    )
    return {
        "pyodide.mjs": (PYODIDE / "pyodide.mjs").read_bytes(),
        "pyodide.asm.mjs": loader.encode(),
        "pyodide.asm.wasm": code,
    }


def _patched(loader: str) -> str:
    for old, new in WITHOUT_SOURCE.items():
        if loader.count(old) != 1:
            raise BuildError(f"This version of Pyodide no longer starts with {old}.")
        loader = loader.replace(old, new)
    return loader
