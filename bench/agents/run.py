"""Times each command and MCP tool at 100 and 25,000 memories, and warm recall beside mem0's.

A command's time is its whole process, with unlocking. A tool's is the round trip through the
official client. Recall and mem0 take the same questions in turn, so that both meet the same load,
and each time includes embedding the question. `service.py` times what the local service does.
"""

import argparse
import asyncio
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from mcp import Client, StdioServerParameters

import keepsake
from bench.agents import corpus
from bench.peer_environment import python_with
from bench.speed.corpus import Texts
from keepsake.model.callers import Address, Policy
from keepsake.recall.searching import KNOWLEDGE
from tests.support.relay import LocalRelay
from tools import paths
from tools.steps import say

SIZES = (100, 25_000)
MEM0 = ("mem0ai==2.2.1", "qdrant-client==1.21.0", "faiss-cpu==1.15.1")
_SHARED_PACKAGES = ("msgspec", "onnxruntime", "tokenizers")
MEM0_STORES = ("qdrant", "faiss")
"""Qdrant, embedded, is its default. FAISS is a faster local store."""
COMMAND_ROUNDS = 3
TOOL_ROUNDS = 15
HELP_ROUNDS = 21
QUESTIONS = 60
WARM_UP = 5

KEEPSAKE = str(paths.VENV_SCRIPTS / "keepsake")


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, list[float]] = defaultdict(list)

    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[name].append(time.perf_counter() - start)

    def medians(self) -> dict[str, float]:
        return {name: round(median(times) * 1000, 1) for name, times in self.seconds.items()}


def environment(home: Path) -> dict[str, str]:
    own = {"KEEPSAKE_HOME": str(home), "KEEPSAKE_PASSPHRASE": corpus.PASSPHRASE, "VISUAL": "true"}
    return {**os.environ, **own}


class Terminal(Stopwatch):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder

    def run(self, name: str, *arguments: str, home: str = "vault", label: str = "") -> Any:
        command = [KEEPSAKE, *name.split(), *arguments]
        settings = environment(self._folder / home)
        with self.timing(label or name):
            done = subprocess.run(command, env=settings, cwd=self._folder, capture_output=True)
        if done.returncode:
            raise SystemExit(f"keepsake {name}: {done.stderr.decode()}")
        return json.loads(done.stdout) if "--json" in arguments else None


def time_commands(folder: Path) -> dict[str, float]:
    terminal = Terminal(folder)
    for number, question in enumerate(corpus.questions(COMMAND_ROUNDS)):
        terminal.run("init", home=f"new-{number}")
        saved = terminal.run("remember", f"Release {number} is signed off.", "--json")
        terminal.run("recall", question)
        terminal.run("search", question)
        terminal.run("forget", saved["id"], "--yes")
        for name in ("list", "status", "profile", "memory export", "memory tidy --dry-run"):
            terminal.run(name)
        terminal.run("memory edit", "MEMORY.md")
        lines = (f"- Ticket {number}-{line} was closed as a duplicate.\n" for line in range(20))
        (folder / "MEMORY.md").write_text("".join(lines))
        terminal.run("import", "MEMORY.md")
        terminal.run("review")
        terminal.run("review accept", "--all")
    terminal.run("backup", "backup.age")
    terminal.run("restore", "backup.age", home="restored")
    terminal.run("memory reset", "--yes", home="restored")
    time_sync(terminal, folder)
    return terminal.medians()


def time_sync(terminal: Terminal, folder: Path) -> None:
    with LocalRelay(folder) as relay:
        code = terminal.run("pair --relay", relay.url, "--json")["code"]
        terminal.run("pair", code, home="paired")
        for number, question in enumerate(corpus.questions(COMMAND_ROUNDS)):
            terminal.run("remember", f"Audit {number} is booked.", label="remember, paired")
            terminal.run("recall", question, label="recall, paired")
            terminal.run("sync", home="paired")


