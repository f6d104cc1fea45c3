"""Examples for the two heads: what a prompt needs, and what a stored text is about."""

import random
from collections.abc import Iterator, Mapping, Sequence

from keepsake.embedding.heads import Features
from keepsake.model.records import Topic
from keepsake.ports import Vectors
from keepsake.recall.needs import HISTORY, PERSONAL, VECTOR_GAIN, prompt_features
from keepsake.recall.topics import CORE, LIMIT
from training.network import Example, Recipe
from training.recall.data import IMPERSONAL, LabelledPrompt, NeededMemory
from training.rows import LabelledFact, LabelledTurn

NEEDS = Recipe(hidden=32, buckets=1 << 13, epochs=20, rate=4e-3, named_rate=0.1, members=2)
TOPICS = Recipe(hidden=32, buckets=1, epochs=30, rate=4e-3, named_rate=0, dropout=0.2)

_LETTERS = dict(zip("ILFWHDPAOJRE", Topic, strict=True))
_FOLLOW_UP = "."
_NEVER_NEAR_HEALTH = "IWOJ"
_CORE_LETTERS = "ILFW"
_CORE_IMPORTANCE = 7
_MAY_BE_CORE = 0.5
_LIMIT_LETTERS = "HDP"
_LIMIT_IMPORTANCE = 5
_SHARE_WITHOUT_VECTOR = 0.15
_SHARE_QUOTED = 0.2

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
    return targets | {topic.value: float(each in letters) for each, topic in _LETTERS.items()}


def _needs_memory(memory: NeededMemory) -> dict[str, float]:
    """Its prompts may need other topics too, so most stay unknown."""
    targets = {PERSONAL: 1.0, _LETTERS[memory.letter].value: 1.0}
    if memory.letter in _NEVER_NEAR_HEALTH or _LETTERS[memory.letter] is Topic.FOOD:
        targets[Topic.HEALTH.value] = float(memory.letter not in _NEVER_NEAR_HEALTH)
    return targets


def topic_examples(
    turns: Sequence[LabelledTurn], memories: Sequence[NeededMemory], vectors: Embedded
) -> Iterator[Example]:
    """Facts as typed and as stored, health facts mistyped too, and texts that state none."""
    chooser = random.Random(0)
    rows = [(each.text, each.letter, each.importance, 3.0) for each in memories]
    told = [(fact_words(turn, fact), turn.needs) for turn in turns for fact in turn.facts]
    bearing_on_food = {words for words, needs in told if "D" in needs}
    apart_from_food = {words for words, needs in told if "H" in needs and "D" not in needs}
    by_hand = {each.text for each in memories}
    for turn in turns:
        for fact in turn.facts:
            words = fact_words(turn, fact)
            rows.append((words, fact.letter, fact.importance, 1))
            if chooser.random() < _SHARE_QUOTED:
                rows.append((f"The user said: “{words}”", fact.letter, fact.importance, 1.5))
        if not turn.facts and not turn.reply and turn.needs != _FOLLOW_UP:
            rows.append((turn.text, "", 0, 0.15))
    health = (row for row in rows if _LETTERS.get(row[1]) is Topic.HEALTH and row[0].isascii())
    rows += [(_mistyped(text, chooser), *labels) for text, *labels in list(health)[::2]]  # type: ignore[misc]
    for text, letter, importance, weight in rows:
        targets = {topic.value: float(each == letter) for each, topic in _LETTERS.items()}
        if _LETTERS.get(letter) is Topic.HEALTH and text not in apart_from_food:
            # An allergy to nuts is about food too, and the rows have one letter only.
            del targets[Topic.FOOD.value]
            targets |= {Topic.FOOD.value: 1.0} if text in bearing_on_food else {}
        targets[CORE] = float(importance >= _CORE_IMPORTANCE and letter in _CORE_LETTERS)
        targets[LIMIT] = float(importance >= _LIMIT_IMPORTANCE and letter in _LIMIT_LETTERS)
        if targets[CORE] and text not in by_hand:
            # Much that matters about a person does not say who they are.
            targets[CORE] = _MAY_BE_CORE
        yield Example(Features(vectors[text] * VECTOR_GAIN, [[""]]), targets, weight)


def fact_words(turn: LabelledTurn, fact: LabelledFact) -> str:
    return turn.text[fact.start : fact.end].strip(" ,.;!。，！")


def _mistyped(text: str, chooser: random.Random) -> str:
    """Each long word loses a letter."""
    words = ((word, chooser.randrange(2, max(len(word), 3))) for word in text.split())
    return " ".join(word[:at] + word[at + 1 :] if len(word) > 6 else word for word, at in words)
