"""Having the service run a command, which saves importing the library and opening the vault."""

from __future__ import annotations

import io
import os
import sys
import time

from keepsake.assistants import environment
from keepsake.assistants.service.client import ServiceClient
from keepsake.assistants.service.files import installation
from keepsake.cli.failures import Exit
from keepsake.errors import KeepsakeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The others change keys or the pairing, read files, or serve.
FORWARDED = frozenset(
    "remember recall search context list forget review memory profile status settings".split()  # noqa: SIM905
)

# A service that is stuck must not hold up a command that can do without it.
_FIND_SECONDS = 2


def forward(arguments: list[str]) -> int | None:
    """The command's exit code, or None if this process must run it."""
    if not arguments or arguments[0] not in FORWARDED:
        return None
    try:
        return _converse(arguments)
    except KeepsakeError as error:
        print(f"Error: {error}", file=sys.stderr)
        return Exit.FAILED
    except BrokenPipeError:
        # As after `| head`. Python would complain when it flushes the stream again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Exit.FAILED
    except KeyboardInterrupt:
        print("\nInterrupted.", file=sys.stderr)
        return Exit.INTERRUPTED


def _converse(arguments: list[str]) -> int | None:
    """A command that asks for something ends there, and is sent again with the answer."""
    answers: dict[str, bool] = {}
    typed: str | None = None
    while outcome := _send(arguments, answers, typed):
        for is_notice, text in outcome["output"]:
            if is_notice:
                print(text, file=sys.stderr)
            else:
                sys.stdout.buffer.write(text.encode(errors="replace"))
                sys.stdout.flush()
        if question := outcome["question"]:
            from keepsake.cli import terminal

            answers[question] = terminal.agrees(question)
        elif size := outcome["input_size"]:
            data = sys.stdin.buffer.read(size)
            # In case this process runs the command after all.
            sys.stdin = io.TextIOWrapper(io.BytesIO(data))
            typed = data.hex()
        else:
            return int(outcome["code"])
    return None


def _send(arguments: list[str], answers: dict[str, bool], typed: str | None) -> Any:
    channel = ServiceClient().find(time.monotonic() + _FIND_SECONDS)
    if channel is None:
        return None
    try:
        request = {
            "installation": installation(),
            "arguments": arguments,
            "folder": os.getcwd(),  # noqa: PTH109
            "environment": environment.without_secrets(),
            "passphrase": environment.given(environment.PASSPHRASE),
            "utc_offset": time.localtime().tm_gmtoff,
            "is_attended": os.isatty(0) or os.isatty(2),
            "answers": answers,
            "typed": typed,
        }
        return channel.post("/command", request)
    except FileNotFoundError:
        # The working directory is gone.
        return None
    finally:
        channel.close()
