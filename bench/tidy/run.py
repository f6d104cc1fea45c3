"""Tidy and MEMORY.md in a crowded profile, and how rarely a prompt passes for a correction."""

import asyncio
import json
import tempfile
import time
from collections import Counter
from collections.abc import Awaitable
from datetime import timedelta
from typing import TypeVar

import keepsake
from bench.recall.data import impersonal_prompts
from keepsake.learning.conventions.corrections import corrections_in
from keepsake.learning.reconcile import subject_of
from keepsake.model.levels import Level
from keepsake.model.records import Memory, Origin, Source, new_id
from keepsake.recall.message import estimate_tokens

ResultT = TypeVar("ResultT")

MEMORIES = 25_000
REPEATS = 500
SENTENCES = (
    "The user likes blend{}.",
    "The user has a model{}.",
    "The user visited town{} with a friend.",
    "The server host{} runs the nightly build.",
    "The user's colleague Name{} plays chess.",
)


async def fill(vault: keepsake.Vault) -> None:
    """One memory an hour, at two levels, stored without merging. The oldest repeat the newest."""
    place, now = vault.places.nearest(None), vault.core.now()
    async with vault.core.store.change() as change:
        for hours in range(MEMORIES):
            number = hours % (MEMORIES - REPEATS)
            text = SENTENCES[number % len(SENTENCES)].format(number)
            memory = Memory(
                id=new_id(),
                text=text,
                level=Level.PRIVATE if number % 3 else Level.ANONYMOUS,
                place=place,
                source=Source(Origin.HAND),
                said_at=now - timedelta(hours=hours),
                subject=subject_of(text),
            )
            change.put(memory)


async def timed(work: Awaitable[ResultT]) -> tuple[ResultT, int]:
    """The result, and the milliseconds that this thread computed: embedding runs beside it."""
    start = time.thread_time()
    result = await work
    return result, round((time.thread_time() - start) * 1000)


async def measure(folder: str) -> dict[str, object]:
    async with keepsake.create(folder, passphrase="a passphrase for the benchmark") as vault:
        await fill(vault)
        memory = vault.memory()
        text, reading = await timed(memory.read_file("MEMORY.md"))
        findings, previewing = await timed(memory.preview_tidy())
        _, applying = await timed(memory.tidy(findings))
    return {
        "memories": MEMORIES,
        "memory_md_tokens": estimate_tokens(text),
        "memory_md_ms": reading,
        "findings": Counter(finding.verdict for finding in findings),
        "preview_ms": previewing,
        "apply_ms": applying,
    }


def main() -> None:
    prompts = impersonal_prompts()
    with tempfile.TemporaryDirectory() as folder:
        figures = asyncio.run(measure(folder))
    mistaken = sum(bool(corrections_in(prompt)) for prompt in prompts)
    print(json.dumps(figures | {"prompts": len(prompts), "taken_for_corrections": mistaken}))


if __name__ == "__main__":
    main()
