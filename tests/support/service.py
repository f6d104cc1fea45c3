"""The local service for tests: as real processes on an empty machine, or in the test's loop."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from contextlib import aclosing, asynccontextmanager, suppress
from pathlib import Path

from huggingface_hub import constants
from platformdirs import user_cache_path

from keepsake.assistants.service.access import LocalService
from keepsake.assistants.service.client import ServiceClient
from keepsake.assistants.service.files import ServiceFiles
from keepsake.assistants.service_app import create_app
from keepsake.cli.served import command_routes
from keepsake.server.listening import listen, quiet_server
from tests.support.vaults import PASSPHRASE


class Machine:
    """A temporary home folder and an empty environment, with no keyring. Use it with `with`.

    Should the test be killed, its service still ends: when the temporary folder is removed.
    """

    def __init__(self, folder):
        self.folder = folder / "home"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.home = self.folder / "vault"
        self.client = ServiceClient(self.home)
        self.environment = {
            "HOME": str(self.folder),
            "PATH": os.defpath,
            "TZ": os.environ.get("TZ", "UTC"),
            "KEEPSAKE_HOME": str(self.home),
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
            "GIT_CEILING_DIRECTORIES": str(folder),
            # Models that were downloaded already.
            "XDG_CACHE_HOME": str(user_cache_path()),
            "HF_HUB_CACHE": constants.HF_HUB_CACHE,
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        # A service that is still starting ends when it finds the folder gone.
        if self.client.is_running():
            self.kill_service()
        with suppress(OSError):
            self.home.rename(self.home.with_name("ended"))

    @property
    def state(self):
        return self.client.files.read_json(self.client.files.state)

    def kill_service(self):
        with suppress(ProcessLookupError):
            os.kill(self.state["pid"], signal.SIGKILL)

    def run(self, *arguments, code=0, typed="", cwd=None, passphrase=False, **environment):
        """A variable that is given as None is left out."""
        secret = {"KEEPSAKE_PASSPHRASE": PASSPHRASE} if passphrase else {}
        settings = self.environment | secret | environment
        result = subprocess.run(
            [sys.executable, "-m", "keepsake", *map(str, arguments)],
            env={name: value for name, value in settings.items() if value is not None},
            cwd=cwd or self.folder,
            input=typed,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        assert result.returncode == code, result.stdout + result.stderr
        return result

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)


@asynccontextmanager
async def running_service(home, passphrase=PASSPHRASE):
    """The real service, with a `url`. Call its blocking client through `asyncio.to_thread`."""
    service, listener = LocalService(ServiceFiles(Path(home))), listen("127.0.0.1", 0)
    files, port = service.files, listener.getsockname()[1]
    service.url = f"http://127.0.0.1:{port}"
    files.write(files.state, json.dumps(service.state(port)))
    files.write(files.port, str(port))
    async with aclosing(service.holder):
        if passphrase:
            await service.holder.unlock(passphrase)
        server = quiet_server(create_app(service, command_routes(service)))
        serving = asyncio.create_task(server.serve([listener]))
        try:
            yield service
        finally:
            server.should_exit = True
            await serving
            files.state.unlink(missing_ok=True)
