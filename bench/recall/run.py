"""What a model is given, through the public library with default settings, beside baselines.

A baseline fills the same number of bytes with its best texts, whole, and spends none on anything
but a line's speaker and date. `--mem0` adds mem0, which is installed apart on first use.
"""

import asyncio
import json
import re
import secrets
import sys
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import keepsake
from bench.recall import baselines, data
from keepsake.library.scoped import ScopedMemory

HISTORY_BYTES = 6000
FACT_BYTES = 2400
TOP_TURNS = 10
TOP_FACTS = 5
_RUN = 4
_RUNS_OF_AN_EXCERPT = 25
_MOST_OF_A_TURN = 0.6

Shares = defaultdict[str, list[float]]


@asynccontextmanager
async def fresh_memory() -> AsyncIterator[ScopedMemory]:
    with TemporaryDirectory() as folder:
        async with keepsake.create(Path(folder), passphrase=secrets.token_hex()) as vault:
            yield vault.memory()


def _runs(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.lower())
    return {tuple(words[at : at + size]) for size in range(1, _RUN + 1) for at in range(len(words))}


def share_sent(message: str, evidence: Iterable[str]) -> float:
    """A turn counts if most of it is there, or about thirty words of a long one."""
    sent = _runs(message)

    def is_sent(text: str) -> bool:
        runs = _runs(text)
        size = max(map(len, runs), default=0)
        longest = [run for run in runs if len(run) == size]
        needed = min(_MOST_OF_A_TURN * len(longest), _RUNS_OF_AN_EXCERPT)
        return sum(run in sent for run in longest) >= needed

    return fmean(map(is_sent, evidence))


def _cut(message: str | None, size: int) -> str:
    return (message or "").encode()[:size].decode(errors="ignore")


def _filled(lines: Iterable[str], size: int) -> str:
    """A line that is too long gives way to the next."""
    kept = []
    for line in lines:
        if (cost := len(line.encode()) + 1) <= size:
            kept.append(line)
            size -= cost
    return "\n".join(kept)


async def _score_baselines(
    name: str,
    lines: Mapping[str, str],
    texts: list[str],
    questions: list[data.Question],
    size: int,
    top: int,
    shares: Shares,
) -> None:
    """`lines` holds, by id, what each of `texts` adds to a message."""
    ids, asked = list(lines), [each.text for each in questions]
    rankings = await baselines.rankings(texts, asked, with_mem0="--mem0" in sys.argv)
    for baseline, orders in rankings.items():
        for question, order in zip(questions, orders, strict=True):
            ranked = [ids[number] for number in order[:200]]
            message = _filled((lines[each] for each in ranked), size)
            sent = fmean(lines[each] in message for each in question.evidence)
            shares[f"{name}_sent_{baseline}"].append(sent)
            shares[f"{name}_top_{baseline}"].append(
                fmean(e in ranked[:top] for e in question.evidence)
            )


async def score_conversation(conversation: data.Conversation, shares: Shares) -> None:
    name, turns = conversation.source, conversation.turns
    texts = {turn.id: turn.text for turn in turns}
    async with fresh_memory() as memory:
        for number, session in enumerate(conversation.sessions):
            await memory.record(f"session {number}", session)
        for question in conversation.questions:
            top = {hit.id for hit in await memory.search_sessions(question.text, limit=TOP_TURNS)}
            message = _cut(await memory.context(question.text), HISTORY_BYTES)
            shares[f"{name}_top"].append(fmean(each in top for each in question.evidence))
            shares[f"{name}_sent"].append(
                share_sent(message, map(texts.__getitem__, question.evidence))
            )
    lines = {t.id: f"- [{t.speaker}, {t.at and t.at.date()}] {t.text}" for t in turns}
    # The speaker's name is the one thing beside the text that a plain index can use.
    indexed = [f"{turn.speaker}: {turn.text}" for turn in turns]
    await _score_baselines(
        name, lines, indexed, conversation.questions, HISTORY_BYTES, TOP_TURNS, shares
    )


async def score_profile(profile: data.Profile, prompts: list[str], shares: Shares) -> None:
    async with fresh_memory() as memory:
        for fact in profile.facts:
            await memory.remember(fact)
        for question in profile.questions:
            top = {hit.text for hit in await memory.recall(question.text, limit=TOP_FACTS)}
            message = _cut(await memory.context(question.text), FACT_BYTES)
            shares["preferences_top"].append(question.evidence <= top)
            shares["preferences_sent"].append(all(each in message for each in question.evidence))
        shares["preferences_quiet"] += [await memory.context(each) is None for each in prompts]
    lines = {fact: f"- {fact}" for fact in profile.facts}
    await _score_baselines(
        "preferences", lines, profile.facts, profile.questions, FACT_BYTES, TOP_FACTS, shares
    )


async def measure() -> dict[str, float]:
    shares: Shares = defaultdict(list)
    for conversation in data.conversations():
        await score_conversation(conversation, shares)
    for profile in data.profiles():
        await score_profile(profile, data.impersonal_prompts(), shares)
    return {name: round(100 * fmean(values), 1) for name, values in sorted(shares.items())}


if __name__ == "__main__":
    print(json.dumps(asyncio.run(measure())))
