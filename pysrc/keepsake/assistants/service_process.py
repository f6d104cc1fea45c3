"""The service's process: one for each vault, on a port that stays, replaced after an upgrade."""

import asyncio
import json
import logging
import os
import secrets
import signal
import socket
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, aclosing, suppress
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout
from starlette.routing import BaseRoute

from keepsake.assistants.service import client
from keepsake.assistants.service.access import LocalService
from keepsake.assistants.service.client import HOST, ServiceClient
from keepsake.assistants.service.files import ServiceFiles, installation
from keepsake.assistants.service.holder import Grant
from keepsake.assistants.service.log import log
from keepsake.assistants.service.peers import OwnAccountListener
from keepsake.assistants.service_app import create_app
from keepsake.errors import KeepsakeError, ServiceError
from keepsake.server.listening import listen, quiet_server

# Below the ports that systems give to outgoing connections, so that none of those takes it.
_PORTS = range(20_000, 32_000)
_PORT_TRIES = 20
_WATCH_SECONDS = 2
_UNINSTALLED_SECONDS = 60
_PREDECESSOR_SECONDS = 5


class Handover(msgspec.Struct):
    """What a service is told by the process that started it."""

    passphrase: str | None = None
    grant: Grant | None = None
    secret: str | None = None
    listener: int | None = None
    """The descriptor of the socket that an earlier version was listening on."""
    on_demand: bool = True
    """It gives way to a service that the user or the system starts."""


def run(
    files: ServiceFiles,
    handover: Handover,
    port: int | None,
    more_routes: Callable[[LocalService], Sequence[BaseRoute]],
) -> None:
    # Libraries' log lines can quote a request.
    logging.disable()
    files.make_folder()
    with _only_instance(files, handover):
        listener = _listener(files, handover, port)
        successor = asyncio.run(_serve(files, handover, listener, more_routes))
    if successor:
        _become(files, successor, listener)


def _only_instance(files: ServiceFiles, handover: Handover) -> AbstractContextManager[object]:
    if not handover.on_demand and files.read_json(files.state).get("on_demand"):
        with suppress(KeepsakeError):
            ServiceClient(files.home).post("/stop", seconds=_PREDECESSOR_SECONDS, start=False)
    lock = FileLock(files.running, mode=0o600)
    waits = not handover.on_demand or not ServiceClient(files.home).is_running()
    try:
        return lock.acquire(timeout=_PREDECESSOR_SECONDS * waits)
    except Timeout:
        raise ServiceError(
            "This vault's service is running already. `keepsake service --stop` ends it."
        ) from None


def _listener(files: ServiceFiles, handover: Handover, chosen: int | None) -> socket.socket:
    if handover.listener is not None:
        inherited = socket.socket(fileno=handover.listener)
        inherited.set_inheritable(False)
        return inherited
    kept = _kept_port(files)
    if chosen is None and kept:
        if listener := _listen_if_free(kept):
            return listener
        log(f"Another program has port {kept}. Proxy clients cannot reach Keepsake until it ends.")
        return listen(HOST, 0)
    ports = [secrets.choice(_PORTS) for _ in range(_PORT_TRIES)] if chosen is None else [chosen]
    listener = next(filter(None, map(_listen_if_free, ports)), None)
    if listener is None:
        raise ServiceError(f"Port {ports[0]} cannot be used. Choose another with --port.")
    files.write(files.port, str(listener.getsockname()[1]))
    return listener


def _kept_port(files: ServiceFiles) -> int | None:
    text = (files.read(files.port) or "").strip()
    return int(text) if text.isdecimal() and 0 < int(text) < 1 << 16 else None


def _listen_if_free(port: int) -> socket.socket | None:
    with suppress(ServiceError):
        return listen(HOST, port)
    return None


