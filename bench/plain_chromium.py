"""Chromium with no DevTools client. One would pause each new worker and keep each request."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import httpx

from tests.support.servers import free_port
from tools.chromium import chromium_program

_RETRIES = 8
_FLAGS = (
    "--headless",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
)


@contextmanager
def plain_chromium(url: str, *flags: str) -> Iterator[str]:
    """Open `url` in a new profile. Gives the address at which a client can attach for a while."""
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    port = free_port()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        own = [f"--remote-debugging-port={port}", f"--user-data-dir={profile}"]
        command = [str(chromium_program()), *_FLAGS, *as_root, *own, *flags, url]
        # In a group of its own, as Debian's launcher would end and leave the browser running.
        with subprocess.Popen(command, stderr=subprocess.DEVNULL, process_group=0) as browser:
            try:
                address = f"http://127.0.0.1:{port}"
                # The transport retries until the port is open.
                with httpx.Client(transport=httpx.HTTPTransport(retries=_RETRIES)) as client:
                    client.get(f"{address}/json/version")
                yield address
            finally:
                os.killpg(browser.pid, signal.SIGTERM)
