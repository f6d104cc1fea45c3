"""GNOME's keyring on a session bus of its own, reached by programs with an empty environment."""

import asyncio
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager

import pytest
from mcp import Client, StdioServerParameters

import keepsake
from keepsake.model.levels import Level
from tests.support.relay import eventually
from tests.support.service import Machine
from tests.support.terminal import call
from tests.support.vaults import PASSPHRASE

PROGRAMS = ("dbus-daemon", "dbus-send", "gnome-keyring-daemon")
pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, PROGRAMS)), reason="Install dbus and gnome-keyring."
)

PUBLIC = "The release train is called heliotrope."
PRIVATE = "The night train is called nightjar."
# No services are listed, so the bus starts no program by itself.
BUS = """<busconfig><type>session</type><listen>{}</listen><policy context="default">
<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>"""


@contextmanager
def started(*command, **options):
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def machine(tmp_path):
    with Machine(tmp_path) as machine:
        del machine.environment["PYTHON_KEYRING_BACKEND"]
        yield machine


@pytest.fixture
async def bus(machine):
    with ExitStack() as stack:
        # A socket's path must be short.
        runtime = stack.enter_context(tempfile.TemporaryDirectory())
        address, config = f"unix:path={runtime}/session", machine.folder / "bus.conf"
        config.write_text(BUS.format(address))
        settings = machine.environment | {
            "DBUS_SESSION_BUS_ADDRESS": address,
            "XDG_RUNTIME_DIR": runtime,
        }
        options = {"env": settings, "stdout": subprocess.PIPE}
        daemon = started("dbus-daemon", f"--config-file={config}", "--print-address", **options)
        stack.enter_context(daemon).stdout.readline()
        words = ("gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
        keyring = stack.enter_context(started(*words, stdin=subprocess.PIPE, **options))
        keyring.stdin.write(b"a login password")
        keyring.stdin.close()
        ask = (
            "dbus-send --session --print-reply --dest=org.freedesktop.secrets "
            "/org/freedesktop/secrets org.freedesktop.Secret.Service.ReadAlias string:default"
        )

        async def has_collection():
            asking = {"env": settings, "capture_output": True}
            return (
                b"login" in (await asyncio.to_thread(subprocess.run, ask.split(), **asking)).stdout
            )

        await eventually(has_collection)
        yield address


async def test_mcp_and_the_service_reach_the_keyring_without_its_variables(machine, bus):
    async with keepsake.create(machine.home, passphrase=PASSPHRASE) as vault:
        await vault.memory(level="anonymous").remember(PUBLIC)
        await vault.memory(level="private").remember(PRIVATE)
        place = vault.places.nearest(None)
        _, token = await vault.assistants.connect(
            "desk", Level.PRIVATE, place, passphrase=PASSPHRASE
        )
    machine.client.files.save_token("desk", token)
    machine.run("keyring", "anonymous", passphrase=True, DBUS_SESSION_BUS_ADDRESS=bus)

    async def recalled(*options):
        server = StdioServerParameters(
            command=sys.executable,
            args=["-m", "keepsake", "mcp", "--home", str(machine.home), *options],
            env={
                name: each for name, each in machine.environment.items() if "KEEPSAKE" not in name
            },
            cwd=machine.folder,
        )
        async with Client(server) as client:
            found = await call(client, "recall", query="What is the train called?")
        return {each["text"] for each in found["matches"]}

    assert await recalled() == {PUBLIC}
    assert not machine.client.is_running()
    assert await recalled("--assistant", "desk") == {PUBLIC, PRIVATE}
    assert machine.client.post("/status", start=False) == {"locked": False}
    assert [each["text"] for each in machine.json("list")] == [PUBLIC]
