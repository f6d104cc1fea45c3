"""What every exchange with an outside server needs: bounded reading and safe headers."""

import re
from ipaddress import ip_address
from itertools import accumulate
from typing import TypeVar

import msgspec

from keepsake.errors import InvalidInputError, ServiceError
from keepsake.ports import Response

MAX_NESTING = 32
"""OpenAI's answers have up to 8 levels. A decoder recurses, and a browser's stack is small."""

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_DEPTH_CHANGE = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}
_ALL_BUT_BRACKETS = bytes(byte for byte in range(256) if byte not in _DEPTH_CHANGE)
_LOCAL_SUFFIXES = (".local", ".lan", ".internal", ".localhost", ".home.arpa")
_HEADER_TOKEN = re.compile(r"[!-~]*")

Shape = TypeVar("Shape")


def decode_json(data: bytes, shape: type[Shape]) -> Shape | None:
    """Return None for what is not JSON of that shape. The decoder's errors quote their input."""
    if _nests_too_deeply(data):
        return None
    try:
        return msgspec.json.decode(data, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None


def _nests_too_deeply(data: bytes) -> bool:
    if data.count(b"[") + data.count(b"{") <= MAX_NESTING:
        return False
    brackets = _STRING.sub(b"", data).translate(None, _ALL_BUT_BRACKETS)
    return max(accumulate(map(_DEPTH_CHANGE.__getitem__, brackets)), default=0) > MAX_NESTING


async def read_body(response: Response, limit: int) -> bytes:
    body = bytearray()
    async for chunk in response.chunks():
        body += chunk
        if len(body) > limit:
            raise ServiceError("The server's answer is far too large. Check its address.")
    return bytes(body)


def clean_key(pasted: str) -> str:
    """A key or token that a header can carry."""
    if not isinstance(pasted, str):
        raise InvalidInputError("Give the key as text.")
    key = pasted.strip().removeprefix("Bearer ")
    if not _HEADER_TOKEN.fullmatch(key):
        raise InvalidInputError(
            "The key holds a space, a line break or a character that keys never have. "
            "Copy it again from where it was issued."
        )
    return key


def authorization(key: str) -> dict[str, str]:
    cleaned = clean_key(key)
    return {"Authorization": f"Bearer {cleaned}"} if cleaned else {}


def is_local(host: str) -> bool:
    """Whether it is on this device or the user's own network."""
    try:
        return not ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_LOCAL_SUFFIXES)


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
