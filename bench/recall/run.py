"""Recall quality through the public library with default settings, beside two baselines.

The shipped weights were fitted to these sets; `bench.recall.fit` prints the held-out figures.
"""

import asyncio
import json
import math
import re
import secrets
from collections import Counter
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np

import keepsake
from bench.recall import data
from keepsake.hosts.native.model import native_embedder
from keepsake.library.scoped import ScopedMemory
from keepsake.library.vault import Vault

BM25_SATURATION = 1.2
BM25_LENGTH_PENALTY = 0.75

Shares = dict[str, list[float]]


@asynccontextmanager
async def fresh_vault() -> AsyncIterator[Vault]:
    with TemporaryDirectory() as folder:
        async with keepsake.create(Path(folder), passphrase=secrets.token_hex()) as vault:
            yield vault


def bm25(texts: Sequence[str], queries: Sequence[str]) -> list[list[float]]:
    """The textbook formula over lower-case words, with no stemming."""
    bags = [Counter(re.findall(r"\w+", text.lower())) for text in texts]
    holders = Counter(word for bag in bags for word in bag)
    average = fmean(bag.total() for bag in bags)

    def score(bag: Counter[str], words: set[str]) -> float:
        length = 1 - BM25_LENGTH_PENALTY + BM25_LENGTH_PENALTY * bag.total() / average
        return sum(
            math.log((len(bags) + 1) / (holders[word] + 0.5))
            * bag[word]
            / (bag[word] + BM25_SATURATION * length)
            for word in words & bag.keys()
        )

    asked = [set(re.findall(r"\w+", query.lower())) for query in queries]
    return [[score(bag, words) for bag in bags] for words in asked]


async def baselines(
    texts: Mapping[str, str], questions: Sequence[data.Question], limit: int
) -> Shares:
    ids, rows, queries = list(texts), list(texts.values()), [each.text for each in questions]
    cosines = await native_embedder().embed(queries) @ (await native_embedder().embed(rows)).T
    return {
        name: [
            question.share_found([ids[row] for row in np.argsort(-scores)[:limit]])
            for question, scores in zip(questions, table, strict=True)
        ]
        for name, table in (("bm25", np.array(bm25(rows, queries))), ("minilm", cosines))
    }


async def score_conversation(conversation: data.Conversation) -> Shares:
    found = []
    async with fresh_vault() as vault:
        memory = vault.memory()
        for name, session in conversation.sessions.items():
            turns = [
                keepsake.Turn(id=turn.id, speaker=turn.speaker, text=turn.text, at=turn.at)
                for turn in session
            ]
            await memory.record(name, turns)
        for question in conversation.questions:
            hits = await memory.search_sessions(question.text, limit=data.SESSION_LIMIT)
            found.append(question.share_found([hit.id for hit in hits]))
    texts = {turn.id: turn.text for turn in conversation.turns}
    others = await baselines(texts, conversation.questions, data.SESSION_LIMIT)
    return {"sessions": found} | {f"sessions_{name}": each for name, each in others.items()}


async def score_profile(memory: ScopedMemory, profile: data.Profile) -> Shares:
    for fact in profile.facts:
        await memory.remember(fact)
    shares: Shares = {"preferences": [], "sent": []}
    for question in profile.questions:
        hits = await memory.recall(question.text, limit=data.PREFERENCE_LIMIT)
        shares["preferences"].append(question.share_found([hit.text for hit in hits]))
        message = await memory.context(question.text) or ""
        shares["sent"].append(all(is_quoted(fact, message) for fact in question.evidence))
    shares["quiet"] = [await memory.context(each) is None for each in data.impersonal_prompts()]
    texts = {fact: fact for fact in profile.facts}
    others = await baselines(texts, profile.questions, data.PREFERENCE_LIMIT)
    return shares | {f"preferences_{name}": each for name, each in others.items()}


def is_quoted(fact: str, message: str) -> bool:
    """The message may escape quotation marks."""
    return fact in message or json.dumps(fact, ensure_ascii=False) in message


async def measure() -> dict[str, float]:
    parts = [await score_conversation(conversation) for conversation in data.conversations()]
    for profile in data.profiles():
        async with fresh_vault() as vault:
            parts.append(await score_profile(vault.memory(), profile))
    names = dict.fromkeys(name for part in parts for name in part)
    return {
        name: round(100 * fmean(share for part in parts for share in part.get(name, ())), 1)
        for name in names
    }


if __name__ == "__main__":
    print(json.dumps(asyncio.run(measure())))