async def _serve(
    files: ServiceFiles,
    handover: Handover,
    listener: socket.socket,
    more_routes: Callable[[LocalService], Sequence[BaseRoute]],
) -> Handover | None:
    service, port = LocalService(files, handover.secret), listener.getsockname()[1]
    state = json.dumps(service.state(port) | {"on_demand": handover.on_demand})
    # The server closes its socket, and the port must stay ours across an upgrade.
    accepting = OwnAccountListener(fileno=listener.dup().detach())
    for number in (signal.SIGINT, signal.SIGTERM):
        # The server raises the signal again once it has stopped. The vault is still open then.
        signal.signal(number, lambda *_: service.stopping.set())
    async with aclosing(service.holder):
        files.write(files.state, state)
        unlocking = asyncio.create_task(_unlock_at_start(service, handover))
        server = quiet_server(create_app(service, more_routes(service)))
        serving = asyncio.create_task(server.serve([accepting]))
        log(f"Keepsake's service is at http://{HOST}:{port}")
        watching = asyncio.create_task(_must_restart(service, port, state))
        await asyncio.wait([serving, watching], return_when=asyncio.FIRST_COMPLETED)
        server.should_exit = True
        await asyncio.gather(serving, unlocking)
        if watching.done() and watching.result():
            held = service.holder.held
            return Handover(
                held.passphrase if held else None,
                held.grant if held else None,
                service.secret,
                listener.fileno() if port == _kept_port(files) else None,
                handover.on_demand,
            )
    if files.read(files.state) == state:
        files.state.unlink()
    return None


async def _unlock_at_start(service: LocalService, handover: Handover) -> None:
    try:
        if handover.passphrase and not service.files.locked.exists():
            (await service.holder.unlock(handover.passphrase)).grant = handover.grant
        await service.holder.current()
    except KeepsakeError as error:
        log(str(error))


async def _must_restart(service: LocalService, port: int, state: str) -> bool:
    """Returns when the service should end, with whether another should take its place."""
    files, modules = service.files, _loaded_modules()
    started_as = _version(modules)
    seen, seen_since = started_as, time.monotonic()
    # With too many files open, the state cannot be read for a moment.
    while files.state.exists() and files.read(files.state) in (state, None):
        with suppress(TimeoutError):
            await asyncio.wait_for(service.stopping.wait(), _WATCH_SECONDS)
            return False
        with suppress(KeepsakeError):
            if service.holder.held:
                # Live sync sends what other processes wrote, once this has noticed it.
                await service.holder.current()
        if (now := _version(modules)) != seen:
            # An installer may still be writing files.
            seen, seen_since = now, time.monotonic()
        elif not seen:
            if time.monotonic() - seen_since > _UNINSTALLED_SECONDS:
                return False
        elif not service.open_requests and (seen != started_as or _has_port_back(files, port)):
            return True
    return False


def _loaded_modules() -> list[Path]:
    own = (each for name, each in [*sys.modules.items()] if name.startswith("keepsake."))
    return [Path(each.__file__) for each in own if each.__file__]


def _version(modules: list[Path]) -> str:
    """Changes with Keepsake's files, as at an upgrade. Empty while none is installed."""
    latest = 0
    for path in modules:
        with suppress(OSError):
            latest = max(latest, path.stat().st_mtime_ns)
    return installation() and f"{installation()} {latest}"


def _has_port_back(files: ServiceFiles, port: int) -> bool:
    kept = _kept_port(files)
    listener = _listen_if_free(kept) if kept and kept != port else None
    if listener:
        listener.close()
    return listener is not None


def _become(files: ServiceFiles, successor: Handover, listener: socket.socket) -> None:
    """Run the installed version in this process, which the system may be watching."""
    if sys.platform == "win32":
        listener.close()
        client.launch(files, msgspec.to_builtins(msgspec.structs.replace(successor, listener=None)))
    else:
        listener.set_inheritable(successor.listener is not None)
        os.dup2(client.pipe_holding(msgspec.to_builtins(successor)), 0)
        os.execv(sys.executable, client.service_command(files.home, "--handover"))
