"""The real Codex and Gemini CLI, with no network but loopback."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.real_clients import BEES, KEY, NAME, NOTES, REPLY

INSTALLED_IN = os.environ.get("KEEPSAKE_REAL_CLIENTS")
PACKAGES = {"codex": "@openai/codex@0.177.4", "gemini": "@google/gemini-cli@0.72.0"}
# With a namespace of processes too, nothing that it starts outlives it.
ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]


@pytest.mark.skipif(not INSTALLED_IN, reason="Set KEEPSAKE_REAL_CLIENTS to a folder for npm.")
@pytest.mark.parametrize("client", PACKAGES)
def test_a_real_client_is_sent_memory_and_teaches_it(client, tmp_path):
    program = Path(INSTALLED_IN).absolute() / "node_modules/.bin" / client
    if not program.exists():
        subprocess.run(["npm", "install", "--prefix", INSTALLED_IN, PACKAGES[client]], check=True)
    path = os.pathsep.join([str(Path(shutil.which("node")).parent), os.defpath, "/usr/sbin"])
    inside = [sys.executable, "-m", "tests.support.real_clients", client, program, path, tmp_path]
    done = subprocess.run(
        [*ISOLATED, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *inside],
        env={"HOME": str(tmp_path), "PATH": path},
        cwd=Path(__file__).parents[2],
        stdout=subprocess.PIPE,
        check=True,
    )
    seen = json.loads(done.stdout)
    first, resumed, later = seen["requests"]
    assert NOTES in first
    assert (first.count(NAME), first.count(BEES)) == (1, 1)
    assert (resumed.count(NAME), resumed.count(BEES)) == (1, 1)
    assert "Bergen" in later
    assert not any("cost a million" in each for each in seen["requests"])
    assert all(text in seen["stored"] for text in ("cat notes.txt", "write hive.txt", REPLY))
    assert not any(text in seen["stored"] for text in (KEY, "Paris", "kiwi", "private memory"))
    assert "Bergen" in seen["memories"]
    assert f"{client}: works.\n" in seen["doctor"]
