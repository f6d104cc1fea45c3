"""Runs in the environment of the version that is measured, so it times only the public library.

Large vaults are filled by that version's own benchmark code, whose file it is given.
"""

import asyncio
import io
import json
import random
import re
import sys
import tempfile
import time
from importlib import import_module
from itertools import accumulate, cycle
from pathlib import Path
from typing import Any

import keepsake

_PASSPHRASE = "a passphrase for measuring"
_TURNS_IN_A_CHAT = 100
_VOCABULARY = 30_000


async def record(file: str) -> dict[str, float]:
    texts = json.loads(Path(file).read_bytes())  # noqa: ASYNC240
    said = zip(texts, cycle(("user", "assistant")))
    turns = [keepsake.Turn(str(at), speaker, text) for at, (text, speaker) in enumerate(said)]
    with tempfile.TemporaryDirectory() as folder:
        async with keepsake.create(Path(folder, "vault"), passphrase=_PASSPHRASE) as vault:
            start = time.process_time()
            for first in range(0, len(turns), _TURNS_IN_A_CHAT):
                await vault.memory().record(str(first), turns[first : first + _TURNS_IN_A_CHAT])
            await vault.backfill.fill_everything()
            return {"cpu_s": time.process_time() - start}


async def long_turn(language: str, size: str) -> int:
    text = _made_up_text(language, int(size))
    with tempfile.TemporaryDirectory() as folder:
        async with keepsake.create(Path(folder, "vault"), passphrase=_PASSPHRASE) as vault:
            memory = vault.memory()
            # Both languages then have the same models loaded.
            await memory.record("Short", [keepsake.Turn("1", "user", "我住在北京，喜欢喝茶。")])
            await memory.record("Long", [keepsake.Turn("1", "user", text)])
            if not await memory.search_sessions(text[:20]):
                raise SystemExit("The search found nothing.")
    return _peak_megabytes()


async def backup(maker: str, path: str, scale: str) -> None:
    vaults = _module(maker)
    full = vaults.FULL
    counts = (round(each * float(scale)) for each in (full.memories, full.documents, full.chats))
    await vaults.make_vault(Path(path).with_suffix(""), Path(path), vaults.Size("", *counts))


async def recall(maker: str, path: str, size: str) -> None:
    """Answers each line of input with the seconds that recalling it took."""
    corpus = _module(maker)
    await corpus.make_vault(Path(path), corpus.facts(), int(size))
    async with keepsake.open(path, passphrase=corpus.PASSPHRASE) as vault:
        memory = vault.memory()
        for question in sys.stdin:
            start = time.perf_counter()
            if not await memory.recall(question.strip(), limit=5):
                raise SystemExit("Recall found nothing, so its time would mean nothing.")
            print(time.perf_counter() - start, flush=True)
    sys.exit()


def _made_up_text(language: str, length: int) -> str:
    """Words in Zipf's proportions, the commonest of which are punctuation."""
    chance = random.Random(0)
    if language == "chinese":
        letters, sizes, space, marks = [*map(chr, range(0x4E00, 0x5A00))], (1, 3), "", "，。"
    else:
        letters, sizes, space, marks = [*"aeioubcdfghklmnprst"], (2, 9), " ", ",."
    spellings = (chance.choices(letters, k=chance.randint(*sizes)) for _ in range(_VOCABULARY))
    words = [*marks, *map("".join, spellings)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    text = io.StringIO()
    while text.tell() < length:
        text.write(space.join(chance.choices(words, cum_weights=weights, k=1000)))
    return text.getvalue()[:length]


def _module(file: str) -> Any:
    return import_module(".".join(Path(file).relative_to(Path.cwd()).with_suffix("").parts))


def _peak_megabytes() -> int:
    (kibibytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024 // 1_000_000


if __name__ == "__main__":
    commands: dict[str, Any] = {each.__name__: each for each in (record, long_turn, backup, recall)}
    print(json.dumps(asyncio.run(commands[sys.argv[1]](*sys.argv[2:]))))
