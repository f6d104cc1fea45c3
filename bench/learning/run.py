"""How much is learned from invented lives and from single turns, and how long judging takes.

With --show, it first prints a sample of what was learned.
"""

import argparse
import asyncio
import json
import random
import statistics
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

import keepsake
from bench.learning.measures import LIVES, measure, read_life
from bench.recall.data import DATA, impersonal_prompts
from keepsake.learning.statements import Exchange, statements

SEED = 21
SAMPLE_SIZE = 100


def data_sets() -> dict[str, list[str]]:
    if not DATA.exists():
        return {}
    groups = json.loads((DATA / "preferences.json").read_bytes())
    return {
        "preferences": [row["preference"] for group in groups for row in group],
        "personas": json.loads((DATA / "personas.json").read_bytes()),
        "prompts": impersonal_prompts(),
    }


async def judged(vault: keepsake.Vault, turn: str) -> list[str]:
    """What a turn would teach an empty profile."""
    exchange = Exchange("", turn, datetime.now(UTC))
    return [each.text for each in await statements(vault.settling.judge_for(turn), exchange)]


async def milliseconds_a_turn(vault: keepsake.Vault) -> float:
    """The median, with the embedding. It must come first, before any vector is cached."""
    times = []
    for turn in read_life(LIVES[0]):
        start = time.perf_counter()
        await judged(vault, turn.user)
        times.append(time.perf_counter() - start)
    return round(1000 * statistics.median(times), 1)


async def run(vault: keepsake.Vault, show: bool) -> dict[str, object]:
    result: dict[str, object] = {"judging_ms": await milliseconds_a_turn(vault)}
    learned = []
    for path in LIVES:
        for name, scripted in ((path.stem, False), (f"{path.stem}, scripted model", True)):
            memory = vault.memory(organization=name)
            result[name] = await measure(memory, read_life(path), scripted=scripted)
            learned += [] if scripted else [each.text for each in await memory.all()]
    for name, turns in data_sets().items():
        found = [await judged(vault, turn) for turn in turns]
        result[f"{name}_learned_percent"] = round(100 * sum(map(bool, found)) / len(found), 1)
    if show:
        print(*random.Random(SEED).sample(learned, min(SAMPLE_SIZE, len(learned))), sep="\n")
    return result


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--show", action="store_true")
    show = parser.parse_args().show
    with tempfile.TemporaryDirectory() as folder:
        async with keepsake.create(Path(folder), passphrase="a benchmark's passphrase") as vault:
            print(json.dumps(await run(vault, show)))


if __name__ == "__main__":
    asyncio.run(main())
