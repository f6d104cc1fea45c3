"""What programs wait for. `child.py` does the work, in each version's own environment."""

import json
import tempfile
from itertools import islice
from pathlib import Path
from typing import Any

from bench.agents import corpus
from bench.agents.run import mem0_search, write_for_mem0
from bench.speed import corpus as speed_corpus
from bench.waits.side import Rounds, Side

_CHILD = Path(__file__).with_name("child.py")
_TURNS = 50_000
_WORDS_IN_A_TURN = 10
_LONG_TURN_CHARACTERS = 4_000_000
FEW_FACTS = 100
_QUESTIONS = 1_000


def run(side: Side, *arguments: object) -> Any:
    with side.version.running(_CHILD, *arguments) as process:
        return json.loads(process.read())


def record(side: Side) -> Rounds:
    """The CPU time of recording turns, until all have vectors."""
    texts = islice(speed_corpus.stretches(_WORDS_IN_A_TURN), side.scaled(_TURNS))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "turns.json").write_text(json.dumps(list(texts)))
        while True:
            yield run(side, "record", Path(folder, "turns.json"))


def long_turn(side: Side) -> Rounds:
    """The peak memory of a process that records and searches one very long turn."""
    size = side.scaled(_LONG_TURN_CHARACTERS)
    # The first use of the multilingual model converts it, which is not what is measured.
    run(side, "long_turn", "english", 1_000)
    while True:
        yield {f"{each}_mb": run(side, "long_turn", each, size) for each in ("chinese", "english")}


def recall(size: int, side: Side) -> Rounds:
    """Warm recall, and mem0's search on FAISS. Each time includes embedding the question."""
    facts, size = corpus.facts(), max(side.scaled(size), FEW_FACTS)
    with tempfile.TemporaryDirectory() as name:
        folder, maker = Path(name), side.version.bench_file("agents", "corpus")
        write_for_mem0(folder, facts, size)
        with (
            side.version.running(_CHILD, "recall", maker, folder / "vault", size) as ours,
            mem0_search("faiss", folder) as theirs,
        ):
            for question in corpus.questions(_QUESTIONS):
                yield {"ms": float(ours.ask(question)) * 1000, "mem0_ms": theirs(question) * 1000}
