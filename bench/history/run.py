"""Proposals from an imported history, against what the same chats teach when they are lived.

Each life is written as a ChatGPT export, imported, read and accepted whole. The lives and the
scorer are outside the repository, in ../shared. Give `live` or `imported` to run only one side.
"""

import asyncio
import importlib.util
import io
import json
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import keepsake
from bench.recall.data import DATA
from keepsake.model.records import Memory, Message
from tests.support.exports import as_json, chatgpt_node


def load_scorer() -> Any:
    spec = importlib.util.spec_from_file_location("score", DATA.parent / "score.py")
    if spec is None or spec.loader is None or not DATA.exists():
        sys.exit("This benchmark needs ../shared.")
    scorer = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(scorer)
    return scorer


def as_chatgpt_export(life: dict[str, Any]) -> tuple[bytes, dict[str, Any]]:
    """With each labelled turn by the id of its message. It has the times that the scorer gives."""
    start = datetime.now(UTC) - timedelta(days=life["chats"][-1]["day"] + 1)
    conversations, turns = [], {}
    for number, chat in enumerate(life["chats"]):
        mapping, parent = {}, None
        for position, turn in enumerate(chat["turns"]):
            at = start + timedelta(days=chat["day"], minutes=10 * number + position)
            for role in ("user", "assistant"):
                name = f"{number} {position} {role}"
                mapping[name] = chatgpt_node(role, [turn[role]], parent, at=at.timestamp())
                parent, turns[name] = name, turn
        conversations.append({"id": f"chat {number}", "mapping": mapping, "current_node": parent})
    # ChatGPT lists the latest conversation first.
    return as_json(conversations[::-1]), turns


class ImportedLives:
    """Takes the place of the scorer's own vault and of its way of living through a life."""

    def __init__(self) -> None:
        self.offered = 0
        self.turns = 0
        self.reading_cpu_seconds = 0.0

    @asynccontextmanager
    async def new_memory(self) -> AsyncIterator[keepsake.ScopedMemory]:
        with tempfile.TemporaryDirectory() as folder:
            async with keepsake.create(Path(folder), passphrase="a benchmark's words") as vault:
                self._vault = vault
                yield vault.memory()

    async def live_through(
        self, life: dict[str, Any], memory: keepsake.ScopedMemory, model: None = None
    ) -> dict[str, Any]:
        """Every text that was proposed, even if a later one replaced it, with its turn."""
        vault, (export, turns) = self._vault, as_chatgpt_export(life)
        place, store = (await memory.for_writing()).place, vault.core.store
        await vault.imports.run("conversations.json", io.BytesIO(export), place=place)
        started = time.process_time()
        await vault.imports.learning.learn()
        self.reading_cpu_seconds += time.process_time() - started
        self.turns += len(turns) // 2
        sources = {each.text: store.get(Message, each.source.turn) for each in store.all(Memory)}
        self.offered += await vault.quarantine.accept(
            [each.id for each in vault.quarantine.waiting(place)]
        )
        await vault.backfill.fill_everything()
        return {text: turns[turn.external_id or ""] for text, turn in sources.items() if turn}


async def main() -> None:
    sides, result = sys.argv[1:] or ["live", "imported"], {}
    if "live" in sides:
        result["live"] = await load_scorer().score("lives", DATA)
    if "imported" in sides:
        scorer, lives = load_scorer(), ImportedLives()
        scorer.new_memory, scorer.live_through = lives.new_memory, lives.live_through
        result["imported"] = await scorer.score("lives", DATA, "--show" in sides)
        result["offered"], result["turns"] = lives.offered, lives.turns
        result["cpu_ms_a_turn"] = round(1000 * lives.reading_cpu_seconds / lives.turns)
    print(json.dumps(result))


if __name__ == "__main__":
    asyncio.run(main())
