"""Examples of where a clause ends."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from keepsake.learning.clauses import gap_features, gaps_of
from training.network import Example, Recipe
from training.rows import LabelledTurn

RECIPE = Recipe(hidden=1, buckets=1 << 17, epochs=4, named_rate=1.0, dropout=0.2)

_JOINTS = (" ", " ", " ", ", ", ". ")


def clause_examples(turns: Sequence[LabelledTurn]) -> list[Example]:
    return [*(each for turn in turns for each in _labelled_gaps(turn)), *_joined_turns(turns)]


def _labelled_gaps(turn: LabelledTurn) -> Iterator[Example]:
    edges = [edge for fact in turn.facts for edge in (fact.start, fact.end)]
    for gap in gaps_of(turn.text):
        between = (turn.text[min(edge, gap.start()) : max(edge, gap.end())] for edge in edges)
        last = turn.text[gap.start() - 1]
        if any(fact.start < gap.start() and gap.end() < fact.end for fact in turn.facts):
            yield Example(gap_features(gap, turn.language != "en"), {"cut": 0})
        elif any(not re.search(r"\w", each) for each in between):
            yield Example(gap_features(gap, turn.language != "en"), {"cut": 1})
        # Outside the facts nobody marked the clauses, so these two are guesses.
        elif last in ".?!。？！":
            yield Example(gap_features(gap, turn.language != "en"), {"cut": 1}, 0.5)
        elif last.isalnum() and last < "\u3000":
            yield Example(gap_features(gap, turn.language != "en"), {"cut": 0}, 0.3)


def _joined_turns(turns: Sequence[LabelledTurn]) -> Iterator[Example]:
    """A clause also ends wherever one turn is run into another."""
    chooser = random.Random(0)
    facts, texts = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for turn in turns:
        facts[turn.language] += [turn.text[each.start : each.end] for each in turn.facts]
        texts[turn.language].append(turn.text)
    for turn in turns:
        rests = [turn.text[each.end :].lstrip(" ,.") for each in turn.facts]
        for second in filter(None, [*rests, "" if turn.reply else turn.text]):
            is_fact_first = not (second == turn.text and turn.facts) or chooser.random() < 0.4
            firsts = (is_fact_first and facts[turn.language]) or texts[turn.language]
            first = chooser.choice(firsts).rstrip(".。?")
            joined = first + chooser.choice(_JOINTS) + second[0].lower() + second[1:]
            for gap in gaps_of(joined):
                if gap.end() == len(joined) - len(second):
                    yield Example(gap_features(gap, turn.language != "en"), {"cut": 1}, 0.4)
