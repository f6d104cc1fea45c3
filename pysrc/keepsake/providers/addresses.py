"""A server's address, from whatever people type or paste."""

import re
from urllib.parse import SplitResult, urlsplit

from keepsake.errors import InvalidInputError
from keepsake.providers.presets import preset_at
from keepsake.providers.wire import is_local

MAX_URL_CHARACTERS = 2000

_ENDPOINT = re.compile(r"/(chat/completions|completions|embeddings|models|messages|responses)$")
_OLLAMA_ENDPOINT = re.compile(r"/api/(chat|generate|tags)$")
_HOST = re.compile(r"[\w-]+(\.[\w-]+)*\.?|[0-9a-f:.]+")
_NOT_AN_ADDRESS = "Enter the server's address, such as http://127.0.0.1:11434/v1."
_NOT_A_SITE = "Enter the relay's address, such as http://127.0.0.1:8737."


def normalize_url(typed: str) -> str:
    """The base address, to which `/chat/completions` is added."""
    origin, path = _origin_and_path(typed, _NOT_AN_ADDRESS)
    path = _OLLAMA_ENDPOINT.sub("", path)
    if not path:
        preset = preset_at(origin)
        return origin + (urlsplit(preset.url).path if preset else "/v1")
    base = _ENDPOINT.sub("", path)
    return origin + (base or "/v1")


def normalize_site_url(typed: str) -> str:
    """The address of a Keepsake server, even if it was copied from an open page."""
    origin, path = _origin_and_path(typed, _NOT_A_SITE)
    return origin + path.removesuffix("/index.html")


def _origin_and_path(typed: str, advice: str) -> tuple[str, str]:
    address = _split(typed.strip().strip("\"'<>")) if isinstance(typed, str) else None
    if address is None:
        raise InvalidInputError(advice)
    if "@" in address.netloc or address.query:
        raise InvalidInputError(
            "Enter the address without a name, a password or a “?” part. The key has its own field."
        )
    origin = f"{address.scheme or _usual_scheme(address)}://{address.netloc.lower()}"
    return origin, address.path.rstrip("/")


def _split(text: str) -> SplitResult | None:
    if len(text) > MAX_URL_CHARACTERS or " " in text or not text.isprintable():
        return None
    try:
        address = urlsplit(text if "://" in text else f"//{text}")
        has_usable_port = address.port != 0 and not address.netloc.endswith(":")
    except ValueError:
        return None
    is_web = address.scheme in ("", "http", "https")
    if not (is_web and has_usable_port and _HOST.fullmatch(address.hostname or "")):
        return None
    return address


def _usual_scheme(address: SplitResult) -> str:
    """Plain HTTP is assumed only where the request stays on the user's own network."""
    return "http" if is_local(address.hostname or "") and address.port != 443 else "https"
