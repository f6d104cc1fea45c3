"""Times hooks, `keepsake recall` and the proxy on a warm service, each beside what it is held to.

Every round runs each of them once, so all meet the same load. Before each, the service has
finished learning from the last, as it has while a person reads a reply. "CPU" adds up the
processes on both sides, and is what the time comes to on an idle machine. It needs Linux.
"""

import json
import resource
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import median

import httpx

from bench.agents import corpus
from tests.support.chat_server import ChatServer
from tests.support.service import Machine
from tests.support.terminal import repository
from tools import paths

ROUNDS = 25
WARM_UP = 3

_KEEPSAKE = str(paths.VENV_SCRIPTS / "keepsake")
_IDLE_SECONDS = 0.15
_IDLE_CPU_SECONDS = 0.003


class _Rounds:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self._threads = Path(f"/proc/{machine.state['pid']}/task")
        self._repository = repository(machine.folder / "shop")

    def time(self, name: str, action: Callable[[], object]) -> None:
        self.wait_until_idle()
        start, cpu = time.perf_counter(), self._cpu()
        action()
        self.seconds[name].append(time.perf_counter() - start)
        self.seconds[f"{name}, CPU"].append(self._cpu() - cpu)

    def process(self, name: str, *command: str, typed: str = "", holds: str = "") -> None:
        def run() -> None:
            output = subprocess.check_output(
                command, input=typed, text=True, env=self.machine.environment, cwd=self._repository
            )
            if holds not in output:
                raise SystemExit(f"{name} did not print “{holds}”: {output}")

        self.time(name, run)

    def hook(self, event: str, session: int, holds: str = "", **fields: str) -> None:
        sent = {"hook_event_name": event, "session_id": str(session), "cwd": str(self._repository)}
        command = (_KEEPSAKE, "hook", "claude-code")
        self.process(f"hook, {event}", *command, typed=json.dumps(sent | fields), holds=holds)

    def wait_until_idle(self) -> None:
        before = -1.0
        while (now := self._service_cpu()) - before > _IDLE_CPU_SECONDS:
            before = now
            time.sleep(_IDLE_SECONDS)

    def _cpu(self) -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return children.ru_utime + children.ru_stime + time.process_time() + self._service_cpu()

    def _service_cpu(self) -> float:
        stats = self._threads.glob("*/schedstat")
        return sum(int(each.read_text().split()[0]) for each in stats) / 1e9


def _time_first_token(
    rounds: _Rounds, name: str, http: httpx.Client, url: str, key: str, prompt: str
) -> None:
    body = {"model": "any", "stream": True, "messages": [{"role": "user", "content": prompt}]}
    headers = {"Authorization": f"Bearer {key}"}
    request = http.build_request("POST", f"{url}/chat/completions", json=body, headers=headers)
    rest = []

    def first_token() -> None:
        lines = http.send(request, stream=True).raise_for_status().iter_lines()
        next(line for line in lines if '"content"' in line)
        rest.append(lines)

    rounds.time(name, first_token)
    list(rest[0])


def _round(rounds: _Rounds, number: int, questions: list[str]) -> None:
    rounds.process("bare Python", sys.executable, "-c", "pass")
    rounds.hook("SessionStart", number, source="startup")
    rounds.hook("UserPromptSubmit", number, "additionalContext", prompt=questions[0])
    rounds.hook("Stop", number, last_assistant_message="I have looked that up for you.")
    rounds.process("recall", _KEEPSAKE, "recall", questions[1], holds="Private")


def time_service(vault: Path) -> dict[str, float]:
    """`vault` is moved into a temporary home folder."""
    with (
        Machine(vault.parent) as machine,
        ChatServer() as provider,
        httpx.Client(timeout=60, trust_env=False) as http,
    ):
        vault.replace(machine.home)
        chosen = ("--level", "private", "--yes")
        secret = {"KEEPSAKE_PASSPHRASE": corpus.PASSPHRASE}
        machine.run("unlock", "--level", "private", **secret)
        machine.run("connect", "claude-code", *chosen, **secret)
        upstream = ("--upstream", provider.url, "--no-start-at-login")
        proxy = machine.json("connect", "chat", *upstream, *chosen, **secret)
        rounds, questions = _Rounds(machine), corpus.questions(3 * (WARM_UP + ROUNDS))
        for number in range(WARM_UP + ROUNDS):
            if number == WARM_UP:
                rounds.seconds.clear()
            *others, prompt = questions[3 * number : 3 * number + 3]
            _round(rounds, number, others)
            for name, url in (("direct", provider.url), ("proxied", proxy["base_url"])):
                _time_first_token(
                    rounds, f"first token, {name}", http, url, proxy["api_key"], prompt
                )
            if len(provider.requests[-1].messages) < 2:
                raise SystemExit("The proxy added no memory.")
    return _with_targets({name: median(each) * 1000 for name, each in rounds.seconds.items()})


def _with_targets(times: dict[str, float]) -> dict[str, float]:
    for kind in ("", ", CPU"):
        hooks = (
            times[f"hook, {each}{kind}"] for each in ("SessionStart", "UserPromptSubmit", "Stop")
        )
        times[f"slowest hook, in starts{kind}"] = max(hooks) / times[f"bare Python{kind}"]
        direct, proxied = (times[f"first token, {each}{kind}"] for each in ("direct", "proxied"))
        times[f"proxy adds{kind}"] = proxied - direct
    return {name: round(figure, 1) for name, figure in times.items()}
