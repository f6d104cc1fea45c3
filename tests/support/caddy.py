"""Caddy in front of Keepsake, on loopback, leaving this machine's trust store alone."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest

from tests.support.servers import LOOPBACK

needs_caddy = pytest.mark.skipif(not shutil.which("caddy"), reason="needs Caddy")

_CONTAINED = f"""{{
    admin off
    default_bind {LOOPBACK}
    auto_https disable_redirects
    skip_install_trust
}}
"""


@contextmanager
def running_caddy(folder, caddyfile, port):
    """Its certificates are under `folder`/caddy."""
    (folder / "Caddyfile").write_text(_CONTAINED + caddyfile)
    environment = {**os.environ, "XDG_DATA_HOME": str(folder), "XDG_CONFIG_HOME": str(folder)}
    with (
        (folder / "caddy.log").open("w") as log,
        subprocess.Popen(["caddy", "run"], cwd=folder, env=environment, stderr=log) as process,
    ):
        try:
            while not _is_open(port):
                assert process.poll() is None, (folder / "caddy.log").read_text()
                time.sleep(0.05)
            yield
        finally:
            process.kill()


def _is_open(port):
    with suppress(OSError), socket.create_connection((LOOPBACK, port)):
        return True
    return False
