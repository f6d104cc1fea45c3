"""Request and response bodies: JSON of any shape, and compression."""

import json
import zlib
from typing import Any, TypeAlias

from starlette.exceptions import HTTPException

ENCODINGS = ("identity", "gzip", "deflate")
"""Those that can be read here."""
MAX_PLAIN_BYTES = 64 << 20
# Tells zlib to take a gzip or a zlib header, whichever comes.
_EITHER_HEADER = 32 + zlib.MAX_WBITS


JsonBody: TypeAlias = dict[str, Any]


def decoded(data: bytes, encoding: str | None) -> JsonBody | None:
    """None for anything but a JSON object. Unlike msgspec, `json` takes half of an emoji."""
    try:
        body = json.loads(Inflater(encoding).feed(data))
    except (ValueError, RecursionError):
        return None
    return body if isinstance(body, dict) else None


def encoded(body: JsonBody) -> bytes:
    text = json.dumps(body, ensure_ascii=False, separators=(",", ":"))
    # That writes half of an emoji as the JSON escape that it came as.
    return text.encode(errors="backslashreplace")


def at(value: object, *path: str | int) -> Any:
    """What is at a path in JSON of any shape, or None."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def list_at(value: object, *path: str | int) -> list[Any]:
    found = at(value, *path)
    return found if isinstance(found, list) else []


def text_at(value: object, *path: str | int) -> str:
    found = at(value, *path)
    return found if isinstance(found, str) else ""


class Inflater:
    """Undoes a body's Content-Encoding, a chunk at a time."""

    def __init__(self, encoding: str | None) -> None:
        encoding = (encoding or "identity").strip().lower()
        if encoding not in ENCODINGS:
            raise HTTPException(415, "Keepsake's proxy reads gzip and deflate. Send one, or none.")
        self._stream = None if encoding == "identity" else zlib.decompressobj(_EITHER_HEADER)
        self._room = MAX_PLAIN_BYTES

    def feed(self, chunk: bytes) -> bytes:
        try:
            plain = self._stream.decompress(chunk, self._room + 1) if self._stream else chunk
        except zlib.error:
            raise HTTPException(400, "The body is not compressed as its header says.") from None
        self._room -= len(plain)
        if self._room < 0:
            raise HTTPException(413, f"Send at most {MAX_PLAIN_BYTES:,} bytes in a request.")
        return plain
