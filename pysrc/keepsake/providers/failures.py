"""Why a chat server failed, what the user can do about it, and whether to try again.

A server's own message is read but never repeated: it can quote the prompt or the key.
"""

import re
import time
from urllib.parse import urlsplit

from keepsake.errors import ServiceError, UnreachableError
from keepsake.providers.presets import preset_at
from keepsake.providers.wire import is_local, is_loopback

MAX_RETRY_WAIT_SECONDS = 20
"""Past this, the user would rather be told than kept waiting."""

_TRANSIENT_STATUSES = frozenset({408, 409, 429, *range(500, 600)})
_READ_CHARACTERS = 4000

_NO_MODEL = "The server does not have this model. Choose another in the connection's settings."
_NO_CREDIT = (
    "The account has no credit left. Add some with the provider, or use another connection."
)
_TOO_LONG = (
    "The chat is too long for this model. Start a new chat, or enter the model's context size in "
    "the connection's settings."
)
_BAD_KEY = "The server did not accept the key. Check it in the connection's settings."

# Servers disagree about the status of these, and waiting cures none of them.
_ADVICE_BY_WORDING = {
    r"context[ _](length|size|window)|exceed_context|prompt is too long": _TOO_LONG,
    r"insufficient[ _](quota|credits)|credit balance": _NO_CREDIT,
    r"model_not_found|model.{0,200}not (found|exist)": _NO_MODEL,
    r"not a valid model|no models? loaded": _NO_MODEL,
    r"more system memory|out of memory": (
        "The server has too little memory for this model. Choose a smaller one."
    ),
}
_ADVICE_BY_STATUS = {
    400: "The server refused the request. Check the model's name, and that it is a chat model.",
    401: _BAD_KEY,
    402: _NO_CREDIT,
    403: "The server denied access. Check the key, and that it may use this model from this page.",
    404: "The server knows no such model or address. Check both; most addresses end in /v1.",
    405: "This is not a chat server's address. Check it; most end in /v1.",
    413: _TOO_LONG,
    429: "The server is limiting requests. Wait a moment, then retry.",
}
_LOCAL_ACCESS = "A hosted page also needs Local Network Access, in the browser's site settings."
_RUN_LOCALLY = "use Chrome, or run Keepsake on this device."
_REDIRECTED = "The server has moved. Enter its new address in the connection's settings."
_FAILED = (
    "The server failed to reply. Retry, and if it fails again, look at its log or status page."
)


class TransientError(ServiceError):
    """A failure that may pass. `wait` is how many seconds the server asked for."""

    def __init__(self, message: str, wait: float | None) -> None:
        super().__init__(message)
        self.wait = wait


class BadRequestError(ServiceError):
    """The server did not take the request as it was worded."""


class OutOfTokensError(ServiceError):
    def __init__(self) -> None:
        super().__init__(
            "The model gave no answer before its tokens ran out. Give it a larger context on the "
            "server, or choose a model that thinks less."
        )


def refusal(status: int | None, wording: str, retry_after: str | None = None) -> ServiceError:
    """The error for a status and the server's own words. One in a stream may have no status."""
    suffix = f" (status {status})" if status else ""
    for pattern, advice in _ADVICE_BY_WORDING.items():
        if re.search(pattern, wording[:_READ_CHARACTERS], re.IGNORECASE):
            return ServiceError(advice + suffix)
    fallback = _REDIRECTED if status in range(300, 400) else _FAILED
    message = _ADVICE_BY_STATUS.get(status or 0, fallback) + suffix
    if status in (400, 422):
        return BadRequestError(message)
    if status not in _TRANSIENT_STATUSES:
        return ServiceError(message)
    wait = _seconds_until(retry_after) if retry_after else None
    if wait is not None and wait > MAX_RETRY_WAIT_SECONDS:
        return ServiceError(f"The server is busy. Retry in {wait:.0f} seconds.{suffix}")
    return TransientError(message, wait)


def _seconds_until(retry_after: str) -> float | None:
    """Retry-After holds seconds or a date."""
    from email.utils import mktime_tz, parsedate_tz  # Slow to import, and seldom needed.

    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", retry_after):
        return float(retry_after)
    try:
        # Of HTTP's three forms of a date, one names no zone. All are in GMT, as this takes it.
        date = parsedate_tz(retry_after)
        return max(0, mktime_tz(date) - time.time()) if date else None
    except (ValueError, OverflowError):
        return None


def unreachable(url: str) -> UnreachableError:
    """The error for a server that is down or refuses the page. A browser cannot tell which."""
    preset = preset_at(url)
    if preset and preset.needs_key:
        advice = "Check your internet connection and the key, then retry."
    elif preset:
        advice = f"It is not running, or it does not allow this page (CORS). {preset.hint}"
    else:
        advice = (
            "Check the address, that the server is running, and that it allows this page (CORS)."
        )
    address = urlsplit(url)
    if is_loopback(address.hostname or ""):
        advice += f" {_LOCAL_ACCESS} Safari lets no HTTPS page reach it over HTTP: {_RUN_LOCALLY}"
    elif is_local(address.hostname or ""):
        advice += (
            f" {_LOCAL_ACCESS} Most browsers let no HTTPS page reach it over HTTP: {_RUN_LOCALLY}"
        )
    elif address.scheme == "http":
        advice += " An HTTPS page cannot reach it over HTTP: give the server an https:// address."
    name = f"{preset.name} at " if preset else ""
    return UnreachableError(f"No answer came from {name}{address.netloc}. {advice}")


def cut_short() -> UnreachableError:
    return UnreachableError("The connection broke before the reply was complete. Retry.")


def stalled() -> UnreachableError:
    return UnreachableError("The server stopped answering. Retry, or choose a faster model.")


def not_a_chat_server() -> ServiceError:
    return ServiceError(
        "The answer is not that of an OpenAI-compatible server. Check the address; most end in /v1."
    )