async def time_tools(folder: Path) -> dict[str, float]:
    watch, start = Stopwatch(), time.perf_counter()
    server = StdioServerParameters(
        command=KEEPSAKE,
        args=["mcp", "--level", "private"],
        env=environment(folder / "agent"),
        cwd=folder,
    )
    async with Client(server) as client:
        await client.list_tools()
        watch.seconds["start"].append(time.perf_counter() - start)

        async def call(tool: str, /, **arguments: object) -> Mapping[str, Any]:
            with watch.timing(tool):
                result = await client.call_tool(tool, arguments)
            if result.is_error:
                raise SystemExit(f"{tool}: {result.content}")
            return dict(result.structured_content)

        for number, question in enumerate(corpus.questions(TOOL_ROUNDS)):
            saved = await call("remember", text=f"Release {number} is signed off.")
            await call("recall", query=question)
            await call("forget", id=saved["id"])
            await call("record_correction", text=f"Name branches after ticket {number}.")
            await call("record_turns", turns=[{"role": "user", "text": question}])
            await call("record_tool_call", tool="pytest", result=f"{number} failed")
            await call("record_file_operation", operation="edit", path=f"src/{number}.py")
            await call("search_sessions", query=question)
            for name in ("USER.md", "MEMORY.md"):
                with watch.timing(name):
                    await client.read_resource(f"keepsake:///{name}", cache_mode="bypass")
        watch.seconds["recall, after a save"] = watch.seconds.pop("recall")
        for question in corpus.questions(QUESTIONS)[TOOL_ROUNDS:]:
            await call("recall", query=question)
    return watch.medians()


@contextmanager
def mem0_search(store: str, folder: Path) -> Iterator[Callable[[str], float]]:
    same_runtime = [f"{name}=={version(name)}" for name in _SHARED_PACKAGES]
    python = python_with("mem0", [*MEM0, *same_runtime])
    settings = {
        "MEM0_TELEMETRY": "False",
        "MEM0_DIR": str(folder / "mem0"),
        "PYTHONPATH": str(paths.PACKAGE.parent),
        "PYTHONWARNINGS": "ignore",
    }
    with subprocess.Popen(
        [python, "-m", "bench.agents.mem0", store, folder],
        env=os.environ | settings,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:

        def search(question: str) -> float:
            assert process.stdin and process.stdout
            print(question, file=process.stdin, flush=True)
            return float(process.stdout.readline())

        yield search


def write_for_mem0(folder: Path, facts: Texts, size: int) -> None:
    (folder / "texts.json").write_text(json.dumps(facts.texts[:size]))
    np.save(folder / "vectors.npy", facts.vectors[:size])


async def compare_recall(folder: Path, facts: Texts, size: int) -> dict[str, float]:
    write_for_mem0(folder, facts, size)
    watch = Stopwatch()
    async with keepsake.open(folder / "vault", passphrase=corpus.PASSPHRASE) as vault:
        memory = vault.scoped(Address(), Policy.for_assistant(keepsake.Level.PRIVATE))
        with ExitStack() as stack:
            peers = {
                store: stack.enter_context(mem0_search(store, folder)) for store in MEM0_STORES
            }
            for number, question in enumerate(corpus.questions(WARM_UP + QUESTIONS)):
                if number == WARM_UP:
                    watch.seconds.clear()
                with watch.timing("keepsake_ms"):
                    await memory.search(question, KNOWLEDGE, 5)
                for store, search in peers.items():
                    watch.seconds[f"mem0_{store}_ms"].append(search(question))
    times = watch.medians()
    ratios = {store: times[f"mem0_{store}_ms"] / times["keepsake_ms"] for store in MEM0_STORES}
    return times | {f"times_faster_than_{store}": round(ratios[store], 1) for store in ratios}


def measure(facts: Texts, size: int, parts: list[str]) -> dict[str, dict[str, float]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        asyncio.run(corpus.make_vault(folder / "vault", facts, size))
        shutil.copytree(folder / "vault", folder / "agent")
        measures: dict[str, Callable[[], dict[str, float]]] = {
            "recall": lambda: asyncio.run(compare_recall(folder, facts, size)),
            "tools": lambda: asyncio.run(time_tools(folder)),
            "commands": lambda: time_commands(folder),
        }
        if sys.platform == "linux":
            from bench.agents.service import time_service

            shutil.copytree(folder / "vault", folder / "service")
            measures["service"] = lambda: time_service(folder / "service")
        results = {part: run() for part, run in measures.items() if not parts or part in parts}
    for part, figures in results.items():
        say(f"\n{part}, at {size:,} memories (ms)")
        say("\n".join(f"  {name:<28}{figure:>10,}" for name, figure in figures.items()))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", action="append", choices=["recall", "tools", "commands", "service"]
    )
    parser.add_argument("--size", action="append", type=int, choices=SIZES)
    chosen = parser.parse_args()
    facts, terminal = corpus.facts(), Terminal(paths.ROOT)
    for _ in range(HELP_ROUNDS):
        terminal.run("--help")
    sizes = {str(size): measure(facts, size, chosen.only) for size in chosen.size or SIZES}
    print(json.dumps({"help_ms": terminal.medians()["--help"], **sizes}))


if __name__ == "__main__":
    main()
