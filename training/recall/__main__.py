"""Fits recall's heads and weights, writes them into the package, and prints held-out figures."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from msgspec import json, msgpack

from keepsake.recall import weights
from keepsake.recall.topics import LABELS
from training.network import Example, Recipe, fit
from training.recall import data, heads, rankers
from training.recall.linear import Weights
from training.rows import read_turns
from training.vectors import MODELS, VectorCache

HEADS = Path(weights.__file__).with_name("heads")
TASKS = ("topics", "needs", "facts", "turns")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=TASKS, metavar="TASK", help=", ".join(TASKS))
    parser.add_argument("--model", choices=MODELS, action="append")
    arguments = parser.parse_args()
    for model in arguments.model or MODELS:
        with VectorCache(model) as vectors:
            _fit_heads(model, arguments.tasks, vectors)
            if model == "english":
                _fit_rankers(arguments.tasks, vectors)


def _fit_heads(model: str, tasks: Iterable[str], vectors: VectorCache) -> None:
    def suits(language: str) -> bool:
        """The multilingual heads learn from the English rows too."""
        return model != "english" or language == "en"

    turns = [each for each in read_turns() if suits(each.language)]
    people = data.read_people().values()
    memories = [each for person in people for each in person if suits(each.language)]
    prompts = [each for each in data.read_prompts() if suits(each.language)]
    if "topics" in tasks:
        examples = heads.topic_examples(turns, prompts, memories, vectors)
        _write_head(f"topics-{model}", examples, heads.TOPICS)
    if "needs" in tasks:
        prompts += data.public_prompts()
        questions = [text for each in data.public_histories() for text in each.evidence][::2]
        examples = heads.need_examples(turns, prompts, memories, questions, vectors)
        _write_head(f"needs-{model}", examples, heads.NEEDS)


def _fit_rankers(tasks: Iterable[str], vectors: VectorCache) -> None:
    if "facts" in tasks:
        prompts = [*data.read_prompts(), *data.public_prompts()]
        english = [each for each in prompts if each.language == "en"]
        impersonal = [each.text for each in english if each.needs == data.IMPERSONAL]
        turns = [each for each in read_turns() if each.language == "en"]
        needs = fit(list(heads.need_examples(turns, (), (), (), vectors)), heads.NEEDS)
        others = [heads.fact_words(turn, fact) for turn in turns for fact in turn.facts]
        others += [each.text for person in data.read_people().values() for each in person]
        _write_weights(*rankers.fit_facts(data.read_people(), others, impersonal, needs, vectors))
    if "turns" in tasks:
        _write_weights(*rankers.fit_turns(data.public_histories(), vectors))


def _write_head(name: str, examples: Iterable[Example], recipe: Recipe) -> None:
    listed = list(examples)
    path = HEADS / f"{name}.head"
    head = fit(listed, recipe)
    if recipe is heads.TOPICS and head.labels != LABELS:
        raise SystemExit(f"The first rows must bring up the labels in this order: {LABELS}")
    size = path.write_bytes(msgpack.encode(head))
    print(f"{path.name}: {len(listed):,} examples, {size // 1024} KiB", flush=True)


def _write_weights(fitted: dict[str, Weights], figures: rankers.Figures) -> None:
    path = HEADS / weights.FILE_NAME
    models = json.decode(path.read_bytes())
    for name, model in fitted.items():
        models[name] = {signal: round(float(value), 3) for signal, value in model.items()}
    path.write_bytes(json.format(json.encode(models)) + b"\n")
    for name, share in figures.items():
        print(f"{name}, held out: {100 * share:.1f}%", flush=True)


if __name__ == "__main__":
    main()
