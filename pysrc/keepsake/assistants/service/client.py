"""Finding, verifying, starting and calling the service.

A hook runs this before every prompt, so it imports little: `http.client` alone takes three times
as long as Python's start, and `typing` a third.
"""

from __future__ import annotations

import hmac
import json
import os
import socket
import sys
import time
from collections.abc import Callable
from pathlib import Path

from keepsake import errors
from keepsake.assistants import environment
from keepsake.assistants.service.files import ServiceFiles, installation, open_privately

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HOST = "127.0.0.1"
START_SECONDS = 30.0
LOCKED = "Keepsake is locked. Run `keepsake unlock`."

_POLL_SECONDS = 0.03
_MAX_HEADER_BYTES = 8192
_MAX_HELLO_BYTES = 1024
_MAX_LOG_BYTES = 1 << 20


def proof(secret: str, role: str, port: int, nonce: str) -> str:
    """Shows that one side knows the secret. It is bound to the port, so it cannot be relayed."""
    return hmac.new(secret.encode(), f"{role} {port} {nonce}".encode(), "sha256").hexdigest()


class ServiceClient:
    """Every call raises `UnreachableError` once its `seconds` are over."""

    def __init__(self, home: Path | None = None) -> None:
        self.files = ServiceFiles(home or environment.home())

    def post(
        self,
        path: str,
        body: object = None,
        *,
        token: str | None = None,
        seconds: float | None = START_SECONDS,
        start: bool = True,
    ) -> Any:
        """The answer's JSON. A refusal is raised as the `KeepsakeError` that it was in the service.

        Without an assistant's token, it calls as one of the user's own commands.
        """
        if token and self.files.locked.exists():
            raise errors.LockedError(LOCKED)
        deadline = None if seconds is None else time.monotonic() + seconds
        channel = self.connect(deadline, start=start)
        try:
            return channel.post(path, body, token=token, deadline=deadline)
        finally:
            channel.close()

    def base_url(self) -> str:
        """For clients that keep an address. It starts the service, whose first run picks a port."""
        self.connect(time.monotonic() + START_SECONDS, start=True).close()
        return f"http://{HOST}:{self.files.read(self.files.port)}"

    def unlock(self, passphrase: str, grant: object = None) -> Any:
        """Start and unlock the service. Another installation's may be older, and is replaced."""
        state = self.files.read_json(self.files.state)
        if state.get("on_demand") and state.get("installation") != installation():
            self.stop()
        return self.post("/unlock", {"passphrase": passphrase, "grant": grant})

    def is_running(self) -> bool:
        if channel := self.find(time.monotonic() + START_SECONDS):
            channel.close()
        return channel is not None

    def stop(self) -> bool:
        """Waits until it has ended. False if it was not running."""
        if not self.is_running():
            return False
        self.post("/stop", start=False)
        deadline = time.monotonic() + START_SECONDS
        while self.files.state.exists() and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        return True

    def connect(self, deadline: float | None, *, start: bool) -> ServiceChannel:
        if channel := self.find(deadline):
            return channel
        if not start:
            raise errors.UnreachableError("The service is not running. Run `keepsake unlock`.")
        has_ended = self._start()
        deadline = deadline or time.monotonic() + START_SECONDS
        while time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            # It also ends if another has started at the same time.
            is_last_try = has_ended()
            if channel := self.find(deadline):
                return channel
            if is_last_try:
                break
        raise errors.UnreachableError(f"The service has not started. See {self.files.log}.")

    def find(self, deadline: float | None) -> ServiceChannel | None:
        """A connection whose other end has proved to be this vault's service."""
        state = self.files.read_json(self.files.state)
        # A copy of the folder has the original's state.
        if state.get("home") != str(self.files.home.resolve()):
            return None
        channel = ServiceChannel(state)
        try:
            if channel.open(deadline):
                return channel
        except Exception:  # noqa: BLE001
            # Another program may have the port, and may answer anything.
            pass
        channel.close()
        return None

    def _start(self) -> Callable[[], bool]:
        if not self.files.home.is_dir():
            raise errors.NotFoundError(
                f"There is no vault in {self.files.home}. Run `keepsake init`."
            )
        self.files.make_folder()
        return launch(self.files, {"passphrase": environment.given(environment.PASSPHRASE)})


