"""How much is learned from one turn, and how often stored texts merge.

With --show, it first prints the texts that docs/learning.md reports labels for. With --model, it
also puts a sample through a real small model.
"""

import argparse
import asyncio
import json
import random
import tempfile
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import combinations
from pathlib import Path

import keepsake
from bench.recall.data import DATA, impersonal_prompts
from keepsake.learning.reconcile import Relation
from keepsake.learning.reconcile.reading import claim_of
from keepsake.learning.reconcile.relations import compare
from keepsake.learning.rules import model
from keepsake.learning.rules.proposals import read_proposals

SAID_AT = datetime.now(UTC)
SEED = 21
SENTENCES_TO_READ = 100
MODEL_REQUESTS = 20


@dataclass(frozen=True)
class Lesson:
    turn: str
    learned: list[str]


def data_sets() -> dict[str, list[str]]:
    prompts = impersonal_prompts()
    groups = json.loads((DATA / "preferences.json").read_bytes())
    return {
        "preferences": [row["preference"] for group in groups for row in group],
        "personas": json.loads((DATA / "personas.json").read_bytes()),
        "prompts": prompts,
    }


async def lessons(memory: keepsake.ScopedMemory, turns: list[str]) -> list[Lesson]:
    """Each turn meets an empty profile, because what it taught is deleted before the next."""
    found = []
    for turn in turns:
        learned = await memory.learn(turn, at=SAID_AT)
        found.append(Lesson(turn, [each.text for each in learned]))
        for each in learned:
            await memory.forget(each.id)
    return found


async def learn_all(sets: dict[str, list[str]]) -> dict[str, list[Lesson]]:
    with tempfile.TemporaryDirectory() as folder:
        async with keepsake.create(Path(folder), passphrase="a benchmark's passphrase") as vault:
            memory = vault.memory(level="private")
            return {name: await lessons(memory, turns) for name, turns in sets.items()}


def percent_learned(found: list[Lesson]) -> float:
    return round(100 * sum(bool(lesson.learned) for lesson in found) / len(found), 1)


def related_pairs(texts: list[str], show: bool) -> dict[str, int]:
    """Every pair of distinct texts, as if one person had said them all."""
    claims = {text: claim_of(text) for text in texts}
    counts: Counter[Relation] = Counter()
    for one, other in combinations(claims, 2):
        how = compare(claims[one], claims[other])
        counts[how] += 1
        if show and how is not Relation.UNRELATED:
            print(f"{how.name}\t{one}\t{other}")
    return {how.name.lower(): counts[how] for how in Relation}


def show_sample(found: list[Lesson]) -> None:
    sentences = [(lesson.turn, text) for lesson in found for text in lesson.learned]
    for turn, text in random.Random(SEED).sample(sentences, SENTENCES_TO_READ):
        print(f"SAMPLE\t{turn}\t{text}")


def through_model(sets: dict[str, list[str]], show: bool) -> dict[str, int]:
    """Requests of three turns, as a chat makes them: one from each set."""
    # Only this mode needs the test dependencies.
    from tests.support.real_model import real_model, reply_to

    samples = [random.Random(SEED).sample(rows, MODEL_REQUESTS) for rows in sets.values()]
    counts = Counter(requests=MODEL_REQUESTS)
    with real_model() as url:
        for texts in zip(*samples, strict=True):
            turns = [model.UserTurn(*row, SAID_AT) for row in zip(sets, texts, strict=True)]
            reply = reply_to(url, *model.extraction_prompt(turns), model.MAX_REPLY_TOKENS)
            believed = model.read_extraction(reply, turns)
            counts["unreadable"] += believed is None
            counts["proposed"] += len(read_proposals(reply) or [])
            counts["supported"] += len(believed or [])
            learned = model.combined(believed or [], turns)
            counts.update({turn.id for turn, _ in learned})
            if show:
                print(
                    "MODEL", texts, repr(reply), [each.text for _, each in believed or []], sep="\t"
                )
    return dict(counts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--show", action="store_true")
    parser.add_argument("--model", action="store_true")
    options = parser.parse_args()
    sets = data_sets()
    found = asyncio.run(learn_all(sets))
    personal = found["preferences"] + found["personas"]
    if options.show:
        show_sample(personal)
    result: dict[str, object] = {
        f"{name}_learned_percent": percent_learned(each) for name, each in found.items()
    }
    learned = [text for lesson in personal for text in lesson.learned]
    result["pairs_as_given"] = related_pairs([lesson.turn for lesson in personal], options.show)
    result["pairs_as_learned"] = related_pairs(learned, options.show)
    if options.model:
        result["model"] = through_model(sets, options.show)
    print(json.dumps(result))


if __name__ == "__main__":
    main()
