"""Someone at a terminal, and the agents that they start."""

import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager, chdir
from pathlib import Path

import keyring.backend
from click.testing import CliRunner
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.types import Implementation

from keepsake.cli.main import main
from tests.support.vaults import PASSPHRASE

KEEPSAKE = [sys.executable, "-m", "keepsake"]


class FileKeyring(keyring.backend.KeyringBackend):
    """Stands in for the system's keyring, which a test must not touch."""

    priority = 1

    def _path(self):
        return Path(os.environ["TEST_KEYRING"])

    def get_password(self, service, username):
        return self._path().read_text() if self._path().exists() else None

    def set_password(self, service, username, password):
        self._path().write_text(password)

    def delete_password(self, service, username):
        self._path().unlink()


class Terminal:
    """Commands run in this process, which is quick. `start` and `agent` make real processes."""

    def __init__(self, folder, name="vault"):
        self.folder = folder
        self.home = folder / name
        self.environment = {
            "KEEPSAKE_HOME": str(self.home),
            "KEEPSAKE_PASSPHRASE": PASSPHRASE,
            "PYTHON_KEYRING_BACKEND": "tests.support.terminal.FileKeyring",
            "PYTHONPATH": str(Path(__file__).parents[2]),
            "TEST_KEYRING": str(folder / "keyring"),
            "GIT_CEILING_DIRECTORIES": str(folder.parent),
            "CLAUDE_PROJECT_DIR": "",
            "VISUAL": "",
        }

    def run(self, *arguments, code=0, typed=None, cwd=None, **environment):
        with chdir(cwd or self.folder):
            result = CliRunner().invoke(
                main,
                list(map(str, arguments)),
                input=typed,
                env=self.environment | environment,
                catch_exceptions=False,
            )
        assert result.exit_code == code, result.output
        return result

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def remember(self, text, *arguments, **options):
        return self.json("remember", text, *arguments, **options)["id"]

    def texts(self, *arguments, **options):
        return [memory["text"] for memory in self.json("list", *arguments, **options)]

    def use_keyring(self, level):
        self.run("keyring", level)
        self.environment["KEEPSAKE_PASSPHRASE"] = ""

    def start(self, *arguments, environment=(), **options):
        settings = {**os.environ, **self.environment, **dict(environment)}
        return subprocess.Popen([*KEEPSAKE, *arguments], env=settings, cwd=self.folder, **options)

    @asynccontextmanager
    async def agent(self, *arguments, name="test-agent", mode="auto"):
        """The official client, on the real server. Its standard error is kept in `agent.log`."""
        server = StdioServerParameters(
            command=KEEPSAKE[0],
            args=[*KEEPSAKE[1:], "mcp", *arguments],
            env={**os.environ, **self.environment},
            cwd=self.folder,
        )
        about = Implementation(name=name, version="1")
        with (self.folder / "agent.log").open("w") as log:
            async with Client(stdio_client(server, log), client_info=about, mode=mode) as client:
                yield client


async def call(client, tool, /, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def refusal(client, tool, /, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    command = ["git", *identity, "-c", "commit.gpgsign=false", *map(str, arguments)]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def repository(folder, *, commit=True):
    folder.mkdir(parents=True)
    git(folder, "init")
    if commit:
        git(folder, "commit", "--allow-empty", "-m", f"Start {folder}")
    return folder