class ServiceChannel:
    """One connection to a verified service. No later owner of the port can take it over."""

    def __init__(self, state: dict[str, str]) -> None:
        self._state = state
        self._socket = socket.socket()
        self._received = bytearray()

    def open(self, deadline: float | None) -> bool:
        secret, port, nonce = self._state["secret"], int(self._state["port"]), os.urandom(16).hex()
        self._wait_until(deadline)
        self._socket.connect((HOST, port))
        offer = proof(secret, "client", port, nonce)
        answer = self._exchange("/hello", {"nonce": nonce}, offer, deadline, _MAX_HELLO_BYTES)
        return hmac.compare_digest(answer["proof"], proof(secret, "service", port, nonce))

    def post(
        self, path: str, body: object, *, token: str | None = None, deadline: float | None = None
    ) -> Any:
        try:
            return self._exchange(path, body, token or self._state["secret"], deadline, sys.maxsize)
        except OSError:
            raise errors.UnreachableError(
                "The service did not answer. Try again, or run `keepsake doctor`."
            ) from None

    def close(self) -> None:
        self._socket.close()

    def _exchange(
        self, path: str, body: object, token: str, deadline: float | None, limit: int
    ) -> Any:
        data = json.dumps({} if body is None else body).encode()
        head = (
            f"POST {path} HTTP/1.1\r\nHost: {HOST}\r\nAuthorization: Bearer {token}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(data)}\r\n\r\n"
        )
        self._wait_until(deadline)
        self._socket.sendall(head.encode() + data)
        while (end := self._received.find(b"\r\n\r\n")) < 0:
            self._receive(deadline, _MAX_HEADER_BYTES)
        status, *lines = self._received[:end].decode("latin-1").lower().split("\r\n")
        length = int(dict(line.partition(": ")[::2] for line in lines).get("content-length", 0))
        del self._received[: end + 4]
        while len(self._received) < length:
            self._receive(deadline, limit)
        answer = json.loads(self._received or b"null")
        self._received.clear()
        if not status.startswith("http/1.1 2"):
            kind = getattr(errors, answer["error"].get("code") or "", errors.ServiceError)
            raise kind(answer["error"]["message"])
        return answer

    def _receive(self, deadline: float | None, limit: int) -> None:
        self._wait_until(deadline)
        chunk = self._socket.recv(1 << 16) if len(self._received) < limit else b""
        if not chunk:
            raise ConnectionError
        self._received += chunk

    def _wait_until(self, deadline: float | None) -> None:
        if deadline is not None and deadline <= time.monotonic():
            raise TimeoutError
        self._socket.settimeout(deadline and max(deadline - time.monotonic(), 0.001))


def service_command(home: Path, *options: str) -> list[str]:
    # Without -P, a folder named keepsake in the working directory would be run instead.
    return [sys.executable, "-P", "-m", "keepsake", "service", "--home", str(home), *options]


def pipe_holding(value: object) -> int:
    """Unlike arguments and the environment, a pipe cannot be read from the list of processes."""
    reading, writing = os.pipe()
    os.write(writing, json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    os.close(writing)
    return reading


def launch(files: ServiceFiles, handover: object) -> Callable[[], bool]:
    """Start a service that outlives this process. The result tells whether it has ended."""
    import subprocess
    import threading

    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    reading = pipe_holding(handover)
    with open(files.log, "ab", opener=open_privately) as log:
        if log.tell() > _MAX_LOG_BYTES:
            log.truncate(0)
        process = subprocess.Popen(
            service_command(files.home.absolute(), "--handover"),
            stdin=reading,
            stdout=log,
            stderr=log,
            cwd=files.home.anchor or None,
            env=environment.without_secrets(),
            start_new_session=True,
            creationflags=flags,
        )
    os.close(reading)
    # Popen warns of a process that nobody has waited for.
    threading.Thread(target=process.wait, daemon=True).start()
    return lambda: process.returncode is not None
