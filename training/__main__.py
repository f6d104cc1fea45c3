"""Fits every head and writes it into the package: `python -m training [HEAD...]`."""

import argparse
import zlib
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from msgspec import msgpack

import keepsake.learning
from keepsake.embedding.heads import Head
from keepsake.language import typed_sentences
from keepsake.learning.clauses import Clause, clauses_of
from training import clauses, comparisons, judge
from training.network import Example, Recipe, fit
from training.rows import LabelledTurn, read_changes, read_pairs, read_turns
from training.vectors import CACHE, MODELS, VectorCache

HEADS = Path(keepsake.learning.__file__).parent / "heads"
FREQUENT_WORDS = HEADS.parents[1] / "language" / "data" / "frequent_words.txt"
TASKS = ("clauses", "lasting", "kinds", "subjects", "attributes", "pairs")

_FOLDS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=TASKS, metavar="HEAD", help=", ".join(TASKS))
    parser.add_argument("--model", choices=MODELS, action="append")
    arguments = parser.parse_args()
    FREQUENT_WORDS.write_text("\n".join(judge.frequent_words(read_turns())), "utf-8")
    if "clauses" in arguments.tasks:
        _fit_clauses(read_turns())
    for model in arguments.model or MODELS:
        with VectorCache(model) as vectors:
            _fit_judge(model, arguments.tasks, vectors)


def _fit_clauses(turns: Sequence[LabelledTurn]) -> None:
    _write(HEADS / "clauses.head", clauses.clause_examples(turns), clauses.RECIPE)
    for fold in range(_FOLDS):
        others = [turn for turn in turns if _fold_of(turn) != fold]
        _write(CACHE / f"clauses-{fold}.head", clauses.clause_examples(others), clauses.RECIPE)


def _fit_judge(model: str, tasks: Sequence[str], vectors: VectorCache) -> None:
    # The multilingual heads learn from the English rows too.
    turns = [each for each in read_turns() if model != "english" or each.language == "en"]
    pairs = [each for each in read_pairs() if model != "english" or each.language == "en"]
    people = [each for each in read_changes() if model != "english" or each.language == "en"]
    examples: Iterable[Example]
    if "lasting" in tasks:
        cut = _held_out_clauses(turns)
        told = [*pairs, *chain.from_iterable(map(comparisons.pairs_of, people))]
        examples = chain(
            judge.lasting_examples(turns, cut, vectors),
            judge.composed_examples(turns, told, cut, vectors),
        )
        _write(HEADS / f"lasting-{model}.head", examples, judge.LASTING)
    if "kinds" in tasks:
        _write(HEADS / f"kinds-{model}.head", judge.kind_examples(turns, vectors), judge.KINDS)
    if "subjects" in tasks:
        rows = comparisons.subject_examples(turns, pairs, people, vectors)
        _write_with_folds(f"subjects-{model}", list(rows), comparisons.SUBJECTS)
    if "attributes" in tasks:
        rows = comparisons.attribute_examples(people, vectors)
        _write_with_folds(f"attributes-{model}", list(rows), comparisons.ATTRIBUTE)
    if "pairs" in tasks:
        folds = [
            [_read(CACHE / f"{task}-{model}-{fold}.head") for task in ("subjects", "attributes")]
            for fold in range(comparisons.FOLDS)
        ]
        facts = comparisons.HeldOutFacts(vectors, _read(HEADS / f"kinds-{model}.head"), folds)
        examples = comparisons.pair_examples(pairs, people, turns, facts)
        _write(HEADS / f"pairs-{model}.head", examples, comparisons.PAIRS)


def _write_with_folds(name: str, rows: Sequence[tuple[int, Example]], recipe: Recipe) -> None:
    _write(HEADS / f"{name}.head", (each for _, each in rows), recipe)
    for held_out in range(comparisons.FOLDS):
        others = (each for fold, each in rows if fold != held_out)
        _write(CACHE / f"{name}-{held_out}.head", others, recipe)


def _held_out_clauses(turns: Sequence[LabelledTurn]) -> dict[str, list[Clause]]:
    """Each turn as cut by a head that never saw it, so that the judge meets real mistakes."""
    heads = [_read(CACHE / f"clauses-{fold}.head") for fold in range(_FOLDS)]
    return {turn.text: clauses_of(_in_lines(turn.text), heads[_fold_of(turn)]) for turn in turns}


def _in_lines(text: str) -> str:
    return "\n".join(typed_sentences(text.splitlines()))


def _fold_of(turn: LabelledTurn) -> int:
    return zlib.crc32(turn.file.encode()) % _FOLDS


def _read(path: Path) -> Head:
    return msgpack.decode(path.read_bytes(), type=Head)


def _write(path: Path, examples: Iterable[Example], recipe: Recipe) -> None:
    listed = list(examples)
    path.parent.mkdir(parents=True, exist_ok=True)
    size = path.write_bytes(msgpack.encode(fit(listed, recipe)))
    print(f"{path.name}: {len(listed):,} examples, {size // 1024} KiB", flush=True)


if __name__ == "__main__":
    main()
