"""Compiles source files to bytecode, for tools/node/compile.js."""

import ast
import marshal
from collections.abc import Iterable
from importlib.util import MAGIC_NUMBER
from pathlib import Path

# Flags, the source's time and its size. Python does not read them where there is no source.
HEADER = MAGIC_NUMBER + bytes(12)
STRIP_DOCSTRINGS = 2
# These never read the annotations of their functions, as Pyodide and `singledispatch` do.
ANNOTATED_FOR_CHECKERS = ("jinja2/", "keepsake/", "markdown_it/", "markupsafe/", "mdurl/", "numpy/")


def compile_file(path: str, name: str) -> None:
    text = Path(path).read_bytes()
    source: bytes | ast.Module = text
    if b"->" in text and name.startswith(ANNOTATED_FOR_CHECKERS):
        source = ast.parse(text, name)
        drop_annotations(source.body)
    code = compile(source, name, "exec", dont_inherit=True, optimize=STRIP_DOCSTRINGS)
    Path(f"{path}c").write_bytes(HEADER + marshal.dumps(code))


def drop_annotations(statements: Iterable[ast.stmt]) -> None:
    """Each annotated function brings a second one that computes them. Fields keep theirs."""
    for node in statements:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            own = node.args
            node.returns = None
            for argument in (*own.posonlyargs, *own.args, own.vararg, *own.kwonlyargs, own.kwarg):
                if argument:
                    argument.annotation = None
        drop_annotations(getattr(node, "body", ()))
