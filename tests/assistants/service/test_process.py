"""The service as real processes, on a machine with an empty environment."""

import asyncio
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest
from platformdirs import user_data_path

import keepsake
from keepsake.assistants import environment
from keepsake.errors import LockedError
from tests.support.service import Machine
from tests.support.vaults import PASSPHRASE

FACT = "The release train is called heliotrope."


@pytest.fixture
def machine(tmp_path):
    async def make():
        async with keepsake.create(machine.home, passphrase=PASSPHRASE) as vault:
            await vault.memory(level="anonymous").remember(FACT)

    with Machine(tmp_path) as machine:
        asyncio.run(make())
        yield machine


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def answers(port):
    try:
        return httpx.post(f"http://127.0.0.1:{port}/status", timeout=60).status_code == 401
    except httpx.TransportError:
        return False


def test_it_outlives_an_upgrade_and_a_kill_on_one_port_and_ends_with_its_folder(machine, tmp_path):
    installed = tmp_path / "installed" / "keepsake"
    installed.mkdir(parents=True)
    for each in Path(keepsake.__file__).parent.iterdir():
        if each.name not in ("__init__.py", "__pycache__"):
            (installed / each.name).symlink_to(each)
    shutil.copy(keepsake.__file__, installed)
    machine.environment["PYTHONPATH"] = str(installed.parent)

    machine.run("unlock", passphrase=True)
    first = machine.state
    recalled = machine.run("recall", "release train", PYTHONPROFILEIMPORTTIME="1")
    assert FACT in recalled.stdout
    assert not {"click", "numpy", "asyncio", "msgspec"} & set(recalled.stderr.split())
    if sys.platform == "linux":
        for part in ("cmdline", "environ"):
            assert PASSPHRASE.encode() not in Path(f"/proc/{first['pid']}/{part}").read_bytes()

    os.utime(installed / "__init__.py")
    wait_until(lambda: machine.state["installation"] != first["installation"])
    assert (machine.state["pid"], machine.state["port"]) == (first["pid"], first["port"])
    assert answers(first["port"])
    assert FACT in machine.run("recall", "release train").stdout

    machine.kill_service()
    wait_until(lambda: not machine.client.is_running())
    machine.run("recall", "release train", code=4)
    with socket.create_server(("127.0.0.1", first["port"])):
        machine.client.files.state.unlink()
        machine.run("unlock", passphrase=True)
        assert machine.state["port"] != first["port"]
        assert machine.client.base_url() == f"http://127.0.0.1:{first['port']}"
    wait_until(lambda: machine.state["port"] == first["port"])
    assert FACT in machine.run("recall", "release train").stdout

    files = list(machine.client.files.folder.iterdir())
    assert all(path.stat().st_mode & 0o077 == 0 for path in (*files, machine.client.files.folder))
    assert not any(
        word in path.read_text() for path in files for word in ("heliotrope", PASSPHRASE)
    )
    shutil.rmtree(machine.home)
    wait_until(lambda: not answers(first["port"]))


def test_a_lock_outlasts_the_process_and_stop_ends_it(machine):
    machine.client.files.write(machine.client.files.locked, "")
    with pytest.raises(LockedError, match="keepsake unlock"):
        machine.client.post("/tool", token="any")
    command = [sys.executable, "-m", "keepsake", "service", "--port", "0"]
    settings = machine.environment | {"KEEPSAKE_PASSPHRASE": PASSPHRASE}
    with subprocess.Popen(command, env=settings, stderr=subprocess.PIPE, text=True) as service:
        try:
            wait_until(machine.client.is_running)
            assert machine.client.post("/status") == {"locked": True}
            assert machine.client.stop()
            assert service.wait(60) == 0
        finally:
            service.kill()
    assert not machine.client.files.state.exists()


def test_hooks_and_forwarded_commands_import_nothing_slow():
    light = "keepsake.assistants.hooks.process, keepsake.cli.forwarding"
    program = f"import sys, {light}; print(*sys.modules)"
    # Without site-packages, any other package fails to import.
    settings = {"PYTHONPATH": str(Path(keepsake.__file__).parents[1])}
    loaded = subprocess.check_output([sys.executable, "-S", "-c", program], env=settings, text=True)
    slow = {"asyncio", "dataclasses", "http.client", "logging", "ssl", "subprocess", "typing"}
    assert not slow & set(loaded.split())


def test_the_default_folder_is_the_platforms(monkeypatch, tmp_path):
    for variable in ("KEEPSAKE_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert environment.home() == user_data_path("keepsake", False)
