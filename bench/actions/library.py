"""Each call of the public library, natively."""

import time
from collections.abc import AsyncIterator, Awaitable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import TypeVar

import keepsake
from bench.actions.vault import FULL, document
from bench.agents.corpus import PASSPHRASE, questions
from bench.speed import corpus as speed_corpus
from keepsake.library.scoped import ScopedMemory

ResultT = TypeVar("ResultT")


class Stopwatch:
    def __init__(self) -> None:
        self.times: dict[str, float] = {}

    async def __call__(self, label: str, call: Awaitable[ResultT]) -> ResultT:
        started = time.perf_counter()
        result = await call
        self.times[label] = (time.perf_counter() - started) * 1000
        return result

    @asynccontextmanager
    async def opening(
        self, label: str, vault: AbstractAsyncContextManager[keepsake.Vault]
    ) -> AsyncIterator[keepsake.Vault]:
        async with AsyncExitStack() as stack:
            yield await self(label, stack.enter_async_context(vault))


async def time_library(folder: Path) -> dict[str, float]:
    timed, backup = Stopwatch(), folder.with_name("library.age")
    async with timed.opening("open", keepsake.open(folder, passphrase=PASSPHRASE)) as vault:
        await _read(timed, vault.memory())
        await _write(timed, vault.memory())
        await timed("configure", vault.configure(require_approval=True))
        await timed("gateway.use_none", vault.gateway.use_none())
        await timed("change_passphrase", vault.change_passphrase(PASSPHRASE, PASSPHRASE))
        await timed("new_recovery_key", vault.new_recovery_key(PASSPHRASE))
        await timed("backup", vault.backup(backup, passphrase=PASSPHRASE))
    openings = {
        "restore": keepsake.restore(folder.with_name("restored"), backup, passphrase=PASSPHRASE),
        "create": keepsake.create(folder.with_name("new"), passphrase=PASSPHRASE),
    }
    for label, opening in openings.items():
        async with timed.opening(label, opening):
            pass
    return timed.times


async def _read(timed: Stopwatch, memory: ScopedMemory) -> None:
    for suffix, question in zip((", first", ""), questions(2), strict=True):
        await timed(f"recall{suffix}", memory.recall(question))
        await timed(f"search_sessions{suffix}", memory.search_sessions(question))
        await timed(f"context{suffix}", memory.context(question))
    await timed("all", memory.all())
    await timed("tidy", memory.tidy(await timed("preview_tidy", memory.preview_tidy())))


async def _write(timed: Stopwatch, memory: ScopedMemory) -> None:
    saved = await timed("remember", memory.remember("The user sails on Sundays."))
    await timed("learn", memory.learn("I am allergic to peanuts."))
    await timed("forget", memory.forget(saved.id))
    await timed("record", memory.record("Planning", [keepsake.Turn("new", "Ana", "Ship it.")]))
    await timed("propose_convention", memory.propose_convention("No emoji.", agent="Editor"))
    base = await timed("read_file", memory.read_file("MEMORY.md"))
    await timed("save_file", memory.save_file("MEMORY.md", f"- The user rows.\n{base}", base=base))
    text = document(speed_corpus.chunks().texts, FULL.documents)
    await timed("import_document", memory.import_document("Handbook.txt", text))
