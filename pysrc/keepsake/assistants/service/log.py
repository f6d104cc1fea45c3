"""The service's log, on standard error. It never holds a request's text or an error's message."""

import sys
import traceback
from contextlib import suppress
from datetime import UTC, datetime


def log(message: str) -> None:
    with suppress(OSError):
        print(f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} {message}", file=sys.stderr, flush=True)


def log_failure(error: BaseException) -> None:
    frames = traceback.extract_tb(error.__traceback__)
    places = "".join(f"\n  {each.filename}:{each.lineno} in {each.name}" for each in frames)
    log(f"Failed with {type(error).__name__}.{places}")
