"""`keepsake hook CLIENT`: the process that a client runs, with an event on standard input.

Exit code 2 would block the user's prompt, and Gemini CLI reads standard error as an answer. So
whatever happens, this prints one JSON object and exits 0, in time.
"""

from __future__ import annotations

import json
import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from keepsake.assistants.hooks import contracts
from keepsake.assistants.service.client import ServiceClient
from keepsake.errors import KeepsakeError, LockedError, UnreachableError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

PATH = "/hook"

_INPUT_SECONDS = 2
_ANSWER_SECONDS = 4
# With a service that must first start. Both together stay under a client's own limit.
_STARTING_SECONDS = 7
_MAX_INPUT_BYTES = 64 << 20


def main(arguments: Sequence[str]) -> NoReturn:
    try:
        os.write(1, output_for(arguments, _within(_INPUT_SECONDS, _read_input, b"")))
    finally:
        # A thread may still be waiting for the input or the service.
        os._exit(0)


def output_for(arguments: Sequence[str], data: bytes) -> bytes:
    reply = _within(_STARTING_SECONDS, lambda: _respond(arguments, data), {})
    return f"{json.dumps(reply, ensure_ascii=False)}\n".encode(errors="replace")


def _respond(arguments: Sequence[str], data: bytes) -> dict[str, Any]:
    client, *options = arguments
    home = Path(options[1]) if options[:1] == ["--home"] else None
    # PowerShell may add a byte order mark, and pass on text in the system's code page.
    sent = json.loads(data.decode("utf-8-sig", errors="replace"))
    name = sent.get("hook_event_name")
    if name == contracts.CHECK_EVENT:
        try:
            return {"check": _post(client, home, {"moment": contracts.CHECK})}
        except KeepsakeError as error:
            return {"check": {"problem": str(error)}}
    context = notice = ""
    if event := contracts.read_event(client, sent, os.environ):
        try:
            context = _post(client, home, event)["context"]
        except LockedError as error:
            notice = str(error) if event["moment"] == contracts.START else ""
        except KeepsakeError:
            pass
    return contracts.answer(client, name, context, notice)


def _post(client: str, home: Path | None, event: dict[str, Any]) -> Any:
    service, began = ServiceClient(home), time.monotonic()
    token = service.files.token(client)
    try:
        return service.post(PATH, event, token=token, seconds=_ANSWER_SECONDS, start=False)
    except UnreachableError:
        # A service that took all that time is running, and a second one would not help.
        if time.monotonic() - began >= _ANSWER_SECONDS:
            raise
    return service.post(PATH, event, token=token, seconds=_STARTING_SECONDS)


def _read_input() -> bytes:
    data = bytearray()
    while len(data) < _MAX_INPUT_BYTES and (chunk := os.read(0, 1 << 20)):
        data += chunk
    return bytes(data)


def _within(seconds: float, work: Callable[[], Any], otherwise: Any) -> Any:
    """What `work` returns, unless it fails or hangs."""
    results = [otherwise]

    def run() -> None:
        with suppress(Exception):
            results.append(work())

    worker = threading.Thread(target=run, daemon=True)
    worker.start()
    worker.join(seconds)
    return results[-1]
