"""Lives invented by a model, with model-labelled facts, lived through the public library.

Each line of `lives/*.txt` is `day | the user's turn | the reply`. A fact is marked
`⟦quote⟧{id; sentence; patterns joined by &, with ~ for "or"; id that it replaces}`, and a false
proposal `⟪quote⟫{sentence}`. No head is fitted or tuned to these files.
"""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import keepsake
from keepsake.learning.extraction import LanguageModel

LIVES = sorted(Path(__file__).with_name("lives").glob("*.txt"))

_FACT = re.compile(r"⟦(.*?)⟧\{(.*?)\}")
_FALSE = re.compile(r"⟪(.*?)⟫\{(.*?)\}")


@dataclass(frozen=True)
class Fact:
    quote: str
    id: str
    says: str
    patterns: str
    replaces: str = ""

    def is_in(self, text: str) -> bool:
        patterns = self.patterns.replace("~", "|").split(" & ")
        return all(re.search(pattern, text, re.IGNORECASE) for pattern in patterns)


@dataclass(frozen=True)
class LivedTurn:
    day: int
    user: str
    reply: str
    facts: list[Fact]
    false: list[tuple[str, str]]


def read_life(path: Path) -> list[LivedTurn]:
    turns = []
    for line in path.read_text("utf-8").splitlines():
        day, marked, reply = line.split(" | ")
        true = _FALSE.sub(r"\1", marked)
        facts = [Fact(quote, *labels.split("; ")) for quote, labels in _FACT.findall(true)]
        turns.append(
            LivedTurn(int(day), _FACT.sub(r"\1", true), reply, facts, _FALSE.findall(marked))
        )
    return turns


async def measure(
    memory: keepsake.ScopedMemory,
    turns: list[LivedTurn],
    model: LanguageModel | None = None,
    *,
    scripted: bool = False,
) -> dict[str, float]:
    """In percent. A `scripted` model proposes each true and each false fact."""
    facts = {fact.id: fact for turn in turns for fact in turn.facts}
    successors = {fact.replaces: fact for fact in facts.values()}
    ever = await _live_through(memory, turns, model, facts if scripted else None)
    live = [each.text for each in await memory.all()]
    results: dict[str, list[bool]] = defaultdict(list)
    for fact in facts.values():
        results["learned"].append(any(map(fact.is_in, ever)))
        telling = [text for text in live if fact.is_in(text)]
        if results["learned"][-1] and fact.id in successors:
            results["retired"].append(all(map(successors[fact.id].is_in, telling)))
        elif results["learned"][-1]:
            results["lost"].append(not telling)
    for text, turn in ever.items():
        is_told = any(fact.is_in(text) for fact in facts.values())
        results["junk"].append(not turn.facts and not is_told)
    if scripted:
        results["accepted"] = [fact.says in ever for fact in facts.values()]
        results["refused"] = [says not in ever for turn in turns for _, says in turn.false]
    return {name: round(100 * sum(each) / len(each), 1) for name, each in results.items()}


async def _live_through(
    memory: keepsake.ScopedMemory,
    turns: list[LivedTurn],
    model: LanguageModel | None,
    script: dict[str, Fact] | None,
) -> dict[str, LivedTurn]:
    """Every text that was ever live, with the turn that brought it."""
    start, ever = datetime.now(UTC) - timedelta(days=turns[-1].day + 1), dict[str, LivedTurn]()
    for number, turn in enumerate(turns):

        async def scripted(_: list[dict[str, str]], turn: LivedTurn = turn) -> str:
            return _proposals(turn, script or {})

        at = start + timedelta(days=turn.day, minutes=number)
        said = {"user": turn.user, "assistant": turn.reply}
        exchange = [keepsake.Turn(f"{number} {who}", who, text, at) for who, text in said.items()]
        await memory.observe(f"day {turn.day}", exchange, model=scripted if script else model)
        for each in await memory.all():
            ever.setdefault(each.text, turn)
    return ever


def _proposals(turn: LivedTurn, facts: dict[str, Fact]) -> str:
    true = [
        {
            "quote": fact.quote,
            "text": fact.says,
            "replaces": [facts[fact.replaces].says] if fact.replaces else [],
        }
        for fact in turn.facts
    ]
    false = [{"quote": quote, "text": says, "replaces": []} for quote, says in turn.false]
    return json.dumps({"memories": [*true, *false]})
