"""Removes the exports of Pyodide's WebAssembly that nothing on the site uses.

It has over 8,000, for any extension module that might come. Every start would wrap each one in a
JavaScript function and give it an address.
"""

import re
from collections.abc import Iterable, Iterator
from io import BytesIO

from tools.steps import BuildError

HEADER_BYTES = 8
IMPORT_SECTION, EXPORT_SECTION = 2, 7
FUNCTION, TABLE, MEMORY = 0, 1, 2
# Emscripten declares a variable for each export, and then assigns them all.
ASSIGNMENTS = re.compile(r"var [\w$,]+;(function assignWasmExports\(wasmExports\)\{)([^}]+)\}")
WORD = re.compile(r"[\w$]+")
VARIABLE = re.compile(r"([\w$]+)=")
EXPORT = re.compile(r'wasmExports\["(.+?)"\]')


def without_unused_exports(
    loader: str, code: bytes, *, scripts: str, extensions: Iterable[bytes]
) -> tuple[str, bytes]:
    """Emscripten's `loader` and the `code` that it loads, cut to what their users name."""
    block = ASSIGNMENTS.search(loader)
    if block is None:
        raise BuildError("This version of Pyodide assigns its exports in another way.")
    before, after = loader[: block.start()], loader[block.end() :]
    words = set(WORD.findall(before + after + scripts))
    kept = ";".join(each for each in block[2].split(";") if words & set(VARIABLE.findall(each)))
    variables = ",".join(dict.fromkeys(VARIABLE.findall(kept)))
    used = words.union(EXPORT.findall(kept), *map(_imports, extensions))
    return f"{before}var {variables};{block[1]}{kept}}}{after}", _with_exports(code, used)


def _imports(code: bytes) -> Iterator[str]:
    stream = BytesIO(dict(_sections(code))[IMPORT_SECTION])
    for _ in range(_read_number(stream)):
        _read_sized(stream)
        yield _read_sized(stream).decode()
        kind = _read_number(stream)
        if kind == TABLE:
            _read_number(stream)
        first = _read_number(stream)
        if kind != FUNCTION:
            _read_number(stream)
        # For these two, the first number says whether a maximum follows the minimum.
        if kind in (TABLE, MEMORY) and first & 1:
            _read_number(stream)


def _with_exports(code: bytes, used: set[str]) -> bytes:
    parts = [code[:HEADER_BYTES]]
    for kind, content in _sections(code):
        kept = _used_exports(content, used) if kind == EXPORT_SECTION else content
        parts += [bytes([kind]), _number(len(kept)), kept]
    return b"".join(parts)


def _used_exports(section: bytes, used: set[str]) -> bytes:
    stream, entries = BytesIO(section), []
    for _ in range(_read_number(stream)):
        start, name = stream.tell(), _read_sized(stream).decode()
        _kind, _index = _read_number(stream), _read_number(stream)
        if name in used:
            entries.append(section[start : stream.tell()])
    return _number(len(entries)) + b"".join(entries)


def _sections(code: bytes) -> Iterator[tuple[int, bytes]]:
    stream = BytesIO(code[HEADER_BYTES:])
    while kind := stream.read(1):
        yield kind[0], _read_sized(stream)


def _read_sized(stream: BytesIO) -> bytes:
    return stream.read(_read_number(stream))


def _read_number(stream: BytesIO) -> int:
    """LEB128: seven bits to a byte, lowest first, with the top bit set on all but the last."""
    [byte] = stream.read(1)
    return byte if byte < 0x80 else byte - 0x80 + (_read_number(stream) << 7)


def _number(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _number(value >> 7)
