"""Examples for the two heads: what a prompt needs, and what a stored text is about."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from keepsake.embedding.heads import Features
from keepsake.language import gist
from keepsake.model.records import Topic
from keepsake.ports import Vectors
from keepsake.recall.needs import HISTORY, PERSONAL, VECTOR_GAIN, Risk, prompt_features
from keepsake.recall.topics import CHANGE, CORE, LIMIT
from training.network import Example, Recipe
from training.recall.data import IMPERSONAL, LabelledPrompt, NeededMemory
from training.rows import LabelledFact, LabelledTurn

NEEDS = Recipe(hidden=32, buckets=1 << 13, epochs=10, rate=4e-3, named_rate=0.1, members=4)
TOPICS = Recipe(hidden=32, buckets=1, epochs=28, rate=4e-3, named_rate=0, dropout=0.15)

_LETTERS = dict(zip("ILFWHDPAOJRE", Topic, strict=True))
_RISK_LETTERS = dict(zip("emxs", Risk, strict=True))
_HEALTH, _FOOD, _ACTIVITIES = "HDA"
_FOLLOW_UP = "."
_NEVER_NEAR_HEALTH = "IWOJ"
_CORE_LETTERS = "ILFW"
_CORE_IMPORTANCE = 7
_MAY_BE_CORE = 0.5
_LIMIT_LETTERS = "HDP"
_LIMIT_IMPORTANCE = 5
_SHARE_WITHOUT_VECTOR = 0.15
_BY_HAND = 4
_WHOLE_TURN = 0.5
_WITHOUT_A_FACT = 0.5

Embedded = Mapping[str, Vectors]


def need_examples(
    turns: Sequence[LabelledTurn],
    prompts: Sequence[LabelledPrompt],
    memories: Sequence[NeededMemory],
    questions: Sequence[str],
    vectors: Embedded,
) -> Iterator[Example]:
    """`questions` ask about recorded conversations."""
    chooser = random.Random(0)
    rows = [(each.text, _needs(each.needs), 1.5 * _balance(each)) for each in prompts]
    rows += [(each, {PERSONAL: 1.0, HISTORY: 1.0}, 0.4) for each in questions]
    rows += [(text, _needs_memory(each), 1.5) for each in memories for text in each.prompts]
    for turn in turns:
        # A turn that states a fact gives its topic away, as a later question does not.
        if turn.needs != _FOLLOW_UP:
            rows.append((turn.text, _needs(turn.needs), 0.4 if turn.facts else _balance(turn)))
        elif not turn.facts and not turn.reply:
            rows.append((turn.text, _needs(IMPERSONAL), 0.3))
    for text, targets, weight in rows:
        yield Example(prompt_features(text, vectors[text]), targets, weight)
        if chooser.random() < _SHARE_WITHOUT_VECTOR:
            yield Example(prompt_features(text, None), targets, weight)


def _balance(row: LabelledTurn | LabelledPrompt) -> float:
    """Few of the rows in other languages are impersonal, though most prompts are."""
    return 2.5 if row.needs == IMPERSONAL and row.language != "en" else 1


def _needs(letters: str) -> dict[str, float]:
    targets = {PERSONAL: float(letters != IMPERSONAL), HISTORY: float("C" in letters)}
    targets |= {topic.value: float(each in letters) for each, topic in _LETTERS.items()}
    if _HEALTH not in letters or not letters.isupper():
        return targets | _risks(letters)
    # Without letters for its risks, the other topics tell some of them.
    if _FOOD in letters:
        return targets | _risks("e")
    if _ACTIVITIES in letters:
        return targets | {Risk.EXERTION: 1.0}
    return targets | ({Risk.MEDICINE: 1.0} if letters == _HEALTH else {})


def _risks(letters: str) -> dict[str, float]:
    return {risk.value: float(each in letters) for each, risk in _RISK_LETTERS.items()}


def _needs_memory(memory: NeededMemory) -> dict[str, float]:
    """Its prompts may need other topics too, so most stay unknown."""
    targets = {PERSONAL: 1.0, _LETTERS[memory.letter].value: 1.0}
    if memory.letter in _NEVER_NEAR_HEALTH:
        return targets | {Topic.HEALTH: 0.0} | _risks("")
    return targets | ({Topic.HEALTH: 1.0} | _risks("e") if memory.letter == _FOOD else {})


@dataclass(frozen=True)
class _TopicRow:
    text: str
    targets: dict[str, float]
    weight: float


def topic_examples(
    turns: Sequence[LabelledTurn],
    prompts: Sequence[LabelledPrompt],
    memories: Sequence[NeededMemory],
    vectors: Embedded,
) -> Iterator[Example]:
    """Facts as typed and as stored, health facts mistyped too, whole turns, and mere prompts."""
    chooser = random.Random(0)
    rows = [_TopicRow(gist(each.text), _of_memory(each), _BY_HAND) for each in memories]
    no_fact = _of_fact("", 0, "") | {CHANGE: 0.0}
    # Only memories can be the core, so turns and prompts teach nothing of it.
    del no_fact[CORE]
    rows += [_TopicRow(each.text, no_fact, _WITHOUT_A_FACT) for each in prompts]
    for turn in turns:
        for fact in turn.facts:
            words, targets = fact_words(turn, fact), _of_told_fact(turn, fact)
            rows.append(_TopicRow(words, targets, 1))
        if turn.facts:
            told = [_of_told_fact(turn, fact) for fact in turn.facts]
            labels = [label for label in told[0] if all(label in each for each in told)]
            targets = {label: max(each[label] for each in told) for label in labels}
            del targets[CORE]
            rows.append(_TopicRow(turn.text, targets, _WHOLE_TURN))
        elif not turn.reply and turn.needs != _FOLLOW_UP:
            rows.append(_TopicRow(turn.text, no_fact, _WITHOUT_A_FACT))
    health = [row for row in rows if row.targets[Topic.HEALTH] and row.text.isascii()]
    rows += [replace(row, text=_mistyped(row.text, chooser)) for row in health[::2]]
    for row in rows:
        yield Example(Features(vectors[row.text] * VECTOR_GAIN, [[""]]), row.targets, row.weight)


def _of_fact(letter: str, importance: int, risks: str) -> dict[str, float]:
    """A fact's risks are learned from health facts alone, so they hold given that it is one."""
    targets = {topic.value: float(each == letter) for each, topic in _LETTERS.items()}
    targets[CORE] = float(importance >= _CORE_IMPORTANCE and letter in _CORE_LETTERS)
    targets[LIMIT] = float(importance >= _LIMIT_IMPORTANCE and letter in _LIMIT_LETTERS)
    if letter == _HEALTH:
        # An allergy to nuts is about food too, and the rows have one letter only.
        del targets[Topic.FOOD]
    return targets | (_risks(risks) if risks else {})


def _of_memory(memory: NeededMemory) -> dict[str, float]:
    return _of_fact(memory.letter, memory.importance, memory.risks)


def _of_told_fact(turn: LabelledTurn, fact: LabelledFact) -> dict[str, float]:
    targets = _of_fact(fact.letter, fact.importance, "") | {CHANGE: float(fact.is_change)}
    # Much that matters about a person does not say who they are.
    targets[CORE] *= _MAY_BE_CORE
    if fact.letter == _HEALTH and _HEALTH in turn.needs:
        targets[Topic.FOOD] = float(_FOOD in turn.needs)
        targets |= {Risk.EATING: 1.0} if _FOOD in turn.needs else {}
    return targets


def fact_words(turn: LabelledTurn, fact: LabelledFact) -> str:
    return turn.text[fact.start : fact.end].strip(" ,.;!。，！")


def _mistyped(text: str, chooser: random.Random) -> str:
    """Each long word loses a letter."""
    words = ((word, chooser.randrange(2, max(len(word), 3))) for word in text.split())
    return " ".join(word[:at] + word[at + 1 :] if len(word) > 6 else word for word, at in words)
