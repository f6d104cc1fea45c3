"""The private memory of a browser's tab, workers included. Only Linux tells it."""

import re
from pathlib import Path
from typing import Any

_MEGABYTE = 1_000_000
RELEASE_MS = 5_000
"""The allocator gives freed pages back to the system only after a pause."""


def renderers(person: Any) -> list[int]:
    """The ids of the processes that run tabs and their workers."""
    devtools = person.context.browser.new_browser_cdp_session()
    processes = devtools.send("SystemInfo.getProcessInfo")["processInfo"]
    return [each["id"] for each in processes if each["type"] == "renderer"]


def megabytes(processes: list[int]) -> int | None:
    """Of the largest."""
    files = [Path(f"/proc/{each}/status") for each in processes]
    statuses = "".join(file.read_text() for file in files if file.exists())
    kibibytes = map(int, re.findall(r"RssAnon:\s*(\d+)", statuses))
    return max((size * 1024 // _MEGABYTE for size in kibibytes), default=None)


def megabytes_after_collection(person: Any) -> int | None:
    for context in (person.page, *person.page.workers):
        context.evaluate("gc()")
    person.page.wait_for_timeout(RELEASE_MS)
    return megabytes(renderers(person))
