"""Trying a connected assistant's whole path, the way its client takes it."""

import json
import os
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

from keepsake.assistants.clients.catalogue import CLIENT_APPS, ClientApp
from keepsake.assistants.clients.settings_file import SettingsFile, connected_files
from keepsake.assistants.hooks.contracts import CHECK, CHECK_EVENT
from keepsake.assistants.hooks.process import PATH
from keepsake.assistants.service import login
from keepsake.assistants.service.client import ServiceClient
from keepsake.errors import KeepsakeError
from keepsake.model.records import Assistant

_SECONDS = 30
# All that the strictest clients pass on.
_KEPT_VARIABLES = ("HOME", "USERPROFILE", "SYSTEMROOT", "COMSPEC", "PATH")


@dataclass(frozen=True)
class ConnectionCheck:
    name: str
    problem: str | None
    """What is wrong, and how to mend it."""
    note: str = ""

    def __str__(self) -> str:
        return f"{self.name}: {self.problem or f'works. {self.note}'.strip()}"


def check_all(assistants: list[Assistant], home: Path) -> list[ConnectionCheck]:
    """Try each assistant. This sends no memory anywhere, and records nothing."""
    checks = [_check(each, home) for each in assistants]
    for name, app in CLIENT_APPS.items():
        if connected_files(app, home) and all(each.name != name for each in assistants):
            advice = f"Run `keepsake connect {name}`, or `keepsake disconnect {name}`."
            checks.append(ConnectionCheck(name, f"It was revoked. {advice}"))
    return checks


def _check(assistant: Assistant, home: Path) -> ConnectionCheck:
    try:
        problem = next(filter(None, _findings(assistant, home)), None)
    except KeepsakeError as error:
        problem = str(error)
    note = ""
    if assistant.upstream and not login.is_enabled(home):
        note = "The service does not start at login, so run `keepsake unlock` after a restart."
    elif (app := CLIENT_APPS.get(assistant.name)) and not assistant.last_used_at:
        note = f"It has not been used yet. {app.next_step}"
    return ConnectionCheck(assistant.name, problem, note)


def _findings(assistant: Assistant, home: Path) -> Iterator[str | None]:
    service, app = ServiceClient(home), CLIENT_APPS.get(assistant.name)
    token = service.files.token(assistant.name)
    yield service.post(PATH, {"moment": CHECK}, token=token)["problem"]
    if assistant.upstream:
        yield _proxy_problem(service, assistant, token)
    elif app:
        for file in connected_files(app, home) or [SettingsFile(app, home, app.locate())]:
            yield _settings_problem(app, file)
            yield _server_problem(app, home) if app.servers_key else _hook_problem(app, home)


def _settings_problem(app: ClientApp, file: SettingsFile) -> str | None:
    mend = f"Run `keepsake connect {app.name}`."
    if not file.entries().are_present:
        return f"Keepsake is no longer in {file.path}. {mend}"
    if file.pending_change():
        return f"Keepsake's entries in {file.path} are incomplete or out of date. {mend}"
    return file.obstacle()


def _hook_problem(app: ClientApp, home: Path) -> str | None:
    output = _run(app.hook_words(home), {"hook_event_name": CHECK_EVENT})
    with suppress(ValueError, LookupError):
        problem: str | None = json.loads(output)["check"]["problem"]
        return problem
    return _does_not_run(app)


def _server_problem(app: ClientApp, home: Path) -> str | None:
    about = {"name": "doctor", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about}
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    return None if "serverInfo" in _run(app.server_words(home), request) else _does_not_run(app)


def _does_not_run(app: ClientApp) -> str:
    return (
        f"Keepsake does not run in the bare environment that {app.title} may give it. "
        f"Install it with pip or pipx, and run `keepsake connect {app.name}`."
    )


def _run(words: list[str], message: dict[str, object]) -> str:
    environment = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
    try:
        return subprocess.run(
            words,
            input=f"{json.dumps(message)}\n",
            capture_output=True,
            encoding="utf-8",
            env=environment,
            timeout=_SECONDS,
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""


def _proxy_problem(service: ServiceClient, assistant: Assistant, token: str) -> str | None:
    """It asks the provider for its list of models, which costs nothing."""
    files, url = service.files, service.base_url()
    if str(files.read_json(files.state).get("port")) != (port := files.read(files.port)):
        return f"Another program has port {port}. End it, and Keepsake takes the port back."
    headers = {"Authorization": f"Bearer {token}"}
    if "anthropic" in assistant.upstream:
        headers = {"x-api-key": token, "anthropic-version": "2023-06-01"}
    status = httpx.codes.GATEWAY_TIMEOUT.value
    with suppress(httpx.HTTPError):
        answer = httpx.get(f"{url}/v1/models", headers=headers, timeout=_SECONDS, trust_env=False)
        status = answer.status_code
    again = f"`keepsake connect {shlex.quote(assistant.name)} --upstream {assistant.upstream}`"
    if status in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
        return f"The provider refuses its key. Give a new one to {again}."
    # Any other answer shows that it is there. Not every provider lists its models.
    if httpx.codes.BAD_GATEWAY <= status <= httpx.codes.GATEWAY_TIMEOUT:
        return f"{assistant.upstream} does not answer. Start it, or correct the address in {again}."
    return None
